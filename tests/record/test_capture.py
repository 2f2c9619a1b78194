"""What the recorder writes, read by a reader that shares nothing with it."""

import os
import re
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.capture_file import (
    CLIENT, CLOSE, DATA, END, FIN, OPEN, RESET, SERVER, read_capture
)
from support.program import ofcap
from support.recorder import (
    Recorder, Upstream, connect, play, receive, record_conversations, transfer
)

pytestmark = pytest.mark.threads


def test_each_event_is_recorded_in_order(tmp_path):
    before_us = time.time() * 1e6
    capture = read_capture(record_conversations(
        tmp_path,
        [("client", b"ping"), ("server", b"pong!"), ("server", "fin"), ("client", b"\x00\xff")],
        [("server", b"bye"), ("server", "reset")],
    ))
    assert [(e.connection, e.kind, e.direction, e.offset) for e in capture.events] == [
        (1, OPEN, CLIENT, 0), (1, DATA, CLIENT, 0), (1, DATA, SERVER, 0), (1, FIN, SERVER, 5),
        (1, DATA, CLIENT, 4), (1, FIN, CLIENT, 6), (1, CLOSE, CLIENT, 0),
        (2, OPEN, CLIENT, 0), (2, DATA, SERVER, 0), (2, RESET, SERVER, 3), (2, CLOSE, CLIENT, 0),
        (0, END, CLIENT, 0),
    ]
    assert capture.streams() == {1: (b"ping\x00\xff", b"pong!"), 2: (b"", b"bye")}
    assert [struct.unpack("<QQ", e.body) for e in capture.of_kind(CLOSE)] == [(6, 5), (0, 3)]
    assert [e.number for e in capture.events] == list(range(1, 13))
    times = [e.time_us for e in capture.events]
    assert times == sorted(times)
    assert before_us < capture.start_us < capture.start_us + times[-1] < time.time() * 1e6


def test_a_heavy_stream_is_recorded_whole(tmp_path, upstream, noise):
    data = noise(40_000_000)
    with Recorder(tmp_path, upstream.port) as recorder, ThreadPoolExecutor(1) as pool:
        with recorder.connect() as client, upstream.accept() as server:
            pool.submit(server.sendall, data)
            assert receive(client, len(data)) == data
    assert read_capture(recorder.path).streams() == {1: (b"", data)}


def test_pairs_share_a_capture_and_name_their_addresses(tmp_path, upstream):
    with Upstream() as second, Recorder(
        tmp_path, f"http://localhost:{upstream.port}/", "--listen", "0", "--upstream", second.port
    ) as recorder:
        expected = []
        hosts = ("localhost", "127.0.0.1")
        for port, server, host in zip(recorder.ports, (upstream, second), hosts):
            client = connect(port)
            expected.append([f"127.0.0.1:{client.getsockname()[1]}", f"127.0.0.1:{port}",
                             f"{host}:{server.port}", "http"])
            play(client, server.accept(), [("client", b"hello")])
    assert [event.texts() for event in read_capture(recorder.path).of_kind(OPEN)] == expected


def test_ipv6(tmp_path):
    try:
        upstream = Upstream("::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with upstream, Recorder(tmp_path, f"[::1]:{upstream.port}", listen="[::1]:0") as recorder:
        play(connect(recorder.port, "::1"), upstream.accept(), [("client", b"6")])
    opened = read_capture(recorder.path).of_kind(OPEN)[0]
    assert opened.texts()[1:3] == [f"[::1]:{recorder.port}", f"[::1]:{upstream.port}"]


def test_a_bare_port_listens_on_loopback_and_the_upstream_is_never_probed(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port) as recorder:
        assert f"Listening on 127.0.0.1:{recorder.port}," in recorder.messages
        with pytest.raises(ConnectionRefusedError):
            connect(recorder.port, "127.0.0.2")
    upstream.listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        upstream.listener.accept()


@pytest.mark.parametrize("umask", [0o000, 0o022, 0o277, 0o777])
def test_the_capture_is_private(tmp_path, upstream, umask):
    folder = tmp_path / "new" / "captures"
    with Recorder(folder, upstream.port, umask=umask) as recorder:
        assert recorder.path.stat().st_mode & 0o777 == 0o600
    assert (folder / "raw").stat().st_mode & 0o777 == 0o700
    assert folder.stat().st_mode & 0o777 == 0o700 | 0o077 & ~umask
    assert (folder / "raw" / ".gitignore").stat().st_mode & 0o400


@pytest.mark.parametrize("ignored_before", [None, "", "notes.txt\n"])
def test_git_ignores_the_capture(tmp_path, ignored_before):
    raw = tmp_path / "captures" / "raw"
    if ignored_before is not None:
        raw.mkdir(parents=True)
        (raw / ".gitignore").write_text(ignored_before)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    ofcap("record", "--listen", 0, "--upstream", 1, "--", "true", cwd=tmp_path)
    assert len(list(raw.glob("*.ofcap"))) == 1
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_default_names_never_collide(tmp_path):
    for _ in range(3):
        ofcap("record", "--dir", tmp_path, "--listen", 0, "--upstream", 1, "--", "true")
    names = [path.stem for path in (tmp_path / "raw").glob("*.ofcap")]
    assert len(names) == 3
    assert all(re.fullmatch(r"\d{8}-\d{6}(-\d)?", name) for name in names)


@pytest.mark.parametrize("size, limit, total", [("1K", 1024, 20_000), ("1.5mb", 3 << 19, 9 << 20)])
def test_parts_hold_everything_within_their_size(tmp_path, upstream, noise, size, limit, total):
    with Recorder(tmp_path, upstream.port, "--rotate", size, name="long") as recorder:
        play(recorder.connect(), upstream.accept(), [("client", b"go"), ("server", noise(total))])
    capture = read_capture(recorder.path)
    assert set(capture.parts) == set((tmp_path / "raw").glob("*.ofcap"))
    assert len(capture.parts) > total // limit
    for part in capture.parts:
        assert part.stat().st_size <= limit
        assert part.stat().st_mode & 0o777 == 0o600
    assert capture.streams() == {1: (b"go", noise(total))}
    assert [e.number for e in capture.events] == list(range(1, len(capture.events) + 1))


def test_a_requests_time_is_never_after_the_server_had_it(tmp_path, upstream):
    """On one processor, the server runs as soon as the recorder sends to it."""
    processors = os.sched_getaffinity(0)
    held_us = []
    os.sched_setaffinity(0, {min(processors)})
    try:
        with Recorder(tmp_path, upstream.port, preexec_fn=lambda: os.nice(5)) as recorder:
            with recorder.connect() as client, upstream.accept() as server:
                for _ in range(30):
                    transfer(client, server, b"?")
                    began = time.monotonic_ns()
                    sum(range(20_000))
                    held_us.append((time.monotonic_ns() - began) // 1000)
                    transfer(server, client, b"!")
    finally:
        os.sched_setaffinity(0, processors)
    times = [event.time_us for event in read_capture(recorder.path).of_kind(DATA)]
    for asked, answered, held in zip(times[::2], times[1::2], held_us, strict=True):
        assert answered - asked >= held
