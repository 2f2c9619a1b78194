"""`record --shadow`: the shadow is another process, which the recording does not depend on."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.program import ofcap
from support.recorder import Recorder, Upstream, wait_until
from support.shadow import Bank, log_in
from support.stage import Client, Server


def shadow_of(recorder):
    pid = recorder.process.pid
    child, = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return int(child)


def has_ended(pid):
    try:
        return "State:\tZ" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def test_ctrl_c_ends_both_and_the_verdict_is_whole(tmp_path):
    with Server(Bank()) as old, Server(Bank()) as reference, Server(Bank(fee=1)) as new:
        with Recorder(tmp_path, old.port, "--shadow", reference.port, "--shadow", new.port,
                      f"--shadow-flag=--junit={tmp_path}/r.xml", stdout=subprocess.PIPE,
                      start_new_session=True) as recorder:
            key = log_in(client := Client(recorder.port))
            client("/deposit", {"amount": 50}, key)
            client("/statement", headers=key)
            client.close()
            wait_until(lambda: len(new.requests) == 3)
            shadow = shadow_of(recorder)
            os.killpg(recorder.process.pid, signal.SIGINT)
            assert recorder.wait() == 0 and has_ended(shadow)
            with recorder.process.stdout as stream:
                output = stream.read().decode()
    assert output.count(" differs\n") == 1 and "response.body /balance differs" in output
    assert "3 transactions: 2 same, 1 different" in output and (tmp_path / "r.xml").exists()


def test_a_shadow_that_dies_is_named_and_the_recording_goes_on(tmp_path):
    with Server(Bank()) as old, Upstream() as hung:
        with Recorder(tmp_path, old.port, "--shadow", hung.port) as recorder:
            os.kill(shadow_of(recorder), signal.SIGKILL)
            recorder.wait_for("the shadow has ended by signal 9, .*recording goes on")
            assert log_in(client := Client(recorder.port))
            client.close()


def test_a_hung_shadow_delays_no_client_and_does_not_outlive_a_killed_recorder(tmp_path):
    with Server(Bank()) as old, Upstream() as hung:
        with Recorder(tmp_path, old.port, "--shadow", hung.port, "--reads-only",
                      "--shadow-flag=--timeout=600", stdout=subprocess.DEVNULL) as recorder:
            key = log_in(client := Client(recorder.port))
            client("/balance", headers=key)
            with hung.accept() as connection:
                assert connection.recv(3) == b"GET"
                assert client("/balance", headers=key) == {"balance": 0}
                client.close()
                shadow = shadow_of(recorder)
                recorder.kill()
                wait_until(lambda: has_ended(shadow))


@pytest.mark.parametrize("flags, complaint", [
    (["--shadow", "nobody"], "add [host nobody]"),
    (["--shadow", 9, "--sample", "many"], "--sample takes a share"),
    (["--reads-only"], "--reads-only is for a shadow: add --shadow ADDR"),
    (["--shadow", 9] * 3, "once or twice"),
])
def test_mistakes_are_refused_before_recording(tmp_path, flags, complaint):
    run = ofcap("record", "--dir", tmp_path, "--listen", 0, "--upstream", 9, *flags, status=2)
    assert complaint in run.stderr and not (tmp_path / "raw").exists()
