"""What holds for every command that reads transactions."""

import json
import os
import re
import subprocess

import pytest

from support.capture_file import write_capture
from support.exchanges import request, response
from support.program import OFCAP, corpus_path, extract, ofcap
from support.shapes import call

COMMANDS = [["ls"], ["ls", "--json"], ["show", "3"], ["shapes"], ["shapes", "--json"],
            ["shapes", "--openapi"]]
CONTROLS = "\x1b]0;x\x07\x1b[2J\x7f\x9b\u202e"
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
every_command = pytest.mark.parametrize("command", COMMANDS, ids=" ".join)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("any")

    def loud(number):
        body = json.dumps({CONTROLS: f"{CONTROLS}{number}", "id": f"1234{CONTROLS}",
                           "token": "tok-AAAA1111"}, ensure_ascii=False)
        return (request(f"/\x9b\x7f\u202e?{CONTROLS}=1", f"X-A: 1234{CONTROLS}",
                        body=f"{CONTROLS}\rtok-AAAA1111"),
                response(body, f"Content-Type: a/{CONTROLS}", status=f"200 {CONTROLS}"))

    write_capture(folder, [call("GET /a", {"ref": f"1234{CONTROLS}"}), loud(1), loud(2)])
    assert extract(folder)[2]["response"]["status"] == 200
    return folder


def on(source, command, **options):
    return ofcap(command[0], source, *command[1:], **options)


@pytest.mark.parametrize("command", [*COMMANDS, ["tail"], ["tail", "--full"], ["tail", "--json"]],
                         ids=" ".join)
def test_a_capture_is_shown_redacted_and_escaped(folder, command):
    shown = on(folder / "raw" / "visit.ofcap", command, text=False).stdout.decode()
    assert not UNSAFE.search(shown) and "AAAA1111" not in shown
    assert "\\u202e" in shown


def test_escaping_leaves_json_lines_equal(folder):
    lines = ofcap("ls", "--json", "--dir", folder).stdout.splitlines()
    assert list(map(json.loads, lines)) == extract(folder)


@every_command
def test_crlf_reads_the_same(folder, tmp_path, command):
    checked_out = tmp_path / "crlf.jsonl"
    checked_out.write_bytes(corpus_path(folder).read_bytes().replace(b"\n", b"\r\n"))
    assert on(checked_out, command).stdout == on(corpus_path(folder), command).stdout != ""


@every_command
def test_a_merge_conflict_names_its_line(folder, tmp_path, command):
    first, *rest = corpus_path(folder).read_bytes().splitlines(keepends=True)
    merged = tmp_path / "merged.jsonl"
    merged.write_bytes(b"".join([first, b"<<<<<<< HEAD\n", *rest]))
    assert re.fullmatch(r".*line 2: .*merge conflict.*\n", on(merged, command, status=2).stderr)


@every_command
def test_an_empty_corpus_says_so(tmp_path, command):
    (tmp_path / "empty.jsonl").touch()
    result = on(tmp_path / "empty.jsonl", command, status=2)
    assert "empty.jsonl is empty" in result.stderr and result.stdout == ""


@every_command
def test_a_closed_pipe_is_no_error(folder, command):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([OFCAP, *command, "--dir", folder], stdout=writer,
                            stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.parametrize("command", [["show", "1"], ["shapes"]], ids=" ".join)
def test_output_never_replaces_the_evidence(folder, command):
    for evidence in corpus_path(folder), folder / "raw" / "visit.ofcap":
        before = evidence.read_bytes()
        ofcap(*command, "--dir", folder, "-o", evidence, status=2)
        assert evidence.read_bytes() == before
