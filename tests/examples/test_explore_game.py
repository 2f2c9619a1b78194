"""`explore` finds what the example's visit does not show. `make bench` tries each fault alone."""

import os
import shlex
import signal
import socket
from contextlib import suppress

import pytest

from support import game
from support.program import ofcap
from support.stage import result_of


def explore(folder, new, seconds, status):
    """Each login starts a new club, so only a rewrite that crashes needs starting again."""
    with game.old_server() as old:
        (folder / "ofcap.ini").write_text(
            f"[host old]\naddress = {old}\nreset = true\n[host new]\n{new}\n")
        ofcap("record", "--dir", folder, "--listen", 0, "--upstream", "old", "--",
              *game.visit_command())
        return result_of(ofcap("explore", "--dir", folder, "--json", "--seed", 1,
                               "--seconds", seconds, status=status, timeout=600))


@pytest.fixture(scope="module")
def finds(tmp_path_factory):
    start = shlex.join(["node", str(game.FOLDER / "rewrite.mjs"),
                        *(f"--regression={name}" for name in game.UNRECORDED)])
    folder = tmp_path_factory.mktemp("faulty")
    pid = folder / "pid"
    # The lock is free only after a crash, which spares hundreds of starts.
    reset = shlex.join(["flock", "--nonblock", "--no-fork", str(folder / "lock"), "sh", "-c",
                        f"echo $$ >{shlex.quote(str(pid))}; exec {start} --port $PORT"])
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        host = f"address = {reserved.getsockname()[1]}\nreset = {reset} &"
        try:
            return explore(folder, host, 250, 1)["differences"]
        finally:
            with suppress(FileNotFoundError, ProcessLookupError):
                os.kill(int(pid.read_text()), signal.SIGKILL)


@pytest.mark.parametrize("name", game.UNRECORDED)
def test_each_fault_is_found_with_five_requests_at_most(finds, name):
    assert min(len(found["requests"]) for found in finds if game.shows(found, name)) <= 5


def test_the_faithful_rewrite_gives_none(tmp_path):
    with game.rewrite() as new:
        result = explore(tmp_path, f"address = {new}\nreset = true", 20, 0)
    assert {row["hosts"] for row in result["coverage"]} == {"same"}
