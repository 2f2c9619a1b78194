"""`explore` varies what is said on a WebSocket and in a gRPC call, and leaves a stream in time."""

import json
import secrets
import subprocess
import sys

from support.checks import CheckStage
from support.program import ROOT, ofcap
from support.recorder import Recorder
from support.sockets import open_socket, socket_server
from support.stage import NEW, Closing, reply, result_of

SHOP = [sys.executable, str(ROOT / "tests" / "rpc" / "shop.py")]


def counter(host):
    """The rewrite adds for a client that has not said hello, and takes a negative amount."""
    token = secrets.token_hex(16)

    def converse(peer):
        total, is_known = 0, False
        try:
            for message in peer:
                if message["type"] == "hello":
                    is_known = message["token"] == token
                    peer.send({"type": "welcome" if is_known else "stranger"})
                elif host != NEW and (not is_known or message["n"] < 0):
                    peer.send({"type": "refused", "why": "amount" if is_known else "hello"})
                else:
                    peer.send({"type": "total", "total": (total := total + message["n"])})
        except (ValueError, KeyError, TypeError):
            peer.close(1003)
    return socket_server(converse, lambda request: {"token": token}, compress=False)


def test_messages_are_varied_and_left_out(tmp_path):
    def visit(client):
        token = client("/token")["token"]
        with open_socket(client.port) as peer:
            peer.ask({"type": "hello", "token": token})
            peer.ask({"type": "add", "n": 2})

    with CheckStage(tmp_path, counter, visit) as stage:
        result = stage.explore(status=1)
    said = [[json.loads(text) for text in found["requests"][-1]["messages"]]
            for found in result["differences"]]
    assert [{"type": "add", "n": 2}] in said
    assert any(messages[-1] == {"type": "add", "n": -1} for messages in said)
    assert all(message.get("token", "__REDACTED_").startswith(("__REDACTED_", "ofcap-made-up"))
               for messages in said for message in messages)


def test_an_event_stream_that_never_ends_is_asked_without_credentials(tmp_path):
    def make(host):
        def answer(request):
            if host != NEW and request.headers["Authorization"] is None:
                return reply("", 401)
            request.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
                                       b'data: {"n": 1}\n\n')
            request.connection.recv(1)
            return Closing(b"")
        return answer

    def visit(client):
        client.connection.request("GET", "/e", headers={"Authorization": "Bearer k3y-7f3a9c21"})
        with client.connection.getresponse() as response:
            response.readline()

    with CheckStage(tmp_path, make, visit) as stage:
        [found] = stage.explore(status=1)["differences"]
    assert (found["variation"], found["expected"]) == ("no credentials", "401")


def test_a_calls_fields_are_varied_without_a_schema(tmp_path):
    with subprocess.Popen([*SHOP, "serve", "none", "stale"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as server:
        old, new = (int(server.stdout.readline()) for _ in range(2))
        with Recorder(tmp_path, old, name="visit") as recorder:
            subprocess.run([*SHOP, "visit", str(recorder.port), tmp_path / "shop.protoset"],
                           check=True, capture_output=True, timeout=60)
        (tmp_path / "ofcap.ini").write_text(
            f"[host old]\naddress = {old}\nreset = true\n"
            f"[host new]\naddress = {new}\nreset = true\n"
            "[replay]\nskip = POST /*/Watch, POST /*/ListItems, POST /*/AddItems\n")
        result = result_of(ofcap("explore", "--dir", tmp_path, "--json", "--seed", 1,
                                 "--seconds", 100, status=1))
    assert {(found["severity"], found["operation"], found["expected"], found["actual"])
            for found in result["differences"]} \
        == {("allows", "POST /shop.Shop/GetOrder", "9 FAILED_PRECONDITION", "0 OK")}
    methods = [one["target"].rpartition("/")[2] for one in result["differences"][0]["requests"]]
    assert methods == ["Login", "CreateOrder", "GetOrder"]
    rows = {row["operation"].rpartition("/")[2]: row for row in result["coverage"]}
    assert {"OK", "NOT_FOUND", "UNAUTHENTICATED"} <= set(rows["GetOrder"]["found"])
    assert rows["Haggle"]["variations"] > 5
    assert "swordfish" not in result.text
