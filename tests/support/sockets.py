"""Both ends of a WebSocket on blocking sockets. python3-websockets speaks the protocol."""

import json
import threading
from collections import deque
from contextlib import suppress

from websockets.client import ClientConnection
from websockets.connection import State
from websockets.extensions import permessage_deflate
from websockets.frames import Frame, Opcode
from websockets.server import ServerConnection
from websockets.uri import parse_uri

from support.recorder import connect
from support.stage import Closing


class Peer:
    """Pings and a close are answered while it receives."""

    def __init__(self, connection, protocol):
        self.connection, self.protocol = connection, protocol
        self.frames, self.pongs, self.lock = deque(), [], threading.Lock()

    def do(self, action, *arguments, **options):
        with self.lock:
            getattr(self.protocol, action)(*arguments, **options)
            for data in self.protocol.data_to_send():
                self.connection.sendall(data)

    def send(self, message):
        """Bytes go as binary, a string as text, and anything else as JSON."""
        if self.protocol.state is not State.OPEN:
            return
        if isinstance(message, bytes):
            self.do("send_binary", message)
        else:
            text = message if isinstance(message, str) else json.dumps(message)
            self.do("send_text", text.encode())

    def next_event(self):
        while not self.frames:
            if not (data := self.connection.recv(1 << 16)):
                return Frame(Opcode.CLOSE, b"")
            self.do("receive_data", data)
            self.frames.extend(self.protocol.events_received())
        return self.frames.popleft()

    def receive(self):
        """The next message, as `send` takes it; None after a close."""
        parts = []
        while not parts or not parts[-1].fin:
            frame = self.next_event()
            if frame.opcode is Opcode.CLOSE:
                return None
            if frame.opcode is Opcode.PONG:
                self.pongs.append(frame.data)
            elif frame.opcode is not Opcode.PING:
                parts.append(frame)
        data = b"".join(part.data for part in parts)
        if parts[0].opcode is Opcode.BINARY:
            return data
        return json.loads(data) if data[:1] in (b"{", b"[") else data.decode()

    def ask(self, message):
        self.send(message)
        return self.receive()

    def close(self, code=1000, reason=""):
        self.do("send_close", code, reason)
        while self.receive() is not None:
            pass

    def __iter__(self):
        return iter(self.receive, None)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.protocol.state is State.OPEN:
            self.close()
        self.connection.close()


def open_socket(port, target="/ws", deflate=None, subprotocols=None):
    """`deflate` is None, or the parameters of permessage-deflate."""
    offer = None if deflate is None else [
        permessage_deflate.ClientPerMessageDeflateFactory(**deflate)]
    protocol = ClientConnection(parse_uri(f"ws://127.0.0.1:{port}{target}"), extensions=offer,
                                subprotocols=subprotocols, max_size=None)
    peer = Peer(connect(port), protocol)
    peer.do("send_request", protocol.connect())
    assert peer.next_event().status_code == 101
    return peer


def serve_socket(request, converse, compress=True):
    """For a stage's server: accepts the handshake, and gives the Peer to `converse`."""
    offer = [permessage_deflate.ServerPerMessageDeflateFactory()] * compress
    protocol = ServerConnection(extensions=offer, max_size=None)
    protocol.receive_data(request.wire)
    peer = Peer(request.connection, protocol)
    peer.do("send_response", protocol.accept(protocol.events_received()[0]))
    with suppress(OSError):
        converse(peer)
    return Closing(b"")


def socket_server(converse, answer=lambda request: {}, compress=True):
    def serve(request):
        is_socket = request.headers.get("Upgrade", "").lower() == "websocket"
        return serve_socket(request, converse, compress) if is_socket else answer(request)
    return serve


def echo(peer):
    for message in peer:
        peer.send(message)
