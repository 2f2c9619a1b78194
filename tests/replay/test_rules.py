"""The user's [compare] rules, and those that --learn adds."""

import resource
import signal

import pytest

from support.stage import NEW, OLD, Stage, canned, reply


def name_of(parameter):
    return parameter if isinstance(parameter, str) else ""


@pytest.mark.parametrize("rule, old, new, why", [
    ("ignore = server", reply("", headers={"Server": "a"}), reply(""), "ignored"),
    ("ignore = /debug", {"debug": {"a": [1]}}, {"debug": {"b": 2}}, "ignored"),
    ("ignore = trace", {"a": [{"Trace": 1}]}, {"a": [{}]}, "ignored"),
    ("ignore = /", reply("a\nb"), reply("c"), "ignored"),
    ("ignore = Set-Cookie: a", reply("", headers={"Set-Cookie": "a=1"}), reply(""), "ignored"),
    ("unordered = /items", {"items": [1, 2, 2]}, {"items": [2, 1, 2]}, "unordered"),
    ("volatile = /l/*/n", {"l": [{"n": 1}]}, {"l": [{"n": 2}]}, "volatile"),
    ("volatile = /l", {"l": [1]}, {"l": [2, 3]}, "length varies"),
    ("volatile = took {} ms", reply("it took 3 ms"), reply("it took 5 ms"), "volatile"),
    ("volatile = ^ run {} $", reply("run 3"), reply("run 5"), "volatile"),
    ("ignore = /D*g/a\\,b", {"debug": {"a,b": 1}}, {"debug": {"a,b": 2}}, "ignored"),
    ("ignore = v", *(reply(f'<?xml version="1.0"?><a v="{n}"/>') for n in (1, 2)), "ignored"),
], ids=name_of)
@pytest.mark.parametrize("others", [0, 50], ids=["alone", "among many"])
def test_a_rule_forgives_and_is_counted(tmp_path, rule, old, new, why, others):
    idle = "".join(f"ignore = /l/other{number}\n" for number in range(others))
    stage = Stage(tmp_path, canned(old, new), rules=f"[compare GET /]\n{idle}{rule}\n")
    result = stage.replay(hosts=[NEW], status=0)
    assert {mask["why"] for mask in result["masked"]} == {why}
    assert len(result["unused_rules"]) == others


@pytest.mark.parametrize("rules, old, new", [
    ("[compare GET /other]\nignore = /a", {"a": 1}, {"a": 2}),
    ("[compare POST /]\nignore = /a", {"a": 1}, {"a": 2}),
    ("[compare]\nunordered = /items", {"items": [1, 2, 2]}, {"items": [1, 1, 2]}),
    ("[compare]\nvolatile = /a", {"a": 1}, {}),
    ("[compare]\nignore = *, /", reply("", 200), reply("", 201)),
    ("[compare]\nignore = Age", *(reply({"age": n}, headers={"Age": 0}) for n in (1, 2))),
], ids=name_of)
def test_a_rule_forgives_no_more_and_is_named_if_it_never_fires(tmp_path, rules, old, new):
    result = Stage(tmp_path, canned(old, new), rules=rules).replay(hosts=[NEW], status=1)
    assert "ofcap.ini, line 2" in result["unused_rules"][0]
    assert "never fired" in result.errors


MINE = "\ufeff; mine\r\n[compare]\r\nignore = /debug ; why\r\n[redact]\r\nkeep = locale".encode()


@pytest.fixture
def stage(tmp_path):
    answers = [reply({"id": n, "debug": n}, headers={"X-Took": n}) for n in (11, 22, 33)]
    stage = Stage(tmp_path, canned(*answers), lambda get: [get("/trade/5"), get("/trade/6")])
    stage.rules.write_bytes(MINE)
    return stage


def test_learning_keeps_the_users_lines_and_adds_nothing_twice(stage):
    stage.replay("--learn", hosts=[OLD], status=0)
    learnt = stage.rules.read_bytes()
    assert learnt.startswith(MINE + b"\r\n")
    assert learnt.endswith(b"[compare GET /trade/{id}]\r\nvolatile = X-Took\r\nvolatile = /id\r\n")
    assert "nothing new" in stage.replay("--learn", status=0).errors
    assert stage.rules.read_bytes() == learnt


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_learning_keeps_the_files_encoding(stage, encoding):
    stage.rules.write_bytes(MINE.decode().encode(encoding))
    stage.replay("--learn", hosts=[OLD], status=0)
    learnt = stage.rules.read_bytes().decode(encoding)
    assert learnt.startswith(MINE.decode()) and learnt.endswith("\r\nvolatile = /id\r\n")
    stage.replay(hosts=[NEW], status=0)


def test_the_rewrite_teaches_nothing(tmp_path):
    stage = Stage(tmp_path, canned({"a": 1}, {"a": 2}))
    stage.replay("--learn", status=1)
    assert not stage.rules.exists()


def test_a_failed_write_leaves_the_rules_whole(stage):
    mine = MINE + b"\r\n; padding" * 2000
    stage.rules.write_bytes(mine)

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (len(mine) + 20,) * 2)

    assert "ofcap.ini" in stage.run("--learn", hosts=[OLD], status=2, preexec_fn=limit).stderr
    assert stage.rules.read_bytes() == mine
    assert {path.name for path in stage.folder.iterdir()} == {"ofcap.ini", "raw", "sanitized"}
