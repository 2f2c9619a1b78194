"""The same bytes cross the wire with the recorder as without it, to a real ThreadingHTTPServer."""

import gzip
import io
import queue
import random
import re
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.recorder import PATIENCE, Recorder, connect, receive_rest
from support.tls import TlsRecorder

LARGE = random.Random(1).randbytes(5 * 2**20)
DATE = re.compile(rb"(?<=\r\nDate: )\w{3}, \d\d \w{3} \d{4} \d\d:\d\d:\d\d GMT(?=\r\n)")


class Wiretap(io.RawIOBase):
    """What the server's socket delivers, before anything parses it."""

    def __init__(self, connection):
        self.connection = connection
        self.heard = bytearray()

    def readable(self):
        return True

    def readinto(self, buffer):
        count = self.connection.recv_into(buffer)
        self.heard += buffer[:count]
        return count


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def setup(self):
        super().setup()
        self.rfile.close()
        self.wiretap = Wiretap(self.connection)
        self.rfile = io.BufferedReader(self.wiretap)

    def finish(self):
        super().finish()
        self.server.heard.put(bytes(self.wiretap.heard))

    def log_message(self, *_):
        pass

    def answer(self, body, *headers, status=200):
        self.send_response(status)
        for header in headers or [("Content-Length", len(body))]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.answer(b"", ("Content-Length", 900))

    def do_GET(self):
        packed = gzip.compress(b'{"n":1}', mtime=0)
        self.answer(*{
            "/": (b"hello",),
            "/large": (LARGE,),
            "/chunked": (b"2;x=1\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n", ("Transfer-Encoding", "chunked")),
            "/gzip": (packed, ("Content-Encoding", "gzip"), ("Content-Length", len(packed))),
            "/odd": (b"", ("Set-Cookie", "a=1"), ("x-m", " \xe9 "), ("set-cookie", "b=2"),
                     ("content-LENGTH", 0)),
            "/to-close": (b"until the end", ("Connection", "close")),
            "/surplus": (b"more than promised", ("Content-Length", 4)),
        }[self.path])

    def do_POST(self):
        if "Transfer-Encoding" in self.headers:
            body = b"".join(iter(self.rfile.readline, b"\r\n"))
        else:
            body = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(body, status=201)

    def do_UPGRADE(self):
        self.answer(b"\x81\x02hi", ("Upgrade", "websocket"), status=101)
        self.wfile.write(self.rfile.read()[::-1])


@pytest.fixture(scope="module")
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.heard = queue.Queue()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module", params=["plain", "TLS"])
def recorder(server, tmp_path_factory, request):
    folder = tmp_path_factory.mktemp("captures")
    if request.param == "plain":
        with Recorder(folder, server.server_port) as recorder:
            yield recorder
        return
    # The inner one is the outer one's TLS server.
    with TlsRecorder(folder, server.server_port, name="inner") as inner:
        with TlsRecorder(folder, f"https://{inner.port}", name="outer") as recorder:
            yield recorder


def get(path):
    return b"GET " + path + b" HTTP/1.1\r\nHost: app.test\r\n\r\n"


def post(body):
    return b"POST / HTTP/1.1\r\nContent-Length: %d\r\n\r\n" % len(body) + body


def talk(client, *writes):
    with client:
        for write in writes:
            client.sendall(write)
        client.shutdown(socket.SHUT_WR)
        return receive_rest(client)


def masked(answer, dates):
    """Only Date may differ between two runs, and it must be there to be masked."""
    text, count = DATE.subn(b"<masked>", answer)
    assert count == dates, "the Date mask did not fire once for each response"
    return text


# The writes of one connection, and how many responses carry a Date.
VISITS = {
    "get": ([get(b"/")], 1),
    "head, then get": ([b"HEAD / HTTP/1.1\r\n\r\n", get(b"/")], 2),
    "300-byte post": ([post(bytes(range(150)) * 2)], 1),
    "chunked response": ([get(b"/chunked")], 1),
    "chunked request": ([b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n",
                         b"03;a=b\r\none\r\n", b"0\r\nX-T: 1\r\n\r\n"], 1),
    "gzip": ([get(b"/gzip")], 1),
    "odd headers": ([b"GET /odd  HTTP/1.1\nb: 1\nA:\t\xff \nb: 1\nConnection: x, TE\n\n"], 1),
    "pipelined": ([get(b"/") * 9 + get(b"/chunked")], 10),
    "a byte at a time": ([bytes([byte]) for byte in post(b"slowly")], 1),
    "expect": ([b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n", b"ok"], 1),
    "ends at close": ([get(b"/to-close")], 1),
    "surplus body": ([get(b"/surplus"), get(b"/")], 2),
    "upgrade": ([b"UPGRADE / HTTP/1.1\r\n\r\n", b"\x88\x80\x00\x01\x02\x03"], 1),
    "unknown method": ([b"PURGE / HTTP/1.1\r\n\r\n"], 1),
    "large download": ([get(b"/large")], 1),
    "large upload": ([post(LARGE)], 1),
}


@pytest.mark.parametrize("name", VISITS)
def test_both_directions_equal_a_direct_visit(server, recorder, name):
    writes, dates = VISITS[name]
    direct_answer, direct_ending = talk(connect(server.server_port), *writes)
    heard_directly = server.heard.get(timeout=PATIENCE)
    answer, ending = talk(recorder.connect(), *writes)

    assert server.heard.get(timeout=PATIENCE) == heard_directly == b"".join(writes)
    assert masked(answer, dates) == masked(direct_answer, dates)
    assert ending == direct_ending


def test_concurrent_clients_are_never_crossed(server, recorder):
    requests = [post(b"client %d;" % number * 5000) for number in range(12)]
    with ThreadPoolExecutor(4) as pool:
        direct = list(pool.map(lambda each: talk(connect(server.server_port), each), requests))
        relayed = list(pool.map(lambda request: talk(recorder.connect(), request), requests))
    heard = [server.heard.get(timeout=PATIENCE) for _ in 2 * requests]

    assert sorted(heard) == sorted(2 * requests)
    assert [masked(answer, 1) for answer, _ in relayed] == [masked(each, 1) for each, _ in direct]


def test_a_mask_that_does_not_fire_fails():
    with pytest.raises(AssertionError, match="did not fire"):
        masked(b"HTTP/1.1 200 OK\r\nDate: yesterday\r\n\r\n", 1)
