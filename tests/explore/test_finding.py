"""What `explore` finds, and how short it makes it."""

import html
import json
import secrets
from urllib.parse import parse_qsl

import pytest

from explore import notes
from support.checks import CheckStage
from support.program import SANITISED
from support.stage import NEW, OLD, Closing, reply

pytestmark = pytest.mark.skipif(SANITISED, reason="its many resets are slow forks there")


def lines(difference):
    return [f"{request['method']} {request['target'][:7]}" for request in difference["requests"]]


def causes(result):
    return list({found["cause"]: found for found in reversed(result["differences"])}.values())[::-1]


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    """Bob is in a recording of his own."""
    make = notes.with_faults("any owner", "undead", "off by one", "keeps refused", "wording")
    with CheckStage(tmp_path_factory.mktemp("faulty"), make, notes.visit) as stage:
        stage.record("bob", notes.bobs_visit)
        return stage.explore(status=1)


def find(result, word):
    matches = [found for found in result["differences"] if word in found["variation"]]
    assert matches, [found["variation"] for found in result["differences"]]
    return matches[0]


def test_another_recordings_user_asks_for_the_note(faulty):
    found = find(faulty, "credentials of another user")
    assert (found["severity"], found["expected"], found["actual"]) == ("allows", "403", "200")
    assert lines(found)[:-1] == ["POST /login", "POST /notes", "POST /login"]
    users = [json.loads(found["requests"][i]["body"])["user"] for i in (0, 2)]
    assert users == ["ann", "bob"]


def test_a_deleted_note_is_asked_for(faulty):
    found = next(found for found in faulty["differences"] if found["expected"] == "404")
    assert lines(found)[:3] == ["POST /login", "POST /notes", "DELETE /notes/"]
    assert len(found["requests"]) == 4 and found["actual"] == "200"


def test_a_limit_that_nobody_recorded_is_found_to_the_character(faulty):
    found = find(faulty, f"/title has {notes.LONGEST_TITLE + 1} characters")
    assert lines(found) == ["POST /login", "POST /notes"]
    assert (found["expected"], found["actual"]) == ("422", "201")


def test_a_refused_write_that_changed_the_state_shows_in_a_read(faulty):
    found = find(faulty, "/title is empty")
    assert lines(found) == ["POST /login", "POST /notes", "GET /notes"]
    assert (found["severity"], found["kind"], found["operation"]) == ("body", "added", "GET /notes")


def test_all_errors_in_a_new_wording_are_one_entry(faulty):
    [found] = [found for found in faulty["differences"] if found["at"] == "/error"]
    assert found["seen"] > 50 and len(found["seen_in"]) == 5
    assert len(found["requests"]) == 1


def test_the_worst_comes_first_and_nothing_else_is_reported(faulty):
    severities = [found["severity"] for found in causes(faulty)]
    assert severities == sorted(severities) and severities.count("body") == 2
    assert {found["expected"] for found in faulty["differences"] if found["severity"] == "allows"} \
        == {"403", "404", "422"}
    assert not faulty["unconfirmed"] and not faulty["variations_waiting"]


def test_no_report_holds_a_secret(faulty):
    assert not any(word in faulty.text + faulty.errors for word in notes.PASSWORDS.values())
    for found in faulty["differences"]:
        tokens = [value for request in found["requests"] for name, value in request["headers"]
                  if name == "Authorization" and value]
        assert all("__REDACTED_" in token or "0fca90fca9" in token for token in tokens)


def test_a_server_against_itself_gives_none_and_its_coverage(tmp_path):
    with CheckStage(tmp_path, notes.with_faults(), notes.visit) as stage:
        result = stage.explore("--strict", status=0)
        starts = stage.hosts[NEW].runs
    rows = {row["operation"]: row for row in result["coverage"]}
    assert {row["hosts"] for row in rows.values()} == {"same"} and len(rows) == 5
    assert rows["POST /notes"]["recorded"] == [201]
    assert rows["POST /notes"]["found"] == [201, 400, 401, 404, 405, 422]
    assert result["variations"] == sum(row["variations"] for row in rows.values()) > 10 * starts


def asked(tmp_path, visit, *flags, rules="", answer=lambda request: {}):
    """The requests that the old server got."""
    tmp_path.mkdir(exist_ok=True)
    with CheckStage(tmp_path, lambda host: answer, visit, rules) as stage:
        stage.explore(*flags, hosts=[OLD], status=0)
        return stage.hosts[OLD].requests


def test_each_kind_of_wrong_field_is_sent(tmp_path):
    def visit(client):
        for count in (3, 8):
            client("/p?size=5", {"n": count, "s": "tide", "l": [1], "b": True}, {"X-Mode": "fast"})

    requests = asked(tmp_path, visit)
    bodies = {request.body.decode() for request in requests}
    rest = '"s": "tide", "l": [1], "b": true}'
    numbers = ["null", "0", "-1", "2", "9", "2147483648", '"3"', "3.5", '3,"n": 7']
    assert {f'{{"n": {number}, {rest}' for number in numbers} <= bodies
    texts = ['""', "7", '"TIDE"', '"Zoë-日本-🌍"', json.dumps("x" * 5000)]
    assert {f'{{"n": 3, "s": {text}, "l": [1], "b": true}}' for text in texts} <= bodies
    assert {"{" + rest, '{"n": 3, "s": "tide", "l": [1]}', '{"unknown":1,"n": 3, ' + rest,
            '{"n": 3, "s": "tide", "l": [1,1], "b": true}', '{"broken":', "", "[]"} <= bodies
    assert {"/p?", "/p?size=", "/p?size=-1", "/p?size=5&size=7", "/p?size=5&unknown=1",
            "/p/?size=5"} <= {request.target for request in requests}
    assert {request.method for request in requests} >= {"GET", "PUT", "DELETE", "PATCH", "HEAD"}
    modes = {tuple(request.headers.get_all("X-Mode", [])) for request in requests}
    assert modes >= {(), ("",), ("fast", "unknown")}
    assert any(request.headers["Content-Type"] == "text/plain" for request in requests)


def test_forms_and_xml_are_varied_in_their_own_syntax(tmp_path):
    def visit(client):
        client("/f", "a=1&b=two", {"Content-Type": "application/x-www-form-urlencoded"})
        client("/x", "<o><a>1</a><b>two</b></o>", {"Content-Type": "text/xml"})

    bodies = {request.body.decode() for request in asked(tmp_path, visit)}
    assert {"b=two", "a=1", "a=1&b=", "a=1&b=+two+", "a=1&b=two&unknown=1", "<o><a>1</a></o>",
            "<o><a>-1</a><b>two</b></o>", "<o><a>1</a><a>7</a><b>two</b></o>", "<broken"} <= bodies


def test_a_seed_repeats_its_run(tmp_path):
    def sent(folder, seed):
        requests = asked(tmp_path / folder, lambda client: client("/p/1234567?a=1"), "--seed", seed)
        return [(request.method, request.target) for request in requests]

    assert sent("first", 5) == sent("again", 5) != sent("other", 6)


def test_what_replay_skips_is_not_sent_even_as_a_variation(tmp_path):
    def visit(client):
        client("/items/7")
        client("/reset", {})

    rules = "[replay]\nskip = DELETE /items/*\nskip = POST /reset\n"
    requests = asked(tmp_path, visit, rules=rules)
    methods = {request.method for request in requests}
    assert "PUT" in methods and "DELETE" not in methods
    assert not any("reset" in request.target for request in requests)


def test_a_name_that_can_be_taken_once_does_not_hide_the_later_variations(tmp_path):
    def make(host):
        taken = set()

        def answer(request):
            try:
                given = json.loads(request.body)
                name, size = str(given["name"]), given.get("size")
            except (ValueError, KeyError, TypeError):
                return reply("", 400)
            if name in taken:
                return reply("", 409)
            taken.add(name)
            return {"size": 1 if host == NEW and size == 2**31 else size}
        return answer

    with CheckStage(tmp_path, make, lambda client: client("/d", {"name": "a", "size": 2})) as stage:
        [found] = stage.explore(status=1)["differences"]
    assert found["variation"] == "/size is 2147483648" and len(found["requests"]) == 1


def test_noise_that_two_samples_share_is_no_find(tmp_path):
    def make(host):
        starts[host] += 1
        luck = "rare" if host == NEW or starts[host] % 4 == 3 else "common"
        return lambda request: {"luck": luck} if "unknown" in request.target else {}

    starts = [0, 0, -3]
    with CheckStage(tmp_path, make, lambda client: client("/p?a=1")) as stage:
        result = stage.explore(status=0)
    assert starts[OLD] > starts[NEW] + 8, "it was suspected, and given a baseline of its own"
    assert not result["unconfirmed"]


def test_a_host_that_hangs_is_a_find_and_the_rest_is_still_asked(tmp_path):
    def make(host):
        state = {"hung": False}

        def answer(request):
            state["hung"] |= host == NEW and request.target == "/p?a=-1"
            if state["hung"]:
                request.connection.recv(1)
                return Closing(b"")
            return reply("", 500 if host == NEW and request.target == "/q?b=-1" else 200)
        return answer

    with CheckStage(tmp_path, make, lambda client: [client("/p?a=1"), client("/q?b=1")]) as stage:
        hang, error = stage.explore("--timeout", 1, status=1)["differences"]
    assert (hang["severity"], hang["kind"], lines(hang)) == ("fails", "missing", ["GET /p?a=-1"])
    assert (error["actual"], lines(error)) == ("500", ["GET /q?b=-1"])


def test_an_operation_that_is_not_written_is_one_entry_and_is_not_varied(tmp_path):
    def make(host):
        return lambda request: reply("", 501 if host == NEW and "/b" in request.target else 200)

    with CheckStage(tmp_path, make, lambda client: [client("/a"), client("/b?n=1")]) as stage:
        result = stage.explore(status=1)
    [found] = result["differences"]
    assert found["variation"] is None and lines(found) == ["GET /b?n=1"]
    assert [(row["variations"] > 0, row["obstacle"]) for row in result["coverage"]] \
        == [(True, None), (False, "it is not written yet")]


def test_a_limit_is_found_on_a_step_whose_name_must_be_new(tmp_path):
    def make(host):
        taken = set()

        def answer(request):
            try:
                given = json.loads(request.body)
                name, fits = given["name"].lower(), 0 < given["n"] <= 500 - (host == NEW)
            except (ValueError, KeyError, TypeError, AttributeError):
                return reply("", 400)
            status = 409 if name in taken else 201 if fits else 422
            taken.update([name] * fits)
            return reply("", status)
        return answer

    with CheckStage(tmp_path, make, lambda client: client("/d", {"name": "a", "n": 2})) as stage:
        [found] = stage.explore(status=1)["differences"]
        assert stage.hosts[NEW].runs < 25, "each probe did not need a start of its own"
    assert found["variation"] == "/n is 500"


def site(faults):
    """It refuses as forms do: with the form again, or with a redirect to it."""
    def make(host):
        has, sessions = faults * (host == NEW), set()

        def answer(request):
            form, cookie = dict(parse_qsl(request.body.decode(), True)), request.headers["Cookie"]
            if request.target == "/in" and request.method == "POST":
                if form.get("password") not in ["plum-Walrus-77", *[""] * ("empty" in has)]:
                    return reply("Wrong")
                sessions.add(cookie := f"sid={secrets.token_hex(16)}")
                return reply("", 302, {"Location": "/me", "Set-Cookie": cookie})
            if request.target == "/logout" and "logout" not in has:
                sessions.discard(cookie)
            if cookie not in sessions or request.target == "/logout":
                return reply("", 302, {"Location": "/in"})
            text = form.get("text", "")
            return reply(f"<p>{text if 'raw' in has else html.escape(text)}</p>",
                         content_type="text/html")
        return answer
    return make


def test_a_form_refuses_without_4xx_and_one_mistake_is_one_entry(tmp_path):
    def visit(client):
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        client("/in", "password=plum-Walrus-77", form)
        form["Cookie"] = client.header("Set-Cookie")
        for target in ("/me", "/say", "/logout"):
            client(target, None if target == "/me" else "text=hi", form)

    with CheckStage(tmp_path, site(["empty", "logout", "raw"]), visit) as stage:
        found = causes(stage.explore(status=1))
    assert [(one["severity"], one["expected"], one["actual"]) for one in found[:2]] \
        == [("allows", "302", "200"), ("allows", "200", "302")]
    assert [one["variation"] for one in found[1:]] \
        == ["the field password is empty", "the field text has punctuation"]


def test_a_member_that_only_the_answer_had_is_sent(tmp_path):
    requests = asked(tmp_path, lambda client: client("/p", {"n": 1}),
                     answer=lambda request: {"n": 1, "owner": "ann", "admin": False})
    assert {b'{"owner":"unknown","n": 1}', b'{"admin":true,"n": 1}'} <= {
        request.body for request in requests}


def test_a_text_that_holds_a_secret_is_not_respelt(tmp_path):
    body = {"password": "correcthorsebattery", "hint": "it is correcthorsebattery", "s": "tide"}
    sent = b"".join(request.body for request in asked(tmp_path, lambda client: client("/p", body)))
    assert b'"TIDE"' in sent and b"CORRECTHORSE" not in sent
