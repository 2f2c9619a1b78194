"""Traffic goes on wherever it can, and each loss is marked and told."""

import os
import resource
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from support.capture_file import CONNECT_FAILED, DATA, FLAG_LOSS, read_capture
from support.preload import build_library, preloading
from support.program import extract, ofcap, read_corpus
from support.recorder import (
    PATIENCE, Recorder, Upstream, play, receive, receive_rest, transfer, wait_until
)

pytestmark = pytest.mark.threads

# Preloaded into the recorder: its writes wait for as long as the file $STALL_WHILE exists.
STALLING_DISK = """
#define _GNU_SOURCE
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

ssize_t pwritev64(int fd, const struct iovec *pieces, int count, off64_t offset) {
    while (access(getenv("STALL_WHILE"), F_OK) == 0)
        usleep(1000);
    return syscall(SYS_pwritev, fd, pieces, count, offset, 0);
}

ssize_t pwrite64(int fd, const void *bytes, size_t size, off64_t offset) {
    return pwritev64(fd, &(struct iovec){(void *)bytes, size}, 1, offset);
}
"""
# Says which file is synced, and at what size; or fails, if $SYNC_FAILS is set.
TELLING_DISK = """
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int fsync(int fd) {
    struct stat status;
    fstat(fd, &status);
    dprintf(2, "synced %lu at %ld\\n", status.st_ino, status.st_size);
    errno = EIO;
    return getenv("SYNC_FAILS") ? -1 : 0;
}
"""


def exchange(path, body=b"ok"):
    return [("client", b"GET %s HTTP/1.1\r\n\r\n" % path),
            ("server", b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(body) + body)]


def visit(recorder, upstream, path, body=b"ok"):
    play(recorder.connect(), upstream.accept(), exchange(path, body))


def wait_until_written(recorder, text):
    wait_until(lambda: text in recorder.path.read_bytes(), "the disk")


def extract_with_loss(folder):
    """The paths that were answered in full, and all the lines."""
    assert "gap" in ofcap("extract", "--dir", folder, status=1).stderr
    lines = read_corpus(folder)
    whole = [line for line in lines if line["response"] and line["response"]["complete"]]
    return [line["request"]["path"] for line in whole], lines


@pytest.fixture(scope="module")
def stalling_disk(tmp_path_factory):
    return build_library(tmp_path_factory.mktemp("preload"), STALLING_DISK)


@pytest.fixture
def stall(tmp_path, stalling_disk):
    """A file that stalls the disk while it exists, and the environment that makes it so."""
    flag = tmp_path / "stalled"
    return flag, preloading(stalling_disk, STALL_WHILE=flag)


def test_each_part_and_its_name_is_synced_at_the_end(tmp_path, upstream):
    disk = build_library(tmp_path, TELLING_DISK)
    with Recorder(tmp_path, upstream.port, "--rotate", "1K", env=preloading(disk)) as recorder:
        visit(recorder, upstream, b"/", b"x" * 3000)
    parts = list(recorder.path.parent.glob("*.ofcap"))
    assert len(parts) > 2
    for status in map(os.stat, [*parts, recorder.path.parent]):
        assert f"synced {status.st_ino} at {status.st_size}\n" in recorder.messages

    with Recorder(tmp_path, upstream.port, env=preloading(disk, SYNC_FAILS=1), status=1) as failing:
        pass
    assert "may not be whole" in failing.messages and "Input/output error" in failing.messages


def test_a_quiet_recorder_writes_unprompted_so_a_kill_costs_nothing(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port) as recorder:
        visit(recorder, upstream, b"/before", b"the last bytes")
        wait_until_written(recorder, b"the last bytes")
        assert "still being recorded" in ofcap("extract", "--dir", tmp_path).stderr
        recorder.kill()
    assert "cut off" in ofcap("extract", "--dir", tmp_path).stderr
    assert [line["response"]["body"] for line in read_corpus(tmp_path)] == ["the last bytes"]


@pytest.mark.parametrize("arguments", [[], ["--rotate", "8K"]])
@pytest.mark.parametrize("moment", [0, 100_000, 3_000_000])
def test_a_kill_in_full_flow_leaves_a_true_beginning(tmp_path, upstream, noise, arguments, moment):
    data = noise(8_000_000)
    with Recorder(tmp_path, upstream.port, *arguments) as recorder, ThreadPoolExecutor(1) as pool:
        with recorder.connect() as client, upstream.accept() as server:
            pool.submit(client.sendall, data)
            receive(server, moment)
            recorder.kill()
    recorded = b"".join(event.body for event in read_capture(recorder.path).of_kind(DATA))
    assert data.startswith(recorded)
    assert "cut off" in ofcap("extract", "--dir", tmp_path).stderr


def limit_file_size(recorder, size):
    resource.prlimit(recorder.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def test_a_disk_that_stays_full(tmp_path, upstream, noise):
    with Recorder(tmp_path, upstream.port, status=1) as recorder:
        visit(recorder, upstream, b"/before", b"kept")
        wait_until_written(recorder, b"kept")
        limit_file_size(recorder, recorder.path.stat().st_size + 10)
        visit(recorder, upstream, b"/during", noise(3_000_000))
        recorder.wait_for("data is being lost: cannot write .*File too large")
        assert read_capture(recorder.path).flags == FLAG_LOSS
        visit(recorder, upstream, b"/later")
    assert "data was lost, 3.0 MB" in recorder.messages
    assert extract_with_loss(tmp_path)[0] == ["/before"]


def test_a_full_disk_that_is_cleared(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port, status=1) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            transfer(client, server, b"GET /across HTTP/1.1\r\n\r\n")
            transfer(server, client, b"HTTP/1.1 200 OK\r\nContent-Length: 15\r\n\r\nfirst")
            wait_until_written(recorder, b"first")
            limit_file_size(recorder, recorder.path.stat().st_size)
            transfer(server, client, b"-gap-")
            recorder.wait_for("data is being lost")
            limit_file_size(recorder, resource.RLIM_INFINITY)
            transfer(server, client, b"final")
        visit(recorder, upstream, b"/after")
    assert "data was lost, 5 bytes" in recorder.messages
    whole, lines = extract_with_loss(tmp_path)
    assert whole == ["/after"]
    assert "gap" in [anomaly["kind"] for anomaly in lines[0]["anomalies"]]


def test_a_failed_command_outranks_lost_data(tmp_path, upstream):
    command = ["--", "sh", "-c", "read line; exit 5"]
    with Recorder(tmp_path, upstream.port, *command, stdin=subprocess.PIPE, status=5) as recorder:
        limit_file_size(recorder, recorder.path.stat().st_size)
        visit(recorder, upstream, b"/lost")
        recorder.process.stdin.close()
        recorder.wait()
    assert "data was lost" in recorder.messages


def test_a_short_stall_costs_nothing(tmp_path, upstream, stall):
    flag, environment = stall
    with Recorder(tmp_path, upstream.port, env=environment) as recorder:
        flag.touch()
        paths = []
        while "the disk has stalled" not in recorder.messages:
            assert len(paths) < PATIENCE * 50
            paths.append(f"/{len(paths)}")
            visit(recorder, upstream, paths[-1].encode())
            time.sleep(0.02)
        flag.unlink()
    assert [line["request"]["path"] for line in extract(tmp_path)] == paths


def test_a_long_stall_costs_data_and_no_traffic(tmp_path, upstream, stall):
    flag, environment = stall
    with Recorder(tmp_path, upstream.port, env=environment, status=1) as recorder:
        visit(recorder, upstream, b"/before")
        flag.touch()
        visit(recorder, upstream, b"/during", bytes(30_000_000))
        recorder.wait_for("data is being lost: the disk has stalled")
        flag.unlink()
        wait_until(lambda: recorder.path.stat().st_size > 20_000_000)
        visit(recorder, upstream, b"/after")
    assert read_capture(recorder.path).flags == FLAG_LOSS
    assert extract_with_loss(tmp_path)[0] == ["/before", "/after"]


def test_a_disk_that_is_still_stalled_at_the_end_is_marked(tmp_path, upstream, stall):
    flag, environment = stall
    with Recorder(tmp_path, upstream.port, "--rotate", "1K", env=environment, status=1) as recorder:
        visit(recorder, upstream, b"/before", b"x" * 3000)
        visit(recorder, upstream, b"/last", b"kept")
        wait_until(lambda: any(b"kept" in part.read_bytes() for part in tmp_path.rglob("*.ofcap")))
        flag.touch()
        visit(recorder, upstream, b"/lost")
    assert "data was lost" in recorder.messages
    assert extract_with_loss(tmp_path)[0] == ["/before", "/last"]


def test_without_descriptors_clients_wait_and_nothing_is_lost(tmp_path, upstream):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    with Recorder(tmp_path, upstream.port, "--rotate", "1K", preexec_fn=limit) as recorder:
        clients = [recorder.connect() for _ in range(40)]
        recorder.wait_for("no file descriptors are left")
        for number, client in enumerate(clients):
            play(client, upstream.accept(), exchange(b"/%d" % number))
    assert [line["request"]["path"] for line in extract(tmp_path)] == [f"/{n}" for n in range(40)]


def test_descriptors_that_are_taken_away_and_given_back(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            limits = resource.prlimit(recorder.process.pid, resource.RLIMIT_NOFILE)
            resource.prlimit(recorder.process.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
            waiting = recorder.connect()
            recorder.wait_for("no file descriptors are left")
            transfer(server, client, b"the open one goes on")
            resource.prlimit(recorder.process.pid, resource.RLIMIT_NOFILE, limits)
            play(waiting, upstream.accept(), exchange(b"/waited"))
    assert extract(tmp_path)[-1]["request"]["path"] == "/waited"


def test_the_upstream_down_and_back(tmp_path):
    with Upstream(listening=False) as upstream, Recorder(tmp_path, upstream.port) as recorder:
        for _ in range(3):
            try:
                with recorder.connect() as client:
                    assert receive_rest(client) == (b"", "reset")
            except ConnectionResetError:
                pass  # the reset overtook connect's return
        upstream.listener.listen()
        visit(recorder, upstream, b"/back")
    assert recorder.messages.count(f"127.0.0.1:{upstream.port}: connection refused") == 1
    assert "answers again" in recorder.messages
    assert "3 connections could not reach" in recorder.messages
    failures = read_capture(recorder.path).of_kind(CONNECT_FAILED)
    assert [(event.connection, event.body) for event in failures] == [
        (number, b"connection refused") for number in (1, 2, 3)
    ]
    assert extract(tmp_path)[-1]["request"]["path"] == "/back"


def test_a_full_backlog_is_waited_for(tmp_path):
    with Upstream(backlog=1) as upstream, Recorder(tmp_path, upstream.port) as recorder:
        with ExitStack() as stack:
            recorder.process.send_signal(signal.SIGSTOP)  # so that it dials in one burst
            for number in range(4):
                client = stack.enter_context(recorder.connect())
                client.sendall(b"%d" % number)
                client.shutdown(socket.SHUT_WR)
            recorder.process.send_signal(signal.SIGCONT)
            heard = [receive_rest(stack.enter_context(upstream.accept())) for _ in range(4)]
    assert sorted(heard) == [(b"%d" % number, "fin") for number in range(4)]


def test_a_recording_that_never_reached_the_server_says_what_to_check(tmp_path):
    with Upstream(listening=False) as upstream, Recorder(tmp_path, upstream.port) as recorder:
        with suppress(ConnectionResetError), recorder.connect() as client:
            receive_rest(client)
        recorder.wait_for("connection refused")
    assert "Is it listening at the --upstream" in recorder.messages
    assert "Next:" not in recorder.messages
