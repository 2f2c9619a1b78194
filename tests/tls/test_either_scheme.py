"""A recording over TLS judges a plain rewrite, and the reverse."""

import secrets
import shutil
import ssl
from contextlib import ExitStack
from http.client import HTTPSConnection
from unittest.mock import ANY
from urllib.parse import quote

import pytest

from support.program import corpus_path, extract, ofcap
from support.recorder import Recorder, receive
from support.stage import Client, Server, reply, result_of
from support.tls import TlsRecorder, TlsServer, authority, client_context


def site(own=None, other="https"):
    """It checks where a request comes from, as a framework does. `own` misstates its scheme."""
    sessions = set()

    def answer(request):
        scheme = "https" if isinstance(request.connection, ssl.SSLSocket) else "http"
        origin = f"{scheme}://{request.headers['Host']}"
        shown = f"{own or scheme}://{request.headers['Host']}"
        if request.headers["Origin"] != origin or request.headers["Referer"] != f"{origin}/":
            return reply("from elsewhere", 403)
        if request.target.startswith("/login"):
            sessions.add(session := secrets.token_hex(16))
            return reply(f'<a href="{shown}/me">me</a> <a href="{other}://cdn.test/">more</a>',
                         headers={"Set-Cookie": f"__Host-id={session}; Secure; Path=/",
                                  "Location": f"/?next={quote(shown, safe='')}",
                                  "Access-Control-Allow-Origin": origin}, content_type="text/html")
        if request.headers["Cookie"].partition("=")[2] not in sessions:
            return reply("who?", 401)
        return {"self": f"{shown}/me", "protocol": scheme}
    return answer


def serve(stack, is_tls, answer):
    server = stack.enter_context((TlsServer if is_tls else Server)(answer))
    return server.address if is_tls else server.port


def record(folder, is_tls, fixed_name):
    with ExitStack() as stack:
        upstream = serve(stack, is_tls, site())
        recorder = stack.enter_context(
            (TlsRecorder if is_tls else Recorder)(folder, upstream, name="visit"))
        client = Client(recorder.port)
        if is_tls:
            client.connection = HTTPSConnection("127.0.0.1", client.port, context=client_context())
        name = "game.test" if fixed_name else f"127.0.0.1:{recorder.port}"
        origin = f"{'https' if is_tls else 'http'}://{name}"
        headers = {"Host": name, "Origin": origin, "Referer": f"{origin}/"}
        client("/login", "", headers)
        client("/me", None, {**headers, "Cookie": client.header("Set-Cookie").partition(";")[0]})
        assert client.response.status == 200
        client.close()
    extract(folder)


@pytest.mark.parametrize("fixed_name", [True, False], ids=["fixed name", "address"])
@pytest.mark.parametrize("was_tls", [True, False], ids=["TLS recording", "plain recording"])
def test_a_lone_host_of_the_other_scheme(tmp_path, was_tls, fixed_name):
    record(tmp_path, was_tls, fixed_name)

    def differences(is_tls, *source, **faults):
        with ExitStack() as stack:
            result = result_of(ofcap("replay", *source, "--dir", tmp_path, "--json", "--insecure",
                                     "--to", serve(stack, is_tls, site(**faults)), status=None))
        return result.places()

    assert differences(not was_tls, "visit") == differences(not was_tls) == []
    assert differences(not was_tls, other="http") == [(1, ANY, "value")]
    assert (1, "Location", "value") in differences(was_tls, own="http" if was_tls else "https")


@pytest.mark.parametrize("old_is_tls", [True, False])
def test_check_with_and_without_the_old_server(tmp_path, old_is_tls):
    folder, clone = tmp_path / "mine", tmp_path / "clone"
    record(folder, True, False)

    def check(where, hosts, *flags):
        (where / "ofcap.ini").write_text("".join(
            f"[host {name}]\naddress = {at}\nreset = true\n" for name, at in hosts.items()))
        return result_of(ofcap("check", "--dir", where, "--json", "--ca", authority(), *flags,
                               "--runs", 3, status=None))

    with ExitStack() as stack:
        old, new = serve(stack, old_is_tls, site()), serve(stack, not old_is_tls, site())
        check(folder, {"old": old}, "--learn")
        shutil.copytree(folder, clone, ignore=shutil.ignore_patterns("raw"))
        for result in check(folder, {"old": old, "new": new}), check(clone, {"new": new}):
            assert result["passed"] and not result["drift"], result.text
        wrong = check(clone, {"new": serve(stack, True, site(own="http"))})
        assert (1, "Location", "value") in wrong.places()


def test_a_server_on_port_443_left_its_port_out(tmp_path):
    answer = reply("", 302, {"Location": "https://game.test/next"})
    with TlsServer(lambda _: answer) as server, TlsRecorder(tmp_path, server.address) as recorder:
        with recorder.connect() as client:
            client.sendall(b"GET / HTTP/1.1\r\nHost: game.test\r\n\r\n")
            receive(client, len(answer))
    extract(tmp_path)
    corpus = corpus_path(tmp_path)
    corpus.write_text(corpus.read_text().replace(f':{server.port}"', ':443"'))
    for shift, status in [(0, 0), (1, 1)]:
        with Server(None) as new:
            location = f"http://game.test:{new.port + shift}/next"
            new.answer = lambda _: reply("", 302, {"Location": location})
            ofcap("replay", "--dir", tmp_path, "--to", new.port, status=status)
