"""The curl script, run against a server of the test's own: what arrives is what was recorded."""

import base64
import gzip
import json
import os
import re
import socketserver
import subprocess
import threading
from urllib.parse import parse_qs

import h11
import pytest

from support.capture_file import CaptureWriter
from support.corpus import valid_extract
from support.interop import request, response
from support.program import corpus_path, ofcap

HOSTILE = b"""'"$(touch ran)`touch ran`;touch ran;'\\'' ${HOME} %s \\n \\ ! * {a,b} [1-2]"""


class Keeper(socketserver.BaseRequestHandler):
    def handle(self):
        connection, received = h11.Connection(h11.SERVER), b""
        while not isinstance(event := self.next_event(connection), h11.EndOfMessage):
            if event is not h11.NEED_DATA:
                continue
            data = self.request.recv(65536)
            received += data
            connection.receive_data(data)
        self.server.received.append(received)
        self.request.sendall(b"HTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n")

    @staticmethod
    def next_event(connection):
        try:
            return connection.next_event()
        except h11.RemoteProtocolError:
            return h11.EndOfMessage()


@pytest.fixture
def server():
    with socketserver.TCPServer(("127.0.0.1", 0), Keeper) as server:
        server.received = []
        server.address = "%s:%d" % server.server_address
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def record(folder, server, *requests):
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        for sent in requests:
            capture.conversation((sent, response(b"")), upstream=server.address)
    valid_extract(folder)


def export(folder, *flags):
    return ofcap("export", "--dir", folder, "--format", "curl", "-o", folder / "send.sh", *flags)


def run(folder, shell="sh", **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    result = subprocess.run(
        [shell, "send.sh", "--max-time", "60"], cwd=folder, env=environment, capture_output=True
    )
    assert result.returncode == 0, result.stderr
    assert not (folder / "ran").exists()
    return result.stderr.decode()


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_captured_text_stays_text(tmp_path, server, shell):
    (tmp_path / "file").write_text("X-Leak: the file was read")
    requests = [
        request("/" + HOSTILE.decode().replace(" ", "") + "?a='$(id)'&[1-2]", HOSTILE),
        request("/a/../b//c/./", headers=b"X-A: " + HOSTILE + b"\r\nX-$(id)`id`': @file\r\n"),
        request("/empty?", headers=b"X-Empty:\r\nX-B: \xe9\x1b[2J\r\nx-b: \xc3\xa9\r\n"),
        request("/\xe9#fragment", method="PU`R'$GE"),
        request("*", method="OPTIONS"),
        request("http://other.test/absolute"),
        request("/head", method="HEAD"),
        request("/get", b"with a body", method="GET"),
        request("/none", method="POST", headers=b"Content-Length: 0\r\n"),
        b"GET /old HTTP/1.0\r\nHost: app.test\r\nAccept-Encoding: gzip\r\n\r\n",
        request("/chunked", method="PUT", headers=b"Transfer-Encoding: chunked\r\n")
        + b"2\r\nab\r\n0\r\n\r\n",
        request("/gzip", gzip.compress(b"packed"), headers=b"Content-Encoding: gzip\r\n"),
        *(request("/body", body) for body in [
            b"@file", b"-n", b"\n\nEOF\r\nline\n\n", b"\x001\\c", "\u00e9\u202e".encode(),
            bytes(range(256)) * 600,
        ]),
    ]
    record(tmp_path, server, *requests)
    export(tmp_path)
    assert run(tmp_path, shell) == ""
    assert server.received == requests
    assert not re.search(r"[\x00-\x09\x0b-\x1f\x7f\u202e]", (tmp_path / "send.sh").read_text())


def test_secrets_come_from_the_environment_and_give_the_recorded_bytes(tmp_path, server):
    requests = [
        request("/login", b'{"password":"pw\\"AAAA\\\\1111","oneTimeCode":424242}'),
        request("/a?api_key=k%2FAAAA%201111&n=1", headers=b"Authorization: Bearer t/AAAA+1111\r\n"),
        request("/b", headers=b"Cookie: sid=c/AAAA+1111==; theme=dark\r\n"),
        request("/login", b"u=b&password=pw+BBBB%262222"),
    ]
    record(tmp_path, server, *requests)
    export(tmp_path)
    assert "AAAA" not in (tmp_path / "send.sh").read_text()
    said = run(
        tmp_path,
        OFCAP_SECRET_PASSWORD='pw"AAAA\\1111', OFCAP_SECRET_ONETIMECODE="424242",
        OFCAP_SECRET_API_KEY="k/AAAA 1111", OFCAP_SECRET_AUTHORIZATION="t/AAAA+1111",
        OFCAP_SECRET_SID="c/AAAA+1111==", OFCAP_SECRET_THEME="dark",
        OFCAP_SECRET_PASSWORD_2="pw BBBB&2222",
    )
    assert said == ""
    assert [sorted(each.split(b"\r\n")) for each in server.received] == [
        sorted(each.split(b"\r\n")) for each in requests
    ]


def test_the_script_takes_what_ofcap_secrets_wrote(tmp_path, server):
    requests = [
        request("/a", headers=b"Authorization: Basic " + base64.b64encode(b"ann:pw-AAAA1111")
                + b"\r\n"),
        request("/b", b'{"chosen":"pw-BBBB2222"}'),
        request("/c", b'{"password":"pw-BBBB2222"}'),
    ]
    record(tmp_path, server, *requests)
    export(tmp_path)
    ofcap("secrets", "--dir", tmp_path)
    lines = (tmp_path / "secrets.env").read_text().splitlines()
    assert run(tmp_path, **dict(line.split("=", 1) for line in lines if line[0] != "#")) == ""
    assert server.received == requests


def test_a_new_secret_is_escaped_for_each_place(tmp_path, server):
    nested = json.dumps({"payload": json.dumps({"password": "pw-AAAA1111"})}).encode()
    record(
        tmp_path, server,
        request("/", gzip.compress(nested), headers=b"Content-Encoding: gzip\r\n"),
        request("/", b"password=pw-AAAA1111&u=a"),
    )
    export(tmp_path)
    secret = HOSTILE.decode() + "&+#\u00e9\n"
    run(tmp_path, OFCAP_SECRET_PASSWORD=secret)
    packed, form = (each.split(b"\r\n\r\n", 1)[1] for each in server.received)
    assert json.loads(json.loads(gzip.decompress(packed))["payload"]) == {"password": secret}
    assert parse_qs(form.decode()) == {"password": [secret], "u": ["a"]}


@pytest.mark.parametrize("variables", [{}, {"OFCAP_SECRET_X_UT_SID": ""}])
def test_a_secret_that_is_not_set_is_named_and_its_placeholder_sent(tmp_path, server, variables):
    sent = request("/tok-AAAA1111", headers=b"Cookie: a=tok-AAAA1111\r\nX-UT-SID: tok-AAAA1111\r\n")
    record(tmp_path, server, sent)
    export(tmp_path)
    assert run(tmp_path, **variables) == "OFCAP_SECRET_X_UT_SID is not set\n"
    assert server.received == [sent.replace(b"tok-AAAA1111", b"__REDACTED_1__")]


def test_the_filters_and_the_base_url_choose_what_goes_where(tmp_path, server):
    with CaptureWriter(tmp_path / "raw" / "visit.ofcap") as capture:
        capture.conversation((request("/a"), response()), (request("/b", b"x"), response()))
    export(tmp_path, "visit", "--method", "POST")
    run(tmp_path, OFCAP_BASE_URL=f"http://{server.address}/")
    assert server.received == [request("/b", b"x")]


def test_what_curl_cannot_send_is_left_out_and_told(tmp_path, server):
    (tmp_path / "file: 1").write_text("X-Leak: the file was read")
    record(
        tmp_path, server,
        request("/a", headers=b"@file: 1\r\nX-Nul: a\0b\r\n"),
        request("/b", b"???", headers=b"Content-Encoding: unknown\r\n"),
    )
    said = export(tmp_path).stderr
    assert "transaction 1: the script leaves out a header" in said
    assert "transaction 2: the script leaves out a request whose body is withheld" in said
    run(tmp_path)
    assert server.received == [request("/a")]


def test_an_edited_corpus_cannot_put_commands_in_the_script(tmp_path, server):
    record(tmp_path, server, request(headers=b"X-UT-SID: tok-AAAA1111\r\n"))
    corpus = corpus_path(tmp_path)
    edited = corpus.read_text().replace("__REDACTED_1__", "$(touch ran)  ")
    corpus.write_text(edited.replace(server.address, "$(touch ran)"))
    export(tmp_path)
    run(tmp_path, OFCAP_BASE_URL=f"http://{server.address}")
    assert b"X-UT-SID: $(touch ran)" in server.received[0]
