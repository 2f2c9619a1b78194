"""An import is an ordinary capture: the other commands work on it."""

import json

import pytest

from support import game
from support.interop import import_bytes
from support.program import ofcap


@pytest.fixture(scope="module")
def server():
    with game.old_server() as port:
        yield port


@pytest.fixture(scope="module")
def recorded(tmp_path_factory, server):
    folder = tmp_path_factory.mktemp("recorded")
    ofcap("record", "--dir", folder, "--name", "visit", "--listen", 0, "--upstream", server,
          "--", *game.visit_command())
    return folder / "raw" / "visit.ofcap"


@pytest.mark.parametrize("kind", ["pcapng", "har"])
def test_a_visit_is_read_and_replayed_after_a_round_trip(tmp_path, server, recorded, kind):
    exported = ofcap("export", recorded, "--format", kind, text=False).stdout
    imported = import_bytes(tmp_path, exported)
    assert len(imported.lines()) == game.VISIT_LENGTH
    folder = ["--dir", imported.folder]
    assert "/ut/auth" in ofcap("ls", *folder).stdout
    assert "personaName" in ofcap("show", 1, *folder).stdout
    assert "X-UT-SID" in ofcap("shapes", *folder).stdout
    ofcap("audit", *folder)
    with game.rewrite("wrong-amount") as rewrite:
        result = ofcap("replay", *folder, "--to", server, "--to", rewrite, *game.SECRET_FLAGS,
                       "--json", status=1)
    first = json.loads(result.stdout)["differences"][0]
    assert (first["index"], first["where"], first["at"]) == game.REGRESSIONS["wrong-amount"]
