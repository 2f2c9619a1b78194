"""A conversation in ls, show, shapes and each export."""

import json

import pytest

from support.corpus import valid_extract
from support.har import entry, har
from support.interop import import_bytes
from support.program import corpus_path, ofcap
from support.recorder import Recorder
from support.sockets import open_socket, socket_server
from support.stage import Client, Server

ROOM = "room-48151623"


def converse(peer):
    peer.send(f'42["joined",{{"room":"{ROOM}","token":"k3Xq9ZpL0vTb7RwY2mNs"}}]')
    for message in peer:
        peer.send(message)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reading")
    with Server(socket_server(converse)) as server:
        with Recorder(folder, server.port, name="visit") as recorder:
            with open_socket(recorder.port, deflate={}) as peer:
                peer.receive()
                peer.ask({"type": "say", "text": "\x1b[2J needle"})
                peer.ask(b"\xff\0\1")
                (client := Client(recorder.port))(f"/rooms?room={ROOM}")
                client.close()
    valid_extract(folder)
    return folder


def conversation(line):
    return [[message[key] for key in ("from", "type", "body", "body_encoding")]
            for message in line["messages"]]


def test_ls_counts_and_searches_messages(folder):
    [row] = ofcap("ls", "--dir", folder, "--grep", "needle").stdout.splitlines()
    assert row.split()[-3:] == ["/ws", "7", "messages"]


def test_show_gives_the_conversation_and_one_message(folder):
    shown = ofcap("show", "--dir", folder, 1).stdout
    for part in ('< text 42["joined"', '> text {"type": "say"', "ff 00 01", "> close 1000"):
        assert part in shown
    assert ofcap("show", "--dir", folder, 1, "--message", 3, text=False).stdout == b"\xff\0\1"
    assert "has 7 messages" in ofcap("show", "--dir", folder, 1, "--message", 7, status=2).stderr


def test_shapes_has_each_kind_and_the_link_to_a_request(folder):
    shapes = json.loads(ofcap("shapes", "--dir", folder, "--json").stdout)
    [kinds] = [endpoint["messages"] for endpoint in shapes["endpoints"] if endpoint["messages"]]
    assert [(kind["from"], kind["kind"]) for kind in kinds[:3]] == [
        ("server", "joined"), ("client", "say"), ("server", "say")]
    [body] = kinds[1]["message"]["bodies"]
    assert [field["name"] for field in body["schema"]["fields"]] == ["type", "text"]
    assert "GET /ws gives /*/room in a message, which GET /rooms sends as room in the query" in [
        link["summary"] for link in shapes["links"]]


@pytest.mark.parametrize("name", ["har", "pcapng"])
def test_an_export_imports_again(folder, tmp_path, name):
    ofcap("export", "visit", "--dir", folder, "--format", name, "-o", tmp_path / "out")
    lines = import_bytes(tmp_path, (tmp_path / "out").read_bytes()).lines()
    recorded = [json.loads(line) for line in corpus_path(folder).read_text().splitlines()]
    if name == "har":
        assert b'"url": "ws://' in (tmp_path / "out").read_bytes()
    assert list(map(conversation, lines)) == list(map(conversation, recorded))
    events = [message["event"] for message in lines[0]["messages"]]
    assert events[4] < lines[1]["request"]["first_event"] < events[5]


def test_a_browsers_har_gives_its_messages_and_names_a_malformed_one(tmp_path):
    frames = [{"type": "send", "time": 1714557601.5, "opcode": 1, "data": '{"password":"hunter2"}'},
              {"data": "x"}, {"type": "receive", "time": 1714557602, "opcode": 2, "data": "/wA="}]
    socket = entry("ws://app.test/", response={"status": 101, "content": {"size": 0}},
                   time=60_000, _webSocketMessages=frames)
    imported = import_bytes(tmp_path, har(socket), status=1)
    assert "malformed or withheld WebSocket message" in imported.said
    [line] = imported.lines()
    assert [(message["t_ms"], message["body"]) for message in line["messages"]] == [
        (1250, '{"password":"__REDACTED_1__"}'), (1750, "/wA=")]


def test_curl_says_what_it_cannot_send(folder):
    result = ofcap("export", "--dir", folder, "--format", "curl")
    assert "transaction 1: the script leaves out a WebSocket" in result.stderr
    assert "/rooms" in result.stdout and "'/ws'" not in result.stdout
