"""Memory stays bounded however many connections there are, and however slowly they read."""

import resource
import socket
from contextlib import ExitStack

import pytest

from support.capture_file import read_capture
from support.program import SANITISED
from support.recorder import Recorder, play, receive, transfer

MEMORY_MAX = 64 * 2**20


def allow_descriptors(count):
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if hard < count:
        pytest.skip(f"the hard limit on open files is under {count}")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    return hard


def test_5000_open_connections(tmp_path, upstream):
    hard = allow_descriptors(10_200)

    def low_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (1024, hard))

    with Recorder(tmp_path, upstream.port, preexec_fn=low_limit) as recorder, ExitStack() as stack:
        pairs = [(stack.enter_context(recorder.connect()), stack.enter_context(upstream.accept()))
                 for _ in range(5000)]
        for number, (client, server) in enumerate(pairs, 1):
            transfer(client, server, b"%d?" % number)
            transfer(server, client, b"%d!" % number * 200)
        assert SANITISED or recorder.peak_memory() < MEMORY_MAX
    assert read_capture(recorder.path).streams() == {
        number: (b"%d?" % number, b"%d!" % number * 200) for number in range(1, 5001)
    }


def test_clients_that_stop_reading_hold_up_no_other_and_lose_nothing(tmp_path, upstream, noise):
    """There are enough of them to pass the limit on what the recorder holds for slow readers."""
    data = noise(700_000)
    with Recorder(tmp_path, upstream.port) as recorder, ExitStack() as stack:
        stalled = []
        for _ in range(100):
            client = stack.enter_context(socket.socket())
            # Small segments keep the kernel's buffers small, on both sides of the connection.
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1000)
            client.settimeout(30)
            client.connect(("127.0.0.1", recorder.port))
            server = stack.enter_context(upstream.accept())
            stalled.append((client, data[:server.send(data)]))

        play(recorder.connect(), upstream.accept(), [("client", b"me"), ("server", data)])
        for client, sent in stalled:
            assert receive(client, len(sent)) == sent
        assert SANITISED or recorder.peak_memory() < MEMORY_MAX
    streams = read_capture(recorder.path).streams()
    assert list(streams.values()) == [(b"", sent) for _, sent in stalled] + [(b"me", data)]
