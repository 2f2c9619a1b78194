"""What Python's http.server really sends, recorded from a real one."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.corpus import anomaly_kinds, body_bytes, valid_extract
from support.program import corpus_path
from support.recorder import Recorder, receive_rest

QUOTATION = b"see HTTP/1.1 500 Quoted\r\nContent-Length: 0\r\n\r\nend"
LAST = b"GET /ok HTTP/1.1\r\nConnection: close\r\n\r\n"


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def reply(self, status=200, body=b"ok", length=None):
        self.send_response(status)
        if length != "none":
            self.send_header("Content-Length", str(len(body) if length is None else length))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if self.path == "/raise-late":
            self.reply(length=10)
        if self.path.startswith("/raise"):
            raise RuntimeError("a fault in the handler")
        self.reply(**{
            "/quote": {"body": QUOTATION},
            "/204": {"status": 204, "body": QUOTATION},
            "/long": {"body": b"ok" + QUOTATION, "length": 2},
            "/no-length": {"length": "none"},
            "/461": {"status": 461},
        }.get(self.path, {}))

    do_HEAD = do_POST = do_GET

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def handle_error(self, *_):
        pass


@pytest.fixture(scope="module")
def server_port():
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.server_port
        server.shutdown()


@pytest.fixture
def client(tmp_path, server_port):
    @contextmanager
    def connected():
        with Recorder(tmp_path, server_port) as recorder, recorder.connect() as connection:
            yield connection

    return connected


def receive_until(connection, ending):
    received = b""
    while not received.endswith(ending):
        piece = connection.recv(4096)
        assert piece, received
        received += piece


def ask_last(connection, request):
    connection.sendall(request)
    return receive_rest(connection)[0]


@pytest.mark.parametrize("pipelined", [False, True])
@pytest.mark.parametrize("start", [b"HEAD /quote", b"GET /204"])
def test_a_forbidden_body_is_a_surplus(tmp_path, client, start, pipelined):
    with client() as connection:
        connection.sendall(start + b" HTTP/1.1\r\n\r\n")
        if not pipelined:
            receive_until(connection, b"end")
        ask_last(connection, LAST)
    first, second = valid_extract(tmp_path)
    assert (first["response"]["body"], anomaly_kinds(first)) == ("", ["stray-bytes"])
    assert first["anomalies"][0]["detail"].startswith(f"{len(QUOTATION)} bytes")
    assert (second["response"]["status"], second["response"]["body"]) == (200, "ok")


def test_more_bytes_than_content_length_are_a_surplus(tmp_path, client):
    with client() as connection:
        connection.sendall(b"GET /long HTTP/1.1\r\n\r\n")
        receive_until(connection, b"end")
        ask_last(connection, LAST)
    lines = valid_extract(tmp_path)
    assert [(line["response"]["body"], anomaly_kinds(line)) for line in lines] == [
        ("ok", ["stray-bytes"]), ("ok", [])]
    assert b"Quoted" not in corpus_path(tmp_path).read_bytes()


def test_a_reply_with_no_length_runs_to_the_end_of_the_capture(tmp_path, server_port):
    with Recorder(tmp_path, server_port) as recorder:
        connection = recorder.connect()
        connection.sendall(b"GET /no-length HTTP/1.1\r\n\r\n")
        receive_until(connection, b"ok")
    connection.close()
    [line] = valid_extract(tmp_path)
    response = line["response"]
    assert (response["body"], response["framing"], response["complete"]) == ("ok", "close", False)
    assert line["closed_by"] is None


@pytest.mark.parametrize("sent, version", [
    (b"GET /ok HTTP/1.x\r\n\r\n", "HTTP/1.x"),
    (b"GET /ok HTTP/3.0\r\n\r\n", "HTTP/3.0"),
    (b"GET /ok\r\n\r\n", None),
    (b"GET /ok\r\n", None),
])
def test_a_reply_without_a_status_line_is_kept(tmp_path, client, sent, version):
    with client() as connection:
        connection.sendall(sent)
        if version is None:
            connection.shutdown(socket.SHUT_WR)
        received = receive_rest(connection)[0]
    if received.startswith(b"HTTP/"):
        pytest.skip("this Python's http.server answers a bad version with a status line")
    [line] = valid_extract(tmp_path)
    request, response = line["request"], line["response"]
    assert (request["path"], request["version"], request["complete"]) == ("/ok", version, True)
    assert (response["status"], response["reason"], response["complete"]) == (None, None, True)
    assert received and body_bytes(response) == received


def test_an_unread_body_is_quoted_in_the_next_reason_phrase(tmp_path, client):
    body = b'{"password":"pw-AAAA1111"}'
    with client() as connection:
        connection.sendall(b"POST /ok HTTP/1.1\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))
        receive_until(connection, b"ok")
        assert b"pw-AAAA1111" in ask_last(connection, LAST)
    _, line = valid_extract(tmp_path)
    assert (line["request"]["method"], line["response"]["status"]) == ("GET", 501)
    assert '{"password":"__REDACTED_1__"}GET' in line["response"]["reason"]
    assert b"pw-AAAA1111" not in corpus_path(tmp_path).read_bytes()


def test_an_unknown_status_has_an_empty_reason(tmp_path, client):
    with client() as connection:
        ask_last(connection, LAST.replace(b"/ok", b"/461"))
    [line] = valid_extract(tmp_path)
    assert (line["response"]["status"], line["response"]["reason"]) == (461, "")
    assert line["anomalies"] == []


def test_a_handler_that_raises_leaves_no_response(tmp_path, client):
    with client() as connection:
        assert ask_last(connection, b"GET /raise HTTP/1.1\r\n\r\n") == b""
    [line] = valid_extract(tmp_path)
    assert (line["response"], line["elapsed_ms"], line["closed_by"]) == (None, None, "server")
    assert anomaly_kinds(line) == ["no-response"]


def test_a_handler_that_raises_late_leaves_a_cut_response(tmp_path, client):
    with client() as connection:
        ask_last(connection, b"GET /raise-late HTTP/1.1\r\n\r\n")
    [line] = valid_extract(tmp_path)
    assert (line["response"]["body"], line["response"]["complete"]) == ("ok", False)
    assert anomaly_kinds(line) == ["cut"]


def test_a_bad_header_is_kept_with_those_after_it(tmp_path, client):
    with client() as connection:
        ask_last(connection, LAST[:-2] + b"Bad : 1\r\nAfter: 2\r\n\r\n")
    [line] = valid_extract(tmp_path)
    assert line["request"]["headers"] == [["Connection", "close"], ["Bad ", "1"], ["After", "2"]]
    assert anomaly_kinds(line) == ["bad-header"]


def test_more_clients_than_the_backlog_lose_nothing(tmp_path, server_port):
    def visit(number):
        with recorder.connect() as connection:
            ask_last(connection, LAST.replace(b"/ok", b"/%d" % number))

    with Recorder(tmp_path, server_port) as recorder, ThreadPoolExecutor(12) as clients:
        list(clients.map(visit, range(12)))
    lines = valid_extract(tmp_path)
    assert {line["request"]["path"]: line["response"]["body"] for line in lines} == {
        f"/{number}": "ok" for number in range(12)}
    assert [line["t_ms"] for line in lines] == sorted(line["t_ms"] for line in lines)
