"""Hosts, as `record --upstream NAME` starts and ends them."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from support.exchanges import write_rules
from support.program import OFCAP, SANITISED, extract, ofcap
from support.recorder import Recorder, Upstream, connect, receive_rest, wait_until

SERVER = f"{sys.executable} {Path(__file__).with_name('server.py')}"


def define(folder, start=SERVER, **keys):
    lines = [f"{key} = {value}" for key, value in {"start": start, **keys}.items() if value]
    write_rules(folder, "\n".join(["[host old]", *lines]))


def ask(port, path="/"):
    with connect(port) as client:
        client.sendall(f"GET {path} HTTP/1.0\r\n\r\n".encode())
        return json.loads(receive_rest(client)[0].partition(b"\r\n\r\n")[2] or "null")


def arguments(folder):
    return ["record", "--dir", folder, "--listen", "0", "--upstream", "old"]


def record_nothing(folder, status=0, **variables):
    options = {"status": status, "cwd": folder, "env": os.environ | variables}
    return ofcap(*arguments(folder), "--", "true", **options).stderr


def is_gone(pid, state):
    return not Path(f"/proc/{pid}").exists() and not Path(state).exists()


def test_each_recording_gets_a_fresh_host_that_goes_with_it(tmp_path):
    define(tmp_path, f'mkdir "$STATE/db" ; echo begun ; {SERVER} warming # ;', ready="/health")
    seen = []
    for name in "ab":
        with Recorder(tmp_path, "old", name=name, cwd=tmp_path) as recorder:
            seen.append(facts := ask(recorder.port))
            assert facts["warm"] and facts["folder"] == str(tmp_path)
            assert os.listdir(facts["state"]) == ["db"]
        assert is_gone(facts["pid"], facts["state"])
    assert seen[0]["state"] != seen[1]["state"]
    assert len(seen[0]["state"]) == len(seen[1]["state"]) < 40
    upstreams = [(line["upstream"], line["request"]["path"]) for line in extract(tmp_path)]
    assert upstreams == [(f"127.0.0.1:{facts['port']}", "/") for facts in seen]
    log = tmp_path / "raw" / "hosts" / "old.2.log"
    assert log.read_text().startswith("begun\n") and log.stat().st_mode & 0o777 == 0o600


def test_several_hosts_and_a_name_given_twice(tmp_path):
    write_rules(tmp_path, f"[host old]\nstart = {SERVER}\n[host auth]\nstart = {SERVER}")
    more = ["--listen", 0, "--upstream", "auth", "--listen", 0, "--upstream", "old"]
    with Recorder(tmp_path, "old", *more) as recorder:
        old, auth, again = map(ask, recorder.ports)
    assert old == again and old["port"] != auth["port"] and old["state"] != auth["state"]


def test_a_server_on_ipv6_alone(tmp_path):
    try:
        Upstream("::1").listener.close()
    except OSError:
        pytest.skip("this machine has no IPv6")
    define(tmp_path, f"{SERVER} ipv6", ready="/health")
    with Recorder(tmp_path, "old") as recorder:
        assert f"[::1]:{ask(recorder.port)['port']}" in recorder.messages


def test_a_seed_keeps_its_modes_links_and_times(tmp_path):
    locked = tmp_path / "my seed" / "locked"
    locked.mkdir(parents=True)
    (script := locked / ".run").write_text("x")
    script.chmod(0o751)
    os.utime(script, (1e9, 1e9))
    (locked / "link").symlink_to("nowhere")
    locked.chmod(0o555)
    for seed, folder in ("my seed", "locked"), ("my seed/locked/.run", ""):
        define(tmp_path, seed=seed)
        with Recorder(tmp_path, "old", cwd=tmp_path, name=f"a{folder}") as recorder:
            state = Path(ask(recorder.port)["state"])
            copy = (state / folder / ".run").stat()
            assert (copy.st_mode & 0o777, copy.st_mtime) == (0o751, 1e9)
            assert state.stat().st_mode & 0o777 == 0o700
            assert not folder or os.readlink(state / folder / "link") == "nowhere"
        assert not state.exists() and script.exists()


def test_a_host_inherits_nothing_of_ofcaps_own(tmp_path):
    def hamper():
        resource.setrlimit(resource.RLIMIT_NOFILE, (300, 400))
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    define(tmp_path, f"cat /proc/self/status - >status; ls /proc/self/fd >fds; {SERVER}")
    options = {"cwd": tmp_path, "preexec_fn": hamper, "stdin": subprocess.PIPE}
    with Recorder(tmp_path, "old", **options) as recorder, recorder.process.stdin:
        assert ask(recorder.port)["descriptors"] == 300
    masks = re.findall(r"Sig(?:Blk|Ign):\s+(\w+)", (tmp_path / "status").read_text())
    assert [int(mask, 16) & 0x7FFFFFFF for mask in masks] == [0, 0]
    assert (tmp_path / "fds").read_text().split() == ["0", "1", "2", "3"]


@pytest.mark.parametrize("start", ["{} stubborn & wait", "{} &", "timeout 600 {} stubborn; true"])
def test_stop_runs_first_and_then_every_process_ends(tmp_path, start):
    define(tmp_path, start.format(SERVER), stop='curl -s "http://127.0.0.1:$PORT/" >stopped')
    with Recorder(tmp_path, "old", cwd=tmp_path) as recorder:
        facts = ask(recorder.port)
    assert json.loads((tmp_path / "stopped").read_text()) == facts
    assert is_gone(facts["pid"], facts["state"]) and "warning" not in recorder.messages


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGABRT", "SIGKILL"])
def test_a_host_that_is_still_starting_goes_with_ofcap(tmp_path, name):
    start = "trap '' TERM; touch $STATE/a; echo $$ $STATE >new; mv new begun; sleep 600"
    define(tmp_path, start, stop="touch stopped")

    def as_from_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.setsid()

    command = [OFCAP, *arguments(tmp_path)]
    with subprocess.Popen(command, cwd=tmp_path, preexec_fn=as_from_a_terminal) as process:
        wait_until((tmp_path / "begun").exists)
        os.killpg(process.pid, getattr(signal, name))
    pid, state = (tmp_path / "begun").read_text().split()
    if name in ("SIGABRT", "SIGKILL"):
        wait_until(lambda: is_gone(pid, state))
    assert process.returncode != 0 and is_gone(pid, state) and (tmp_path / "stopped").exists()


@pytest.mark.skipif(SANITISED, reason="a sanitizer must be the first library that is loaded")
def test_under_a_clock_that_stands_still(tmp_path):
    define(tmp_path, f"date +%Y >year; trap '' TERM; {SERVER} stubborn", ready="/health")
    frozen = ["faketime", "-f", "2031-01-01 00:00:00"]
    command = [*frozen, OFCAP, *arguments(tmp_path), "--", "absent-client"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert "cannot run absent-client" in result.stderr and "warning" not in result.stderr
    assert (tmp_path / "year").read_text() == "2031\n"


def test_a_host_that_fails_shows_its_last_lines(tmp_path):
    define(tmp_path, r"echo $STATE >state; seq 100; printf 'no \033[2Jdatabase\n' >&2; exit 7")
    said = record_nothing(tmp_path, status=2).splitlines()
    assert said[0] == "ofcap: host old did not come up: its command exited with status 7"
    assert said[-3:-1] == ["  | 100", r"  | no \x1b[2Jdatabase"] and len(said) < 30
    assert said[-1].endswith("raw/hosts/old.1.log")
    assert sorted(os.listdir(tmp_path / "raw")) == [".gitignore", "hosts"]
    assert not Path((tmp_path / "state").read_text().strip()).exists()


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"start": "true"}, "in the foreground"),
        ({"start": "sleep 600"}, "after 1 s, nothing listens on port"),
        ({"seed": "absent"}, "its seed absent: No such file"),
        ({"start": None, "address": "a/b"}, "bad address 'a/b'"),
        ({"start": None, "address": "1", "reset": "echo locked; false"}, "status 1\n  | locked"),
        ({"start": None, "address": "1", "reset": "sleep 600"}, "did not end within 1 s"),
    ],
)
def test_why_a_host_did_not_come_up(tmp_path, keys, cause):
    define(tmp_path, **keys)
    assert cause in record_nothing(tmp_path, status=2, OFCAP_HOST_TIMEOUT="1")


def test_a_fixed_port(tmp_path):
    with Upstream() as other:
        define(tmp_path, port=other.port)
        assert f"port {other.port} is already in use" in record_nothing(tmp_path, status=2)
    with Recorder(tmp_path, "old") as recorder:
        assert ask(recorder.port)["port"] == other.port


def test_a_port_that_another_program_takes_first_is_given_up(tmp_path):
    first = "echo $PORT >new; mv new port; until test -e taken; do sleep 0.01; done"
    define(tmp_path, f"test -e taken || {{ {first}; }}; {SERVER}")
    command = [OFCAP, *arguments(tmp_path), "--", "true"]
    with socket.socket() as other:
        with subprocess.Popen(command, cwd=tmp_path) as process:
            wait_until((tmp_path / "port").exists)
            other.bind(("127.0.0.1", int((tmp_path / "port").read_text())))
            (tmp_path / "taken").touch()
    assert process.returncode == 0
    assert "in use" in (tmp_path / "raw" / "hosts" / "old.1.log").read_text()


def test_a_running_server_is_reset_and_left_running(tmp_path):
    with Upstream() as spare:
        port = spare.port
    define(tmp_path, None, address=port, reset=f"{SERVER} warming & echo $! >pid", ready="/health")
    try:
        with Recorder(tmp_path, "old", cwd=tmp_path) as recorder:
            facts = ask(recorder.port)
        assert facts["warm"] and ask(port) == facts
    finally:
        os.kill(int((tmp_path / "pid").read_text()), signal.SIGKILL)


def stat_of(pid):
    """A process's state and parent; empty once it is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (FileNotFoundError, ProcessLookupError):
        return []


def test_a_host_that_ends_early_or_cannot_be_stopped_is_told_of(tmp_path):
    define(tmp_path, f"exec {SERVER}", stop="false")
    with Recorder(tmp_path, "old") as recorder:
        pid = ask(recorder.port)["pid"]
        supervisor = stat_of(pid)[1]
        ask(recorder.port, "/crash")
        # The supervisor reaps the host first, and tells of it before it next sleeps.
        wait_until(lambda: not stat_of(pid) and stat_of(supervisor)[:1] in ([], ["S"], ["Z"]))
    assert "host old ended before the recording did" in recorder.messages
    assert "  | fatal: out of dice\n" in recorder.messages
    assert "'stop' of host old failed" in recorder.messages


def test_only_the_latest_output_is_kept(tmp_path):
    define(tmp_path, "false")
    (logs := tmp_path / "raw" / "hosts").mkdir(parents=True)
    for name in ["older.1.log", *(f"old.{number}.log" for number in range(1, 101))]:
        (logs / name).touch()
    record_nothing(tmp_path, status=2)
    assert set(os.listdir(logs)) == {"older.1.log", *(f"old.{n}.log" for n in range(82, 102))}


def test_the_rules_are_read_only_for_a_name(tmp_path):
    assert "add [host old] to" in record_nothing(tmp_path, status=2)
    write_rules(tmp_path, "[host old]\nstrat = a")
    assert "line 2" in record_nothing(tmp_path, status=2)
    with Upstream() as upstream, Recorder(tmp_path, upstream.port) as recorder:
        assert "ofcap.ini" not in recorder.messages
