"""From an empty folder to a first verdict."""

import re
import resource
import shlex
import sys

import pytest

from support.game import FOLDER
from support.program import corpus_path, ofcap
from support.recorder import Recorder
from support.stage import Client


@pytest.fixture
def rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ofcap("init")
    return tmp_path / "captures" / "ofcap.ini"


def fill_in(rules, count):
    server = shlex.join([sys.executable, str(FOLDER / "server.py")])
    rules.write_text(rules.read_text().replace("YOUR_SERVER", server, count))


@pytest.mark.parametrize("flags", [[], ["--dir", "my tests/it's"]], ids=["default", "--dir"])
def test_the_three_commands_work_once_the_hosts_are_filled_in(tmp_path, flags):
    printed = ofcap("init", *flags, cwd=tmp_path).stdout
    folder = tmp_path / (flags[1] if flags else "captures")
    fill_in(folder / "ofcap.ini", 2)
    record, check, extract = map(shlex.split, re.findall(r"^  ofcap (.*)", printed, re.MULTILINE))
    visit = ("import os, http.client as h; c = h.HTTPConnection(os.environ['OFCAP_LISTEN']);"
             "c.request('GET', '/'); c.getresponse().read()")
    record[record.index("8080")] = "0"
    ofcap(*record, "--", sys.executable, "-c", visit, cwd=tmp_path)
    ofcap(*check, "--runs", 1, cwd=tmp_path)
    ofcap(*extract, cwd=tmp_path)
    assert len(corpus_path(folder).read_text().splitlines()) == 1


def assert_says_what_to_edit(rules, host, *command):
    (said,) = ofcap(*command, status=2).stderr.splitlines()
    line = rules.read_text().splitlines().index(f"[host {host}]") + 2
    assert f"captures/ofcap.ini, line {line}: [host {host}]" in said
    assert "replace YOUR_SERVER" in said


@pytest.mark.parametrize("command", ["check", "check --learn", "record --listen 0 --upstream old"])
def test_a_host_that_is_not_filled_in_is_named_with_its_line(rules, command):
    assert_says_what_to_edit(rules, "old", *command.split())
    assert list(rules.parent.iterdir()) == [rules]


def test_the_rewrite_can_wait_until_there_is_a_recording(rules):
    fill_in(rules, 1)
    with Recorder("captures", "old") as recorder:
        Client(recorder.port)("/")
    ofcap("extract")
    assert_says_what_to_edit(rules, "new", "check")
    assert_says_what_to_edit(rules, "new", "replay", "--to", "new")


def test_every_commented_setting_is_valid(rules):
    settings = re.findall(r"^#(\S.*)", rules.read_text(), re.MULTILINE)
    rules.write_text(re.sub(r"(?m)^#(?=\S)", "", rules.read_text()))
    assert settings and set(settings) <= set(ofcap("rules").stdout.splitlines())


def test_it_overwrites_nothing(rules):
    rules.write_text("; mine")
    run = ofcap("init", status=2)
    assert "ofcap.ini already exists" in run.stderr and not run.stdout
    assert rules.read_text() == "; mine"
    rules.unlink()
    rules.symlink_to("elsewhere")
    ofcap("init", status=2)
    assert not rules.exists()


def test_a_failed_write_leaves_no_half_of_a_file(tmp_path):
    run = ofcap("init", "--dir", tmp_path, status=2,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert "cannot write" in run.stderr and not list(tmp_path.iterdir())
