"""Commands, signals, and what the user is told."""

import os
import pty
import resource
import select
import signal
import subprocess
import sys
import termios
import time

import pytest

from support.capture_file import FIN, read_capture
from support.program import OFCAP, ofcap
from support.recorder import (
    PATIENCE, Recorder, connect, fill, play, receive_rest, reset, transfer, wait_until
)

pytestmark = pytest.mark.threads

FIRE_AND_FORGET = """
import os, socket
host, port = os.environ["OFCAP_LISTEN"].split(":")
socket.create_connection((host, int(port))).sendall(b"parting words")
os._exit(0)
"""


def record_command(folder, *command, **options):
    flags = ["--dir", folder, "--listen", 0, "--upstream", 1]
    return ofcap("record", *flags, "--", *command, **options)


@pytest.mark.parametrize("script, status", [("exit 0", 0), ("exit 7", 7), ("kill -KILL $$", 137)])
def test_the_commands_status_is_passed_on(tmp_path, script, status):
    record_command(tmp_path, "sh", "-c", script, status=status)
    assert read_capture(next(tmp_path.rglob("*.ofcap"))).ended


def test_the_command_runs_as_it_would_alone(tmp_path):
    def prepare():
        resource.setrlimit(resource.RLIMIT_NOFILE, (99, 199))
        # Whatever started the tests may have ignored some.
        for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
            signal.signal(number, signal.SIG_DFL)

    script = "cat; ulimit -n; ls /proc/self/fd; grep '^Sig[IB]' /proc/self/status"
    options = {"input": "typed\n", "preexec_fn": prepare}
    alone = subprocess.check_output(["sh", "-c", script], text=True, **options)
    assert record_command(tmp_path, "sh", "-c", script, **options).stdout == alone


def test_what_the_command_sent_as_it_left_is_forwarded(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port, "--", sys.executable, "-c", FIRE_AND_FORGET) as recorder:
        with upstream.accept() as server:
            assert receive_rest(server) == (b"parting words", "fin")
        assert recorder.wait() == 0
    assert read_capture(recorder.path).streams() == {1: (b"parting words", b"")}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_it_cleanly_with_the_totals(tmp_path, upstream, number):
    def default_action():
        signal.signal(number, signal.SIG_DFL)

    with Recorder(tmp_path / "my dir", upstream.port, preexec_fn=default_action) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            transfer(client, server, b"ping")
            transfer(server, client, b"x" * 2500)
            assert recorder.stop(number) == 0
            assert receive_rest(client) == (b"", "fin")
    capture = read_capture(recorder.path)
    assert capture.ended
    assert not capture.of_kind(FIN), "neither side closed"
    assert recorder.messages.splitlines()[2:] == [
        f"Recorded 1 connection in {recorder.path}: 4 bytes from clients, 2.5 kB from servers",
        f"Next: ofcap extract --dir '{tmp_path}/my dir'",
    ]


def test_a_stream_that_the_stop_cuts_short_ends_in_a_reset(tmp_path, upstream, noise):
    with Recorder(tmp_path, upstream.port) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            fill(server, noise(8_000_000))
            recorder.process.send_signal(signal.SIGINT)
            assert recorder.stop() == 0
            assert receive_rest(client)[1] == "reset"


def test_a_reset_behind_bytes_that_are_never_read_comes_in_the_end(tmp_path, upstream, noise):
    with Recorder(tmp_path, upstream.port) as recorder, recorder.connect() as client:
        server = upstream.accept()
        sent = fill(server, noise(8_000_000))
        reset(server)
        # A client that only writes would otherwise wait for ever.
        client.sendall(b"?")
        failure = select.poll()
        failure.register(client, select.POLLERR)
        assert not failure.poll(500)
        assert failure.poll(PATIENCE * 1000)
        received, ending = receive_rest(client)
    assert ending == "reset"
    assert received and sent.startswith(received)


def test_a_signal_reaches_the_command_and_its_farewell_is_recorded(tmp_path, upstream):
    script = f"""
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready", file=sys.stderr, flush=True)
signal.sigwait([signal.SIGTERM])
{FIRE_AND_FORGET}"""
    with Recorder(tmp_path, upstream.port, "--", sys.executable, "-c", script) as recorder:
        recorder.wait_for("ready")
        recorder.process.terminate()
        with upstream.accept() as server:
            assert receive_rest(server) == (b"parting words", "fin")
        assert recorder.wait() == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_command_that_dies_of_the_stop_has_not_failed(tmp_path, send, number):
    command = ["--", "sh", "-c", "echo ready >&2; exec sleep 600"]
    with Recorder(tmp_path, 1, *command, start_new_session=True) as recorder:
        recorder.wait_for("ready")
        send(recorder.process.pid, number)
        assert recorder.wait() == 0
    assert read_capture(recorder.path).ended


def test_a_signal_that_comes_twice_at_once_leaves_the_command_its_clean_up(tmp_path):
    script = """
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready", file=sys.stderr, flush=True)
sys.stdin.read()
sys.exit(3)"""
    command = ["--", sys.executable, "-c", script]
    with Recorder(tmp_path, 1, *command, stdin=subprocess.PIPE, status=3) as recorder:
        recorder.wait_for("ready")
        for pause in 0.005, 0.1:  # too far apart for the kernel to merge them
            recorder.process.terminate()
            time.sleep(pause)
        recorder.process.stdin.close()
        recorder.wait()


def test_a_second_signal_kills_a_command_that_will_not_end(tmp_path):
    script = "trap '' TERM INT; echo ready >&2; exec sleep 600"
    with Recorder(tmp_path, 1, "--", "sh", "-c", script, status=137) as recorder:
        recorder.wait_for("ready")
        recorder.process.send_signal(signal.SIGINT)


def test_closed_standard_streams_do_no_harm(tmp_path):
    record_command(tmp_path, "true", preexec_fn=lambda: os.closerange(0, 3))
    assert read_capture(next(tmp_path.rglob("*.ofcap"))).ended


def test_a_terminal_shows_a_live_line_and_pausing_it_stops_no_traffic(tmp_path, upstream):
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(text):
        os.set_blocking(screen, False)
        try:
            shown.extend(os.read(screen, 4096))
        except BlockingIOError:
            pass
        return text in shown

    command = [OFCAP, "record", "--listen", "0", "--upstream", str(upstream.port), "--name", "v"]
    with subprocess.Popen(command, stderr=terminal, cwd=tmp_path) as process:
        try:
            wait_until(lambda: shows(b"0 connections (0 open), 0 bytes -> captures/raw/v.ofcap"))
            port = int(shown.split(b"127.0.0.1:")[1].split(b",")[0])
            termios.tcflow(terminal, termios.TCOOFF)
            with connect(port) as client, upstream.accept() as server:
                # Well past the next redrawing of the line, by the capture's own clock.
                path = tmp_path / "captures" / "raw" / "v.ofcap"
                start_us = wait_until(lambda: read_capture(path).events)[0].time_us
                wait_until(lambda: transfer(client, server, b"x")
                           or read_capture(path).events[-1].time_us > start_us + 300_000)
            termios.tcflow(terminal, termios.TCOON)
            play(connect(port), upstream.accept(), [("client", b"x" * 1_000_000)])
            wait_until(lambda: shows(b"\r\x1b[K2 connections (0 open), 1.0 MB -> captures/raw/v"))
            assert shown.count(b"\n") == 2
            process.terminate()
            assert process.wait(PATIENCE) == 0
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
