"""Replaying to a server that speaks TLS: trust, names, client certificates and hosts."""

import json
import re
import socket
import ssl
import subprocess
import sys
from pathlib import Path

import pytest

from support.program import ofcap
from support.stage import Closing, Server, Stage, reply
from support.tls import (
    TlsServer, authority, certificate, key_of, only_tls_1_0, server_context
)

HOST = f"{sys.executable} {Path(__file__).with_name('host.py')}"
LARGE = "0123456789 " * 100_000


def echo(request):
    return reply(request.body or "hello")


def visit(client):
    client("/", headers={"Host": "game.test"})
    client("/", LARGE, headers={"Host": "game.test"})
    client("/", headers={"Host": "game.test"})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Stage(tmp_path_factory.mktemp("captures"), lambda host: echo, visit).folder


def replay(folder, address, *flags, status=0):
    return ofcap("replay", "--dir", folder, "--to", address, *flags, status=status)


def test_the_recorded_host_is_asked_for_and_large_bodies_cross(folder):
    with TlsServer(echo, server_context("DNS:game.test", ["h3", "http/1.1"])) as server:
        replay(folder, server.address, "--ca", authority())
    assert server.context.asked == ["game.test"]
    assert [request.body for request in server.requests] == [b"", LARGE.encode(), b""]


def test_a_server_that_closes_unannounced_gets_each_request_once(folder):
    with TlsServer(lambda request: Closing(echo(request))) as server:
        replay(folder, server.address, "--ca", authority())
    assert len(server.requests) == 3


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("context, flags, complaint, cure", [
    (server_context, [], "is not trusted .*--ca FILE", ["--insecure"]),
    (lambda: server_context("DNS:other.test"), ["--ca", authority],
     "is for other.test, and not for game.test", ["--server-name", "other.test"]),
    (lambda: server_context(self_signed=True), [], "self-signed",
     ["--ca", lambda: certificate("DNS:localhost,IP:127.0.0.1", True)]),
    (lambda: server_context(wants_certificate=True), ["--ca", authority],
     "asks for a client certificate",
     ["--client-cert", certificate, "--client-key", lambda: key_of(certificate())]),
    (lambda: only_tls_1_0(server_context()), ["--ca", authority], "--legacy-tls", ["--legacy-tls"]),
], ids=["unknown issuer", "another name", "self-signed", "client certificate", "TLS 1.0"])
def test_a_failed_handshake_names_its_cause_and_cure(folder, context, flags, complaint, cure):
    flags, cure = ([word() if callable(word) else word for word in each] for each in (flags, cure))
    with TlsServer(echo, context()) as server:
        errors = replay(folder, server.address, *flags, status=2).stderr
        assert re.search(f"the TLS handshake with 127.0.0.1:{server.port} failed: .*{complaint}",
                         errors), errors
        assert not server.requests
        replay(folder, server.address, *flags, *cure)


def test_a_plain_or_silent_port_is_told_from_a_tls_one(folder):
    with Server(echo) as server:
        server._serve_one = lambda connection, _: connection.sendall(reply("", 400))
        assert "does not speak TLS" in replay(folder, f"https://{server.port}", status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"https://{silent.getsockname()[1]}"
        errors = replay(folder, address, "--insecure", "--timeout", 0.1, status=2).stderr
    assert "did not answer the handshake" in errors


@pytest.mark.parametrize("save", [
    lambda pem: b"\xef\xbb\xbf" + pem.replace("\n", "\r\n").encode(),
    lambda pem: pem.encode("utf-16"),
    lambda pem: ("Bag Attributes\n" + pem.replace("\n", " \n    ")).rstrip().encode(),
    ssl.PEM_cert_to_DER_cert,
    lambda pem: (certificate("DNS:a").read_text().strip() + pem).replace("\n", "\r").encode(),
], ids=["BOM and CRLF", "UTF-16", "pasted", "DER", "CR, and joined without a break"])
def test_a_certificate_is_read_however_it_was_saved(folder, tmp_path, save):
    (tmp_path / "ca").write_bytes(save(authority().read_text()))
    with TlsServer(echo) as server:
        replay(folder, server.address, "--ca", tmp_path / "ca")


def test_files_that_will_not_do_are_named(folder, tmp_path):
    (tmp_path / "cut.pem").write_text(authority().read_text()[:300])
    subprocess.run(["openssl", "pkcs12", "-export", "-in", certificate(), "-passout", "pass:a",
                    "-inkey", key_of(certificate()), "-out", tmp_path / "a.p12"], check=True)
    for flags, complaint in [
        (["--client-cert", tmp_path / "a.p12"], "'openssl pkcs12 -nodes"),
        (["--ca", tmp_path / "absent"], "cannot read the certificate"),
        (["--ca", key_of(authority())], "holds no certificate"),
        (["--ca", tmp_path / "cut.pem"], "is damaged"),
        (["--client-cert", certificate()], "holds no private key"),
        (["--client-cert", certificate(), "--client-key", key_of(authority())], "is not that of"),
        (["--client-key", key_of(authority())], "add --client-cert"),
    ]:
        assert complaint in replay(folder, "https://1", *flags, status=2).stderr


def replay_to_host(folder, tmp_path, keys, *flags, status):
    (tmp_path / "rules.ini").write_text(f"[host old]\n{keys}\n")
    return replay(folder, "old", "--rules", tmp_path / "rules.ini", "--index", 1, "--json", *flags,
                  status=status)


@pytest.mark.parametrize("ready", ["", "ready = /"])
def test_a_started_host_is_trusted_by_the_certificate_that_it_writes(folder, tmp_path, ready):
    own = certificate("DNS:game.test", self_signed=True)
    keys = f"start = cp {own} $STATE/c.pem && exec {HOST} {own} {key_of(own)}\ntls = yes\n{ready}"
    errors = replay_to_host(folder, tmp_path, keys, status=2).stderr
    assert "did not come up" in errors and "'ca = FILE' in [host old]" in errors
    run = replay_to_host(folder, tmp_path, f"{keys}\nca = $STATE/c.pem", status=None)
    assert not [each for each in json.loads(run.stdout)["differences"] if each["at"] == "status"]
    log = max((folder / "raw" / "hosts").iterdir(), key=lambda path: path.stat().st_mtime_ns)
    assert "asked for game.test" in log.read_text()


def test_a_server_that_has_a_certificate_only_for_a_name(folder, tmp_path):
    """Caddy answers any other hello with this alert."""
    context = server_context()
    context.sni_callback = (
        lambda _, name, __: None if name == "localhost" else ssl.ALERT_DESCRIPTION_INTERNAL_ERROR)
    with TlsServer(echo, context) as server:
        errors = replay_to_host(folder, tmp_path, f"address = {server.address}\nready = /",
                                "--insecure", status=2).stderr
    assert [request.target for request in server.requests] == ["/"], "it was found to be ready"
    assert "no certificate for game.test; give its name with 'server_name = NAME'" in errors


def test_a_running_host_takes_its_keys_and_else_the_flags(folder, tmp_path):
    with TlsServer(echo, server_context("DNS:other.test", wants_certificate=True)) as server:
        keys = (f"address = {server.address}\nready = /\nserver_name = other.test\n"
                f"client_cert = {certificate()}\nclient_key = {key_of(certificate())}")
        replay_to_host(folder, tmp_path, keys, "--ca", authority(), status=0)
    assert server.context.asked == ["other.test"] * 2


@pytest.mark.parametrize("keys, complaint", [
    ("start = x\nca = a.pem", "goes only with 'tls = yes'"),
    ("address = 1\ninsecure = yes", "goes only with an https:// address"),
    ("start = x\ntls = maybe", "yes or no"),
])
def test_keys_that_would_do_nothing_are_refused(folder, tmp_path, keys, complaint):
    assert complaint in replay_to_host(folder, tmp_path, keys, status=2).stderr
