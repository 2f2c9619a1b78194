"""Secrets go to the hosts, and into no report."""

import base64
import json
import os
from urllib.parse import quote, urlencode

import pytest

from support.program import ofcap
from support.stage import NEW, OLD, RECORDED, SOURCES, Stage, canned, reply
from support.values import basic

PASSWORD = 'p@ss/w "rd"+é1'
BASIC = "Basic " + base64.b64encode(b"ann:open-sesame-1").decode()


def log_in(client):
    client("/form", urlencode({"password": PASSWORD}),
           {"Content-Type": "application/x-www-form-urlencoded"})
    client("/json?api_key=k/AAAA1111", {"password": PASSWORD, "oneTimeCode": 123456},
           {"Authorization": BASIC, "X-UT-SID": "mine-AAAA1111", "Cookie": "pref=dark"})


def test_supplied_secrets_give_the_recorded_bytes(tmp_path):
    stage = Stage(tmp_path, canned({}, {}), log_in)
    secrets = [f"password={PASSWORD}", "api_key=k/AAAA1111", "onetimecode=123456",
               "Authorization=ann:open-sesame-1", "pref=dark"]
    environment = {**os.environ, "OFCAP_SECRET_X_UT_SID": "mine-AAAA1111",
                   "OFCAP_SECRET_PASSWORD": "the flag wins"}
    result = stage.replay(*(f"--secret={s}" for s in secrets), env=environment, status=0)
    assert [r.wire for r in stage.servers[1].requests] == [r.wire for r in stage.recorded.requests]
    assert "warning" not in result.errors


@pytest.mark.parametrize("encoding, line_end", [
    ("utf-8", "\r\n"), ("utf-8", "\r"), ("utf-16-le", "\r\n"), ("utf-16-be", "\n")])
def test_the_secrets_file_as_editors_save_it(tmp_path, encoding, line_end):
    stage = Stage(tmp_path, canned({}, {}),
                  lambda client: client("/?api_key=k-AAAA1111", {"password": PASSWORD}))
    lines = ["\ufeffOFCAP_SECRET_API_KEY=k-AAAA1111", "# é", f"OFCAP_SECRET_PASSWORD='{PASSWORD}'"]
    (tmp_path / "secrets.env").write_bytes(line_end.join(lines).encode(encoding))
    stage.replay(hosts=[NEW], status=0)
    assert stage.servers[0].requests[0].wire == stage.recorded.requests[0].wire


def test_a_missing_secret_is_a_warning(tmp_path):
    stage = Stage(tmp_path, canned({}, {}), log_in)
    result = stage.replay("--secret=pasword=x", status=0)
    assert stage.servers[1].requests[0].body == b"password=__REDACTED_1__"
    assert json.loads(stage.servers[1].requests[1].body)["oneTimeCode"] == 0
    assert "--secret password=VALUE" in result.errors and "--secret X-UT-SID=VALUE" in result.errors
    assert "--secret pasword is not used" in result.errors


def test_two_users_each_get_their_password(tmp_path):
    def visit(client):
        for password in "first-pw-1", "second-pw-2", "first-pw-1":
            client("/", {"password": password})

    stage = Stage(tmp_path, canned({}, {}), visit)
    stage.replay("--secret=password=a", "--secret=password=b", status=0)
    assert [json.loads(r.body)["password"] for r in stage.servers[1].requests] == ["a", "b", "a"]


def test_a_secret_is_given_by_its_placeholder(tmp_path):
    stage = Stage(tmp_path, canned({}, {}),
                  lambda client: [client("/", {"password": f"pw-{n}"}) for n in range(3)])
    stage.replay("--secret=password=a", "--secret=__REDACTED_2__=b", "--secret=password=c",
                 status=0)
    assert [json.loads(r.body)["password"] for r in stage.servers[1].requests] == ["a", "b", "c"]


def test_one_value_is_never_sent_for_two_passwords(tmp_path):
    stage = Stage(tmp_path, canned({}, {}),
                  lambda client: [client("/", {"password": f"pw-{n}"}) for n in range(2)])
    result = stage.replay("--secret=password=a")
    sent = [json.loads(r.body)["password"] for r in stage.servers[1].requests]
    assert sent == ["a", "__REDACTED_2__"]
    assert "needs another secret" in result.errors and "OFCAP_SECRET_PASSWORD_2" in result.errors


@pytest.mark.parametrize("given", ["k2", 'token="k2"', 'Token token="k2"'])
def test_a_token_parameter_is_given_with_or_without_its_name(tmp_path, given):
    stage = Stage(tmp_path, canned({}, {}),
                  lambda client: client("/", headers={"Authorization": 'Token token="k1"'}))
    stage.replay(f"--secret=Authorization={given}", status=0)
    assert stage.servers[1].requests[0].headers["Authorization"] == 'Token token="k2"'


@pytest.mark.parametrize("join", [
    lambda key_id, key: {"Authorization": f"token {key_id}:{key}"},
    lambda key_id, key: {"Authorization": basic(key_id, key)},
    lambda key_id, key: {"X-Api-Key": f"v1.{key}.{key_id}"},
    lambda key_id, key: {"Cookie": "auth=" + quote(json.dumps({"id": key_id, "key": key}))},
], ids=["token", "basic", "header", "cookie"])
def test_a_credential_that_the_client_joins_gets_the_hosts_own_id_and_key(tmp_path, join):
    def issued(host):
        return {"id": f"65d157b4b288975{host}", "secret": secret(host)}

    def visit(client):
        client("/keys", {})
        client("/me", headers=join(*issued(RECORDED).values()))

    stage = Stage(tmp_path, lambda host: lambda request: issued(host), visit)
    ofcap("secrets", "--dir", tmp_path)
    stage.replay(status=0)
    [(name, value)] = join(*issued(OLD).values()).items()
    assert stage.servers[0].requests[1].headers[name] == value


def secret(host):
    return f"Sx{host}7Kq9Zr4Vb2Nm8Tw5Lp"


# What the old servers answer, and what the rewrite does, given each one's secret.
EXPOSURES = {
    "removed": (lambda s: {"sid": s}, lambda s: {}),
    "renamed": (lambda s: {"sid": s}, lambda s: {"handle": s}),
    "renamed, and less random": (lambda s: {"sid": s}, lambda s: {"handle": "tok-7Kq9Zr"}),
    "in an error page": (lambda s: {"sid": s}, lambda s: reply(f"cannot store {s}", 500)),
    "as the whole body": (lambda s: {"sid": s}, lambda s: reply(s)),
    "out of a string": (lambda s: {"p": json.dumps({"sid": s})}, lambda s: {"p": {"handle": s}}),
    "moved in a link": (lambda s: reply("", headers={"Location": f"/a?access_token={s}"}),
                        lambda s: reply("", headers={"Location": f"/b/{s}"})),
    "wrapped": (lambda s: {"sid": s}, lambda s: {"sid": [s]}),
    "in a removed object": (lambda s: {"a": {"b": [{"token": s}]}}, lambda s: {}),
    "echoed": (lambda s: {"sid": s, "m": f"hi {s}"}, lambda s: {"sid": s, "m": f"bye {s}"}),
    "echoed before it is named": (lambda s: {"m": "hi", "sid": s}, lambda s: {"m": s, "sid": s}),
    "as a key": (lambda s: {"sid": s, "m": {s: 1}}, lambda s: {"sid": s, "m": {s: 2}}),
    "in a header": (lambda s: reply("", headers={"X-UT-SID": s}),
                    lambda s: reply("", headers={"X-Handle": s})),
    "in a cookie": (lambda s: reply("", headers={"Set-Cookie": f"a={s}"}),
                    lambda s: reply("", headers={"Set-Cookie": f"b={s}"})),
    "in a link": (lambda s: reply("", headers={"Location": f"/a?access_token={s}"}),
                  lambda s: reply("", headers={"Location": f"/b?access_token={s}"})),
    "in a long line": (lambda s: reply("x " * 190 + f"token={s} a"),
                       lambda s: reply("x " * 190 + f"token={s} b")),
    "in a reason": (lambda s: reply({"sid": s}).replace(b"Fine", s.encode()),
                    lambda s: reply({"sid": s, "a": 1}).replace(b"Fine", b"bad " + s.encode())),
    "in XML": (lambda s: reply(f"<r><a><token>{s}</token></a></r>", content_type="text/xml"),
               lambda s: reply("<r/>", content_type="text/xml")),
    "in an added line": (lambda s: reply(f"token={s}\nsame\nsame too\n"),
                         lambda s: reply(f"same\nsame too\nhandle: {s}\n")),
    "beside a nonce": (lambda s: reply(f"token={s} n{s[2]} a\n1"),
                       lambda s: reply(f"token={s} n{s[2]} a\n2")),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("name", EXPOSURES)
def test_no_report_shows_a_secret(tmp_path, name, source):
    old, new = EXPOSURES[name]
    stage = Stage(tmp_path, canned(old(secret(RECORDED)), old(secret(OLD)), new(secret(NEW))),
                  source=source)
    files = [tmp_path / "report.xml", tmp_path / "report.html", stage.rules]
    runs = [stage.run("--junit", files[0], "--html", files[1], "--learn", status=1),
            stage.run("--json", hosts=[NEW], status=1)]
    shown = [text for run in runs for text in (run.stdout, run.stderr)]
    for text in shown + [path.read_text() for path in files if path.exists()]:
        assert "7Kq9Zr" not in text and "Nm8Tw5Lp" not in text, text[:2000]


@pytest.mark.parametrize("source", SOURCES)
def test_a_secret_number_is_hidden_under_a_new_name(tmp_path, source):
    answers = [{"oneTimeCode": 834712}, {"oneTimeCode": 923847}, {"c": 571293}]
    result = Stage(tmp_path, canned(*answers), source=source).replay(status=1)
    assert result.places() == [(1, "/oneTimeCode", "removed"), (1, "/c", "added")]
    assert "571293" not in result.text


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("password", ["hunter2", "my pass!"])
def test_a_short_password_is_hidden_where_a_host_quotes_it(tmp_path, password, source):
    stage = Stage(tmp_path, canned({"m": "welcome"}, {"m": f"{password} is wrong"}),
                  lambda client: client("/", {"password": password}), source)
    page = tmp_path / "report.html"
    run = stage.run(f"--secret=password={password}", "--html", page, status=1)
    for text in run.stdout, page.read_text():
        assert "is wrong" in text and password not in text


def test_a_secret_that_the_reference_repeats_is_compared(tmp_path):
    answers = [{"api_key": key, "token": 40 + n} for n, key in enumerate(["k-71", "k-71", "k-72"])]
    stage = Stage(tmp_path, canned(*answers), source="capture")
    result = stage.replay(status=1)
    assert result.places() == [(1, "/api_key", "value")]
    assert "k-7" not in result.text + result.errors
    lone = stage.replay(hosts=[NEW], status=0)
    assert lone.masks() == {("/api_key", "secret"), ("/token", "secret")}


@pytest.mark.parametrize("source", SOURCES)
def test_a_short_secret_hides_no_look_alike(tmp_path, source):
    answers = [reply({"count": n}, headers={"Set-Cookie": "visits=3"}) for n in (3, 4)]
    [found] = Stage(tmp_path, canned(*answers), source=source).replay(hosts=[NEW])["differences"]
    assert (found["at"], found["expected"], found["actual"]) == ("/count", "3", "4")


@pytest.mark.parametrize("source", SOURCES)
def test_a_secret_may_not_be_emptied(tmp_path, source):
    answers = [{"sid": sid} for sid in (secret(RECORDED), secret(OLD), "")]
    stage = Stage(tmp_path, canned(*answers), source=source)
    assert stage.both_ways().places() == [(1, "/sid", "value")]
