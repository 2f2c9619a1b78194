"""A conversation is played to a host turn by turn, and what the host says is compared."""

import itertools
import json
import secrets
import socket
import threading
import time
import uuid

import pytest

from support.checks import CheckStage, run_side_by_side
from support.program import corpus_path, ofcap
from support.recorder import connect
from support.sockets import echo, open_socket, socket_server
from support.stage import NEW, OLD, RECORDED, SOURCES, Closing, Server, Stage, reply
from support.tls import TlsServer, authority

PASSWORD = "correct-h0rse"


class Chat:
    """Values pass both ways between messages and requests. `fault` is the rewrite's mistake."""

    def __init__(self, fault=None):
        self.fault, self.tokens, self.rooms, self.peers = fault, set(), {}, []

    def answer(self, request):
        if request.target == "/login":
            if json.loads(request.body)["password"] != PASSWORD:
                return reply({}, 401)
            self.tokens.add(token := secrets.token_urlsafe(24))
            return {"token": token}
        if (room := request.target.removeprefix("/rooms/")) not in self.rooms:
            return reply({}, 404)
        news = {"type": "news", "room": room, "text": request.body.decode(), "at": time.time()}
        if self.fault == "value":
            news["text"] = news["text"].upper()
        for peer in self.peers * {"missing": 0, "repeated": 2}.get(self.fault, 1):
            peer.send(news)
        return {"name": self.rooms[room]}

    def converse(self, peer):
        peer.do("send_ping", b"there?")
        if (hello := peer.receive()) is None or hello["token"] not in self.tokens:
            return peer.close(4401, "who?")
        self.peers.append(peer)
        peer.send({"type": "welcome", "session_token": secrets.token_hex(16)})
        for message in peer:
            self.rooms[room := str(uuid.uuid4())] = message["name"]
            if self.fault == "close":
                return peer.close(1011, "oops")
            replies = [{"type": "created", "id": room}, f'42["count",{len(self.rooms)}]',
                       b"\xff" + peer.pongs[0]]
            replies[1:] = {"order": replies[:0:-1], "prefix": ['42/a,["count",1]', replies[2]],
                           "kind": ['42["total",1]', replies[2]]}.get(self.fault, replies[1:])
            for each in replies:
                peer.send(each)


def chat(fault=None):
    def make(host):
        app = Chat(fault if host == NEW else None)
        return socket_server(app.converse, app.answer, compress=host != NEW)
    return make


def visit_chat(client):
    with open_socket(client.port, deflate={}) as peer:
        peer.next_event()
        peer.ask({"type": "hello", "token": client("/login", {"password": PASSWORD})["token"]})
        room = peer.ask({"type": "create", "name": "lobby"})["id"]
        peer.receive(), peer.receive()
        client(f"/rooms/{room}", "hi all")
        peer.receive()
        time.sleep(0.15)


def found(result):
    return [(item["index"], item["where"], item["at"], item["kind"])
            for item in result["differences"]]


@pytest.mark.parametrize("source", SOURCES)
def test_values_pass_between_messages_and_requests(tmp_path, source):
    stage = Stage(tmp_path, chat(), visit_chat, source)
    result = stage.both_ways("--secret", f"password={PASSWORD}")
    assert result.status == 0
    assert {(item["index"], item["where"], item["from_index"])
            for item in result["substitutions"]} >= {(1, "messages.2.body", 2),
                                                     (3, "request.path", 1)}
    assert [item["kind"] for item in result["minor"]] == ["compression"]


def test_a_conversation_plays_over_tls(tmp_path):
    Stage(tmp_path, chat(), visit_chat, "capture")
    with Server(chat()(OLD)) as old, TlsServer(chat("value")(NEW)) as new:
        run = ofcap("replay", "visit", "--dir", tmp_path, "--to", old.port, "--to", new.address,
                    "--ca", authority(), "--json", status=1)
    assert found(json.loads(run.stdout)) == FAULTS["value"]


FAULTS = {
    "value": [(1, "messages.8.body", "/text", "value")],
    "missing": [(1, "messages.8", "message(news)", "removed")],
    "repeated": [(1, "messages", "message(news)", "added")],
    "order": [(1, "messages.6", "message(count)", "order")],
    "prefix": [(1, "messages.6", "(prefix)", "value")],
    "kind": [(1, "messages.6.body", "/0", "value")],
}


def jobs(host):
    """Finishes three jobs in an order of its own, and then sums up."""
    def converse(peer):
        for _ in peer:
            for job in next(ORDERS[host]):
                peer.send({"type": "done", "job": job})
            peer.send({"type": "sum", "jobs": 3})
    return socket_server(converse)


ORDERS = [itertools.cycle(orders) for orders in (["abc"], ["bca", "cab"], ["cba"])]


def visit_jobs(client):
    with open_socket(client.port) as peer:
        peer.send("go")
        [peer.receive() for _ in range(4)]


def ticking(beat):
    """The rewrite's clock runs faster, and it is slower to answer."""
    def make(host):
        def tick(peer, stop):
            for count in itertools.count():
                if stop.wait(0.03 if host == NEW else 0.08):
                    return
                peer.send(beat(count))

        def converse(peer):
            threading.Thread(target=tick, args=[peer, stop := threading.Event()]).start()
            try:
                for message in peer:
                    if message["type"] == "ask":
                        time.sleep(0.1 * (host == NEW))
                        peer.send({"type": "answer", "n": message["n"]})
            finally:
                stop.set()
        return socket_server(converse)
    return make


def visit_ticking(client):
    with open_socket(client.port) as peer:
        for n in range(2):
            peer.receive(), peer.receive()
            time.sleep(0.03)
            peer.send({"type": "ask", "n": n})
            while peer.receive()["type"] != "answer":
                pass


def impatient(host):
    """Drops a client that is silent for most of a second. The rewrite forgets an answer."""
    def converse(peer):
        peer.connection.settimeout(0.9)
        for message in peer:
            if (host, message) != (NEW, "two"):
                peer.send(message)
    return socket_server(converse)


def visit_impatient(client):
    with open_socket(client.port) as peer:
        for word in "one", "two", "three":
            peer.ask(word)


def short_session(host):
    """A session ends after a second's silence. The rewrite forgets it at once."""
    opened = []

    def answer(request):
        if request.target == "/open":
            opened.append(time.monotonic())
        elif host == NEW or time.monotonic() - opened[0] > 1:
            return reply({}, 400)
        return {}
    return answer


def dropping(hosts):
    def make(host):
        def converse(peer):
            peer.send(peer.receive())
            if host in hosts:
                peer.connection.shutdown(socket.SHUT_RDWR)
            else:
                peer.connection.recv(1)
        return socket_server(converse)
    return make


def visit_and_linger(client):
    with connect(client.port) as connection:
        connection.sendall(b"GET /ws HTTP/1.1\r\nHost: app.test\r\nUpgrade: websocket\r\n"
                           b"Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                           b"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n\r\n")
        connection.recv(4096)
        connection.sendall(b"\x81\x82\0\0\0\0hi")
        connection.recv(4096)
        time.sleep(0.35)


def events(fault=None):
    """An event stream, whose news a POST causes and whose ticket a later one must hold."""
    def make(host):
        listeners, tickets = [], []

        def answer(request):
            if request.target == "/events":
                request.connection.sendall(
                    b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n: hello\n\n")
                listeners.append(request.connection)
                request.connection.recv(1)
                return Closing(b"")
            if request.target != "/order":
                return {} if request.target[1:] in tickets else reply({}, 404)
            tickets.append(str(uuid.uuid4()))
            data = {"ticket": tickets[-1], "price": 6 if fault and host == NEW else 5}
            for listener in listeners:
                beats = b"event: ping\ndata: 0\n\n" * host
                listener.sendall(beats + b"event: ready\ndata: %s\n\n" % json.dumps(data).encode())
            return {}
        return answer
    return make


def visit_events(client):
    with connect(client.port) as connection, connection.makefile("rb") as stream:
        connection.sendall(b"GET /events HTTP/1.1\r\nHost: app.test\r\n\r\n")
        while not stream.readline().startswith(b":"):
            pass
        time.sleep(0.05)
        for _ in range(2):
            client("/order", {})
            while not (line := stream.readline()).startswith(b"data:"):
                pass
            client("/" + json.loads(line[5:])["ticket"], {})


CHECKS = {
    "same": (chat(), visit_chat, []),
    **{fault: (chat(fault), visit_chat, places) for fault, places in FAULTS.items()},
    "any order": (jobs, visit_jobs, []),
    "heartbeats": (ticking(lambda n: {"type": "ping", "n": n}), visit_ticking, []),
    "ticks": (ticking(lambda n: {"type": "beat", "n": n}), visit_ticking, []),
    "timeout": (impatient, visit_impatient, [(1, "messages.3", "message(two)", "removed")]),
    "session": (short_session, lambda client: (client("/open"), client("/poll")),
                [(2, "response.status", None, "value")]),
    "dropped": (dropping([NEW]), visit_and_linger, [(1, "messages", "(end)", "value")]),
    "both drop": (dropping([OLD, NEW]), visit_and_linger, []),
    "same events": (events(), visit_events, []),
    "events": (events("value"), visit_events,
               [(1, "response.body", f"line {line}", "value") for line in (4, 7)]),
}


def check_both_ways(name, folder):
    make, visit, _ = CHECKS[name]
    with CheckStage(folder, make, visit) as stage:
        stage.check("--learn", status=0)
        beside = stage.check()
        stage.make_clone()
        alone = stage.check(folder=stage.clone, hosts=[NEW])
        return beside, alone, stage.baseline() + corpus_path(stage.folder).read_text()


@pytest.fixture(scope="module")
def checked(request, tmp_path_factory):
    return run_side_by_side(request, tmp_path_factory, check_both_ways)


@pytest.mark.parametrize("name", CHECKS)
def test_check_from_the_capture_and_from_the_corpus(checked, name):
    beside, alone, committed = checked[name].result()
    assert PASSWORD not in committed
    places = CHECKS[name][2]
    assert (found(alone), alone["drift"], alone.status) == (places, [], bool(places))
    # The old server's own heartbeats move the lines of its event stream.
    assert [place[-1] for place in found(beside)] == [place[-1] for place in places]
    assert not beside["drift"]


@pytest.mark.parametrize("fault", ["missing", "repeated", "order", "kind"])
def test_a_rule_forgives_it(tmp_path, fault):
    stage = Stage(tmp_path, chat(fault), visit_chat, "capture")
    stage.replay("--learn", hosts=[OLD], status=0)
    stage.rules.write_text(stage.rules.read_text() + "\n[compare GET /ws]\n" + {
        "missing": "volatile = message(news) (optional)", "repeated": "ignore = message(news)",
        "order": "unordered = message(count)", "kind": "volatile = /0"}[fault])
    result = stage.replay("--timeout", 0.5, hosts=[NEW], status=0)
    assert "message(" not in str(result["unused_rules"])


def test_a_difference_in_a_message_can_be_accepted(tmp_path):
    with CheckStage(tmp_path, chat("value"), visit_chat) as stage:
        stage.check("--accept", "--runs", 1, status=0)
        assert "messages.8.body /text" in (stage.folder / "accepted.ini").read_text()
        assert len(stage.check("--runs", 1, "--index", 1, status=0)["accepted"]) == 1


def test_a_host_that_closes_is_one_cause(tmp_path):
    result = Stage(tmp_path, chat("close"), visit_chat, "capture").replay(status=1)
    assert (1, "messages.5", "message(created)", "removed") in found(result)
    assert [item["follows_index"] for item in result["differences"] if item["index"] == 3] == [1]


def test_a_host_that_fails_to_close_differs(tmp_path):
    def make(host):
        return socket_server(echo if host == NEW else lambda peer: peer.close(4401, "who?"))

    def visit(client):
        with open_socket(client.port) as peer:
            peer.receive()

    result = Stage(tmp_path, make, visit).replay("--timeout", 0.5, hosts=[NEW], status=1)
    assert found(result) == [(1, "messages.0", "message(close)", "removed")]


def test_an_old_server_that_refuses_in_a_message_has_drifted(tmp_path):
    def make(host):
        def converse(peer):
            for message in peer:
                peer.send({"type": "welcome" if message["password"] == PASSWORD else "refused"})
        return socket_server(converse)

    def visit(client):
        with open_socket(client.port) as peer:
            peer.ask({"password": PASSWORD})

    [drift] = Stage(tmp_path, make, visit).replay(status=1)["drift"]
    assert "refused" in drift["actual"] and "--secret password=" in drift["likely_cause"]


def test_a_moved_secret_is_hidden_in_every_report(tmp_path):
    def make(host):
        token = f"k3Xq9ZpL0vTb7RwY2mN{host}"
        hello = {"type": "hello", "pass" * (host == NEW) + "word": 1,
                 "note" if host == NEW else "token": token}
        return socket_server(lambda peer: (peer.send(hello), peer.receive()))

    def visit(client):
        with open_socket(client.port) as peer:
            peer.receive()

    result = Stage(tmp_path, make, visit).replay("--html", tmp_path / "page.html", status=1)
    assert "/note" in result.text
    assert "k3Xq9" not in result.text + (tmp_path / "page.html").read_text()


def test_engine_io_pings_are_answered_though_none_was_recorded(tmp_path):
    def make(host):
        def converse(peer):
            peer.receive()
            if host == RECORDED or peer.ask("2") == "3":
                peer.send('42["ready"]')
            peer.receive()
        return socket_server(converse)

    def visit(client):
        with open_socket(client.port, "/socket.io/?EIO=4&transport=websocket") as peer:
            peer.ask("40")

    result = Stage(tmp_path, make, visit).replay(hosts=[NEW], status=0)
    assert ("message(text)", "heartbeat") in result.masks()


def test_the_rule_for_a_missing_event_forgives_it(tmp_path):
    def make(host):
        def answer(request):
            names = b"ac" if host == NEW else b"abc"
            request.connection.sendall(
                b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
                + b"".join(b"event: %c\ndata: 1\n\n" % name for name in names))
            request.connection.recv(1)
            return Closing(b"")
        return answer

    def visit(client):
        with connect(client.port) as connection:
            connection.sendall(b"GET /events HTTP/1.1\r\nHost: app.test\r\n\r\n")
            connection.recv(4096)

    with CheckStage(tmp_path, make, visit) as stage:
        [missing] = stage.check("--runs", 1, "--timeout", 0.5, status=1)["differences"]
        assert missing["rule"] == "[compare GET /events]\nignore = message(b)"
        stage.own_rules = missing["rule"] + "\n"
        stage.check("--runs", 1, "--timeout", 0.5, status=0)
