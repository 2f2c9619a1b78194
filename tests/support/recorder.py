"""A real `ofcap record`, and scripted conversations through it on real sockets.

    with Recorder(tmp_path, server_port) as recorder:
        ...  # connect to recorder.port

    record_conversations(tmp_path, [("client", request), ("server", response)])
"""

import fcntl
import re
import select
import signal
import socket
import struct
import subprocess
import termios
import threading
import time
from pathlib import Path

from support.program import OFCAP, SANITISED

PATIENCE = 30


def wait_until(condition, what="a condition"):
    """Return the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.005)
    return value


class Recorder:
    """Listening once entered. Leaving stops it, and checks that it exits with `status`.

    `upstream` is a port or any ADDR. `arguments` go on the command line and `options` to Popen.
    """

    def __init__(self, folder, upstream, *arguments, name=None, listen=0, status=0, **options):
        self._command = [OFCAP, "record", "--dir", folder, "--listen", listen]
        self._command += ["--upstream", upstream, *(["--name", name] if name else []), *arguments]
        self._status = status
        self._options = options
        self.messages = ""

    def __enter__(self):
        self.process = subprocess.Popen(
            list(map(str, self._command)), stderr=subprocess.PIPE, **self._options
        )
        self._reader = threading.Thread(target=self._read_messages, daemon=True)
        self._reader.start()
        try:
            self._await_announcement()
            # GCC 12's ThreadSanitizer drops a signal that meets a thread's first blocking call.
            if SANITISED:
                wait_until(self._is_asleep_or_ended, "the recorder's loop")
        except BaseException:
            self.kill()
            raise
        return self

    def _await_announcement(self):
        self.path = Path(self.wait_for(r"Recording to (.*)\n")[1])
        self.ports = [int(port) for port in re.findall(r"Listening on \S+:(\d+),", self.messages)]
        self.port = self.ports[0]

    def __exit__(self, failure, *_):
        if failure:
            self.kill()
            print(self.messages)
            return
        status = self.stop()
        assert self._status in (None, status), (status, self.messages)

    def _is_asleep_or_ended(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return re.search(r"State:\s+[SZ]", status)

    def _read_messages(self):
        with self.process.stderr as lines:
            for line in lines:
                self.messages += line.decode(errors="replace")

    def wait_for(self, pattern):
        """Wait until standard error matches, and return the match."""
        reading = self._reader.is_alive
        wait_until(lambda: not reading() or re.search(pattern, self.messages), pattern)
        match = re.search(pattern, self.messages)
        assert match, (pattern, self.messages)
        return match

    def connect(self):
        return connect(self.port)

    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024

    def wait(self):
        """Wait for it to end by itself, and return its exit status."""
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
        self._reader.join(PATIENCE)
        return self.process.returncode

    def stop(self, signal_number=signal.SIGTERM):
        self.process.send_signal(signal_number)
        return self.wait()

    def kill(self):
        self._status = None
        return self.stop(signal.SIGKILL)


def connect(port, host="127.0.0.1"):
    connection = socket.create_connection((host, port), timeout=PATIENCE)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Upstream:
    """A listening socket whose connections the test accepts and drives itself."""

    def __init__(self, host="127.0.0.1", backlog=4096, listening=True):
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.listener = socket.socket(family)
        self.listener.bind((host, 0))
        if listening:
            self.listener.listen(backlog)
        self.listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.listener.settimeout(PATIENCE)
        self.port = self.listener.getsockname()[1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.listener.close()

    def accept(self):
        connection = self.listener.accept()[0]
        connection.settimeout(PATIENCE)
        return connection


def reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def receive(connection, size):
    """Exactly `size` bytes."""
    received = bytearray()
    while len(received) < size:
        piece = connection.recv(min(size - len(received), 1 << 20))
        assert piece, f"the stream ended after {len(received)} of {size} bytes"
        received += piece
    return bytes(received)


def receive_rest(connection):
    """All the bytes to come, and how the stream ended: "fin" or "reset"."""
    received = bytearray()
    try:
        while piece := connection.recv(1 << 20):
            received += piece
    except ConnectionResetError:
        return bytes(received), "reset"
    return bytes(received), "fin"


def transfer(sender, receiver, data):
    """Send `data`, and check that it arrives."""
    step = 32 * 1024  # fits the socket buffers, so one thread can play both ends
    for start in range(0, len(data), step):
        piece = data[start:start + step]
        sender.sendall(piece)
        assert receive(receiver, len(piece)) == piece


def fill(connection, pattern):
    """Send `pattern` over and over until the path has no more room. Returns what went."""
    # The kernel grows the buffers of both connections as it sees fit, on some machines to 32 MiB.
    room = 2 * sum(int(Path(f"/proc/sys/net/ipv4/tcp_{kind}mem").read_text().split()[-1])
                   for kind in "rw")
    view, sent = memoryview(pattern), 0
    writable = select.poll()
    writable.register(connection, select.POLLOUT)
    while writable.poll(100):
        assert sent < room + 2**20, "no back-pressure"
        sent += connection.send(view[sent % len(pattern):])
    return pattern * (sent // len(pattern)) + pattern[:sent % len(pattern)]


def unacknowledged(connection):
    return struct.unpack("i", fcntl.ioctl(connection, termios.TIOCOUTQ, bytes(4)))[0]


def play(client, server, steps):
    """Play steps of ("client" or "server", bytes or "fin" or "reset") on a connected pair.

    Each step has arrived before the next begins. Sides left open then close, the client first.
    """
    ends = {"client": (client, server), "server": (server, client)}
    closing = [(side, "fin") for side in ends if (side, "fin") not in steps]
    with client, server:
        for side, action in [*steps, *closing]:
            sender, receiver = ends[side]
            if action == "reset":
                reset(sender)
                assert receive_rest(receiver)[0] == b""
                return
            if action == "fin":
                sender.shutdown(socket.SHUT_WR)
                assert receive_rest(receiver) == (b"", "fin")
            else:
                transfer(sender, receiver, action)


def record_conversations(folder, *conversations, name="visit"):
    """Play each list of steps on a connection of its own, and return the capture's path."""
    with Upstream() as upstream, Recorder(folder, upstream.port, name=name) as recorder:
        for steps in conversations:
            play(recorder.connect(), upstream.accept(), steps)
    return recorder.path
