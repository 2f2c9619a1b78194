"""WebSocket and gRPC messages, in a browser."""

import pytest

from support.pages import exchange, write_page
from support.program import extract, ofcap
from support.recorder import Recorder
from support.sockets import echo, open_socket, socket_server
from support.stage import Server


@pytest.fixture(scope="module")
def socket_page(tmp_path_factory):
    def converse(peer):
        peer.send('42["greeting",{"text":"<img src=x>","roomId":"r00m4711"}]')
        echo(peer)

    folder = tmp_path_factory.mktemp("socket")
    with Server(socket_server(converse)) as server, Recorder(folder, server.port) as recorder:
        with open_socket(recorder.port) as peer:
            peer.receive()
            for message in [b"\xff\0", *map(str, range(40)), {"join": "r00m4711"}]:
                peer.ask(message)
    extract(folder)
    ofcap("report", "--dir", folder, "-o", folder / "report.html")
    return folder / "report.html"


def test_messages_read_as_a_conversation(browser, socket_page):
    page = browser.open(socket_page, "t=1")
    assert page.texts("#rows .tag") == ["87 messages"]
    said = page.texts(".said")
    assert "← server text 42" in said[0] and '"<img src=x>"' in said[0]
    assert "→ client binary" in said[1] and "ff 00" in said[1]
    assert "← server close 1000 normal" in said[-1]
    assert page.find(".said.client").rect["x"] < page.find(".said.server").rect["x"]
    page.click(".turns > .more", "26 more messages")
    assert len(page.texts(".said")) == 87
    page.find(".conversation select").send_keys("From the client")
    assert (len(page.texts(".said.client")), page.texts(".said.server")) == (43, [])


def test_a_value_is_followed_to_a_late_message(browser, socket_page):
    page = browser.open(socket_page, "t=1")
    page.click(".said .token")
    assert "comes from the server" in page.text("#narrowing")
    assert page.texts(".said.client .wanted") == ['"join": "r00m4711"']


def test_a_grpc_call_ends_with_its_status(browser, tmp_path):
    def frame(content, flags=0):
        return bytes([flags]) + len(content).to_bytes(4, "big") + content

    kind = "Content-Type: application/grpc-web+proto"
    end = frame(b"grpc-status: 5\r\ngrpc-message: no%20more\r\n", 0x80)
    page = browser.open(write_page(tmp_path, [
        exchange("/shop.Shop/List", frame(b"\x08\x07") + frame(b"\x08\x09") + end, kind,
                 method="POST", body=frame(b"\x0a\x09old hats!"), sent=[kind]),
    ]), "t=1")
    assert page.texts(".said header b") == ["→ client", "← server", "← server"]
    assert '"1": "old hats!"' in page.texts(".said.client .cell")
    assert page.text(".ending") == "Ended with NOT_FOUND: no more"
    assert page.run("""const cell = document.querySelector("#rows .column-status");
        return [cell.textContent, cell.scrollWidth > cell.clientWidth]""") == ["NOT_FOUND", False]
