"""`explore` finds what the example's visit does not show. `make bench` tries each fault alone."""

import shlex
import sys

import pytest

from support import game
from support.checks import result_of
from support.program import ofcap


def explore(folder, faults, seconds, status):
    old = shlex.join([sys.executable, str(game.FOLDER / "server.py")])
    new = shlex.join(["node", str(game.FOLDER / "rewrite.mjs"),
                      *(f"--regression={name}" for name in faults)])
    (folder / "ofcap.ini").write_text(f"[host old]\nstart = exec {old} --port $PORT\n"
                                      f"[host new]\nstart = exec {new} --port $PORT\n")
    ofcap("record", "--dir", folder, "--listen", 0, "--upstream", "old", "--",
          *game.visit_command())
    return result_of(ofcap("explore", "--dir", folder, "--json", "--seed", 1, "--jobs", 2,
                           "--seconds", seconds, status=status, timeout=600))


@pytest.fixture(scope="module")
def finds(tmp_path_factory):
    return explore(tmp_path_factory.mktemp("faulty"), game.UNRECORDED, 250, 1)["differences"]


@pytest.mark.parametrize("name", game.UNRECORDED)
def test_each_fault_is_found_with_five_requests_at_most(finds, name):
    assert min(len(found["requests"]) for found in finds if game.shows(found, name)) <= 5


def test_the_faithful_rewrite_gives_none(tmp_path):
    assert explore(tmp_path, [], 250, 0)["variations"] > 500
