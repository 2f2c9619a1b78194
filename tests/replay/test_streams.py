"""Answers that never end, never come, or are more than can be read."""

import resource
import time
import zlib

import pytest

from support.program import SANITISED
from support.recorder import connect
from support.stage import NEW, OLD, SOURCES, Client, Closing, Stage, canned, reply

REQUEST = b"GET /events HTTP/1.1\r\nHost: app.test\r\n\r\n"


def streaming(events, compress=False, size=None, pause=0.0):
    """Sends `events(host)` in chunks of that size, and never ends."""
    def make(host):
        def answer(request):
            packer = zlib.compressobj(wbits=31)
            request.connection.sendall(
                b"HTTP/1.1 200 Fine\r\nContent-Type: text/event-stream\r\n"
                b"Transfer-Encoding: chunked\r\n%s\r\n"
                % (b"Content-Encoding: gzip\r\n" * compress))
            for event in events(host):
                time.sleep(pause)
                data = b"data: %d\n\n" % event
                data = packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if compress else data
                step = size if size and host == NEW else len(data)
                for piece in (data[at:at + step] for at in range(0, len(data), step)):
                    request.connection.sendall(b"%x\r\n%s\r\n" % (len(piece), piece))
            make.sent = True
            return b""
        return answer
    return make


def listen_to(make):
    def visit(client):
        with connect(client.port) as connection:
            connection.sendall(REQUEST)
            while not hasattr(make, "sent"):
                connection.recv(1 << 16)
                time.sleep(0.02)
            time.sleep(0.1)
    return visit


@pytest.mark.parametrize("compress", [False, True], ids=["plain", "gzip"])
def test_the_last_of_twenty_slow_events_is_compared(tmp_path, compress):
    make = streaming(lambda host: [*range(19), 19 + (host == NEW)], compress, pause=0.1)
    result = Stage(tmp_path, make, listen_to(make), "capture").replay(hosts=[NEW], status=1)
    assert result.places() == [(1, "line 39", "value")]


def test_a_stream_in_other_chunks_is_no_difference_and_not_the_same(tmp_path):
    make = streaming(lambda host: range(8), size=1, pause=0.05)
    result = Stage(tmp_path, make, listen_to(make)).replay(hosts=[NEW], status=0)
    assert [(row["same"], row["unchecked"]) for row in result["endpoints"]] == [(0, 1)]


@pytest.mark.parametrize("hosts", [[NEW], [OLD, NEW]], ids=["alone", "beside the old"])
@pytest.mark.parametrize("answer, kind", [(reply("", 500), "added"), (Closing(b""), "missing")])
def test_a_long_poll_that_fails_at_once_differs(tmp_path, hosts, answer, kind):
    def visit(client):
        client("/")
        with connect(client.port) as connection:
            connection.sendall(REQUEST)
            time.sleep(0.2)

    def make(host):
        def poll(request):
            if host != NEW:
                request.connection.recv(1)
            return answer if host == NEW else Closing(b"")
        return lambda request: {} if request.target == "/" else poll(request)

    assert Stage(tmp_path, make, visit).replay(hosts=hosts).places() == [(2, None, kind)]


def test_an_answer_that_never_ends_differs_in_bounded_memory(tmp_path):
    def make(host):
        def answer(request):
            request.connection.sendall(b"HTTP/1.1 200 Fine\r\n\r\n")
            while True:
                request.connection.sendall(b"ok" * 50_000)
        return answer if host == NEW else lambda request: reply("ok")

    def limit():
        if not SANITISED:
            resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)

    result = Stage(tmp_path, make).replay(hosts=[NEW], status=1, preexec_fn=limit)
    assert result.places() == [(1, "", "cut")]


@pytest.mark.parametrize("source", SOURCES)
def test_a_header_past_the_limit_is_not_passed_over(tmp_path, source):
    def many(last):
        return reply("", headers=[*((f"X-{n}", 0) for n in range(10_100)), ("X-Last", last)])

    def visit(client):
        with connect(client.port) as connection:
            connection.sendall(REQUEST)
            heard = b""
            while not heard.endswith(b"\r\n\r\n"):
                heard += connection.recv(1 << 16)

    stage = Stage(tmp_path, canned(many(1), many(2)), visit, source)
    assert stage.replay(hosts=[NEW]).places() == [(1, None, "cut")]


def test_running_out_of_descriptors_is_not_the_hosts_fault(tmp_path):
    def visit(first):
        clients = [Client(first.port) for _ in range(40)]
        for client in clients * 2:
            client("/")
        for client in clients:
            client.close()

    run = Stage(tmp_path, canned({}, {}), visit).run(
        hosts=[NEW], status=2,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24)))
    assert "ofcap cannot open another connection" in run.stderr and not run.stdout
