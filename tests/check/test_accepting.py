"""`check --accept`, and what accepted.ini then lets pass."""

import random
import secrets
import shlex
import time
import uuid
from datetime import datetime, timezone
from xml.etree import ElementTree

import pytest

from support.checks import CheckStage, run_side_by_side
from support.program import ofcap
from support.shop import PASSWORD, shop, visit, with_members, with_status
from support.stage import NEW, canned, reply

ITEM = "GET /items/{id}"


class ShopStage(CheckStage):
    def __init__(self, folder, changes):
        self.changes = changes
        super().__init__(folder, shop(changes), visit)
        self.file = self.folder / "accepted.ini"

    def command(self, *flags, **options):
        return super().command("--runs=1", *flags, **options)

    def entries(self):
        return self.file.read_text().split("\n\n")[1:]


def test_an_entry_lets_only_its_own_value_pass(tmp_path):
    with ShopStage(tmp_path, {ITEM: with_members(price=9650)}) as stage:
        assert stage.check("--accept", status=0).places("accepted") == [(5, "/price", "value")]
        assert stage.entries() == ["[GET /items/{id}]\nkind = value\nat = response.body /price\n"
                                   "old = 9700\nnew = 9650\nreason =\n"]
        runs = stage.hosts[NEW].runs
        result = stage.check(status=0)
        assert result.places("accepted") == [(5, "/price", "value")]
        assert stage.hosts[NEW].runs == runs + 1
        assert [(row["same"], row["accepted"]) for row in result["endpoints"]][4] == (0, 1)

        stage.changes[ITEM] = with_members(price=9600)
        [outgrown] = (result := stage.check(status=1))["differences"]
        assert outgrown["note"] == "accepted.ini, line 4, takes 9650"
        assert not result["unused_accepted"]
        stage.file.write_text(stage.file.read_text().replace("reason =\n", "reason = a sale\n"))
        stage.command("--accept", status=0)
        assert [entry.splitlines()[-2:] for entry in stage.entries()] == [
            ["new = 9600", "reason = a sale"]]

        stage.changes.clear()
        assert ("no longer fires: accepted.ini, line 4: [GET /items/{id}] response.body /price"
                in stage.command(status=0).stderr)
        assert "no longer fires" not in stage.command("--index=2", status=0).stderr


def test_a_status_can_be_accepted_and_the_body_is_still_compared(tmp_path):
    with ShopStage(tmp_path, {"POST /items": with_status(201)}) as stage:
        stage.command("--accept", status=0)
        stage.command(status=0)
        stage.changes["POST /items"] = with_status(202)
        assert stage.check(status=1).places() == [(4, None, "value")]
        stage.changes["POST /items"] = lambda answer: reply(answer | {"more": 1}, 201)
        assert stage.check(status=1).places() == [(4, "/more", "added")]


def test_only_the_chosen_differences_are_accepted(tmp_path):
    changes = {ITEM: with_members(price=1), "GET /news": with_members(news="some")}
    with ShopStage(tmp_path, changes) as stage:
        stage.command("--accept", "--index=5", status=0)
        assert stage.check(status=1).places() == [(2, "/news", "value")]


def test_what_varies_in_a_new_value_is_a_hole_of_its_kind(tmp_path):
    def trace(**others):
        return lambda answer: answer | {"trace": {
            "id": str(uuid.uuid4()), "at": f"{datetime.now(timezone.utc):%FT%TZ}",
            "until": int(time.time()) + 10**7, "took": random.random(), "v": 1} | others}

    with ShopStage(tmp_path, {"GET /news": trace()}) as stage:
        stage.command("--accept", status=0)
        assert ('new = {"id": "{{uuid}}", "at": "{{now}}", "until": {{now+116d}}, '
                '"took": {{0..100}}, "v": 1}\n') in stage.entries()[0]
        stage.command(status=0)
        for others in {"v": 2}, {"id": "none"}, {"at": "1970-01-01T00:00:00Z"}, {"took": -5}:
            stage.changes["GET /news"] = trace(**others)
            stage.command(status=1)


def test_a_secret_never_goes_in(tmp_path):
    keys = []

    def leak(answer):
        keys.append(secrets.token_hex(16))
        return answer | {"api_key": keys[-1], "debug": {"sent": PASSWORD, "n": 1}}

    with ShopStage(tmp_path, {"POST /login": leak}) as stage:
        stage.command("--accept", status=0)
        text = stage.file.read_text()
        assert '"sent": "__REDACTED__"' in text
        assert not any(secret in text for secret in [PASSWORD, *keys])
        stage.command(status=0)
        stage.check("--learn", status=0)
        stage.make_clone()
        stage.command(folder=stage.clone, hosts=[NEW], status=0)


def test_what_is_not_written_yet_is_accepted_and_the_rest_is_guarded(tmp_path):
    with ShopStage(tmp_path, {"POST /items": lambda _: reply("no route", 404)}) as stage:
        assert "1 later failure follows" in stage.command(status=1).stdout
        stage.command("--accept", status=0)
        assert stage.entries() == ["[POST /items]\nkind = not written yet\nreason =\n"]
        stage.changes["POST /items"] = lambda _: reply("", 405)
        report = stage.command("--junit", tmp_path / "junit.xml", status=0).stdout
        assert "4 of 6 operations agree; 1 is not written yet, 1 was not reached." in report
        assert ElementTree.parse(tmp_path / "junit.xml").find(".//skipped").get(
            "message") == "not written yet"
        stage.changes["GET /about"] = with_members(size=3)
        assert stage.check(status=1).places() == [(6, "/size", "value")]

        stage.changes.clear()
        assert "line 4: [POST /items] not written yet" in stage.command(status=0).stderr
        stage.command("--accept", status=0)
        assert "[" not in stage.file.read_text()


def test_a_header_that_changes_everywhere_is_one_entry(tmp_path):
    with ShopStage(tmp_path, {"*": lambda a: reply(a, headers={"X-Tier": "#2; b\\"})}) as stage:
        stage.command("--accept", status=0)
        assert [entry.splitlines()[0] for entry in stage.entries()] == ["[*]"]
        stage.command(status=0)


def linked(path, port=None):
    return lambda r: reply("", 201, {"Location": "http://127.0.0.1:%d%s" % (
        port or r.connection.getsockname()[1], path)})


def binary(content):
    return reply(b"\0" + content, content_type="application/octet-stream")


# The old server's answer, the one that is accepted, and others that must still fail.
NEAR_MISSES = {
    "another kind of body": ({"a": 1}, reply("hello"), reply("Traceback")),
    "one item": ([5, 5, 5], [6, 5, 5], [5, 6, 5], [6, 6, 5]),
    "some items": ([5, 5, 5], [6, 6, 5], [6, 6, 6]),
    "bytes": (binary(b"abc"), binary(b"xbc"), binary(b"xbx")),
    "what looks like a hole": ({"a": "b"}, {"a": "{{text}}"}, {"a": "other"}),
    "a secret": ({"token": "a1" * 9}, {"token": "b2" * 9}, {"token": "undefined"}),
    "a link": (linked("/v1/posts/1"), linked("/posts/1"), linked("/posts/2"),
               linked("/posts/1", 8000)),
}


@pytest.fixture(scope="module")
def near_misses(request, tmp_path_factory):
    def statuses(name, folder):
        old, *new = NEAR_MISSES[name]

        def make(host):
            answer = new[0] if host == NEW else old
            return answer if callable(answer) else lambda r: answer

        with CheckStage(folder, make) as stage:
            found = [stage.check("--runs=1", "--accept")["accepted"] and 0]
            while new:
                found.append(stage.check("--runs=1").status)
                del new[0]
            return found

    return run_side_by_side(request, tmp_path_factory, statuses)


@pytest.mark.parametrize("name", NEAR_MISSES)
def test_a_value_near_the_accepted_one_fails(near_misses, name):
    assert near_misses[name].result() == [0, 0] + [1] * (len(NEAR_MISSES[name]) - 2)


def test_operations_with_one_change_share_an_entry_and_leave_it_one_by_one(tmp_path):
    changes = {name: with_members(size=3) for name in ("GET /news", "GET /about")}
    with ShopStage(tmp_path, changes) as stage:
        assert "  [GET /about] response.body /size: value, 3\n" in stage.command("--accept").stderr
        assert stage.entries()[0].startswith("[GET /news]\n[GET /about]\nkind = value\n")
        stage.changes["GET /news"] = with_members(size=4)
        assert stage.check(status=1).places() == [(2, "/size", "value")]
        stage.command("--accept", status=0)
        assert [entry.splitlines()[::4] for entry in stage.entries()] == [
            ["[GET /about]", "new = 3"], ["[GET /news]", "new = 4"]]


def test_a_rerun_command_accepts_its_cause_and_no_other(tmp_path):
    def make(host):
        return lambda r: reply({"n": 2 if host == NEW and r.target == "/a" else 1},
                               headers={} if host == NEW else {"X-Tier": "gold"})

    with CheckStage(tmp_path, make, lambda c: [c(f"/{n}") for n in "abcdefghij"]) as stage:
        report = stage.command("--runs=1", status=1).stdout
        body, header = (shlex.split(line)[2:] for line in report.splitlines() if "rerun  " in line)
        assert body[-4:] == ["--index", "1", "--at", "/n"]
        assert "    forgive   [compare]\n              ignore = X-Tier\n" in report
        ofcap(*header, "--accept")
        assert stage.check("--runs=1").places() == [(1, "/n", "value")]
        assert "[*]" in (stage.folder / "accepted.ini").read_text()


def test_a_line_is_known_by_its_text(tmp_path):
    lines = ["Menu\n", " tea\u00a0\n", "coffee\n"]
    with CheckStage(tmp_path, lambda host: lambda r: reply("".join(
            lines if host == NEW else ["Menu\n", "tea\n", "coffee\n", "cake\n"]))) as stage:
        stage.command("--runs=1", "--accept", status=0)
        stage.command("--runs=1", status=0)
        lines[-1] = "cake\n"
        assert stage.check("--runs=1", status=1)["differences"][-1]["expected"] == "coffee"


ENTRY = "[GET /]\nkind = value\nat = response.body /n\nnew = 2\nreason = it was\n  wrong\n"


@pytest.fixture
def two_for_one(tmp_path):
    with CheckStage(tmp_path, canned({"n": 1, "m": 1}, {"n": 2, "m": 2})) as stage:
        yield stage


@pytest.mark.parametrize("saved", [
    ("\ufeff" + ENTRY.replace("\n", "\r\n")).encode(), ENTRY.strip().encode(),
    ENTRY.replace("\n", " \t\n").replace(" = ", "=").encode()], ids=["BOM", "no end", "spaces"])
def test_the_file_reads_as_an_editor_saves_it_and_keeps_its_lines(two_for_one, saved):
    (path := two_for_one.folder / "accepted.ini").write_bytes(saved)
    assert two_for_one.check("--runs=1").places() == [(1, "/m", "value")]
    two_for_one.command("--runs=1", "--accept", status=0)
    assert path.read_bytes().startswith(saved)
    assert path.read_bytes().count(b"\r\n") in (0, path.read_bytes().count(b"\n"))
    two_for_one.command("--runs=1", status=0)


def test_a_file_in_utf16_stays_so(two_for_one):
    (path := two_for_one.folder / "accepted.ini").write_text(ENTRY, encoding="utf-16")
    two_for_one.command("--runs=1", "--accept", status=0)
    assert path.read_text(encoding="utf-16").startswith(ENTRY + "\n[")
    two_for_one.command("--runs=1", status=0)


def test_a_mistake_in_the_file_is_named_before_any_host_starts(two_for_one):
    for old, new, cause in [("new =", "nwe =", "line 4: there is no key 'nwe'; did you mean 'new'"),
                            ("= value", "= valeu ; sure", "line 2: there is no kind 'valeu'"),
                            ("kind = value\n", "", "line 1: this entry has no 'kind ='"),
                            ("reason =", "new = 3\nreason =", "line 5: this entry has 'new'"),
                            ("[GET /]", "<<<<<<< HEAD", "line 1: expected [section]")]:
        (two_for_one.folder / "accepted.ini").write_text(ENTRY.replace(old, new))
        assert cause in two_for_one.command(status=2).stderr
    assert not two_for_one.hosts[NEW].requests


def test_nothing_is_accepted_while_the_old_server_drifts(tmp_path):
    with CheckStage(tmp_path, canned({}, reply("", 409), {"n": 1})) as stage:
        stage.command("--runs=1", "--accept", status=1)
        assert not (stage.folder / "accepted.ini").exists()
