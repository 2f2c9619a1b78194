"""The corpus equals what was sent, for scripted conversations through a real recorder."""

import gzip
import json
import random
import time
import zlib
from datetime import datetime

import brotli
import pytest
import zstandard

from support.corpus import anomaly_kinds, body_bytes, header_bytes, payload_bytes, valid_extract
from support.program import corpus_path, ofcap
from support.recorder import Recorder, Upstream, play, record_conversations

GET = ("client", b"GET /next HTTP/1.1\r\nHost: h\r\n\r\n")
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"


def answer(body=b"ok", headers=b""):
    head = b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n" % (headers, len(body))
    return "server", head + body


def chunks(*pieces):
    return b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in pieces) + b"0\r\n"


@pytest.fixture
def corpus_of(tmp_path):
    def record_and_extract(*conversations):
        record_conversations(tmp_path, *conversations)
        return valid_extract(tmp_path)

    return record_and_extract


def test_every_field_of_a_line(tmp_path):
    sent = bytes(ord("a") + index % 26 for index in range(300))
    head = b"POST /a%20b?x=1?y HTTP/1.1\r\nZeta: 1\r\nalpha: \t2 \r\nContent-Length: 300\r\n\r\n"
    reply = CHUNKED + b"\r\n3;ext=1\r\none\r\n4\r\n two\r\n0\r\nX-Sum: 7\r\n\r\n"
    started = time.time()
    with Upstream() as upstream, Recorder(tmp_path, upstream.port, name="visit") as recorder:
        play(recorder.connect(), upstream.accept(), [("client", head + sent), ("server", reply)])
    [line] = valid_extract(tmp_path)

    began = datetime.fromisoformat(line.pop("time").replace("Z", "+00:00")).timestamp()
    assert started - 1 <= began <= time.time() + 1
    assert line.pop("t_ms") + line.pop("elapsed_ms") <= (time.time() - started) * 1000
    events = [line[side].pop(end) for side in ("request", "response")
              for end in ("first_event", "last_event")]
    assert events[0] <= events[1] < events[2] <= events[3]
    assert line == {
        "v": 1, "capture": recorder.path.stem, "conn": 1, "seq": 1, "stream": None,
        "listen": f"127.0.0.1:{recorder.port}", "upstream": f"127.0.0.1:{upstream.port}",
        "scheme": "http", "exact": True, "keep_alive": False, "closed_by": "client",
        "request": {
            "method": "POST", "path": "/a%20b", "query": "x=1?y", "version": "HTTP/1.1",
            "headers": [["Zeta", "1"], ["alpha", "2"], ["Content-Length", "300"]], "trailers": [],
            "framing": "length", "body": sent.decode(), "body_encoding": "utf8", "body_len": 300,
            "encoded_body": None, "complete": True,
        },
        "response": {
            "status": 200, "reason": "OK", "version": "HTTP/1.1",
            "headers": [["Transfer-Encoding", "chunked"]], "trailers": [["X-Sum", "7"]],
            "framing": "chunked", "body": "one two", "body_encoding": "utf8", "body_len": 7,
            "encoded_body": None, "complete": True,
        },
        "interim": [], "messages": [],
        "closed_at": None, "events": [], "redactions": [], "anomalies": [],
    }


def test_an_interim_response_is_kept(corpus_of):
    [line] = corpus_of([
        ("client", b"POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"),
        ("server", b"HTTP/1.1 100 \r\n\r\n"),
        ("client", b"hi"),
        ("server", b"HTTP/1.1 201 Created\r\nContent-Length: 0\r\n\r\n"),
    ])
    assert [(interim["status"], interim["reason"]) for interim in line["interim"]] == [(100, "")]
    assert (line["request"]["body"], line["response"]["status"]) == ("hi", 201)


def test_responses_without_a_body_leave_the_next_alone(corpus_of):
    lines = corpus_of([
        ("client", b"HEAD / HTTP/1.1\r\n\r\n"),
        ("server", b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n"),
        GET, ("server", b"HTTP/1.1 204 No Content\r\n\r\n"),
        GET, ("server", b"HTTP/1.1 204 No Content\r\nContent-Length: 5\r\n\r\n"),
        GET, ("server", b"HTTP/1.1 304 Not Modified\r\n\r\n"),
        GET, ("server", b"HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n"),
        GET, answer(),
    ])
    assert [(line["response"]["status"], line["response"]["body"]) for line in lines] == [
        (200, ""), (204, ""), (204, ""), (304, ""), (304, ""), (200, "ok")]
    assert [line["response"]["framing"] for line in lines] == 5 * ["none"] + ["length"]
    assert not any(line["anomalies"] for line in lines)


def test_compressed_bodies_are_decoded_and_their_bytes_kept(corpus_of):
    content = b'{"n":1}'
    codings = [
        (b"gzip", gzip.compress(content)),
        (b"x-gzip", gzip.compress(content)),
        (b"deflate", zlib.compress(content)),
        (b"deflate", zlib.compress(content)[2:-4]),
        (b"br", brotli.compress(content)),
        (b"zstd", zstandard.compress(content)),
    ]
    lines = corpus_of(*(
        [GET, ("server", CHUNKED + b"Content-Encoding: %b\r\n\r\n%b\r\n"
               % (name, chunks(encoded[:5], encoded[5:])))]
        for name, encoded in codings
    ))
    responses = [line["response"] for line in lines]
    assert [(body_bytes(each), payload_bytes(each), each["body_len"]) for each in responses] == [
        (content, encoded, len(encoded)) for _, encoded in codings]


def test_a_body_to_the_close_is_complete_only_after_a_fin(corpus_of):
    start = [GET, ("server", b"HTTP/1.0 200 OK\r\n\r\nab"), ("server", b"cd")]
    closed, reset = corpus_of([*start, ("server", "fin")], [*start, ("server", "reset")])
    for line in closed, reset:
        assert (line["response"]["body"], line["response"]["framing"]) == ("abcd", "close")
        assert line["closed_by"] == "server"
    assert (closed["response"]["complete"], anomaly_kinds(closed)) == (True, [])
    assert (reset["response"]["complete"], anomaly_kinds(reset)) == (False, ["cut"])


@pytest.mark.parametrize("size", [65537, 20 * 2**20])
def test_large_bodies_are_whole(corpus_of, size):
    content = random.Random(size).randbytes(size)
    upload = b"PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    [line] = corpus_of([("client", upload + chunks(content[:9], content[9:65537]) + b"\r\n"),
                        answer(content)])
    same = body_bytes(line["request"]) == content[:65537], body_bytes(line["response"]) == content
    assert same == (True, True)


def test_pipelined_requests_outnumber_their_answers(corpus_of):
    requests = b"".join(b"GET /%d HTTP/1.1\r\n\r\n" % number for number in range(10))
    answers = b"".join(answer(b"%d" % number)[1] for number in range(4))
    lines = corpus_of([("client", requests), ("server", answers), ("server", "fin")])
    assert [line["request"]["path"] for line in lines] == [f"/{number}" for number in range(10)]
    assert [line["response"] and line["response"]["body"] for line in lines] == [
        "0", "1", "2", "3", *6 * [None]]
    assert [line["keep_alive"] for line in lines] == 9 * [True] + [False]
    assert [line["closed_by"] for line in lines] == 9 * [None] + ["server"]


@pytest.mark.parametrize("request_line, status", [(b"GET /ws", 101), (b"CONNECT h:443", 200)])
def test_a_tunnel_is_counted_and_not_kept(corpus_of, request_line, status):
    [line] = corpus_of([
        ("client", request_line + b" HTTP/1.1\r\n\r\n"),
        ("server", b"HTTP/1.1 %d Go\r\n\r\n\x81\x06hidden" % status),
        ("client", b"GET /hidden HTTP/1.1\r\n\r\n"),
    ])
    assert (line["response"]["status"], anomaly_kinds(line)) == (status, ["tunnel"])
    assert "24 bytes from the client and 8 from the server" in line["anomalies"][0]["detail"]
    assert "hidden" not in json.dumps(line)


def test_head_bytes_that_are_not_utf8_come_back(corpus_of, tmp_path):
    head = b"HTTP/1.1 200 Pr\xeat\r\nX-A: \xe9\r\nX-B: \xc3\xa9\r\nX-C: a\x85b\r\n\r\n"
    [line] = corpus_of([GET, ("server", head + "a\u2028b".encode()), ("server", "fin")])
    assert line["response"]["reason"].encode("latin-1") == b"Pr\xeat"
    assert header_bytes(line["response"]["headers"]) == [
        (b"X-A", b"\xe9"), (b"X-B", b"\xc3\xa9"), (b"X-C", b"a\x85b")]
    assert line["response"]["body"] == "a\u2028b"
    assert len(corpus_path(tmp_path).read_text("utf-8").splitlines()) == 1


def test_repeated_headers_keep_their_order_and_case(corpus_of):
    expires = "Expires=Wed, 21 Oct 2015 07:28:00 GMT"
    headers = f"Set-Cookie: a=1; {expires}\r\nX-M: 2\r\nset-cookie: b=3\r\nX-M: 1\r\n".encode()
    [line] = corpus_of([GET, answer(headers=headers)])
    assert line["response"]["headers"] == [
        ["Set-Cookie", f"a=__REDACTED_1__; {expires}"], ["X-M", "2"],
        ["set-cookie", "b=__REDACTED_2__"], ["X-M", "1"], ["Content-Length", "2"]]


def test_keep_alive_is_what_happened(corpus_of):
    lines = corpus_of([
        ("client", b"QUERY / HTTP/1.1\r\nConnection: close\r\n\r\n"), answer(),
        ("client", b"PURGE / HTTP/1.1\r\nConnection: keep-alive\r\n\r\n"), answer(),
    ])
    assert [(line["request"]["method"], line["keep_alive"]) for line in lines] == [
        ("QUERY", True), ("PURGE", False)]


def test_other_protocols_are_named_and_cost_no_other_connection(corpus_of, tmp_path):
    *others, http = corpus_of(
        [("client", b"\x16\x03\x01\x00\x06hidden"), ("server", b"\x16\x03\x03\x00\x06hidden")],
        [("client", b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\nhidden"), ("server", b"\0\0\0\4\0\0\0\0\0")],
        [("server", b"220 hidden\r\n"), ("client", b"EHLO hidden\r\n")],
        [],
        [GET, answer()],
    )
    assert [(line["request"], line["response"], anomaly_kinds(line)) for line in others] == [
        (None, None, ["tls"]), (None, None, ["http2"]), (None, None, ["not-http"])]
    assert (http["conn"], http["response"]["body"]) == (5, "ok")
    result = ofcap("extract", "--dir", tmp_path, "-o", "-")
    assert "TLS" in result.stderr and "HTTP/2" in result.stderr
    assert "hidden" not in result.stdout + result.stderr


@pytest.mark.parametrize("shift", range(4))
def test_a_long_text_is_whole_wherever_its_characters_fall(corpus_of, shift):
    text = "a" * shift + "\U0001f600" * 50_000 + "\u2028" * 70_000
    [line] = corpus_of([GET, answer(text.encode())])
    assert line["response"]["body"] == text
