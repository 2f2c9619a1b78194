import os
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.capture_file import write_capture
from support.program import OFCAP, extract, ofcap
from support.recorder import PATIENCE, Recorder, Upstream, transfer, wait_until
from support.shapes import call


@contextmanager
def live(folder, *arguments, **options):
    """A recorder, and a function that makes one exchange on a connection that stays open."""
    with Upstream() as upstream, Recorder(folder, upstream.port, *arguments, **options) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            def exchange(*what):
                request, response = call(*what)
                transfer(client, server, request)
                transfer(server, client, response)

            yield recorder, exchange


@contextmanager
def tailing(folder):
    with subprocess.Popen([OFCAP, "tail", "--dir", folder], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as tail:
        try:
            assert "only of the secrets seen so far" in tail.stderr.readline()
            yield tail
        finally:
            tail.kill()


def test_it_follows_the_newest_capture_to_its_end(tmp_path):
    write_capture(tmp_path, [call("GET /older")], name="z", start_us=10**15)
    with live(tmp_path) as (recorder, exchange), tailing(tmp_path) as tail:
        exchange("POST /in", {"token": "tok-AAAA1111"})
        assert tail.stdout.readline().split()[-1] == "/in"
        exchange("GET /echo/tok-AAAA1111")
        assert tail.stdout.readline().split()[-1] == "/echo/__REDACTED_1__"
        recorder.stop()
        assert tail.wait(PATIENCE) == 0


def test_it_ends_when_the_recorder_is_killed(tmp_path):
    with live(tmp_path) as (recorder, exchange), tailing(tmp_path) as tail:
        exchange("GET /a")
        tail.stdout.readline()
        recorder.kill()
        assert tail.wait(PATIENCE) == 0
        assert "cut off" in tail.stderr.read()


@pytest.mark.parametrize("end", [lambda tail: tail.send_signal(signal.SIGINT),
                                 lambda tail: tail.stdout.close()], ids=["Ctrl-C", "closed pipe"])
def test_it_stops_quietly_while_no_traffic_comes(tmp_path, end):
    with live(tmp_path), tailing(tmp_path) as tail:
        end(tail)
        assert (tail.wait(PATIENCE), tail.stderr.read()) == (0, "")


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_losing_the_watcher_does_not_touch_the_traffic(tmp_path, blow):
    shown = tmp_path / "shown"
    with shown.open("wb") as file, live(tmp_path, "--watch", stdout=file) as (recorder, exchange):
        exchange("GET /before")
        wait_until(lambda: "/before" in shown.read_text())
        pid = recorder.process.pid
        (watcher,) = map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split())
        os.kill(watcher, blow)
        for _ in range(20):
            exchange("GET /after", b"x" * 100_000)
        if blow == signal.SIGSTOP:
            os.kill(watcher, signal.SIGKILL)
    assert "/after" not in shown.read_text()
    assert [line["response"]["body_len"] for line in extract(tmp_path)] == [0] + [100_000] * 20


def test_without_a_capture_it_says_what_to_do(tmp_path):
    assert "start 'ofcap record'" in ofcap("tail", "--dir", tmp_path, status=2).stderr
