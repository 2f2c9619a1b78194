"""`export --carry`: the script is run against fresh servers, whose tokens and ids are their own."""

import base64
import html
import json
import re
import shutil
import subprocess
from urllib.parse import parse_qs, quote

import pytest

from support import game
from support.capture_file import CaptureWriter
from support.corpus import valid_extract
from support.interop import request, response
from support.program import ofcap
from support.recorder import Recorder
from support.stage import NEW, RECORDED, Closing, Server, Stage, reply

HOSTILE = "'\"$(touch ran)`touch ran`;\\ ${HOME} %s %41 \\n & + /?#<é\U0001f600>"


def export(folder, *flags):
    ofcap("export", "--dir", folder, "--format", "curl", "--carry", "-o", folder / "s.sh", *flags)


def run(folder, port, shell="sh", status=0, prefix="", **variables):
    """With nothing on the PATH but curl and awk."""
    tools = folder / "bin"
    if not tools.exists():
        tools.mkdir()
        for name in "curl", "awk":
            (tools / name).symlink_to(shutil.which(name))
    base = {"OFCAP_BASE_URL": f"http://127.0.0.1:{port}/"} if port else {}
    result = subprocess.run(
        [shutil.which(shell), "-c", prefix + ". ./s.sh"], cwd=folder, capture_output=True,
        env={"PATH": str(tools), "HOME": str(folder), **base, **variables}, timeout=120,
        encoding="utf-8", errors="replace",
    )
    assert result.returncode == status, result.stderr
    assert not (folder / "ran").exists()
    return result


def statuses(result):
    return [int(status) for status in re.findall(r"^< HTTP/\S+ (\d+)", result.stdout, re.M)]


def record(folder, *exchanges):
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        for exchange in exchanges:
            capture.conversation(exchange)
    valid_extract(folder)


def play(folder, *answers, **options):
    """The requests that arrive at a server with these answers, and the script's result."""
    queue = list(answers)
    with Server(lambda _: queue.pop(0) if queue else reply()) as server:
        result = run(folder, server.port, **options)
    result.address = f"127.0.0.1:{server.port}"
    return server.requests, result


def test_the_games_visit_is_repeated_on_both_servers(tmp_path):
    with game.old_server() as port, Recorder(tmp_path, port) as recorder:
        game.visit(recorder.port)
    recorded = [line["response"]["status"] for line in valid_extract(tmp_path)]
    ofcap("secrets", "--dir", tmp_path)
    export(tmp_path)
    for server in game.old_server(), game.rewrite():
        with server as port:
            result = run(tmp_path, port, prefix="set -a; . ./secrets.env; set +a; ")
        assert (statuses(result), result.stderr) == (recorded, "")
        assert result.stdout.startswith("> POST /ut/auth\n< HTTP/1.1 200")
        assert '"totalCredits"' in result.stdout


def form_application(host):
    session, csrf = f"s%3A{host}Kq8vXw2mZr7TbY4n/+=", f"c{host}Jd83+Lm/Qx7Vt2Rw9Zk=="
    note = 7 + 30 * host
    field = (
        f'<input type="hidden" name="csrf_token" value="{csrf}">' if host == RECORDED
        else f"<INPUT\n value='{csrf.replace('+', '&#x2B;')}' name=csrf_token />"
    )

    def answer(sent):
        if sent.target == "/new":
            cookie = {"Set-Cookie": f"session={session}; Path=/; HttpOnly"}
            return reply(f"<html><form>{field}</form></html>", 200, cookie, "text/html")
        own = "http://" + sent.headers["Host"]
        if sent.headers["Cookie"] != f"session={session}" or sent.headers["Origin"] != own:
            return reply("", 401)
        if sent.method == "GET":
            return reply("", 200 if sent.target == f"/notes/{note}?page=7" else 404)
        form = parse_qs(sent.body.decode())
        if form != {"csrf_token": [csrf], "password": ["pw &1111AAAA"], "next": [own + "/"]}:
            return reply("", 403)
        return reply("", 303, {"Location": f"{own if host else ''}/notes/{note}"})
    return answer


def test_a_form_gets_its_cookie_its_csrf_token_and_the_new_address(tmp_path):
    def visit(client):
        own = f"http://127.0.0.1:{client.port}"
        csrf = re.search('value="(.*?)"', client("/new"))[1]
        cookie = client.header("Set-Cookie").partition(";")[0]
        headers = {"Cookie": cookie, "Origin": own, "Referer": own + "/new"}
        form = f"csrf_token={quote(csrf, '')}&password=pw+%261111AAAA&next={quote(own, '')}%2F"
        client("/notes", form, headers)
        client(client.header("Location") + "?page=7", None, headers)

    Stage(tmp_path, form_application, visit)
    export(tmp_path)
    with Server(form_application(NEW)) as server:
        result = run(tmp_path, server.port, OFCAP_SECRET_PASSWORD="pw &1111AAAA")
    assert (statuses(result), result.stderr) == ([200, 303, 200], "")
    assert server.requests[2].headers["Host"] == f"127.0.0.1:{server.port}"
    assert server.requests[2].headers["Referer"] == f"http://127.0.0.1:{server.port}/new"


OLD_ID, NEW_ID = "7f3a9c21d4e8", "0b5e6d77aa19c3"
# What was recorded, and what a fresh server answers. Each has {} for its id.
PLACES = [
    ('{"a":{"id":"x"},"thing":{"id":"{}"}}',
     '\ufeff {\n "thing" : { "s": "}\\"", "n": [{"id": 1}],\r\n"\\u0069d" :\t"{}" }, "a": {}}'),
    ('[{"title":"a","id":"1"},{"title":"b","id":"{}"}]',
     '[{"id":"{}","title":"b"},{"id":"2","title":"a"}]'),
    ('{"ids":["x","{}"]}', '{"ids": ["y", "{}"]}'),
    ('{"things":{"{}":{}}}', '{"things": {"{}": {}}}'),
    ('{"data":"{\\"id\\":\\"{}\\"}"}', '{"data": "{\\"n\\": 1, \\"id\\": \\"{}\\"}"}'),
    ('{"next":"/things?a=1&after={}"}', '{"next": "http:\\/\\/h\\/things?after={}\\u0026a=1"}'),
    ("<p><a href='/x'>x</a><a href='/things/{}?a=1&amp;b=2'>y</a>",
     "<div><a class=c href='/things/{}?a=1&amp;b=2'>y</a>"),
    ('<script>var s = {"id":"{}"};</script>', '<script>\nvar s = {n: 1, id: \'{}\'};</script>'),
    ("<thing><id>{}</id></thing>", "<thing>\n  <n>1</n>\n  <id>{}</id>\n</thing>"),
    ("Job 123456 made thing {}. Bye", "Job 99 made thing {}.\r\n"),
    ("ok=1&id={}", "id={}&ok=1"),
    ("{}\n", "{}"),
]


def test_a_value_is_found_at_its_place_however_the_answer_is_written(tmp_path):
    exchanges, answers = [], []
    for n, (recorded, fresh) in enumerate(PLACES):
        def fill(text, value):
            return re.sub(r"(?<!: )(?<!\":){}", f"{value}{n}", text).encode()
        exchanges += [(request("/make"), response(fill(recorded, OLD_ID))),
                      (request(f"/things/{OLD_ID}{n}"), response())]
        answers += [reply(fill(fresh, NEW_ID)), reply()]
    record(tmp_path, *exchanges)
    export(tmp_path)
    sent, result = play(tmp_path, *answers)
    assert result.stderr == ""
    assert [one.target for one in sent[1::2]] == [
        f"/things/{NEW_ID}{n}" for n in range(len(PLACES))]


def test_a_short_id_in_a_link_is_not_confused_with_other_links(tmp_path):
    page = '<p>{}<a href="/notes/add">+</a><a href="/notes/{}">mine</a></p>'
    record(tmp_path, (request(), response(page.format("", 7).encode())),
           (request("/notes/7"), response()))
    export(tmp_path)
    sent, _ = play(tmp_path, reply(page.format('<a href="/notes/all">all</a>', 12)))
    assert sent[1].target == "/notes/12"


def test_a_head_with_a_body_does_not_wait_for_the_answers_body(tmp_path):
    record(tmp_path, (request("/", b"{}", method="HEAD"), response(b"")))
    export(tmp_path)
    (sent,), result = play(tmp_path, Closing(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n"))
    assert (sent.body, sent.headers["Connection"], statuses(result)) == (b"{}", "close", [200])


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_what_was_captured_and_what_is_answered_stay_text(tmp_path, shell):
    key = HOSTILE + "\n"
    used = b'{"ref":"%s","itemId":41,"count":41}' % OLD_ID.encode()
    record(
        tmp_path,
        (request("/items"), response(json.dumps({key: {"ref": OLD_ID}, "id": 41}).encode())),
        (request(f"/a/{OLD_ID}?q={OLD_ID}", used, headers=b"X-Ref: %s\r\n" % OLD_ID.encode()),
         response()),
        (request("/b", b"<a b='%s'/>" % OLD_ID.encode()), response()),
    )
    export(tmp_path)
    value = HOSTILE + "\r\nX-Injected: 1"
    sent, result = play(
        tmp_path, b"HTTP/1.1 103 Hints\r\n\r\n" + reply({"id": "x9", key: {"ref": value}}),
        reply(b"\x1b[2J\x00\xc2\x9b\x01end", headers={"X-A": "\x1b[2J"}), shell=shell,
    )
    assert sent[1].target == f"/a/{quote(value, '')}?q={quote(value, '')}"
    assert json.loads(sent[1].body) == {"ref": value, "itemId": "x9", "count": 41}
    assert sent[1].headers["X-Ref"].encode("latin-1").decode() == value.replace("\r\n", "%0D%0A")
    assert html.unescape(re.fullmatch("<a b='([^']*)'/>", sent[2].body.decode())[1]) == value
    assert result.stderr == "" and "\n?[2J???end\n" in result.stdout
    for text in result.stdout, (tmp_path / "s.sh").read_text():
        assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)


def test_a_missing_value_is_told_and_the_script_goes_on(tmp_path):
    record(
        tmp_path,
        (request("/items", b"{}"), response(b'{"id":7,"token":"tAAAA1111BBBB2222"}')),
        (request("/items/7", headers=b"Authorization: Bearer tAAAA1111BBBB2222\r\n"), response()),
    )
    export(tmp_path)
    sent, result = play(tmp_path, reply({"id": {"n": 1}, "token": None}, 500))
    assert statuses(result) == [500, 200]
    assert (sent[1].target, sent[1].headers["Authorization"]) == (
        "/items/7", "Bearer __REDACTED_1__")
    assert sorted(re.findall(r"no value at: (.*?)\.", result.stderr)) == [
        "body member id", "body member token"]
    assert "Set OFCAP_BASE_URL" in run(tmp_path, None, status=2).stderr
    with Server(lambda _: b"not HTTP\r\n\r\n") as server:
        assert run(tmp_path, server.port, status=1).stdout.count("< no answer") == 2


def test_odd_requests_arrive_as_they_were(tmp_path):
    requests = [
        request("/broken", b'{"a": "\xc3\xa9", ', headers=b"X-A:\r\nX-B: 1\r\nX-B: 2\r\n"),
        request("/head", method="HEAD"),
        request("/get", b"(with a body\n\n", method="GET"),
        request("/\xe9?", headers=b"Origin: http://other.test\r\n"),
    ]
    record(tmp_path, *((one, response(b"")) for one in requests))
    export(tmp_path)
    sent, result = play(tmp_path)
    assert [one.wire for one in sent] == [
        one.replace(b"app.test", result.address.encode()) for one in requests]


def test_chosen_secrets_have_the_names_of_the_secrets_file_whatever_the_filter(tmp_path):
    basic = b"Basic " + base64.b64encode(b"anna:pw-CCCC3333")
    header = b"Authorization: %s\r\n" % basic
    record(
        tmp_path,
        (request("/first", b'{"password":"pw-AAAA1111"}'), response()),
        (request("/second", b'{"password":"pw-BBBB2222"}', headers=header), response()),
    )
    ofcap("secrets", "--dir", tmp_path)
    export(tmp_path, "--path", "/second")
    (sent,), _ = play(tmp_path, prefix="set -a; . ./secrets.env; set +a; ")
    assert (sent.body, sent.headers["Authorization"]) == (
        b'{"password":"pw-BBBB2222"}', basic.decode())
    (sent,), result = play(tmp_path)
    assert re.fullmatch(rb'{"password":"__REDACTED_\d__"}', sent.body)
    assert "OFCAP_SECRET_PASSWORD_2 is not set" in result.stderr


@pytest.mark.parametrize("flags", [["--carry"], []])
def test_the_users_curlrc_is_not_read(tmp_path, flags):
    (tmp_path / ".curlrc").write_text('header = "X-Mine: 1"\n')
    record(tmp_path, (request(), response()))
    ofcap("export", "--dir", tmp_path, "--format", "curl", "-o", tmp_path / "s.sh", *flags)
    (sent,), _ = play(tmp_path)
    assert "X-Mine" not in sent.headers


def test_only_curl_carries(tmp_path):
    result = ofcap("export", "--dir", tmp_path, "--format", "har", "--carry", status=2)
    assert "--carry applies to --format curl" in result.stderr
