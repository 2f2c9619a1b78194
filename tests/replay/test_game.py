"""The example service against its rewrite."""

import json
import shutil

import pytest

from support import game
from support.program import extract, ofcap
from support.recorder import Recorder


@pytest.fixture(scope="module")
def old():
    with game.old_server() as port:
        yield port


@pytest.fixture(scope="module")
def sources(old, tmp_path_factory):
    """The arguments of a replay from a capture, from a teammate's clone and from learnt rules."""
    mine, clone, learnt = (tmp_path_factory.mktemp(name) for name in ("mine", "clone", "learnt"))
    with Recorder(mine, old, name="visit") as recorder:
        game.visit(recorder.port)
    extract(mine)
    for folder in clone, learnt:
        shutil.copytree(mine / "sanitized", folder / "sanitized")
    ofcap("replay", "--dir", learnt, "--to", old, "--learn", *game.SECRET_FLAGS)
    return {
        "capture": ["visit", "--dir", mine, "--to", old],
        "corpus": ["--dir", clone, "--to", old, *game.SECRET_FLAGS],
        "learnt rules": ["--dir", learnt, *game.SECRET_FLAGS],
    }


@pytest.mark.parametrize("regression", game.REGRESSIONS)
def test_a_regression_is_found_where_it_begins(sources, regression):
    with game.rewrite(regression) as new:
        for name, arguments in sources.items():
            result = json.loads(ofcap("replay", *arguments, "--to", new, "--json", status=1).stdout)
            first = result["differences"][0]
            found = first["index"], first["where"], first["at"]
            assert found == game.REGRESSIONS[regression], name
            assert [d for d in result["differences"] if d["index"] == first["index"]] == [first]


def test_the_faithful_rewrite_passes_twenty_runs_of_twenty(sources):
    with game.rewrite() as new:
        for run in range(20):
            arguments = list(sources.values())[run % len(sources)]
            result = json.loads(ofcap("replay", *arguments, "--to", new, "--json").stdout)
            assert (result["transactions"], result["differences"]) == (game.VISIT_LENGTH, [])


def test_substitutions_name_the_answer_that_gave_each_value(sources, old):
    result = json.loads(ofcap("replay", *sources["learnt rules"], "--to", old, "--json").stdout)
    made = {(s["index"], s["where"], s["from_index"]) for s in result["substitutions"]}
    assert made >= {
        (2, "request.headers", 1),
        (6, "request.body", 5),
        (8, "request.query", 7),
        (10, "request.path", 5),
    }


def test_two_hosts_that_agree_on_401_do_not_pass(sources, old):
    without_secrets = sources["corpus"][:4]
    run = ofcap("replay", *without_secrets, "--to", old, status=1)
    assert "--secret password=VALUE" in run.stderr
    assert "no longer follows the recording" in run.stdout
    assert "1  POST /ut/auth" in run.stdout
    assert "11 later failures follow from it" in run.stdout
