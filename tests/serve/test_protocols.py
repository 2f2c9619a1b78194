"""TLS, HTTP/2, WebSocket, event streams and gRPC, with other people's clients."""

import base64
import json
import queue
import secrets
import subprocess
import sys
import uuid

import pytest

from support.browser import chromium
from support.program import ROOT, SANITISED, extract
from support.recorder import Recorder, connect, wait_until
from support.serving import Bank, Serving, bank_visit, corpus_alone, record
from support.sockets import open_socket, socket_server
from support.stage import Client, Server, reply

SHOP = [sys.executable, str(ROOT / "tests" / "rpc" / "shop.py")]


def curl(*arguments):
    return subprocess.check_output(["curl", "-qsS", "--noproxy", "*", "-w", " %{http_version}",
                                    *map(str, arguments)], text=True, timeout=60)


def test_any_version_of_http_in_clear_or_over_tls(tmp_path):
    large = "0123456789" * 300_000
    record(tmp_path, lambda request: reply(large), lambda client: client("/large", large))
    (tmp_path / "sent").write_text(large)
    post = ["--data-binary", f"@{tmp_path}/sent", "-H", "Content-Type:"]
    with Serving(tmp_path) as serving:
        url = f"http://127.0.0.1:{serving.port}/large"
        assert curl(*post, "--http2-prior-knowledge", url) == large + " 2"
        assert curl(*post, "--http2", url) == large + " 1.1"
    with Serving(tmp_path, listen="https://0") as serving:
        url = f"https://localhost:{serving.port}/large"
        for version in "1.1", "2":
            assert curl(*post, f"--http{version}", "--cacert", tmp_path / "raw/tls/ca.pem",
                        url) == f"{large} {version}"


def converse(peer):
    total = 0
    peer.send(json.dumps({"type": "hello", "token": secrets.token_hex(16)}))
    for call in peer:
        total += call["params"].get("amount", 0)
        peer.send(json.dumps({"id": call["id"], "result": total, "uid": call["params"]["uid"]}))


def talk(port, first_id, *amounts):
    """Adds each amount, or reads for a 0. Returns the totals up to any close."""
    with open_socket(port, deflate={}) as peer:
        token, totals = peer.receive()["token"], []
        for number, amount in enumerate(amounts, first_id):
            params = {"token": token, "uid": str(uuid.uuid4())}
            got = peer.ask(json.dumps({"id": number, "method": "add" if amount else "get",
                                       "params": params | ({"amount": amount} if amount else {})}))
            if got is None:
                break
            totals.append(got.pop("result"))
            assert got == {"id": number, "uid": params["uid"]}
    return totals


@pytest.fixture(scope="module")
def sockets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sockets")
    return corpus_alone(record(folder, socket_server(converse), lambda client: (
        talk(client.port, 1, 0, 5, 0), talk(client.port, 1, 7, 0))))


def test_a_websocket_takes_turns(sockets):
    with Serving(sockets, status=1) as serving:
        assert talk(serving.port, 40, 0, 0, 5, 0, 0) == [0, 0, 5, 5, 5]
        assert talk(serving.port, 1, 7, 0) == [7, 7]
        assert talk(serving.port, 1, 0, 6) == [0]
    assert "a message of GET /ws" in serving.messages
    assert "body /params/amount is '6', and was '5'" in serving.messages


def test_a_websocket_goes_to_the_upstream_if_that_takes_it(sockets):
    for answer, amounts in (socket_server(converse), [3]), (lambda request: reply("", 501), [7]):
        with Server(answer) as new, Serving(sockets, "--upstream", new.port) as serving:
            assert talk(serving.port, 1, *amounts) == amounts


@pytest.mark.parametrize("target, ping, pong", [
    ("/socket.io/?EIO=4&transport=websocket", "2", "3"),
    ("/ws", {"type": "ping"}, {"type": "pong"})])
def test_the_server_s_heartbeats_go_on(tmp_path, target, ping, pong):
    def beat_once(peer):
        peer.send('0{"pingInterval":20}')
        peer.ask(ping), peer.receive(), peer.ask("bye")

    def visit(client):
        with open_socket(client.port, target) as peer:
            assert peer.receive().startswith("0") and peer.receive() == ping
            peer.send(pong), peer.send("done")
            assert "bye" in iter(peer.receive, None)
    with Serving(record(tmp_path, socket_server(beat_once), visit)) as serving:
        visit(Client(serving.port))


@pytest.mark.parametrize("kind", ["grpc-web+proto", "grpc-web-text"])
def test_grpc_web(tmp_path, kind):
    def body(*frames):
        joined = b"".join(bytes([flag, 0, 0, 0, len(text)]) + text for flag, text in frames)
        return base64.b64encode(joined) if "text" in kind else joined

    def call(client, amount=5):
        return client("/bank.Bank/Add", body((0, bytes([8, amount]))), headers)
    headers = {"Content-Type": f"application/{kind}"}
    whole = body((0, b"\x08\x69"), (128, b"grpc-status:0\r\n"))
    with Serving(record(tmp_path, lambda request: reply(whole, headers=headers), call),
                 status=1) as serving:
        got = call(client := Client(serving.port))
        if "text" in kind:  # each frame may be padded by itself
            assert b"".join(base64.b64decode(got[at:at + 4])
                            for at in range(0, len(got), 4)) == base64.b64decode(whole)
        else:
            assert got.encode("latin-1") == whole
        call(client, 6)
        assert client.header("grpc-status") == "12"
        assert "is '6', and was '5'" in client.header("grpc-message")


def test_an_event_waits_for_the_write_that_caused_it(tmp_path):
    news, token = queue.Queue(), secrets.token_hex(16)

    def answer(request):
        if request.target == "/login":
            return {"token": token}
        if request.target == "/post":
            news.put(request.body)
            return {}
        request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
                                   b": hi\n\ndata: first\n\n")
        request.connection.sendall(b"data: %s\n\n" % news.get())
        request.connection.recv(1)
        return b""

    def visit(client):
        mine, uid = client("/login", {})["token"], str(uuid.uuid4())
        with connect(client.port) as stream:
            stream.sendall(f"GET /events HTTP/1.0\r\nX-Auth-Token: {mine}\r\n\r\n".encode())
            heard = bytearray()

            def hear(text):
                wait_until(lambda: text in heard or heard.extend(stream.recv(999)))
            hear(b": hi\n\ndata: first\n\n")
            client("/post", {"uid": uid}, {"X-Auth-Token": mine})
            hear(uid.encode())
    with Serving(record(tmp_path, answer, visit)) as serving:
        visit(Client(serving.port))


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder, names = tmp_path_factory.mktemp("shop"), ["none", "unwritten"]
    with subprocess.Popen([*SHOP, "serve", *names], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as server:
        ports = {name: int(server.stdout.readline()) for name in names}
        with Recorder(folder, ports["none"]) as recorder:
            subprocess.check_output([*SHOP, "visit", str(recorder.port), folder / "set"],
                                    timeout=60)
        extract(folder)
        yield corpus_alone(folder), ports


@pytest.mark.parametrize("upstream", [None, "unwritten"])
def test_grpcio_finishes_its_calls(shop, upstream):
    folder, ports = shop
    flags = ["--upstream", ports[upstream]] if upstream else []
    with Serving(folder, *flags) as serving:
        tokens = {subprocess.check_output([*SHOP, "visit", str(serving.port), folder / "unused"],
                                          timeout=60) for _ in range(2)}
    assert len(tokens) == 2 and "Every recorded request was asked." in serving.messages
    assert serving.messages.count("recording   OK  POST /shop.Shop/AddItems") == 2 * bool(upstream)


def test_an_unknown_call_is_unimplemented(tmp_path):
    with Serving(record(tmp_path, Bank(), bank_visit), status=1) as serving:
        head = curl("-i", "--http2-prior-knowledge", "-H", "Content-Type: application/grpc",
                    "-d", "", f"http://127.0.0.1:{serving.port}/shop.Shop/Login")
    assert "grpc-status: 12" in head and "grpc-message: ofcap: no match for POST /shop" in head


@pytest.mark.skipif(SANITISED, reason="the other tests put the same code under the sanitizers")
def test_chromium_logs_in_to_a_served_django(tmp_path):
    pytest.importorskip("django", reason="needs Debian's python3-django")
    (tmp_path / "ofcap.ini").write_text(
        f"[host old]\nstart = exec {sys.executable} {ROOT}/tests/real/django_site.py 1\n")

    def log_in(port, password):
        browser.driver.get(f"http://127.0.0.1:{port}/admin/")
        browser.run("id_username.value = 'keeper'; id_password.value = arguments[0]", password)
        browser.click("[type=submit]")
        browser.wait_until(lambda: "Site administration" in browser.run("return document.title"))
        session = browser.driver.get_cookie("sessionid")["value"]
        browser.driver.delete_all_cookies()
        return session

    with chromium() as browser:
        with Recorder(tmp_path, "old") as recorder:
            sessions = {log_in(recorder.port, "correct-horse-42")}
        extract(tmp_path)
        # The browser asks for its icon when it likes.
        with Serving(corpus_alone(tmp_path), status=None) as serving:
            sessions |= {log_in(serving.port, word) for word in ("anything-1", "anything-2")}
    assert len(sessions) == 3 and "no match for POST" not in serving.messages
