"""Lines come in the order in which requests began, without holding all that began later."""

import gzip
import json
import os
import resource

import brotli
import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter, write_capture
from support.exchanges import request, response
from support.program import SANITISED, corpus_path, ofcap, read_corpus

MIB = 2**20
BURST = 1000
REQUEST = b"GET /busy HTTP/1.1\r\n\r\n"
RESPONSE = b"HTTP/1.1 204 No Content\r\n\r\n"


def keep_busy(capture, connection, bursts):
    for _ in range(bursts):
        capture.data(connection, CLIENT, BURST * REQUEST)
        capture.data(connection, SERVER, BURST * RESPONSE)


def extract_within(folder, heap):
    """The lines that are not the busy connection's, by their place in the corpus."""
    def limit():
        if not SANITISED:
            resource.setrlimit(resource.RLIMIT_DATA, (heap, heap))
            os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    ofcap("extract", "--dir", folder, preexec_fn=limit)
    with corpus_path(folder).open("rb") as lines:
        found = {place: json.loads(line) for place, line in enumerate(lines)
                 if b"/busy" not in line}
    corpus_path(folder).unlink()
    return found


def test_late_connections_keep_their_turn_in_bounded_memory(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "long.ofcap") as capture:
        unanswered, slow, idle, busy = (capture.open() for _ in range(4))
        capture.data(unanswered, CLIENT, b"GET /unanswered HTTP/1.1\r\n\r\n")
        capture.data(slow, CLIENT, b"GET /slow HTTP/1.1\r\n\r\n")
        capture.data(slow, SERVER, b"HTTP/1.1 200 OK\r\n\r\n")
        capture.data(idle, CLIENT, b"GET /idle HTTP/1.1\r\n\r\n")
        capture.data(idle, SERVER, RESPONSE)
        for digit in b"1", b"2", b"3":
            keep_busy(capture, busy, 40)
            capture.data(slow, SERVER, digit)
            capture.data(idle, CLIENT, b"GET /again/%b HTTP/1.1\r\n\r\n" % digit)
            capture.data(idle, SERVER, RESPONSE)
        capture.fin(slow, SERVER)
        capture.close(slow)

    lines = extract_within(tmp_path, 128 * MIB)
    turns = {place: (line["request"]["path"], line["keep_alive"]) for place, line in lines.items()}
    assert turns == {
        0: ("/unanswered", False), 1: ("/slow", False), 2: ("/idle", True),
        40003: ("/again/1", True), 80004: ("/again/2", True), 120005: ("/again/3", False)}
    assert lines[0]["response"] is None
    assert (lines[1]["response"]["body"], lines[1]["closed_by"]) == ("123", "server")


def test_late_bytes_that_are_too_many_to_hold_are_read_again(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "long.ofcap") as capture:
        unanswered, tunnel, slow, busy = (capture.open() for _ in range(4))
        capture.data(unanswered, CLIENT, b"GET /unanswered HTTP/1.1\r\n\r\n")
        capture.data(tunnel, CLIENT, b"GET /tunnel HTTP/1.1\r\n\r\n")
        capture.data(tunnel, SERVER, b"HTTP/1.1 101 Switching\r\n\r\n")
        capture.data(slow, CLIENT, b"GET /slow HTTP/1.1\r\n\r\n")
        capture.data(slow, SERVER, b"HTTP/1.1 200 OK\r\n\r\n")
        keep_busy(capture, busy, 20)
        for number in range(60):
            capture.data(tunnel, SERVER, bytes(MIB))
            capture.data(slow, SERVER, b"%04d" % number * 500)

    lines = extract_within(tmp_path, 160 * MIB)
    capture.path.unlink()
    assert f"{60 * MIB} from the server" in lines[1]["anomalies"][0]["detail"]
    assert lines[2]["response"]["body"] == "".join(f"{number:04}" * 500 for number in range(60))


@pytest.mark.skipif(SANITISED, reason="measures memory")
def test_an_idle_connection_holds_its_last_answer_once(tmp_path, monkeypatch):
    monkeypatch.setenv("OFCAP_THREADS", "1")  # malloc keeps a heap for each, which blurs the total
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: 9000\r\n\r\n" + b"x" * 9000
    with CaptureWriter(tmp_path / "raw" / "idle.ofcap") as capture:
        for connection in [capture.open() for _ in range(6000)]:
            capture.data(connection, CLIENT, REQUEST)
            capture.data(connection, SERVER, answer)
        capture.conversation((b"GET /last HTTP/1.1\r\n\r\n", RESPONSE))
    assert list(extract_within(tmp_path, 144 * MIB)) == [6000]


@pytest.mark.skipif(SANITISED, reason="measures memory")
@pytest.mark.parametrize("coding, compress", [("gzip", gzip.compress), ("br", brotli.compress)])
def test_answers_that_shrink_a_thousandfold_are_not_all_held_at_once(tmp_path, monkeypatch,
                                                                     coding, compress):
    monkeypatch.setenv("OFCAP_THREADS", "1")
    answer = response(compress(b" " * MIB), f"Content-Encoding: {coding}")
    write_capture(tmp_path, [(REQUEST, answer)] * 250 + [(request("/last"), RESPONSE)])
    assert list(extract_within(tmp_path, 160 * MIB)) == [250]


def test_large_answers_on_idle_connections_come_back_whole(tmp_path, monkeypatch):
    monkeypatch.setenv("OFCAP_THREADS", "1")
    bodies = [b"%04d " % number * 20_000 for number in range(120 if SANITISED else 600)]
    with CaptureWriter(tmp_path / "raw" / "idle.ofcap") as capture:
        for number, body in enumerate(bodies):
            connection = capture.open()
            upload = body[:30_000] if number % 3 == 0 else b""
            capture.data(connection, CLIENT, request("/", body=upload))
            chunks = b"%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
            capture.data(connection, SERVER, response(body) if number % 2 else
                         b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks)
        # The first wakes, long after its answer has left the memory.
        capture.data(1, CLIENT, REQUEST)
        capture.data(1, SERVER, RESPONSE)
    lines = list(extract_within(tmp_path, 48 * MIB).values())
    assert [line["response"]["body"].encode() for line in lines] == bodies
    assert [line["request"]["body"].encode() for line in lines[::3]] == [
        body[:30_000] for body in bodies[::3]]
    assert [line["keep_alive"] for line in lines[:2]] == [True, False]


def test_more_captures_than_descriptors(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    for number in range(100):
        write_capture(tmp_path, [(REQUEST, RESPONSE)], name=number, start_us=number)
    ofcap("extract", "--dir", tmp_path, preexec_fn=limit)
    assert [line["capture"] for line in read_corpus(tmp_path)] == list(map(str, range(100)))


@pytest.mark.skipif(SANITISED, reason="measures memory")
def test_a_large_body_is_held_once(tmp_path):
    size = 60 * MIB
    response = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % size + b"\t" * size
    capture = write_capture(tmp_path, [(b"GET /large HTTP/1.1\r\n\r\n", response)])
    lines = extract_within(tmp_path, 128 * MIB)
    capture.unlink()
    assert lines[0]["response"]["body"] == "\t" * size
