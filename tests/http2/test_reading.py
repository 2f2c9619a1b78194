"""Frames to corpus lines."""

import gzip
import itertools
import json
import os
import resource
import shutil

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.corpus import anomaly_kinds, valid_extract
from support.http2 import (
    CANCEL, CONTINUATION, END_HEADERS, HAS_PRIORITY, HEADERS, INTERNAL_ERROR, OPENING, PING,
    PREFACE, SETTINGS, Peer, data, frame, goaway, reset, write_connection)
from support.interop import import_bytes
from support.packets import Flow, pcap
from support.program import ROOT, SANITISED, corpus_path, extract, ofcap

SECRET = "c2VjcmV0LXRva2VuLTQyMTc5MzMx"


@pytest.fixture
def client():
    return Peer()


@pytest.fixture
def server():
    return Peer()


@pytest.fixture
def lines_of(tmp_path):
    def read(*steps, status=0, **options):
        write_connection(tmp_path, steps, **options)
        return valid_extract(tmp_path, status=status)
    return read


def outline(line):
    request, response = line["request"] or {}, line["response"] or {}
    return line["stream"], request.get("path"), response.get("body"), set(anomaly_kinds(line))


@pytest.mark.parametrize("size", [1, 7, 1 << 20])
def test_every_part_of_a_stream_however_it_is_split(lines_of, client, server, size):
    [line] = lines_of(
        (CLIENT, client.request(
            1, "/a?b=c", ("cookie", "x=1"), ("x-long", "ab" * 40), ("cookie", "y=2"), method="POST",
            end=False, size=20, padding=9, prefix=bytes(5), flags=HAS_PRIORITY)),
        (SERVER, server.response(1, ("link", "</a.css>"), status=103) + frame(PING, 0, bytes(8))),
        (CLIENT, data(1, b"one ", end=False, padding=0) + frame(99, 1, b"unknown")),
        (CLIENT, data(1, b"two", end=False, padding=200) + client.block(1, [("sum", "7")], True)),
        (SERVER, server.response(1, ("content-length", "2"), status=201) + data(1, b"ok", False)),
        (SERVER, server.block(1, [("took", "3")], end=True)), size=size)
    request, response = line["request"], line["response"]
    assert [request[key] for key in ["method", "path", "query", "version", "body", "trailers"]] == [
        "POST", "/a", "b=c", "HTTP/2", "one two", [["sum", "7"]]]
    assert [name for name, _ in request["headers"]] == ["host", "cookie", "x-long", "cookie"]
    assert request["headers"][0] == ["host", "a.test"]
    assert [response[key] for key in ["status", "version", "framing", "body", "trailers"]] == [
        201, "HTTP/2", "length", "ok", [["took", "3"]]]
    assert [(hint["status"], hint["headers"]) for hint in line["interim"]] == [
        (103, [["link", "</a.css>"]])]
    assert request["complete"] and response["complete"] and line["anomalies"] == []
    assert (line["stream"], line["closed_by"]) == (1, "client")


def test_streams_are_paired_whatever_the_order_of_their_ends(lines_of, client, server, tmp_path):
    lines = lines_of(
        (CLIENT, b"".join(client.request(stream, f"/{stream}") for stream in [1, 3, 5])),
        (SERVER, server.response(5) + server.response(1) + server.response(3)),
        (SERVER, data(1, b"o", False) + data(3, b"th", False) + data(5, b"five")),
        (SERVER, data(3, b"ree")), (SERVER, data(1, b"ne")))
    assert list(map(outline, lines)) == [
        (1, "/1", "one", set()), (3, "/3", "three", set()), (5, "/5", "five", set())]
    assert [(line["seq"], line["keep_alive"]) for line in lines] == [
        (1, True), (2, True), (3, False)]
    followed = ofcap("tail", "--dir", tmp_path, "--json").stdout.splitlines()
    assert [json.loads(line)["stream"] for line in followed] == [5, 3, 1]


@pytest.mark.parametrize("streams", [range(1, 401, 2), range(1, 1281, 128)], ids=["many", "apart"])
@pytest.mark.parametrize("direction", [1, -1])
def test_streams_that_share_a_place_stay_apart(lines_of, client, server, streams, direction):
    """Ids that are 128 apart share one, as do 2 and 3. A late stream takes one that came free."""
    first, *others = streams[::direction]
    late = first + 1280
    lines = lines_of(
        (CLIENT, b"".join(client.request(stream, f"/{stream}") for stream in streams)),
        (SERVER, server.promise(1, 2, "/2") + server.response(first) + data(first, b"%d." % first)),
        (CLIENT, client.request(late, f"/{late}")),
        (SERVER, b"".join(server.response(stream) + data(stream, b"%d" % stream, end=False)
                          for stream in [late, 2, *others])),
        (SERVER, b"".join(data(stream, b".") for stream in [first, *others, 2, late])))
    assert [outline(line)[:3] for line in lines] == [
        (stream, f"/{stream}", f"{stream}.") for stream in [*streams, 2, late]]


@pytest.mark.parametrize("size", [1000, 1 << 20])
def test_a_body_is_whole_whatever_the_sizes_of_its_frames(lines_of, client, server, size):
    """A first piece of up to 1 KiB, or an only one of up to 16 KiB, is kept in another way."""
    edges = [0, 1, 1024, 1025, 15360, 16384, 16385]
    cases = [[edge] for edge in edges] + [[1, 1, 1], *itertools.product(edges, repeat=2)]
    steps, bodies = [], []
    for stream, lengths in zip(itertools.count(1, 2), cases):
        pieces = [letter * length for letter, length in zip("xyz", lengths)]
        frames = b"".join(data(stream, piece.encode(), end=number == len(pieces))
                          for number, piece in enumerate(pieces, 1))
        steps += [(CLIENT, client.request(stream, "/", method="POST", end=False) + frames),
                  (SERVER, server.response(stream) + frames)]
        bodies.append(("".join(pieces),) * 2)
    lines = lines_of(*steps, size=size)
    assert [(line["request"]["body"], line["response"]["body"]) for line in lines] == bodies


def test_fields_of_every_length_pass_through_the_table(lines_of, client):
    """HPACK's small pieces of memory are used again, and its larger ones are not."""
    heads = [[[f"x-{letter}", letter * length] for letter in "abcdefgh"] for length in range(200)]
    lines = lines_of(*(
        (CLIENT, client.request(2 * number + 1, "/", *map(tuple, head + head)))
        for number, head in enumerate(heads)))
    assert [line["request"]["headers"][1:] for line in lines] == [head + head for head in heads]


def test_a_secret_goes_from_every_part(lines_of, client, server, tmp_path):
    lines = lines_of(
        (CLIENT, client.request(1, "/", ("authorization", f"Bearer {SECRET}"))),
        (CLIENT, client.request(3, f"/{SECRET}", ("cookie", "a=b"), ("cookie", "sid=k8Jq2mZx7Lw"))),
        (SERVER, server.response(3, ("link", f"</{SECRET}>"), status=103)),
        (SERVER, server.response(3, ("content-encoding", "gzip"))),
        (SERVER, data(3, gzip.compress(SECRET.encode()), end=False)),
        (SERVER, server.block(3, [("echo", SECRET)], end=True)))
    assert lines[1]["response"]["body"] == "__REDACTED_1__"
    text = corpus_path(tmp_path).read_text()
    assert SECRET not in text and "k8Jq2mZx7Lw" not in text
    assert "is what its captures give" in ofcap("audit", "--dir", tmp_path).stdout


def test_resets_and_goaway(lines_of, client, server):
    lines = lines_of(
        (CLIENT, b"".join(client.request(stream, f"/{stream}") for stream in [1, 3, 5, 7])),
        (SERVER, server.response(1) + data(1, b"heard", end=False) + reset(3, INTERNAL_ERROR)),
        (CLIENT, reset(1, CANCEL)),
        # What was on its way still changes HPACK's table.
        (SERVER, data(1, b"late", end=False) + server.block(1, [("x-late", "1")], end=True)),
        (SERVER, goaway(5, INTERNAL_ERROR, b"hidden")),
        (SERVER, server.response(5, ("x-late", "1")) + data(5, b"ok")))
    assert list(map(outline, lines)) == [
        (1, "/1", "heard", {"cut"}), (3, "/3", None, {"no-response"}), (5, "/5", "ok", set()),
        (7, "/7", None, {"refused", "no-response", "goaway"})]
    assert [line["closed_by"] for line in lines] == ["client", "server", None, "server"]
    assert lines[2]["response"]["headers"] == [["x-late", "1"]]
    assert "CANCEL" in lines[0]["anomalies"][0]["detail"] and "hidden" not in str(lines)


def test_a_push_is_a_line_of_its_own(lines_of, client, server):
    lines = lines_of(
        (CLIENT, client.request(1, "/")),
        (SERVER, server.promise(1, 2, "/a.css") + server.response(1) + data(1, b"page")),
        (SERVER, server.response(2) + data(2, b"css")))
    assert list(map(outline, lines)) == [(1, "/", "page", set()), (2, "/a.css", "css", {"push"})]


def test_a_tunnel_is_only_counted(lines_of, client, server):
    [line] = lines_of(
        (CLIENT, client.block(1, [(":method", "CONNECT"), (":authority", "b.test:443")])),
        (CLIENT, data(1, b"hidden", end=False)), (SERVER, server.response(1) + data(1, b"hidden")))
    assert outline(line) == (1, "b.test:443", "", {"tunnel"}) and "hidden" not in str(line)


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_an_upgrade_goes_on_as_stream_1(lines_of, client, server, size):
    lines = lines_of(
        (CLIENT, b"GET /old HTTP/1.1\r\n\r\n"), (SERVER, b"HTTP/1.1 204 None\r\n\r\n"),
        (CLIENT, b"GET /up HTTP/1.1\r\nUpgrade: h2c\r\n\r\n"),
        (SERVER, b"HTTP/1.1 101 \r\nUpgrade: h2c\r\n\r\n" + frame(SETTINGS) + server.response(1)),
        (CLIENT, PREFACE + frame(SETTINGS) + client.request(3, "/next")),
        (SERVER, server.response(3) + data(3, b"b") + data(1, b"a")), opening=[], size=size)
    assert list(map(outline, lines)) == [
        (None, "/old", "", set()), (1, "/up", "a", set()), (3, "/next", "b", set())]
    assert [line["seq"] for line in lines] == [1, 2, 3]
    assert [interim["status"] for interim in lines[1]["interim"]] == [101]


def test_after_a_gap_nothing_from_that_side_is_guessed(lines_of, client, server):
    first = server.response(1, ("x-who", "ann")) + data(1, b"one")
    lost = server.response(3, ("x-who", "bob")) + data(3, b"two")
    lines = lines_of(
        (CLIENT, client.request(1, "/1") + client.request(3, "/3")), (SERVER, first),
        (SERVER, len(lost)), (CLIENT, client.request(5, "/5")),
        (SERVER, server.response(5, ("x-who", "bob")) + data(5, b"hidden")), status=1)
    assert [outline(line)[:3] for line in lines] == [
        (1, "/1", "one"), (3, "/3", None), (5, "/5", None)]
    for line in lines[1:]:
        assert any(
            note["kind"] == "gap" and "HPACK" in note["detail"] for note in line["anomalies"])


def test_answers_are_still_read_after_a_gap_in_the_requests(lines_of, client, server):
    lines = lines_of(
        (CLIENT, client.request(1, "/1")), (CLIENT, None), (CLIENT, client.request(3, "/3")),
        (SERVER, server.response(3) + data(3, b"b") + server.response(1) + data(1, b"a")), status=1)
    assert list(map(outline, lines)) == [
        (1, "/1", "a", {"gap"}), (3, None, "b", {"gap", "no-request"})]


def test_a_gap_within_one_data_frame_costs_only_its_stream(lines_of, client, server):
    body = data(1, b"0123456789")
    lines = lines_of(
        (CLIENT, client.request(1, "/1") + client.request(3, "/3")),
        (SERVER, server.response(1) + body[:-7]), (SERVER, 4), (SERVER, body[-3:]),
        (SERVER, server.response(3) + data(3, b"ok")), status=1)
    assert list(map(outline, lines)) == [(1, "/1", "012", {"gap", "cut"}), (3, "/3", "ok", set())]


@pytest.mark.parametrize("broken", [
    frame(HEADERS, 1, b"\xff\x7f", END_HEADERS), frame(CONTINUATION, 1, b"\x88", END_HEADERS),
    frame(HEADERS, 1, b"\x88") + data(1, b"hidden"), frame(HEADERS, 1, b"\x09\x88", 8),
], ids=["index", "continuation", "interrupted", "padding"])
def test_a_broken_frame_ends_the_decoding_of_its_side(lines_of, client, server, broken):
    [line] = lines_of(
        (CLIENT, client.request(1, "/")),
        (SERVER, broken + server.response(1) + data(1, b"hidden")))
    assert outline(line) == (1, "/", None, {"bad-frame", "no-response"})


def test_a_head_past_the_limit_keeps_what_describes_its_body(lines_of, client, server):
    filler = [("x-filler", "f" * 3000)] * 400
    lines = lines_of(
        (CLIENT, client.request(1, "/1") + client.request(3, "/3")),
        (SERVER, server.response(1, *filler, ("content-encoding", "gzip"))),
        (SERVER, data(1, gzip.compress(b"one")) + server.response(3, filler[0]) + data(3, b"two")))
    assert list(map(outline, lines)) == [(1, "/1", "one", {"limit"}), (3, "/3", "two", set())]
    assert not lines[0]["response"]["complete"] and len(lines[0]["response"]["headers"]) < 400


def test_streams_past_the_limit_are_counted(tmp_path):
    get = b"\x82\x84"  # from HPACK's static table
    write_connection(tmp_path, [(CLIENT, b"".join(
        frame(HEADERS, 2 * number + 1, get, END_HEADERS) for number in range(10_003)))])
    last = ofcap("ls", "visit", "--dir", tmp_path, "--anomaly", "limit", "--json").stdout
    assert json.loads(last)["seq"] == 10_000 and "3 requests left out" in last


def test_a_connection_without_streams_has_no_line(lines_of):
    assert lines_of((CLIENT, goaway(0))) == []


@pytest.mark.skipif(SANITISED, reason="measures memory")
def test_an_open_stream_does_not_hold_those_that_go_by(tmp_path, client, server):
    with CaptureWriter(tmp_path / "raw" / "long.ofcap") as capture:
        connection = capture.open()
        for side, step in [
                *OPENING, (CLIENT, client.request(1, "/events")), (SERVER, server.response(1))]:
            capture.data(connection, side, step)
        for stream in range(3, 603, 2):
            capture.data(connection, CLIENT, client.request(stream, "/big"))
            # An unknown coding spares the search for secrets.
            capture.data(connection, SERVER, server.response(stream, ("content-encoding", "x")))
            capture.data(connection, SERVER, data(stream, bytes(600_000)))
            capture.data(connection, SERVER, data(1, b".", end=False))
    listed = ofcap("ls", capture.path, "--json", "--path", "/events", preexec_fn=lambda: (
        resource.setrlimit(resource.RLIMIT_DATA, (128 << 20, 128 << 20))))
    capture.path.unlink()
    assert json.loads(listed.stdout)["response"]["body"] == "." * 300


@pytest.mark.parametrize("has_handshake", [True, False])
def test_a_pcap_in_clear_imports(tmp_path, client, server, has_handshake):
    flow = Flow(client=("10.0.0.1", 4000))
    opening = flow.handshake()
    packets = flow.send(SERVER, frame(SETTINGS)) + flow.exchange(
        PREFACE + frame(SETTINGS) + client.request(1, "/"),
        server.response(1) + data(1, b"x" * 3000))
    [line] = import_bytes(tmp_path, pcap(opening * has_handshake + packets)).lines()
    assert outline(line) == (1, "/", "x" * 3000, set())


def test_a_capture_of_the_first_release_now_decodes(tmp_path):
    fixtures = ROOT / "tests" / "fixtures" / "http2-v1"
    (tmp_path / "raw").mkdir(0o700)
    os.chmod(shutil.copy(fixtures / "visit.ofcap", tmp_path / "raw"), 0o600)
    corpus_path(tmp_path).parent.mkdir()
    shutil.copy(fixtures / "transactions.jsonl", corpus_path(tmp_path))
    assert "an earlier release wrote it" in ofcap("audit", "--dir", tmp_path).stdout
    assert [outline(line)[:3] for line in extract(tmp_path)] == [
        (13, "/a.txt", "first\n"), (15, "/b.txt", "second\n"), (1, "/a.txt", "first\n"),
        (13, "/b.txt", "second\n"), (None, "/plain", "HTTP/1\n")]
