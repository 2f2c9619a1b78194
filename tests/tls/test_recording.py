"""The recorder with TLS on either side: what is agreed, how ends cross, and what a failure says."""

import re
import signal
import socket
import ssl
import stat
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from support.program import ROOT, extract, ofcap, read_corpus
from support.recorder import Recorder, Upstream, connect, receive, receive_rest, transfer
from support.tls import (
    SIDES, TlsRecorder, TlsSocket, TlsUpstream, authority, certificate, client_context, key_of,
    only_tls_1_0, plain_or_tls, server_context
)

REQUEST = b"GET /a HTTP/1.1\r\nHost: game.test\r\n\r\n"
PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def exchange(client, server):
    transfer(client, server, REQUEST)
    transfer(server, client, RESPONSE)


@contextmanager
def through(folder, context=None, *flags):
    with TlsUpstream(context) as upstream:
        with TlsRecorder(folder, upstream.address, *flags) as recorder:
            yield recorder, upstream


@pytest.mark.parametrize("sides", SIDES[1:])
def test_the_plain_bytes_are_kept_with_each_side_s_scheme(tmp_path, sides):
    recorder, upstream = plain_or_tls(tmp_path, sides)
    with upstream, recorder, recorder.connect() as client, upstream.accept() as server:
        exchange(client, server)
    near = "http" if sides == "TLS upstream" else "https"
    far = "http" if sides == "TLS listener" else "https"
    [line] = extract(tmp_path)
    assert (line["scheme"], line.get("upstream_scheme", near)) == (near, far)
    assert (line["response"]["body"], line["anomalies"]) == ("ok", [])
    assert "warning" not in recorder.messages

    def output(*arguments):
        return ofcap(*arguments, "--dir", tmp_path).stdout
    assert f"{far}://127.0.0.1:{upstream.port}" in output("export", "--format", "curl")
    assert f'"{near}://game.test/a"' in output("export", "--format", "har")
    assert "https://127.0.0.1:" in output("show", "1")
    output("audit")


def test_records_larger_than_a_part_are_kept_whole(tmp_path):
    body = b"0123456789" * 5000
    with Upstream() as upstream, TlsRecorder(tmp_path, upstream.port, "--rotate", "4K") as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            transfer(client, server, b"POST / HTTP/1.1\r\nContent-Length: 50000\r\n\r\n" + body)
    assert extract(tmp_path)[0]["request"]["body"] == body.decode()


@pytest.mark.parametrize("offered, spoken, flags, agreed", [
    (["h2", "http/1.1"], ["h2", "http/1.1"], [], "h2"),
    (["h2", "http/1.1"], ["http/1.1", "h2"], [], "http/1.1"),
    (["h2", "http/1.1"], [], [], None),
    ([], ["h2"], [], None),
    (["h2", "http/1.1"], ["h2", "http/1.1"], ["--alpn", "http/1.1"], "http/1.1"),
])
def test_both_agree_on_what_they_would_have(tmp_path, offered, spoken, flags, agreed):
    with through(tmp_path, server_context(protocols=spoken), *flags) as (recorder, upstream):
        with recorder.connect(client_context(offered)) as client, upstream.accept() as server:
            assert [end.tls.selected_alpn_protocol() for end in (client, server)] == [agreed] * 2
    assert upstream.context.asked == ["localhost"]


def test_a_plain_side_speaks_http_1_unless_it_is_said_or_known_not_to(tmp_path):
    for flags, cases in [([], {"h2 http/1.1": "http/1.1", "grpc-exp h2": "h2", "game": "game"}),
                         (["--alpn", "h2"], {"http/1.1 h2": "h2", "http/1.1": None})]:
        with Upstream() as upstream, TlsRecorder(tmp_path, upstream.port, *flags) as recorder:
            for offered, agreed in cases.items():
                with recorder.connect(client_context(offered.split())) as client, upstream.accept():
                    assert client.tls.selected_alpn_protocol() == agreed
    for flags, cases in [([], {REQUEST: None, b"": None, PREFACE: "h2"}),
                         (["--alpn", "h2"], {b"": "h2"})]:
        with TlsUpstream(server_context(protocols=["h2", "http/1.1"])) as upstream:
            with Recorder(tmp_path, upstream.address, "--insecure", *flags) as recorder:
                for first, agreed in cases.items():
                    with recorder.connect() as client:
                        client.sendall(first)
                        with upstream.accept() as server:
                            assert server.tls.selected_alpn_protocol() == agreed
                            assert receive(server, len(first)) == first


def test_the_local_ca_is_made_once_and_names_what_is_asked_for(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    folder = tmp_path / "raw" / "tls"
    context = server_context("DNS:game.test,IP:127.0.0.1")
    with TlsUpstream(context) as upstream, ExitStack() as stack:
        for name in ["game.test", "127.0.0.1", "a" * 63 + ".long.test"]:
            recorder = stack.enter_context(
                Recorder(tmp_path, upstream.address, "--ca", authority(), listen="https://0"))
            if name == "game.test":
                trusting = client_context(ca=folder / "ca.pem")
                trusting.verify_flags |= ssl.VERIFY_X509_STRICT
            with TlsSocket(recorder.connect(), trusting, name) as client:
                with upstream.accept() as server:
                    exchange(client, server)
    assert context.asked[:2] == ["game.test", None]
    assert stat.S_IMODE((folder / "ca-key.pem").stat().st_mode) == 0o600
    status = subprocess.run(["git", "status", "--porcelain"], cwd=tmp_path, capture_output=True)
    assert status.stdout == b""

    subprocess.run(["git", "add", "-f", folder / "ca-key.pem"], cwd=tmp_path, check=True)
    extract(tmp_path)
    assert "git tracks this key" in ofcap("audit", "--dir", tmp_path, status=1).stdout
    (folder / "ca-key.pem").write_bytes(key_of(authority()).read_bytes())
    run = ofcap("record", "--dir", tmp_path, "--listen", "https://0", "--upstream", 1, status=2)
    assert "is not the key of" in run.stderr and f"Remove {folder}" in run.stderr


@pytest.mark.parametrize("client_ends", [True, False])
@pytest.mark.parametrize("notifies", [True, False])
def test_close_notify_and_a_cut_each_cross_as_such(tmp_path, client_ends, notifies):
    with through(tmp_path) as (recorder, upstream):
        with recorder.connect() as client, upstream.accept() as server:
            first, second = (client, server) if client_ends else (server, client)
            first.sendall(b"last")
            first.notify() if notifies else first.raw.shutdown(socket.SHUT_WR)
            assert receive_rest(second) == (b"last", "fin")
            assert second.was_notified == notifies
            transfer(second, first, b"still open this way")


def test_a_body_that_only_a_cut_ends_is_marked(tmp_path):
    to_the_close = b"HTTP/1.0 200 OK\r\n\r\nok"
    recorder, upstream = plain_or_tls(tmp_path, "TLS upstream")
    with upstream, recorder:
        for response, notifies in [(to_the_close, False), (to_the_close, True), (RESPONSE, False)]:
            with recorder.connect() as client:
                client.sendall(REQUEST)
                with upstream.accept() as server:
                    receive(server, len(REQUEST))
                    server.sendall(response)
                    server.notify() if notifies else server.raw.shutdown(socket.SHUT_WR)
                    assert receive_rest(client) == (response, "fin")
    assert [[each["kind"] for each in line["anomalies"]] for line in extract(tmp_path)] == [
        ["tls-cut"], [], []]


def test_the_alert_that_answers_a_cut_is_no_failure(tmp_path):
    context = server_context()
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    with through(tmp_path, context) as (recorder, upstream), recorder.connect() as client:
        with context.wrap_socket(Upstream.accept(upstream), server_side=True,
                                 suppress_ragged_eofs=False) as server:
            exchange(client, server)
            client.raw.shutdown(socket.SHUT_WR)
            with pytest.raises(ssl.SSLError):
                server.recv(1)
        assert receive_rest(client) == (b"", "fin")
    assert "warning" not in recorder.messages + ofcap("extract", "--dir", tmp_path).stderr


def test_a_record_that_was_tampered_with_is_a_reset_after_the_sound_ones(tmp_path):
    with through(tmp_path) as (recorder, upstream):
        with recorder.connect() as client, upstream.accept() as server:
            client.sendall(REQUEST)
            client.raw.sendall(b"\x17\x03\x03\x00\x20" + bytes(32))
            assert receive_rest(server) == (REQUEST, "reset")
        recorder.wait_for("TLS with a client of .* broke down")
    assert "TLS that broke down" in ofcap("extract", "--dir", tmp_path).stderr


def assert_told(recorder, folder, side, cause):
    """At once, and by each command that reads the capture."""
    recorder.wait_for(f"the TLS handshake with (a|the) {side} .* failed: .*{cause}")
    recorder.stop()
    for command in (["extract"], ["ls", recorder.path]):
        errors = ofcap(*command, "--dir", folder).stderr
        assert re.search(f"with the {side} failed on 1 connection.*{cause}", errors), errors


def test_a_client_that_does_not_trust_the_certificate_is_told_of(tmp_path):
    with through(tmp_path) as (recorder, upstream):
        connect(recorder.port).close()  # to see whether the port is open, which is no failure
        upstream.accept()
        with recorder.connect(ssl.create_default_context()) as client, upstream.accept():
            with pytest.raises(ssl.SSLCertVerificationError):
                client.tls
        assert_told(recorder, tmp_path, "client", "does not trust")


@pytest.mark.parametrize("context, cause", [
    (lambda: server_context(self_signed=True), "is not trusted"),
    (lambda: server_context("DNS:other.test"), "is for other.test, and not for localhost"),
])
def test_a_server_that_is_not_trusted_gets_no_byte(tmp_path, context, cause):
    with through(tmp_path, context()) as (recorder, upstream):
        with recorder.connect() as client, upstream.accept() as server:
            for end in (client, server):
                with pytest.raises(ssl.SSLError, match="ALERT"):
                    end.tls
        assert_told(recorder, tmp_path, "upstream", cause)


def test_a_server_s_demand_for_a_client_certificate_is_told_and_met(tmp_path):
    with through(tmp_path, server_context(wants_certificate=True)) as (recorder, upstream):
        with recorder.connect(), upstream.accept():
            assert_told(recorder, tmp_path, "upstream", "asks for a client certificate")
    flags = ["--client-cert", certificate(), "--client-key", key_of(certificate())]
    with through(tmp_path, server_context(wants_certificate=True), *flags) as (recorder, upstream):
        with recorder.connect() as client, upstream.accept() as server:
            exchange(client, server)
            assert server.tls.getpeercert()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tls_1_0_needs_its_flag(tmp_path):
    old_client = only_tls_1_0(client_context())
    with through(tmp_path) as (recorder, upstream):
        with recorder.connect(old_client), upstream.accept():
            assert_told(recorder, tmp_path, "client", "--legacy-tls")
    with through(tmp_path, only_tls_1_0(server_context()), "--legacy-tls") as (recorder, upstream):
        with recorder.connect(old_client) as client, upstream.accept() as server:
            exchange(client, server)
            assert client.tls.version() == server.tls.version() == "TLSv1"


def test_a_plain_client_at_a_tls_listener_is_told_of(tmp_path):
    with Upstream() as upstream, TlsRecorder(tmp_path, upstream.port) as recorder:
        with connect(recorder.port) as client, upstream.accept() as server:
            client.sendall(REQUEST)
            assert receive_rest(server) == (b"", "fin")
        assert_told(recorder, tmp_path, "client", "speaks plain HTTP")


def test_a_plain_server_behind_an_https_address_is_told_of(tmp_path):
    with Upstream() as upstream, Recorder(tmp_path, f"https://{upstream.port}") as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            server.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
            assert receive_rest(client) == (b"", "reset")
        assert_told(recorder, tmp_path, "upstream", "does not speak TLS")


def test_tls_at_a_plain_listener_is_passed_on_and_told_of(tmp_path):
    with TlsUpstream() as upstream, Recorder(tmp_path, upstream.port) as recorder:
        with TlsSocket(recorder.connect(), client_context(), "localhost") as client:
            with upstream.accept() as server:
                exchange(client, server)
        recorder.wait_for("speaks TLS, .* begin --listen with https://")


def test_stopping_in_the_middle_of_a_handshake_is_clean(tmp_path):
    with Upstream() as upstream, TlsRecorder(tmp_path, f"https://{upstream.port}") as recorder:
        with recorder.connect(), upstream.accept() as server:
            assert receive(server, 1) == b"\x16"
            recorder.process.terminate()
            assert recorder.stop(signal.SIGINT) == 0


def test_a_session_is_resumed_on_both_sides_or_on_neither(tmp_path):
    with through(tmp_path) as (recorder, upstream):
        session = None
        for resumes in (False, True, False):
            offered = session if resumes else None
            client = TlsSocket(connect(recorder.port), recorder.context, "localhost", offered)
            with client, upstream.accept() as server:
                exchange(client, server)
                assert client.tls.session_reused == server.tls.session_reused == resumes
                session = client.tls.session


def test_a_capture_with_tls_from_its_first_release_reads_as_it_did(tmp_path):
    run = ofcap("extract", "--dir", tmp_path, ROOT / "tests" / "fixtures" / "capture-v1-tls.ofcap")
    assert "the TLS handshake with the client failed on 1 connection (first: 2)" in run.stderr
    [line] = read_corpus(tmp_path)
    assert (line["scheme"], line["upstream_scheme"]) == ("https", "http")
