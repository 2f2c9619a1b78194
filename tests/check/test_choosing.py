"""Filters: `check` plays what the chosen steps need, and judges only them."""

import itertools
import secrets

import pytest

from support.checks import CheckStage
from support.program import ofcap
from support.shop import shop, visit, with_members
from support.stage import NEW, reply


def asked(stage):
    targets = [request.target[:7] for request in stage.hosts[NEW].requests]
    stage.hosts[NEW].requests.clear()
    return targets


def test_a_step_gets_its_login_and_earlier_writes_and_no_other_read(tmp_path):
    with CheckStage(tmp_path, shop({"GET /form": with_members(hint=1)}), visit) as stage:
        result = stage.check("--runs=1", "--path=/items/{id}", status=0)
        assert asked(stage) == ["/login", "/form", "/items", "/items/"]
        assert [row["endpoint"] for row in result["endpoints"]] == ["GET /items/{id}"]
        assert result["transactions"] == 1 and result.masks() == {("/id", "id")}
        stage.check("--runs=1", "--index=2", status=0)
        assert asked(stage) == ["/login", "/news"]
        stage.check("--runs=1", "--not-path=/form", status=0)
        assert stage.check("--runs=1", "--not-method=POST").places() == [(3, "/hint", "added")]
        assert "choose no step from 1 to 6" in stage.command("--index=9", status=2).stderr
        assert "try them with 'ofcap ls'" in stage.command("--path=/none", status=2).stderr
        assert "takes no filter" in stage.command("--index=1", "--learn", status=2).stderr


def test_a_needed_step_that_fails_is_shown_as_the_cause(tmp_path):
    with CheckStage(tmp_path, shop({"POST /login": lambda _: reply("", 500)}), visit) as stage:
        result = stage.check("--runs=1", "--index=2", status=1)
    assert [(one["index"], one["follows_index"]) for one in result["differences"]] == [
        (1, None), (2, 1)]


def test_a_read_that_changes_state_is_played_after_all(tmp_path):
    def make(host):
        views = itertools.count()
        return lambda r: {"views": next(views)}

    with CheckStage(tmp_path, make, lambda c: [c("/a"), c("/b"), c("/c")]) as stage:
        stage.check("--learn", "--runs=1", status=0)
        stage.make_clone()
        for options in {}, {"folder": stage.clone, "hosts": [NEW]}:
            assert not stage.check("--runs=1", "--index=2", status=0, **options)["unstable"]
            assert asked(stage)[-2:] == ["/a", "/b"]


def test_a_read_whose_value_must_come_again_is_played(tmp_path):
    def make(host):
        owner = secrets.token_hex(12)
        return lambda r: {"owner": secrets.token_hex(12) if host == NEW else owner}

    with CheckStage(tmp_path, make, lambda c: [c("/me"), c("/club")]) as stage:
        assert stage.check("--runs=1", "--index=2").places() == [(2, "/owner", "id")]


@pytest.mark.parametrize("flag, value", [
    ("method", "POST"), ("path", "/items/*"), ("status", "200"), ("conn", "1"), ("index", "2-3"),
    ("capture", "visit"), ("grep", "flour"), ("anomaly", "tunnel"), ("anomalies", None)])
def test_each_filter_has_a_negation(listed, flag, value):
    chosen, others = (listed(prefix + flag, *filter(None, [value])) for prefix in ("--", "--not-"))
    assert sorted(chosen + others) == listed() and len(listed()) == 6


@pytest.fixture(scope="module")
def listed(tmp_path_factory):
    with CheckStage(tmp_path_factory.mktemp("shop"), shop({}), visit) as stage:
        return lambda *flags: ofcap("ls", "--dir", stage.folder, "--json", *flags,
                                    status=None).stdout.splitlines()
