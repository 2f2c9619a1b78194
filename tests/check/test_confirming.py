"""How often the hosts are asked, and what becomes of a difference that does not hold up."""

import itertools
import random
import time
import uuid

import pytest

from support.checks import CheckStage
from support.program import read_corpus
from support.stage import NEW, OLD, canned, reply


def runs(stage):
    return stage.hosts[OLD].runs, stage.hosts[NEW].runs


def by_run(old, new):
    """Each host gives the next of its values in each run, and the last from then on."""
    values = {0: iter(old[:1]), OLD: iter(old), NEW: iter(new)}

    def make(host):
        value = next(values[host], (new if host == NEW else old)[-1])
        return lambda request: {"n": value}
    return make


def test_a_pass_costs_one_run_once_the_baseline_is_kept(tmp_path):
    with CheckStage(tmp_path, canned({}, {})) as stage:
        stage.check(status=0)
        assert runs(stage) == (5, 1)
        stage.own_rules = "[compare]\nignore = /debug\n"
        stage.check(status=0)
        assert runs(stage) == (5, 2)
        stage.host_keys = "ready = /\n"
        stage.check("--runs=1", status=0)
        assert stage.hosts[OLD].resets.stat().st_size == 6


def test_damaged_runs_are_made_again(tmp_path):
    with CheckStage(tmp_path, canned({"n": 1}, {"n": 1})) as stage:
        stage.check("--runs=1", status=0)
        [kept] = (stage.folder / "raw" / "baseline").glob("*/*")
        assert kept.stat().st_mode & 0o777 == 0o600
        kept.write_bytes(kept.read_bytes().replace(b'"n": 1', b'"n": 2'))
        stage.check("--runs=1", status=0)
        assert runs(stage) == (2, 2)


def test_a_difference_is_played_twice_more_on_each(tmp_path):
    with CheckStage(tmp_path, canned({"n": 1}, {"n": 2})) as stage:
        result = stage.check(status=1)
        assert runs(stage) == (7, 3)
    assert result["differences"] == [{
        "index": 1, "where": "response.body", "at": "/n", "kind": "value", "expected": "1",
        "actual": "2", "endpoint": "GET /", "note": None, "follows_index": None,
        "capture": "visit", "operation": "GET /", "rule": "[compare GET /]\nvolatile = /n",
        "rerun": f"ofcap check --dir {stage.folder} visit --index 1"}]


@pytest.mark.parametrize("new", [[1, 0, 0], [1, 1, 0], [1, 0, 1]])
def test_what_the_rewrite_does_not_repeat_is_unstable(tmp_path, new):
    with CheckStage(tmp_path, by_run([0], new * 2)) as stage:
        result = stage.check("--runs=1")
        assert (result.status, result.places(), result.places("unstable")) == (
            0, [], [(1, "/n", "value")])
        assert [(row["same"], row["unchecked"]) for row in result["endpoints"]] == [(0, 1)]
        assert "unstable differences fail" in stage.command("--runs=1", "--strict", status=1).stdout


@pytest.mark.parametrize("pack", [list, lambda items: {str(uuid.uuid4()): it for it in items}],
                         ids=["list", "map"])
def test_a_steady_fault_fails_though_each_run_has_another_order(tmp_path, pack):
    orders = {OLD: itertools.cycle(["cab", "abc"]), NEW: itertools.cycle(["abc", "cba", "bac"])}

    def make(host):
        names = next(orders[host]) if host else "abc"
        stock = dict(zip("abc", [2, 1, 3] if host == NEW else [1, 2, 3]))
        return lambda request: {"items": pack({"name": it, "stock": stock[it]} for it in names)}

    with CheckStage(tmp_path, make) as stage:
        result = stage.check(status=1)
    assert [at.split("/")[-1] for _, at, _ in result.places()] == ["stock", "stock"]
    assert not result["unstable"]


def test_flukes_at_other_places_of_an_unordered_item_stay_unstable(tmp_path):
    orders, flukes = itertools.cycle(["ab", "ba"]), iter("xyz")

    def make(host):
        names, fluke = next(orders), next(flukes) if host == NEW else None
        return lambda request: [
            {"name": it, **{key: int((it, key) == ("a", fluke)) for key in "xyz"}} for it in names]

    with CheckStage(tmp_path, make) as stage:
        assert len(stage.check(status=0)["unstable"]) == 3


def test_the_last_line_of_a_pass_counts_what_was_unstable(tmp_path):
    with CheckStage(tmp_path, by_run([0], [1, 0])) as stage:
        assert "1 unstable difference" in stage.command("--runs=1").stdout.splitlines()[-1]


def test_what_the_old_server_does_too_widens_the_baseline_for_good(tmp_path):
    with CheckStage(tmp_path, by_run([0] * 6 + [1], [1])) as stage:
        result = stage.check(status=0)
        assert not result["unstable"]
        stage.check(status=0)
        assert runs(stage) == (7, 4)


def test_the_old_server_is_asked_again_at_the_rewrites_pace(tmp_path):
    def make(host):
        started = time.monotonic()

        def answer(request):
            time.sleep(2 * (host == NEW and request.target == "/work"))
            return {"overdue": time.monotonic() - started > 1.9}
        return answer

    with CheckStage(tmp_path, make, lambda client: [client("/"), client("/work")]) as stage:
        assert stage.check().places() == []


def test_a_counter_that_is_mostly_zero_never_fails(tmp_path):
    rng = random.Random(5)

    def make(host):
        restarts = int(rng.random() < 0.2)
        return lambda request: {"restarts": restarts}

    with CheckStage(tmp_path, make) as stage:
        assert [stage.check().status for _ in range(20)] == [0] * 20


def test_a_status_that_the_old_server_gives_now_and_then_is_unchecked(tmp_path):
    statuses = itertools.cycle([200, 200, 503])

    def make(host):
        status = 503 if host == NEW else next(statuses)
        return lambda request: reply("", status)

    with CheckStage(tmp_path, make) as stage:
        result = stage.check(status=0)
    assert not result["drift"] and result["endpoints"][0]["same"] == 0
    assert result["unchecked"][0]["where"] == "response.status"


@pytest.mark.parametrize("rewrite_logs_in", [True, False])
def test_a_login_that_the_old_server_fails_now_and_then_excuses_no_rewrite(tmp_path,
                                                                           rewrite_logs_in):
    old_logs_in = itertools.cycle([False, True, True, False, True])

    def make(host):
        logs_in = rewrite_logs_in if host == NEW else not host or next(old_logs_in)
        token = uuid.uuid4().hex

        def answer(request):
            if request.target == "/login":
                return {"token": token} if logs_in else reply("starting", 500)
            return {"n": 1} if request.headers["X-Token"] == token else reply("", 403)
        return answer

    def visit(client):
        client("/me", headers={"X-Token": client("/login", {})["token"]})

    with CheckStage(tmp_path, make, visit) as stage:
        result = stage.check(status=not rewrite_logs_in)
        stage.command("--learn", status=0)
    assert "in 2 of 5 runs the old server failed at transaction 1" in result.errors
    assert [row["same"] for row in result["endpoints"]] == [rewrite_logs_in] * 2


@pytest.mark.parametrize("old, new", [
    ({"l": [{"n": 1}]}, {"l": [{"n": 2}]}),
    ({"l": [1, 2]}, {"l": [2, 1]}),
    ({"a, b": 1}, {}),
    (reply("it took 3 ms"), reply("it took 5 ms")),
    (reply("", headers={"Set-Cookie": "a=1; HttpOnly"}), reply("", headers={"Set-Cookie": "a=1"})),
    ({"l": [{"id": 700101}, {"id": 700102}], "topId": 700102},
     {"l": [{"id": 800101}, {"id": 800102}], "topId": 800102}),
    ({"id": 700101, "order": {"id": 700101}}, {"id": 800101, "order": {"id": 800101}}),
    ({"l": [{"typeId": 3}, {"typeId": 3}]}, {"l": [{"typeId": 4}, {"typeId": 3}]}),
], ids=["value", "order", "member", "word", "attribute", "counter", "id again", "one wrong id"])
def test_the_rule_that_a_difference_offers_forgives_it(tmp_path, old, new):
    with CheckStage(tmp_path, canned(old, new), lambda c: c("/rpc", {"method": "a"})) as stage:
        [found] = stage.check("--runs=1", status=1)["differences"]
        stage.own_rules = found["rule"]
        assert not stage.check("--runs=1", status=0)["unused_rules"]


def test_a_cookies_difference_names_the_cookie_and_the_attribute(tmp_path):
    answers = [reply("", headers={"Set-Cookie": f"sid=Zq7Zq7Zq7; Max-Age={n}"}) for n in (9, 8)]
    with CheckStage(tmp_path, canned(*answers)) as stage:
        [found] = stage.check("--runs=1")["differences"]
    assert found["note"] == "the attribute Max-Age of the cookie sid"


def test_each_recording_has_fresh_hosts_and_the_corpuss_indexes(tmp_path):
    def make(host):
        counter = itertools.count(1)
        return lambda request: {"n": next(counter) + (host == NEW and request.target == "/b")}

    with CheckStage(tmp_path, make, lambda client: [client("/a"), client("/a")]) as stage:
        stage.record("later", lambda client: client("/b"))
        for names, places in ([], [(3, "/n", "value")]), (["later"], [(3, "/n", "value")]), (
                ["visit"], []):
            assert stage.check("--runs=1", *names).places() == places
        (stage.folder / "raw" / "later.ofcap").unlink()
        [found] = stage.check("--runs=1")["differences"]
        assert "did you mean 'visit'" in stage.command("vist", status=2).stderr
    shown = read_corpus(stage.folder)[found["index"] - 1]
    assert (found["capture"], shown["request"]["path"]) == ("later", "/b")


@pytest.mark.parametrize("flags, hosts, cause", [
    ([], [OLD], "has no [host new]"),
    (["--learn"], [NEW], "has no [host old]"),
    (["--runs=0"], [OLD, NEW], "--runs takes a whole number"),
    (["--html=/dev/null/a"], [OLD, NEW], "/dev/null/a"),
])
def test_a_mistake_is_named_before_a_host_is_touched(tmp_path, flags, hosts, cause):
    with CheckStage(tmp_path, canned({}, {})) as stage:
        assert cause in stage.command(*flags, hosts=hosts, status=2).stderr
        assert runs(stage) == (0, 0)


def test_a_recording_that_is_not_extracted_yet_is_played_once(tmp_path):
    with CheckStage(tmp_path, canned({}, {})) as stage:
        (stage.folder / "sanitized" / "transactions.jsonl").unlink()
        assert stage.check("--runs=1", status=0)["transactions"] == 1
        assert runs(stage) == (1, 1)
