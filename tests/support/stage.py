"""Small real servers for replay tests, and a stage on which to record and replay against them.

A server is made by `make(host)`, which returns a function from a Request to an answer. `host` is
RECORDED, OLD or NEW, so that one function can play all three with its own fresh values.
"""

import gzip
import json
import socket
import threading
from collections import namedtuple
from contextlib import ExitStack
from http.client import HTTPConnection, parse_headers

from support.program import extract, ofcap
from support.recorder import PATIENCE, Recorder

RECORDED, OLD, NEW = range(3)
SOURCES = ["capture", "corpus"]

Request = namedtuple("Request", "method target headers body wire connection")
Closing = namedtuple("Closing", "bytes")  # an answer after which the server closes


def reply(body=b"", status=200, headers=(), content_type=None, compress=False):
    """The bytes of a response. A body that is neither text nor bytes is sent as JSON."""
    if not isinstance(body, (str, bytes)):
        body, content_type = json.dumps(body), content_type or "application/json"
    body = body.encode() if isinstance(body, str) else body
    headers = list(headers.items() if isinstance(headers, dict) else headers)
    if content_type:
        headers.append(("Content-Type", content_type))
    if compress:
        headers.append(("Content-Encoding", "gzip"))
        body = gzip.compress(body)
    lines = [f"HTTP/1.1 {status} Fine", *(f"{name}: {value}" for name, value in headers)]
    return "\r\n".join([*lines, f"Content-Length: {len(body)}", "", ""]).encode() + body


class _Tap:
    def __init__(self, stream):
        self.stream, self.seen = stream, b""

    def readline(self, limit=-1):
        self.seen += (line := self.stream.readline(limit))
        return line

    def read(self, size):
        self.seen += (piece := self.stream.read(size))
        return piece


def _read_body(tap, headers):
    if "chunked" not in headers.get("Transfer-Encoding", ""):
        return tap.read(int(headers.get("Content-Length", 0)))
    body = b""
    while size := int(tap.readline().partition(b";")[0], 16):
        body += tap.read(size)
        tap.readline()
    parse_headers(tap)
    return body


class Server:
    """Keeps each Request in `requests`. An answer is bytes, a Closing, or JSON for a plain 200."""

    def __init__(self, answer, address=("127.0.0.1", 0)):
        self.answer = answer
        self.requests = []
        self.connections = []
        self._listener = socket.create_server(address, backlog=512)
        self.port = self._listener.getsockname()[1]

    def __enter__(self):
        threading.Thread(target=self._accept, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        try:
            while True:
                self.connections.append(connection := self._listener.accept()[0])
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()
        except OSError:
            pass

    def _serve(self, connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            with connection, connection.makefile("rb") as stream:
                while self._serve_one(connection, _Tap(stream)):
                    pass
        except OSError:
            pass

    def _serve_one(self, connection, tap):
        if not (words := tap.readline().decode("latin-1").split()):
            return False
        headers = parse_headers(tap)
        if headers.get("Expect") == "100-continue":
            connection.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = _read_body(tap, headers)
        self.requests.append(request := Request(*words[:2], headers, body, tap.seen, connection))
        answer = self.answer(request)
        closing = isinstance(answer, Closing)
        answer = answer.bytes if closing else answer
        connection.sendall(answer if isinstance(answer, bytes) else reply(answer))
        return not closing


class Client:
    """On one connection. A call returns the answer's JSON or text, and keeps `response`."""

    def __init__(self, port):
        self.port = port
        self.connection = HTTPConnection("127.0.0.1", port, timeout=PATIENCE)

    def __call__(self, target, body=None, headers=None, method=None):
        if not isinstance(body, (str, bytes, type(None))):
            body = json.dumps(body)
        method = method or ("GET" if body is None else "POST")
        self.connection.request(method, target, body, headers or {})
        self.response = self.connection.getresponse()
        content = self.response.read()
        if self.response.getheader("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        try:
            return json.loads(content)
        except ValueError:
            return content.decode("latin-1")

    def header(self, name):
        return self.response.getheader(name)

    def close(self):
        self.connection.close()


class Result(dict):
    """What `replay --json` printed, with the exit `status`, `errors` and the `servers`."""

    def places(self, key="differences"):
        return [(item["index"], item["at"], item["kind"]) for item in self[key]]

    def masks(self):
        return {(item["at"], item["why"]) for item in self["masked"]}


def result_of(run):
    assert run.returncode in (0, 1), run.stderr
    result = Result(json.loads(run.stdout))
    result.status, result.errors, result.text = run.returncode, run.stderr, run.stdout
    assert result["passed"] == (run.returncode == 0)
    return result


class Stage:
    """Records `visit(client)` against `make(RECORDED)`, and replays it against fresh servers."""

    def __init__(self, folder, make, visit=lambda client: client("/"), source="corpus", rules=""):
        self.folder, self.make = folder, make
        self.rules = folder / "ofcap.ini"
        if rules:
            self.rules.write_text(rules)
        with Server(make(RECORDED)) as self.recorded:
            with Recorder(folder, self.recorded.port, name="visit") as recorder:
                visit(client := Client(recorder.port))
                client.close()
        self.source = ["visit"] if source == "capture" else []
        if not self.source:
            extract(folder)

    def run(self, *flags, hosts=(OLD, NEW), status=None, **options):
        with ExitStack() as stack:
            self.servers = [stack.enter_context(Server(self.make(host))) for host in hosts]
            to = [word for server in self.servers for word in ("--to", server.port)]
            arguments = [*self.source, "--dir", self.folder, *to, *flags]
            return ofcap("replay", *arguments, status=status, **options)

    def replay(self, *flags, **options):
        return result_of(self.run("--json", *flags, **options))

    def both_ways(self, *flags):
        """Replays against two hosts, then against the rewrite alone with learnt rules."""
        two = self.replay(*flags)
        self.replay("--learn", *flags, hosts=[OLD], status=0)
        lone = self.replay(*flags, hosts=[NEW])
        assert lone.places() == two.places(), self.rules.exists() and self.rules.read_text()
        assert not two["drift"]
        return two


def canned(*answers):
    """Servers that give one answer each to anything. The reference repeats the first of two."""
    answers = [answers[0], *answers] if len(answers) == 2 else answers
    return lambda host: lambda request: answers[host]
