"""Captures with missing events: nothing is joined over, and nothing else is lost."""

import gzip

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter, write_capture
from support.corpus import anomaly_kinds, valid_extract
from support.program import ofcap


def ask(name):
    return b"GET /%b HTTP/1.1\r\n\r\n" % name


def answer(body, headers=b""):
    return b"HTTP/1.1 200 OK\r\n%bContent-Length: %d\r\n\r\n%b" % (headers, len(body), body)


def exchange(capture, connection, name):
    capture.data(connection, CLIENT, ask(name))
    capture.data(connection, SERVER, answer(name))


def pairs(lines):
    return [(line["request"] and line["request"]["path"],
             line["response"] and line["response"]["body"]) for line in lines]


@pytest.fixture
def capture(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "visit.ofcap") as writer:
        yield writer


@pytest.fixture
def finish(tmp_path, capture):
    def extract(status):
        capture.finish()
        return valid_extract(tmp_path, status=status)

    return extract


def test_a_lost_open_costs_only_the_addresses(capture, finish):
    connection = capture.open()
    capture.drop()
    exchange(capture, connection, b"a")
    [line] = finish(status=1)
    assert pairs([line]) == [("/a", "a")]
    assert (line["listen"], line["upstream"], line["anomalies"]) == (None, None, [])


def test_a_lost_block_costs_only_the_connections_in_it(capture, finish):
    hit, spared = capture.open(), capture.open()
    capture.data(spared, CLIENT, ask(b"spared"))
    capture.data(hit, CLIENT, ask(b"a"))
    capture.data(hit, SERVER, answer(b"123456")[:-4])
    capture.flush()
    capture.data(hit, SERVER, b"34")
    capture.drop()
    capture.data(hit, SERVER, b"56")
    capture.data(spared, SERVER, answer(b"spared"))
    exchange(capture, hit, b"b")
    lines = finish(status=1)
    assert pairs(lines) == [("/spared", "spared"), ("/a", "12"), ("/b", "b")]
    assert [anomaly_kinds(line) for line in lines] == [[], ["cut", "gap"], []]


@pytest.mark.parametrize("last_kept", range(1, 5))
@pytest.mark.parametrize("lost", range(1, 5))
def test_no_response_is_given_to_another_request(capture, finish, last_kept, lost):
    connection = capture.open()
    names = [b"a", b"b", b"c", b"d", b"e", b"f"]
    messages = [each for name in names for each in ((CLIENT, ask(name)), (SERVER, answer(name)))]
    for number, message in enumerate(messages, 1):
        capture.data(connection, *message)
        if number == last_kept:
            capture.flush()
        if number == last_kept + lost:
            capture.drop()
    capture.close(connection)
    lines = finish(status=1)
    assert all(path == f"/{body}" for path, body in pairs(lines) if path and body)
    assert pairs(lines)[-1] == ("/f", "f")
    assert any("gap" in anomaly_kinds(line) for line in lines)


@pytest.mark.parametrize("anything_left", [True, False])
def test_what_a_loss_means_is_said(tmp_path, capture, anything_left):
    capture.conversation((ask(b"login"), answer(b"login")))
    capture.drop()
    if anything_left:
        capture.conversation((ask(b"a"), answer(b"a")))
    capture.finish()
    said = ofcap("extract", "--dir", tmp_path, status=1).stderr
    assert ("a secret that only it names is not replaced" in said) == anything_left
    assert "was the client pointed" not in said


def test_a_lost_tail_is_marked(capture, finish):
    closed, vanished = capture.open(), capture.open()
    for connection in closed, vanished:
        exchange(capture, connection, b"a")
    capture.flush()
    for connection in closed, vanished:
        exchange(capture, connection, b"b")
    capture.drop()
    capture.close(closed)
    assert [set(anomaly_kinds(line)) for line in finish(status=1)] == [{"gap"}, {"gap"}]


def test_a_capture_that_starts_in_the_middle_of_a_connection(capture, finish):
    connection = capture.open()
    capture.gap(connection, SERVER)
    capture.data(connection, SERVER, b"the end of a body")
    capture.gap(connection, CLIENT)
    exchange(capture, connection, b"a")
    assert pairs(finish(status=1)) == [("/a", "a")]


def test_a_note_stays_with_its_transaction(capture, finish):
    connection = capture.open()
    exchange(capture, connection, b"a")
    capture.note(connection, SERVER, "first", "just ended")
    exchange(capture, connection, b"b")
    capture.fin(connection, CLIENT)
    capture.fin(connection, SERVER)
    capture.note(connection, SERVER, "second", "after the close")
    capture.close(connection)
    assert [anomaly_kinds(line) for line in finish(status=0)] == [["first"], ["second"]]


def test_a_failed_connect_is_told_and_gives_no_line(tmp_path, capture, finish):
    refused = capture.open()
    capture.connect_failed(refused, "connection refused")
    capture.close(refused)
    capture.conversation((ask(b"a"), answer(b"a")))
    assert [line["conn"] for line in finish(status=0)] == [2]
    assert "connection refused" in ofcap("extract", "--dir", tmp_path).stderr


@pytest.mark.parametrize("response, warned", [
    (answer(b"", b"Location: http://127.0.0.1:8081/next\r\n"), True),
    (answer(b'{"padding":"%b","next":"http:\\/\\/localhost:8081"}' % (40 * b"x")), True),
    (answer(gzip.compress(b"127.0.0.1:8081" + 99 * b" "), b"Content-Encoding: gzip\r\n"), True),
    (answer(b'{"n":8081,"at":["127.0.0.1:8080","127.0.0.1:80810","notlocalhost:8081"]}'), False),
], ids=["header", "body", "gzip", "others"])
def test_an_advertised_upstream_is_warned_of(tmp_path, response, warned):
    write_capture(tmp_path, [(ask(b"a"), response)])
    warnings = ofcap("extract", "--dir", tmp_path).stderr
    assert ("advertises the upstream's own address, 127.0.0.1:8081" in warnings) == warned
