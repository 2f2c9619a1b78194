"""From a WebSocket's bytes to `messages`, with its secrets gone."""

import json
import os
import shutil
import zlib

import pytest
from websockets.frames import Frame, Opcode

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.corpus import anomaly_kinds, body_bytes, valid_extract
from support.program import ROOT, corpus_path, ofcap
from support.recorder import Recorder
from support.restore import readings, restored
from support.sockets import echo, open_socket, socket_server
from support.stage import Server

TOKEN = "k3Xq9ZpL0vTb7RwY2mNs"
PASSWORD = "correct-h0rse"
OLD_RELEASE = ROOT / "tests" / "fixtures" / "websocket-v1"


def said(line):
    return [(message["from"], message["type"], message["body"] and body_bytes(message))
            for message in line["messages"]]


def record(folder, visit, converse=echo, **options):
    with Server(socket_server(converse)) as server, Recorder(folder, server.port) as recorder:
        with open_socket(recorder.port, **options) as peer:
            visit(peer)
    [line] = valid_extract(folder)
    return line


@pytest.mark.parametrize("deflate", [
    None, {}, {"client_no_context_takeover": True, "server_no_context_takeover": True},
    {"server_max_window_bits": 9}], ids=["plain", "takeover", "no takeover", "small window"])
def test_messages_are_unmasked_joined_and_decompressed(tmp_path, deflate):
    sent = [b"the same words again", b"the same words again", b"", b"x" * 126, b"y" * 70_000]

    def visit(peer):
        for text in sent:
            peer.ask(text.decode())
        peer.do("send_binary", b"\xff\0", fin=False)
        peer.do("send_ping", b"there?")
        peer.do("send_continuation", b"\1\2", fin=True)
        peer.receive()
        peer.close(4001, "bye")

    line = record(tmp_path, visit, deflate=deflate)
    assert (deflate is not None) == ("permessage-deflate" in str(line["response"]["headers"]))
    by_side = {side: [message[1:] for message in said(line) if message[0] == side]
               for side in ("client", "server")}
    for side, control in ("client", "ping"), ("server", "pong"):
        assert by_side[side] == [*(("text", text or "") for text in sent), (control, b"there?"),
                                 ("binary", b"\xff\0\1\2"), ("close", b"\x0f\xa1bye")]
    times = [message["t_ms"] for message in line["messages"]]
    assert times == sorted(times) and times[0] > line["t_ms"] and not line["anomalies"]


@pytest.mark.parametrize("message, secret", [
    (json.dumps({"type": "login", "password": PASSWORD}), PASSWORD),
    (f'42["hello",{{"token":"{TOKEN}"}}]', TOKEN),
    (f'40/admin,{{"token":"{TOKEN}"}}', TOKEN),
    (f'421["login","ann","{PASSWORD}"]', PASSWORD),
    (f'42["auth","{TOKEN}"]', TOKEN),
    (f"AUTH ann {PASSWORD}", PASSWORD),
    (f"CONNECT\nlogin:ann\npasscode:{PASSWORD}\n\n\0", PASSWORD),
    (f'{{"api_key":"{TOKEN}"}}\x1e', TOKEN),
    (b"\1\2" + json.dumps({"secret": TOKEN}).encode(), TOKEN),
    (f"user=ann&password={PASSWORD}", PASSWORD),
])
def test_a_secret_goes_and_its_record_puts_it_back(tmp_path, message, secret):
    def visit(peer):
        peer.do("send_text" if isinstance(message, str) else "send_binary", wire)
        peer.next_event()
        peer.close(1000, f"was {secret}")

    def converse(peer):
        peer.do("send_binary", peer.next_event().data)
        peer.receive()

    wire = message.encode() if isinstance(message, str) else message
    line = record(tmp_path, visit, converse, deflate={})
    assert not any(secret.encode() in text for text in readings(line))
    fields = restored(line, {"__REDACTED_1__": secret.encode()})
    assert [fields[f"messages.{n}.body", None] for n in range(3)] == [
        wire, wire, b"\x03\xe8was " + secret.encode()]
    assert "is what its captures give" in ofcap("audit", "--dir", tmp_path).stdout


def test_a_token_among_the_subprotocols_goes(tmp_path):
    line = record(tmp_path, lambda peer: None, subprotocols=["graphql-transport-ws", TOKEN])
    assert ["Sec-WebSocket-Protocol", "graphql-transport-ws, __REDACTED_1__"] in (
        line["request"]["headers"])
    ofcap("audit", "--strict", "--dir", tmp_path)


def test_audit_finds_a_secret_and_an_edit_in_a_message(tmp_path):
    record(tmp_path, lambda peer: peer.ask({"password": PASSWORD, "note": "alpha"}))
    corpus = corpus_path(tmp_path)
    clean = corpus.read_text()
    corpus.write_text(clean.replace("alpha", "omega"))
    assert "fresh extract in messages" in ofcap("audit", "--dir", tmp_path, status=1).stdout
    shutil.rmtree(tmp_path / "raw")
    corpus.write_text(clean.replace("__REDACTED_1__", PASSWORD))
    assert "messages.*.body /password" in ofcap("audit", "--dir", tmp_path, status=1).stdout


def frame(data, opcode=Opcode.TEXT, fin=True, packed=False):
    wire = Frame(opcode, data, fin).serialize(mask=False)
    return bytes([wire[0] | 0x40 * packed]) + wire[1:]


def scripted(folder, *pieces, extension="permessage-deflate"):
    """A piece is the server's bytes, or the size of a gap."""
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        connection = capture.open()
        capture.data(connection, CLIENT, b"GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n")
        capture.data(connection, SERVER, b"HTTP/1.1 101 OK\r\nUpgrade: WebSocket\r\n"
                     b"Sec-WebSocket-Extensions: %s\r\n\r\n" % extension.encode() + frame(b"first"))
        for piece in pieces:
            (capture.gap if isinstance(piece, int) else capture.data)(connection, SERVER, piece)
        capture.close(connection)
    [line] = valid_extract(folder, status=None)
    return [body for _, _, body in said(line)[1:]], anomaly_kinds(line)


@pytest.mark.parametrize("pieces, bodies, anomalies", [
    ([bytes([byte]) for byte in frame(b"x" * 200)], [b"x" * 200], []),
    # The examples of RFC 7692, section 7.2.3: a last block, which the next message refers to.
    ([frame(bytes.fromhex(data), packed=True) for data in ("f348cdc9c9070000", "f200110000", "00")],
     [b"Hello", b"Hello", ""], []),
    ([b"\x83\0", frame(b"lost")], [], ["bad-frame", "tunnel"]),
    ([b"\xa1\0"], [], ["bad-frame", "tunnel"]),
    ([frame(b"a", Opcode.CONT)], [], ["bad-frame", "tunnel"]),
    ([frame(b"a", fin=False), frame(b"b")], [], ["bad-frame", "tunnel"]),
    ([b"\x89\x7e\1\0"], [], ["bad-frame", "tunnel"]),
    ([frame(b"password=hunter2")[:-2]], [], ["cut"]),
    ([b"\x82\x7f\x7f" + b"\xff" * 7 + b"abc"], [], ["cut"]),
    ([frame(b"0123456789")[:5], 7, frame(b"next")], [None, b"next"], ["gap", "body-withheld"]),
    ([3, frame(b"lost")], [], ["gap", "tunnel"]),
    ([frame(b"\xff\xff", packed=True), frame(b"\0", packed=True), frame(b"plain")],
     [None, None, b"plain"], ["body-withheld"]),
])
def test_what_is_odd_or_broken(tmp_path, pieces, bodies, anomalies):
    assert scripted(tmp_path, *pieces) == (bodies, anomalies)


def test_a_bomb_is_withheld_and_the_next_message_read(tmp_path):
    def packed(data):
        packer = zlib.compressobj(1, wbits=-15)
        return frame((packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH))[:-4], packed=True)

    assert scripted(tmp_path, packed(bytes(65 << 20)), packed(b"next"),
                    extension="permessage-deflate; server_no_context_takeover") == (
        [None, b"next"], ["body-withheld"])


def test_an_old_capture_decodes_and_its_corpus_is_still_true(tmp_path):
    for name, folder in ("visit.ofcap", "raw"), ("transactions.jsonl", "sanitized"):
        (tmp_path / folder).mkdir(0o700)
        os.chmod(shutil.copy(OLD_RELEASE / name, tmp_path / folder), 0o600)
    assert "true to its captures" in ofcap("audit", "--dir", tmp_path).stdout
    assert "!tunnel" in ofcap("ls", corpus_path(tmp_path)).stdout
    [line] = valid_extract(tmp_path)
    assert said(line)[:2] == [
        (side, "text", b'{"password": "__REDACTED_1__"}') for side in ("client", "server")]


def test_a_plain_word_goes_where_a_password_stands(tmp_path):
    calls = ['42["login","ann","goneone"]', '42["sign in","ann","gone\\"two"]', "PASS gonethree",
             "AUTH ann gonefour", '42["auth","gonefive"]', '42["register","ann","gonesix"]',
             '42["changePassword","goneseven","goneeight"]', "CONNECT\npasscode:gonex\n\n\0",
             '{"target":"Login","arguments":["ann","gonenine"]}\x1e',
             '{"method":"auth.login","params":["ann","goneten"]}']
    kept = ['42["login","ann"]', '42["chat","ann","hello"]', "login is broken again today"]
    polls = [b'42["hi"]\x1e420["login","ann","gonefour"]',
             b'8:42["hi"]27:42["login","ann","gonenew"]']
    with CaptureWriter(tmp_path / "raw" / "visit.ofcap") as capture:
        connection = capture.open()
        answer = f'430[null,"{TOKEN}"]'.encode()
        for body in polls:
            capture.data(connection, CLIENT, b"POST /socket.io/?EIO=4 HTTP/1.1\r\n"
                         b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            capture.data(connection, SERVER,
                         b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(answer), answer))
        capture.data(connection, CLIENT, b"GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n")
        capture.data(connection, SERVER, b"HTTP/1.1 101 OK\r\nUpgrade: websocket\r\n\r\n")
        for text in calls + kept:
            capture.data(connection, CLIENT, frame(text.encode(), Opcode.TEXT))
        capture.data(connection, CLIENT, frame(b"\x81\xa2ok\xc3", Opcode.BINARY))
        capture.close(connection)
    lines = valid_extract(tmp_path)
    assert "gone" not in str(lines) and TOKEN not in str(lines)
    assert [message["body"] for message in lines[2]["messages"]][len(calls):-1] == kept
    assert str(lines).count("ann") == sum("ann" in text for text in calls + kept) + len(polls)
    assert "MessagePack" in ofcap("extract", "--dir", tmp_path).stderr
    assert "MessagePack" in ofcap("audit", "--dir", tmp_path).stdout
