"""HTTP/2 frames, with python3-hpack for their header blocks, and real servers that speak it."""

import shutil
import socket
import struct
import subprocess
from contextlib import contextmanager

from hpack import Encoder

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.program import ROOT, ofcap
from support.recorder import wait_until
from support.stage import result_of

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
DATA, HEADERS, PRIORITY, RST_STREAM, SETTINGS, PUSH_PROMISE, PING, GOAWAY = range(8)
CONTINUATION = 9
END_STREAM, END_HEADERS, PADDED, HAS_PRIORITY = 1, 4, 8, 32
INTERNAL_ERROR, REFUSED_STREAM, CANCEL = 2, 7, 8
SITE = ROOT / "tests" / "http2" / "site.mjs"


def frame(kind, stream=0, payload=b"", flags=0, padding=None):
    if padding is not None:
        payload, flags = bytes([padding]) + payload + b"\xee" * padding, flags | PADDED
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def data(stream, content, end=True, **options):
    return frame(DATA, stream, content, END_STREAM * end, **options)


def reset(stream, code):
    return frame(RST_STREAM, stream, struct.pack(">I", code))


def goaway(last, code=0, text=b""):
    return frame(GOAWAY, 0, struct.pack(">II", last, code) + text)


class Peer:
    """Writes one side's header blocks, which must then be sent in the order of writing."""

    def __init__(self):
        self.encoder = Encoder()

    def block(self, stream, fields, end=False, kind=HEADERS, prefix=b"", flags=0, size=16000,
              padding=None):
        block = self.encoder.encode(fields)
        pieces = [block[at:at + size] for at in range(0, len(block), size)]
        last = [0] * (len(pieces) - 1) + [END_HEADERS]
        first = frame(kind, stream, prefix + pieces[0], flags | last[0] | END_STREAM * end, padding)
        return first + b"".join(
            frame(CONTINUATION, stream, *rest) for rest in zip(pieces[1:], last[1:]))

    def request(self, stream, path, *fields, method="GET", end=True, **options):
        head = [(":method", method), (":scheme", "http"), (":path", path), (":authority", "a.test")]
        return self.block(stream, [*head, *fields], end, **options)

    def response(self, stream, *fields, status=200, **options):
        return self.block(stream, [(":status", str(status)), *fields], **options)

    def promise(self, stream, promised, path):
        return self.request(stream, path, end=False, kind=PUSH_PROMISE,
                            prefix=struct.pack(">I", promised))


OPENING = [(SERVER, frame(SETTINGS)), (CLIENT, PREFACE + frame(SETTINGS))]


def write_connection(folder, steps, size=1 << 20, opening=OPENING):
    """A step is a side and its bytes, or the size of a gap: a number, or None."""
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        connection = capture.open()
        for side, step in [*opening, *steps]:
            if not isinstance(step, bytes):
                capture.gap(connection, side, step)
            for at in range(0, len(step) if isinstance(step, bytes) else 0, size):
                capture.data(connection, side, step[at:at + size])
        capture.fin(connection, CLIENT)
        capture.fin(connection, SERVER)
        capture.close(connection)


def system_program(name):
    return shutil.which(name) or f"/usr/sbin/{name}"


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(command):
    """Runs `command(port)` until the block ends, and gives the port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen(list(map(str, command(port))), stdout=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: process.poll() is not None or _is_open(port), "the server")
            assert process.poll() is None
            yield port
        finally:
            process.terminate()


def nghttpd(root, *flags, keys=None):
    """`keys` is the paths of a certificate and its key, for TLS."""
    tls = [keys[1], keys[0]] if keys else ["--no-tls"]
    return serving(lambda port: [
        system_program("nghttpd"), "-a", "127.0.0.1", "-d", root, *flags, port, *tls])


def nginx(folder, locations, listen="http2", keys=None):
    def command(port):
        temporary = "".join(f"{kind}_temp_path {folder}; "
                            for kind in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"])
        tls = f"ssl_certificate {keys[0]}; ssl_certificate_key {keys[1]};" if keys else ""
        (config := folder / f"nginx-{port}.conf").write_text(
            f"daemon off; master_process off; pid {folder}/{port}.pid; events {{}} "
            f"http {{ access_log off; {temporary} server {{ "
            f"listen 127.0.0.1:{port} {'ssl' if keys else ''} {listen}; {tls} {locations} }} }}")
        return [system_program("nginx"), "-e", "stderr", "-p", folder, "-c", config]
    return serving(command)


def run_client(*command):
    return subprocess.check_output(list(map(str, command)), timeout=30)


def site(version, *arguments):
    return serving(lambda port: ["node", SITE, port, version, *arguments])


def replay(folder, *addresses, flags=(), source=("visit",)):
    to = [word for address in addresses for word in ("--to", address)]
    return result_of(ofcap("replay", *source, "--dir", folder, "--json", *to, *flags, status=None))
