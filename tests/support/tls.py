"""Certificates made by the `openssl` command, and peers that speak TLS with them."""

import atexit
import fcntl
import functools
import select
import shutil
import ssl
import subprocess
import tempfile
import termios
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from support.recorder import Recorder, Upstream
from support.stage import Server

LOCAL = "DNS:localhost,IP:127.0.0.1"


@functools.cache
def _folder():
    folder = tempfile.mkdtemp(prefix="certificates")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def _request(name, *arguments):
    path = _folder() / f"{name}.pem"
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={name}", "-out", path, "-keyout", key_of(path), *arguments],
        check=True, capture_output=True)
    return path


def key_of(path):
    return path.with_suffix(".key")


@functools.cache
def authority():
    return _request("authority")


@functools.cache
def certificate(names=LOCAL, self_signed=False):
    """The path of one that `authority()` has signed, unless it is self-signed."""
    signer = [] if self_signed else ["-CA", authority(), "-CAkey", key_of(authority())]
    return _request(f"leaf{len(list(_folder().iterdir()))}", *signer,
                    "-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE")


def server_context(names=LOCAL, protocols=(), wants_certificate=False, self_signed=False):
    """`asked` lists the names that clients gave by SNI."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    path = certificate(names, self_signed)
    context.load_cert_chain(path, key_of(path))
    context.asked = []
    context.sni_callback = lambda _, name, __: context.asked.append(name)
    if protocols:
        context.set_alpn_protocols(protocols)
    if wants_certificate:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(authority())
    return context


def only_tls_1_0(context):
    context.set_ciphers("ALL:@SECLEVEL=0")
    context.minimum_version = context.maximum_version = ssl.TLSVersion.TLSv1
    return context


class TlsServer(Server):
    """As Server, over TLS."""

    def __init__(self, answer, context=None):
        super().__init__(answer)
        self.context = context or server_context()
        self.address = f"https://127.0.0.1:{self.port}"

    def _serve(self, connection):
        secure = self.context.wrap_socket(connection, True, do_handshake_on_connect=False)
        try:
            secure.do_handshake()
        except OSError:
            secure.close()
            return
        super()._serve(secure)


def client_context(protocols=(), ca=None):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(ca or authority())
    if protocols:
        context.set_alpn_protocols(protocols)
    return context


class TlsSocket:
    """Stands in for a socket. Unlike an SSLSocket it can half-close, and tells a cut from an end.

    It shakes hands in the background, so that one thread can hold both ends.
    """

    RECORD = 16 * 1024
    _background = ThreadPoolExecutor(8)

    def __init__(self, raw, context, name=None, session=None):
        self.raw, self.was_notified, self._lock = raw, False, threading.Lock()
        self._in, self._out = ssl.MemoryBIO(), ssl.MemoryBIO()
        is_server = context.protocol == ssl.PROTOCOL_TLS_SERVER
        self._tls = context.wrap_bio(self._in, self._out, is_server, name, session)
        self._handshake = self._background.submit(self._shake_hands)
        self.fileno, self.getsockopt = raw.fileno, raw.getsockopt

    def _flush(self):
        if sealed := self._out.read():  # sending nothing would report a reset before its alert
            self.raw.sendall(sealed)

    def _shake_hands(self):
        while True:
            try:
                self._tls.do_handshake()
                return self._flush()
            except ssl.SSLWantReadError:
                self._flush()
                self._in.write(piece) if (piece := self.raw.recv(1 << 16)) else self._in.write_eof()
            except ssl.SSLError:
                self._flush()
                raise

    @property
    def tls(self):
        self._handshake.result()
        return self._tls

    def _seal(self, action, *arguments):
        with self._lock, suppress(ssl.SSLWantReadError):
            action(*arguments)
        with self._lock:
            return self._out.read()

    def sendall(self, data):
        self.raw.sendall(self._seal(self.tls.write, data))

    def send(self, data):
        self.sendall(data := data[:self.RECORD])
        return len(data)

    def recv(self, size):
        while not self.was_notified:
            try:
                with self._lock:
                    if data := self.tls.read(min(size, self.RECORD)):
                        return data
                self.was_notified = True
            except ssl.SSLZeroReturnError:
                self.was_notified = True
            except ssl.SSLWantReadError:
                if not (piece := self.raw.recv(1 << 18)):
                    break
                with self._lock:
                    self._in.write(piece)
        return b""

    def notify(self):
        unread = self._in.read()  # which unwrap would try to read
        self.raw.sendall(self._seal(self.tls.unwrap))
        self._in.write(unread)

    def shutdown(self, how):
        """Like FIN, close_notify waits behind unsent bytes without holding up the caller."""
        has_room = select.select([], [self.raw], [], 0)[1]
        ending = self._background.submit(lambda: (self.notify(), self.raw.shutdown(how)))
        if has_room:
            ending.result()

    def setsockopt(self, *arguments):
        """As before a reset, which no close_notify precedes."""
        self._handshake.result()
        self.raw.setsockopt(*arguments)
        self.notify = lambda: None

    def close(self):
        with suppress(OSError):
            self._handshake.result()
            self.raw.setblocking(False)
            if not any(fcntl.ioctl(self.raw, termios.FIONREAD, bytes(4))):  # else it is a reset
                self.notify()
        self.raw.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class TlsUpstream(Upstream):
    def __init__(self, context=None):
        super().__init__()
        self.context = context or server_context()
        self.address = f"https://127.0.0.1:{self.port}"

    def accept(self):
        return TlsSocket(super().accept(), self.context)


class TlsRecorder(Recorder):
    """Listens with `certificate()`, which spares making a CA. It trusts `authority()`."""

    def __init__(self, folder, upstream, *arguments, **options):
        flags = ["--cert", certificate(), "--key", key_of(certificate())]
        flags += ["--ca", authority()] if str(upstream).startswith("https") else []
        super().__init__(folder, upstream, *flags, *arguments, listen="https://0", **options)
        self.context = client_context()

    def connect(self, context=None, name="localhost"):
        return TlsSocket(super().connect(), context or self.context, name)


def plain_or_tls(folder, sides):
    """A recorder and its upstream, both yet to be entered. `sides` is one of SIDES."""
    upstream = TlsUpstream() if sides in ("TLS", "TLS upstream") else Upstream()
    address = getattr(upstream, "address", upstream.port)
    if sides in ("TLS", "TLS listener"):
        return TlsRecorder(folder, address), upstream
    return Recorder(folder, address, *(["--ca", authority()] if sides != "plain" else [])), upstream


SIDES = ["plain", "TLS", "TLS listener", "TLS upstream"]
