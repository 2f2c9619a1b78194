"""The terminal, JSON and JUnit reports."""

import os
import pty
import re
import subprocess
import time
from xml.etree import ElementTree

import pytest

from support.program import OFCAP
from support.stage import NEW, Server, Stage, reply


@pytest.fixture
def stage(tmp_path):
    def make(host):
        def answer(request):
            if request.target == "/text":
                return reply("<&\x1b[2J\uffff" if host == NEW else "plain")
            return {"credits": 9650 if host == NEW and request.target != "/fine" else 9700}
        return answer

    targets = ["/fine", "/user/1", "/user/2", "/user/3", "/text"]
    return Stage(tmp_path, make, lambda client: list(map(client, targets)))


def test_the_first_difference_leads_and_its_repeats_are_counted(stage):
    report = stage.run(status=1).stdout
    assert report.startswith("2  GET /user/1\n  response.body /credits differs\n"
                             "    expected  9700\n    actual    9650\n  3 times")
    assert report.count("response.body /credits") == 1 and "\x1b" not in report
    assert ["GET", "/user/{id}", "0", "3", "0"] in [
        line.split() for line in stage.run("--verbose", status=1).stdout.splitlines()]
    assert report.endswith("5 transactions: 1 same, 4 different, 0 not reached.\n")


def test_json_has_the_documented_fields(stage):
    result = stage.replay(status=1)
    assert result["transactions"] == 5
    assert result["differences"][0] == {
        "index": 2, "where": "response.body", "at": "/credits", "kind": "value",
        "expected": "9700", "actual": "9650", "endpoint": "GET /user/{id}", "note": None,
        "follows_index": None}
    assert result["differences"][3]["actual"] == "<&\x1b[2J\uffff"
    assert "transaction 2" in result.errors


def test_junit_has_a_case_for_each_transaction(stage):
    stage.run("--junit", stage.folder / "report.xml", status=1)
    suite = ElementTree.parse(stage.folder / "report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures")) == ("5", "4")
    assert [case.find("failure") is not None for case in suite] == [False, True, True, True, True]
    assert "expected 9700, got 9650" in suite[1].find("failure").get("message")
    assert all(re.fullmatch(r"\d+\.\d{3}", element.get("time")) for element in (suite, *suite))


def test_junit_gives_the_time_that_the_host_took(tmp_path):
    def make(host):
        return lambda request: time.sleep(0.05 * (host == NEW)) or {}

    stage = Stage(tmp_path, make, lambda client: client("/"))
    stage.run("--junit", tmp_path / "report.xml", status=0)
    report = ElementTree.parse(tmp_path / "report.xml").getroot()
    (seconds,) = {element.get("time") for element in report.iter()}
    assert float(seconds) >= 0.05


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_colour_unless_it_is_refused(stage, no_color):
    ours, theirs = pty.openpty()
    with Server(stage.make(NEW)) as server:
        subprocess.run([OFCAP, "replay", "--dir", stage.folder, "--to", str(server.port)],
                       stdout=theirs, env={**os.environ, "TERM": "xterm", "NO_COLOR": no_color})
    report = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"9650" in report and (b"\x1b[31m9650" in report) == (not no_color)


def test_a_closed_pipe_does_not_turn_a_failure_into_a_pass(stage):
    reader, writer = os.pipe()
    os.close(reader)
    with Server(stage.make(NEW)) as server:
        command = [OFCAP, "replay", "--dir", stage.folder, "--to", str(server.port)]
        assert subprocess.run(command, stdout=writer).returncode == 1
    os.close(writer)
