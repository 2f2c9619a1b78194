"""What the player does when a host refuses, resets, pushes or upgrades."""

import json
import struct

import pytest
from hpack import Decoder
from websockets.frames import Frame, Opcode

from support.capture_file import CLIENT, SERVER, write_capture
from support.corpus import valid_extract
from support.http2 import (
    CANCEL, HEADERS, INTERNAL_ERROR, PREFACE, REFUSED_STREAM, RST_STREAM, SETTINGS, Peer, data,
    frame, goaway, replay, reset, write_connection)
from support.program import ROOT
from support.recorder import receive, wait_until
from support.sockets import socket_server
from support.stage import Closing, Server

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
OFFER = (b"GET /1 HTTP/1.1\r\nHost: a.test\r\nConnection: Upgrade, HTTP2-Settings\r\n"
         b"Upgrade: h2c\r\nHTTP2-Settings: AAMAAABkAAQCAAAA\r\n\r\n")
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n"


def ok(peer, stream, path=None):
    return peer.response(stream) + data(stream, b"ok")


class Http2Server(Server):
    """Sends `answer(peer, stream, path)` for each request, whose fields it keeps in `requests`."""

    def __init__(self, answer=ok, settings=b"", upgrades=False):
        super().__init__(answer)
        self.settings, self.upgrades, self.resets = settings, upgrades, []

    def paths(self):
        return [dict(fields)[":path"] for fields in self.requests]

    def _serve(self, connection):
        with connection:
            try:
                self._converse(connection, Peer(), Decoder())
            except (AssertionError, OSError):  # the player has closed
                pass

    def _converse(self, connection, peer, decoder):
        if self.upgrades:
            assert b"h2c" in connection.recv(4096)
        connection.sendall(SWITCH * self.upgrades + frame(SETTINGS, 0, self.settings)
                           + (ok(peer, 1) if self.upgrades else b""))
        assert receive(connection, len(PREFACE)) == PREFACE
        while True:
            size, kind, _, stream = struct.unpack(">IBBI", b"\0" + receive(connection, 9))
            payload = receive(connection, size)
            if kind == RST_STREAM:
                self.resets.append((stream, int.from_bytes(payload, "big")))
            if kind == HEADERS:
                self.requests.append(decoder.decode(payload))
                answer = self.answer(peer, stream, self.paths()[-1])
                assert answer is not None
                connection.sendall(answer)


def record(folder, *streams, together=False, fields=()):
    client, server = Peer(), Peer()
    asked = [(CLIENT, client.request(stream, f"/{stream}", *fields)) for stream in streams]
    answered = [(SERVER, ok(server, stream)) for stream in streams]
    write_connection(folder, asked + answered if together else sum(zip(asked, answered), ()))


def first_time(fault):
    """An answer that is `fault(stream)` the first time that /3 is asked for."""
    faults = [fault]
    return lambda peer, stream, path: (
        faults.pop()(stream) if path == "/3" and faults else ok(peer, stream))


@pytest.mark.parametrize("refusal", [
    lambda stream: reset(stream, REFUSED_STREAM), lambda stream: goaway(stream - 2)])
def test_a_refused_stream_is_sent_again(tmp_path, refusal):
    record(tmp_path, 1, 3, 5)
    with Http2Server(first_time(refusal)) as server:
        assert replay(tmp_path, server.port)["passed"]
    assert server.paths() == ["/1", "/3", "/3", "/5"]


@pytest.mark.parametrize("failure", [
    lambda stream: reset(stream, INTERNAL_ERROR), lambda stream: None, lambda stream: b""],
    ids=["reset", "close", "silence"])
def test_what_the_host_may_have_acted_on_is_not(tmp_path, failure):
    record(tmp_path, 1, 3, 5)
    with Http2Server(first_time(failure)) as server:
        result = replay(tmp_path, server.port, flags=["--timeout", "1"])
    assert server.paths() == ["/1", "/3", "/5"]
    assert [item["index"] for item in result["differences"]] == [2]


def test_what_the_recorded_server_refused_is_not_played(tmp_path):
    client = Peer()
    write_connection(tmp_path, [
        (CLIENT, b"".join(client.request(stream, f"/{stream}") for stream in [1, 3, 5])),
        (SERVER, reset(1, REFUSED_STREAM) + goaway(3) + ok(Peer(), 3))])
    with Http2Server() as server:
        assert replay(tmp_path, server.port)["passed"]
    assert server.paths() == ["/3"]


def test_a_host_that_refuses_for_ever_is_given_up(tmp_path):
    record(tmp_path, 1)
    with Http2Server(lambda peer, stream, path: reset(stream, REFUSED_STREAM)) as server:
        assert not replay(tmp_path, server.port)["passed"]
    assert len(server.requests) == 5


@pytest.mark.parametrize("refusal", [b"", b"HTTP/1.1 505 No\r\n\r\n"])
def test_an_http1_host_sees_one_opening_and_each_request_once(tmp_path, refusal):
    record(tmp_path, 1, 3, fields=[("cookie", "a=1"), ("x-note", "b\r\nc: d"), ("cookie", "e=2")])
    with Server(lambda request: Closing(refusal) if request.method == "PRI" else OK) as host:
        assert replay(tmp_path, host.port)["passed"]
    assert [request.target for request in host.requests] == ["*", "/1", "/3"]
    assert host.requests[1].wire == (
        b"GET /1 HTTP/1.1\r\nhost: a.test\r\ncookie: a=1; e=2\r\nx-note: b  c: d\r\n\r\n")


def test_an_http1_request_that_got_no_answer_is_not_tried_as_http2(tmp_path):
    write_capture(tmp_path, [(b"POST /buy HTTP/1.1\r\nContent-Length: 0\r\n\r\n", OK)])
    with Server(lambda request: Closing(b"")) as host:
        assert not replay(tmp_path, host.port)["passed"]
    assert len(host.connections) == 1


def test_http1_goes_without_its_connection_headers(tmp_path):
    write_capture(tmp_path, [(
        b"POST /a?b HTTP/1.1\r\nHost: a.test\r\nConnection: X-Hop\r\nX-Hop: 1\r\nX-End: 2\r\n"
        b"Transfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n", OK)])
    with Http2Server() as server:
        assert replay(tmp_path, server.port)["passed"]
    assert server.requests == [[(":method", "POST"), (":authority", "a.test"), (":scheme", "http"),
                                (":path", "/a?b"), ("x-end", "2")]]


@pytest.mark.parametrize("flags", [[], ["--exact"]])
def test_http2_goes_with_its_recorded_fields(tmp_path, flags):
    fields = [("cookie", "a=1"), ("cookie", "e=2"), ("te", "trailers")]
    record(tmp_path, 1, fields=fields)
    with Http2Server() as server:
        assert replay(tmp_path, server.port, flags=flags)["passed"]
    assert server.requests[0][4:] == fields


def test_streams_past_the_hosts_limit_take_another_connection(tmp_path):
    def answer(peer, stream, path):
        wait_until(lambda: len(server.requests) == 2, "both requests")
        return ok(peer, stream)

    record(tmp_path, 1, 3, together=True)
    with Http2Server(answer, settings=struct.pack(">HI", 3, 1)) as server:
        assert replay(tmp_path, server.port)["passed"]
    assert len(server.connections) == 2


def test_a_stream_that_the_client_left_is_cancelled(tmp_path):
    def begin(peer, stream, path=None):
        return peer.response(stream) + data(stream, b"one\n", end=False)

    client, recorded = Peer(), Peer()
    write_connection(tmp_path, [
        (CLIENT, client.request(1, "/1")), (SERVER, begin(recorded, 1)),
        (CLIENT, reset(1, CANCEL))])
    with Http2Server(begin) as server:
        assert replay(tmp_path, server.port)["passed"]
        assert wait_until(lambda: server.resets) == [(1, CANCEL)]


@pytest.mark.parametrize("pushes", [True, False])
def test_a_push_is_awaited_and_else_asked_for(tmp_path, pushes):
    def push(peer, stream, path=None):
        return peer.promise(stream, 2, "/pushed") + ok(peer, stream) + ok(peer, 2)

    write_connection(tmp_path, [(CLIENT, Peer().request(1, "/1")), (SERVER, push(Peer(), 1))])
    with Http2Server(push if pushes else ok) as server:
        result = replay(tmp_path, server.port)
    assert result["passed"] and sum(row["same"] for row in result["endpoints"]) == 2
    assert server.paths() == (["/1"] if pushes else ["/1", "/pushed"])


@pytest.mark.parametrize("host, paths", [
    (lambda: Http2Server(upgrades=True), ["/3"]), (Http2Server, ["/1", "/3"]),
    (lambda: Server(lambda request: Closing(OK)), None)], ids=["upgrades", "http2", "http1"])
def test_an_upgrade_is_played_to_any_host(tmp_path, host, paths):
    client, recorded = Peer(), Peer()
    write_connection(tmp_path, [
        (CLIENT, OFFER), (SERVER, SWITCH + frame(SETTINGS) + ok(recorded, 1)),
        (CLIENT, PREFACE + frame(SETTINGS) + client.request(3, "/3")), (SERVER, ok(recorded, 3)),
    ], opening=[])
    with host() as server:
        result = replay(tmp_path, server.port)
    assert result["passed"] and sum(row["same"] for row in result["endpoints"]) == 2
    assert paths is None or server.paths() == paths


@pytest.mark.parametrize("mismatch", [
    (b"POST /buy HTTP/1.1\r\n\r\n", frame(SETTINGS) + goaway(0)),
    (PREFACE + frame(SETTINGS) + Peer().request(1, "/buy"), b"HTTP/1.1 505 No\r\n\r\n"),
], ids=["http1", "http2"])
def test_a_request_that_met_the_other_version_is_not_played(tmp_path, mismatch):
    write_capture(tmp_path, [mismatch], [(b"GET /next HTTP/1.1\r\n\r\n", OK)])
    with Http2Server() as server:
        result = replay(tmp_path, server.port)
    assert result["passed"] and "the same version" in result.errors
    assert server.paths() == ["/next"]


def test_each_piece_of_a_split_cookie_header_follows_the_jar(tmp_path):
    def login(peer, stream, *cookies):
        return peer.response(stream, *[("set-cookie", pair) for pair in cookies], end=True)

    def answer(peer, stream, path):
        own = ["a=own-first", "b=; Max-Age=0", "c=own-third"]
        return login(peer, stream, *own) if path == "/1" else ok(peer, stream)

    client, recorded = Peer(), Peer()
    cookies = ["a=recorded-1", "b=recorded-2", "c=recorded-3"]
    write_connection(tmp_path, [
        (CLIENT, client.request(1, "/1")), (SERVER, login(recorded, 1, *cookies)),
        (CLIENT, client.request(3, "/3", *[("cookie", pair) for pair in cookies])),
        (SERVER, ok(recorded, 3))])
    with Http2Server(answer) as server:
        replay(tmp_path, server.port)
    assert server.requests[1][4:] == [("cookie", "a=own-first"), ("cookie", "c=own-third")]


def test_an_upgrade_in_an_earlier_corpus_is_judged_by_its_101(tmp_path):
    corpus = ROOT / "tests" / "fixtures" / "http2-v1" / "transactions.jsonl"
    with Http2Server(upgrades=True) as server:
        result = replay(tmp_path, server.port, source=[corpus], flags=["--index", 2])
    assert result["passed"] and result["endpoints"][0]["same"] == 1


@pytest.mark.parametrize("source", [["visit"], []], ids=["capture", "corpus"])
def test_a_websocket_inside_a_stream_is_read_and_played(tmp_path, source):
    def text(message, masked):
        return Frame(Opcode.TEXT, json.dumps(message).encode()).serialize(mask=masked)

    def converse(peer):
        for message in peer:
            peer.send({"type": "welcome", "credits": 9600})

    client, recorded = Peer(), Peer()
    login = text({"type": "login", "password": "correct-horse-7"}, True)
    write_connection(tmp_path, [
        (CLIENT, client.request(1, "/ws", (":protocol", "websocket"),
                                ("sec-websocket-version", "13"), method="CONNECT", end=False)),
        (SERVER, recorded.response(1)),
        (CLIENT, data(1, login[:9], end=False) + data(1, login[9:], end=False)),
        (SERVER, data(1, text({"type": "welcome", "credits": 9700}, False), end=False)),
        (CLIENT, reset(1, CANCEL))])
    [line] = valid_extract(tmp_path)
    assert "__REDACTED_1__" in line["messages"][0]["body"] and line["anomalies"] == []
    assert line["closed_at"]["event"] == line["messages"][1]["event"] + 1
    with Server(socket_server(converse)) as host:
        result = replay(tmp_path, host.port, source=source, flags=["--secret", "password=x"])
    assert [place for place in result.places() if place[1] not in ("Date", "Server")] == [
        (1, "/credits", "value")]
