"""What `replay` can tell from the recording and one run, and then from rules alone."""

import json
import uuid

import pytest

from support.program import corpus_path
from support.stage import NEW, OLD, SOURCES, Stage, canned, reply
from support.values import iso

DAY = 86400


def move_back(folder, seconds):
    """Makes each line so many seconds older."""
    lines = [json.loads(line) for line in corpus_path(folder).read_text().splitlines()]
    for line, age in zip(lines, seconds):
        line["time"] = iso(-age).replace("Z", ".000Z")
    corpus_path(folder).write_text("".join(json.dumps(line) + "\n" for line in lines))


@pytest.mark.parametrize("values", [(3597, 3600, 3599000), (100, 90, -5)])
def test_a_number_that_varies_keeps_its_sign_and_size(tmp_path, values):
    result = Stage(tmp_path, canned(*({"ttl": value} for value in values))).replay()
    assert result.places() == [(1, "/ttl", "value")]


@pytest.mark.parametrize("key, values", [
    ("ref", ("a1", "b2", "")), ("ref", ("a1", "b2", "undefined")), ("ref", ("a1", "b2", "NaN")),
    ("ref", (str(uuid.uuid4()), str(uuid.uuid4()), str(uuid.UUID(int=0)))),
    ("id", (7, 9, -1)), ("id", (7, 9, 1.5))])
def test_a_volatile_value_may_not_become_nothing(tmp_path, key, values):
    stage = Stage(tmp_path, canned(*({key: value} for value in values)))
    for result in stage.replay("--learn"), stage.replay(hosts=[NEW]):
        assert [at for _, at, _ in result.places()] == [f"/{key}"]


def test_each_action_has_its_own_noise_and_rules(tmp_path):
    def make(host):
        return lambda r: {"result": host if b"dice" in r.body else 9700 - 50 * (host == NEW)}

    stage = Stage(tmp_path, make, lambda c: [c("/rpc", {"jsonrpc": "2.0", "method": name})
                                             for name in ("dice", "balance")])
    assert stage.both_ways().places() == [(2, "/result", "value")]
    assert "[compare POST /rpc dice]" in stage.rules.read_text()


@pytest.mark.parametrize("days, length", [(14, 10), (-7, 20), (1, 20)])
@pytest.mark.parametrize("error", [0, -23])
def test_a_clock_days_away_holds_in_an_old_recording(tmp_path, days, length, error):
    def make(host):
        return lambda r: {"t": iso((days + [-40, 0, error][host]) * DAY)[:length]}

    stage = Stage(tmp_path, make)
    move_back(tmp_path, [40 * DAY])
    assert stage.both_ways().places() == [(1, "/t", "value")] * bool(error)


@pytest.mark.parametrize("minutes", [15, 180])
def test_a_long_recording_does_not_widen_a_clock(tmp_path, minutes):
    def make(host):
        return lambda r: {"t": iso(60 * (minutes if host == NEW else 15))} if r.body else {}

    stage = Stage(tmp_path, make, lambda client: [client("/"), client("/login", {})])
    move_back(tmp_path, [3 * 3600, 0])
    assert stage.replay(hosts=[NEW]).places() == [(2, "/t", "value")] * (minutes != 15)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("read", ["quiet-lantern-52", "loud-lantern-53"])
def test_a_lone_host_must_give_a_written_secret_back(tmp_path, source, read):
    stage = Stage(tmp_path, canned({"password": "quiet-lantern-52"}, {"password": read}),
                  lambda client: client("/", {"password": "quiet-lantern-52"}), source)
    result = stage.replay("--secret=password=quiet-lantern-52", hosts=[NEW])
    assert result.places() == [(1, "/password", "value")] * ("loud" in read)
    assert "lantern" not in result.text


@pytest.mark.parametrize("source", SOURCES)
def test_a_lone_host_must_keep_a_secrets_format(tmp_path, source):
    hashed = "$2b$10$" + "N9qo8uLOickgx2ZMRZoMye" + "IjZAgcfl7p92ldGxad68LJZdL17lhWy"
    result = Stage(tmp_path, canned({"password": hashed}, {"password": "as-typed-77"}),
                   source=source).replay(hosts=[NEW])
    assert result.places() == [(1, "/password", "format")] and "as-typed" not in result.text


def test_lines_that_come_and_go_are_learnt(tmp_path):
    def text(jobs, credits):
        return reply("Jobs\n" + "a job is running\n" * jobs + f"credits {credits}\n")

    stage = Stage(tmp_path, canned(text(1, 97), text(3, 97), text(2, 96)))
    for result in stage.replay("--learn"), stage.replay(hosts=[NEW]):
        assert [found["actual"] for found in result["differences"]] == ["credits 96"]


@pytest.mark.parametrize("source", SOURCES)
def test_cookies_follow_what_the_host_sets(tmp_path, source):
    def make(host):
        def answer(request):
            own = {"/login": ["sid=first-0123456789"], "/a": [], "/b": [], "/c": []}
            if host == NEW:
                own = {"/login": ["session=first-9876543210"], "/a": ["session=second-123456789"],
                       "/b": ["session=; Max-Age=0", "theme=dark"], "/c": []}
            return reply("", headers=[("Set-Cookie", cookie) for cookie in own[request.target]])
        return answer

    def visit(client):
        client("/login")
        for target in "/a", "/b", "/c":
            client(target, headers={"Cookie": "sid=first-0123456789"})

    stage = Stage(tmp_path, make, visit, source)
    stage.replay(hosts=[OLD, NEW], status=1)
    assert [request.headers["Cookie"] for request in stage.servers[1].requests] == [
        None, "session=first-9876543210", "session=second-123456789", "theme=dark"]
