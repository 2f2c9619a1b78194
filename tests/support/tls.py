"""Certificates made by the `openssl` command, and a small server that presents them."""

import atexit
import functools
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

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
