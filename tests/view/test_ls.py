import json
import os
import pty
import re
import subprocess

import pytest

from support.capture_file import write_capture
from support.program import OFCAP, corpus_path, extract, ofcap
from support.shapes import call


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ls")
    write_capture(folder, [call("GET /trade/7?full=1", {"name": "caf\xe9"}),
                           call("POST /trade/7/bid", None, body={"bid": 150}, status=461)],
                  [call("POST /item", b"x" * 1500, "X-HTTP-Method-Override: DELETE", status=503),
                   (call("GET /trade")[0], None)], name="first")
    write_capture(folder, [(b"\x16\x03\x01\x00\x05hello", None)], name="second",
                  start_us=2 * 10**15)
    extract(folder)
    return folder


def test_one_aligned_line_for_each(folder):
    lines = ofcap("ls", "--dir", folder).stdout.splitlines()
    assert [line.split()[:1] + line.split()[2:6] + line.split()[7:] for line in lines] == [
        ["1", "first", "c1", "200", "21B", "GET", "/trade/7?full=1"],
        ["2", "first", "c1", "461", "0B", "POST", "/trade/7/bid"],
        ["3", "first", "c2", "503", "1.5kB", "POST", "/item", "as", "DELETE"],
        ["4", "first", "c2", "-", "-", "GET", "/trade", "!no-response"],
        ["5", "second", "c1", "-", "-", "-", "-", "!tls"]]
    assert len({line.index(" /") for line in lines[:4]}) == 1


@pytest.mark.parametrize("flags, indexes", [
    ("--method get", [1, 4]), ("--method DELETE", [3]), ("--method POST --method PUT", [2, 3]),
    ("--path /trade", [4]), ("--path /trade/{id}", [1]), ("--path /trade/*", [1, 2]),
    ("--path */{id}/bid", [2]), ("--path trade", [1, 2, 4]), ("--path full", []),
    ("--path *?full=*", [1]), ("--path /trade/.", []),
    ("--status 461", [2]), ("--status 2xx,5XX", [1, 3]), ("--status 400-", [2, 3]),
    ("--status none", [4, 5]), ("--conn 2", [3, 4]), ("--capture second", [5]),
    ("--capture first.ofcap --conn 1", [1, 2]), ("--capture firs", []), ("--index 1,4-", [1, 4, 5]),
    ("--grep 150", [2]), ("--grep caf\xe9", [1]), ("--anomalies", [4, 5]), ("--anomaly tls", [5]),
    ("--method POST --status 5xx", [3]),
])
def test_filters(folder, flags, indexes):
    result = ofcap("ls", "--dir", folder, *flags.split())
    assert [int(line.split()[0]) for line in result.stdout.splitlines()] == indexes
    assert ("nothing matches" in result.stderr) == (not indexes)


@pytest.mark.parametrize("flag, value", [("--status", "fine"), ("--conn", "5-2"), ("--index", "")])
def test_a_mistaken_filter_is_named(folder, flag, value):
    message = ofcap("ls", "--dir", folder, flag, value, status=2).stderr
    assert flag in message and f"'{value}'" in message


def test_json_gives_the_corpus_lines(folder):
    lines = corpus_path(folder).read_text().splitlines(keepends=True)
    assert ofcap("ls", "--dir", folder, "--json").stdout == "".join(lines)
    from_capture = ofcap("ls", "first", "--dir", folder, "--json", "--status", 461).stdout
    assert from_capture == lines[1] and json.loads(from_capture)["seq"] == 2


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_terminal_gets_headings_and_colour(folder, no_colour):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "NO_COLOR": no_colour}
    subprocess.run([OFCAP, "ls", "--dir", folder], stdout=terminal, env=environment, check=True)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as reader:
        shown = reader.read(4096)
    assert re.match(rb"(\x1b\[1m)?INDEX", shown)
    assert (b"\x1b[" in shown) == (not no_colour)


def test_json_keeps_a_line_as_it_was_edited(folder, tmp_path):
    first, second, *_ = corpus_path(folder).read_text().splitlines(keepends=True)
    noted = first.replace('"conn":', '"note": "caf\xe9",  "conn":')
    (tmp_path / "edited.jsonl").write_text(noted + second.replace('"conn":', '\t"conn":'))
    assert noted != first
    assert ofcap("ls", "--json", tmp_path / "edited.jsonl").stdout == noted + second
