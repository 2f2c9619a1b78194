"""Bytes and closes of every kind arrive as they were sent. Each holds in both directions,
and with TLS on both sides or on one."""

import errno
import random
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.recorder import (
    fill, receive, receive_rest, reset, transfer, unacknowledged, wait_until
)
from support.tls import TlsSocket, plain_or_tls

NOISE = random.Random(2).randbytes(8 * 2**20)


@pytest.fixture(scope="module", params=["plain", "TLS", "TLS listener"])
def route(tmp_path_factory, request):
    recorder, upstream = plain_or_tls(tmp_path_factory.mktemp("captures"), request.param)
    with upstream, recorder:
        yield recorder, upstream


@pytest.fixture(params=["client first", "server first"])
def ends(route, request):
    recorder, upstream = route
    with recorder.connect() as client, upstream.accept() as server:
        if isinstance(client, TlsSocket):  # unread session tickets would make a close a reset
            transfer(server, client, b"hello")
        yield (client, server) if request.param == "client first" else (server, client)


def test_nothing_is_held_back(ends):
    first, second = ends
    for byte in range(256):
        transfer(first, second, bytes([byte]))
        transfer(second, first, bytes([255 - byte]))


def test_a_half_close_stays_a_half_close(ends):
    first, second = ends
    first.sendall(b"question")
    first.shutdown(socket.SHUT_WR)
    assert receive_rest(second) == (b"question", "fin")
    second.sendall(b"late answer")
    second.close()
    assert receive_rest(first) == (b"late answer", "fin")


def test_a_reset_stays_a_reset_after_the_bytes_before_it(ends):
    first, second = ends
    transfer(second, first, b"ready")
    first.sendall(b"last words")
    reset(first)
    assert receive_rest(second) == (b"last words", "reset")


def test_a_reset_waits_behind_bytes_that_a_slow_reader_has_not_taken(ends):
    first, second = ends
    sent = fill(first, NOISE)
    arrived = len(sent) - unacknowledged(first)
    arrived -= TlsSocket.RECORD if isinstance(first, TlsSocket) else 0  # a part is of no use
    reset(first)
    received, ending = receive_rest(second)
    assert ending == "reset"
    assert len(received) >= arrived
    assert sent.startswith(received)


def test_an_answer_to_an_unfinished_upload_comes_before_the_reset(ends):
    first, second = ends
    fill(first, NOISE)
    second.sendall(b"HTTP/1.1 413 Too Large\r\n\r\n")
    second.close()
    assert receive_rest(first) == (b"HTTP/1.1 413 Too Large\r\n\r\n", "reset")


def test_a_reset_after_a_half_close_is_passed_on_unprompted(ends):
    first, second = ends
    first.shutdown(socket.SHUT_WR)
    assert receive_rest(second) == (b"", "fin")
    reset(first)
    assert wait_until(lambda: second.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)) == errno.EPIPE


def test_writing_to_a_closed_peer_fails_as_it_would_directly(ends):
    first, second = ends
    first.close()
    assert receive_rest(second) == (b"", "fin")
    with pytest.raises(BrokenPipeError):
        wait_until(lambda: not second.send(b"anyone?"))


def test_both_directions_flow_at_once(ends):
    first, second = ends
    with ThreadPoolExecutor(3) as pool:
        pool.submit(first.sendall, NOISE)
        pool.submit(second.sendall, NOISE[::-1])
        at_first = pool.submit(receive, first, len(NOISE))
        assert receive(second, len(NOISE)) == NOISE
        assert at_first.result() == NOISE[::-1]


def test_a_blocked_direction_leaves_the_other_open_and_loses_nothing(ends):
    first, second = ends
    sent = fill(first, NOISE)
    transfer(second, first, b"still here")
    first.shutdown(socket.SHUT_WR)
    assert receive_rest(second) == (sent, "fin")


def test_a_server_that_speaks_and_resets_at_once_is_heard(route):
    recorder, upstream = route
    for _ in range(30):
        with recorder.connect() as client:
            server = upstream.accept()
            server.sendall(b"421 busy\r\n")
            reset(server)
            assert receive_rest(client) == (b"421 busy\r\n", "reset")
