"""A client may use a value of an answer that is still coming."""

import queue
import re
import secrets
import threading
import time
import zlib

import pytest

from support.recorder import PATIENCE, connect
from support.shadow import follow
from support.stage import NEW, RECORDED, SOURCES, Server, Stage, reply

HEAD = "HTTP/1.1 200 Fine\r\nTransfer-Encoding: chunked\r\n"
TOKEN = re.compile(rb"t7[0-9a-f]{24}")
PAGE = "Content-Type: text/html\r\n"
LINES = "Content-Type: application/x-ndjson\r\n"

# The answer's headers, the start of its body and the rest; then the next request.
USES = {
    "a cookie": ("Set-Cookie: sid=@\r\n", "", "done", "/next", {"Cookie": "sid=@"}),
    "a header": ("X-Csrf-Token: @\r\n", "", "done", "/next", {"X-Csrf-Token": "@"}),
    "a location": ("Location: /next/@\r\n", "", "done", "/next/@", {}),
    "a page": (PAGE, '<html>\n<script src="/next?v=@"></script>\n', "<p>done</p>\n</html>",
               "/next?v=@", {}),
    "a page of one line": (PAGE, '<html><script src="/next/@.js"></script><p>al', "l done</p>",
                           "/next/@.js", {}),
    "a line": (LINES, '{"job": "@"}\n', '{"done": true}\n', "/next/@", {}),
    "all but the last chunk": ("Content-Type: application/json\r\n", '{"job": {"id": "@"}}', "",
                               "/next/@", {}),
}


def fresh():
    return "t7" + secrets.token_hex(12)


class Chunks:
    def __init__(self, connection, headers, compress=False):
        self.connection = connection
        self.packer = zlib.compressobj(wbits=31) if compress else None
        coding = "Content-Encoding: gzip\r\n" * compress
        connection.sendall(f"{HEAD}{headers}{coding}\r\n".encode())

    def send(self, text, flush=zlib.Z_SYNC_FLUSH):
        data = text.encode()
        data = self.packer.compress(data) + self.packer.flush(flush) if self.packer else data
        if data:
            self.connection.sendall(b"%x\r\n%s\r\n" % (len(data), data))

    def end(self, text):
        self.send(text, zlib.Z_FINISH)
        return b"0\r\n\r\n"


def holding(use, compress=False, head_delay=0, end_delay=0.1):
    """The next request must have the first answer's token. That answer ends once it has come; on
    a host that is replayed to, one with a token in its body ends after `end_delay`."""
    headers, start, rest, *_ = use

    def make(host):
        token, has_come = fresh(), threading.Event()

        def answer(request):
            if request.target != "/first":
                has_come.set()
                return reply({}, 200 if token.encode() in request.wire else 403)
            time.sleep(head_delay)
            chunks = Chunks(request.connection, headers.replace("@", token), compress)
            chunks.send(start.replace("@", token))
            has_come.wait(PATIENCE if host == RECORDED or "@" in headers else end_delay)
            return chunks.end(rest)
        return answer
    return make


def while_open(act, awaited=1):
    """Calls `act(client, tokens)` when that many have come, and then reads to the end."""
    def visit(client):
        with connect(client.port) as connection:
            connection.sendall(b"GET /first HTTP/1.1\r\nHost: app.test\r\n\r\n")
            heard = b""
            while b"\r\n\r\n" not in heard or len(tokens := tokens_in(heard)) < awaited:
                heard += connection.recv(1 << 16)
            act(client, tokens)
            while not heard.endswith(b"\r\n0\r\n\r\n"):
                heard += connection.recv(1 << 16)
    return visit


def tokens_in(heard):
    head, _, body = heard.partition(b"\r\n\r\n")
    content = b""
    while b"\r\n" in body:
        size, _, body = body.partition(b"\r\n")
        content, body = content + body[:int(size, 16)], body[int(size, 16) + 2:]
    if b"gzip" in head:
        content = zlib.decompressobj(wbits=31).decompress(content)
    return [token.decode() for token in TOKEN.findall(head + content)]


def following(use, body=None):
    answer_headers, start, _, target, headers = use

    def act(client, tokens):
        # Only a page is waited for much longer than the client took, and a machine may be busy.
        time.sleep(1.5 if "@" in start and answer_headers != PAGE else 0)
        client(target.replace("@", tokens[0]), body,
               {name: value.replace("@", tokens[0]) for name, value in headers.items()})
    return while_open(act)


def carried(result):
    return [(item["index"], item["from_index"]) for item in result["substitutions"]]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_the_host_gets_its_own_value(tmp_path, use, source):
    result = Stage(tmp_path, holding(use), following(use), source).replay(status=0)
    assert set(carried(result)) == {(2, 1)} and not result["drift"]


def test_a_compressed_page_gives_its_value_too(tmp_path):
    use = USES["a page"]
    result = Stage(tmp_path, holding(use, compress=True), following(use)).replay(status=0)
    assert set(carried(result)) == {(2, 1)} and not result["drift"]


def test_a_slow_page_is_waited_for_even_by_a_write(tmp_path):
    use = USES["a page"]
    stage = Stage(tmp_path, holding(use, end_delay=1), following(use, body="seen"))
    result = stage.replay(status=0)
    assert set(carried(result)) == {(2, 1)} and not result["drift"]


@pytest.mark.parametrize("compress", [False, True], ids=["plain", "gzip"])
@pytest.mark.parametrize("kind, body", [(LINES, None), (PAGE, "cancel")], ids=["read", "write"])
def test_a_value_that_the_host_shares_keeps_the_request_within_the_answer(
        tmp_path, kind, body, compress):
    build = fresh()

    def make(host):
        has_come, has_ended = threading.Event(), threading.Event()

        def answer(request):
            if request.target != "/first":
                is_running = not has_ended.is_set()
                has_come.set()
                return reply({"running": is_running}, 500 if is_running and host == NEW else 200)
            chunks = Chunks(request.connection, kind, compress)
            chunks.send(f'{{"build": "{build}"}}\n')
            has_come.wait(PATIENCE if host == RECORDED else 2.2)
            has_ended.set()
            return chunks.end("")
        return answer

    def act(client, tokens):
        time.sleep(2 if kind == LINES else 0)  # so that a wait would outlast the answer
        client(f"/builds/{tokens[0]}", body)

    result = Stage(tmp_path, make, while_open(act)).replay(status=1)
    assert result.places() == [(2, None, "value")] and not result["drift"]


def test_a_shadow_plays_a_slow_page_before_its_script(tmp_path):
    def fetch(client, tokens):
        time.sleep(1.1)  # so that the page is played aside
        client(f"/next?v={tokens[0]}")

    make = holding(USES["a page"])
    Stage(tmp_path, make, while_open(fetch), "capture")
    with Server(make(NEW)) as new:
        assert follow(tmp_path, new)["transactions"] == 2
    first, second = new.requests
    assert (first.target, second.target[:5]) == ("/first", "/next")
    assert second.target not in (tmp_path / "raw" / "visit.ofcap").read_text("latin-1")


def test_a_slow_login_is_waited_for(tmp_path):
    use = USES["a cookie"]
    stage = Stage(tmp_path, holding(use, head_delay=1.2), following(use), "capture")
    assert set(carried(stage.replay(hosts=[NEW], status=0))) == {(2, 1)}


def test_a_cookie_that_only_the_host_sets_goes_back(tmp_path):
    use = USES["a cookie"]
    more = (use[0] + "Set-Cookie: lane=blue\r\n", *use[1:])
    stage = Stage(tmp_path, lambda host: holding(more if host == NEW else use)(host),
                  following(use))
    stage.replay(hosts=[NEW])
    assert "lane=blue" in stage.servers[0].requests[1].headers["Cookie"]


def test_a_stream_in_another_order_changes_no_request(tmp_path):
    products = [fresh() for _ in range(3)]

    def make(host):
        has_come = threading.Event()

        def answer(request):
            if request.target != "/first":
                has_come.set()
                return {"price": products.index(request.target[1:])}
            chunks = Chunks(request.connection, LINES)
            first, *rest = (f'{{"id": "{id}"}}\n' for id in products[::-1 if host == NEW else 1])
            chunks.send(first)
            has_come.wait(PATIENCE)
            return chunks.end("".join(rest))
        return answer

    stage = Stage(tmp_path, make, while_open(lambda client, tokens: client(f"/{tokens[0]}")),
                  "capture", "[compare GET /first]\nunordered = /\n")
    assert not carried(stage.replay(hosts=[NEW], status=0))


def watching(names):
    """A watch that shows each name that is asked for, and ends after the last."""
    def make(host):
        asked = queue.SimpleQueue()

        def answer(request):
            if request.target != "/first":
                asked.put(request.target[1:])
                return {}
            chunks = Chunks(request.connection, LINES)
            for _ in names:
                chunks.send(f'{{"name": "{asked.get(timeout=PATIENCE)}"}}\n')
            return chunks.end("")
        return answer
    return make


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("body", ["", None], ids=["writes", "reads"])
def test_a_watch_that_shows_the_clients_values_back_blocks_nothing(tmp_path, source, body):
    names = [f"name-{number}7f3a9c" for number in range(20)]
    visit = while_open(lambda client, _: [client(f"/{name}", body) for name in names], awaited=0)
    result = Stage(tmp_path, watching(names), visit, source).replay(hosts=[NEW], status=0)
    assert sum(row["same"] for row in result["endpoints"]) == 1 + len(names)


def test_a_host_that_gives_no_such_value_fails(tmp_path):
    use = USES["a line"]
    without = (use[0], '{"job": null}\n', *use[2:])
    stage = Stage(tmp_path, lambda host: holding(use if host == RECORDED else without)(host),
                  following(use))
    result = stage.replay(hosts=[NEW], status=1)
    assert result.places() == [(1, "/0/job", "type"), (2, None, "value")]
