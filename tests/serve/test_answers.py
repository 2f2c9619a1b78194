"""A served answer has fresh secrets, the client's own values, the time and the address of now."""

import base64
import gzip
import json
import re
import secrets
import time
import uuid
from email.utils import formatdate, parsedate_to_datetime
from urllib.parse import quote

import pytest

from support.program import corpus_path, ofcap, read_corpus
from support.recorder import Recorder
from support.serving import Serving, corpus_alone, record
from support.stage import Client, Server, reply
from support.values import content_md5, iso_at

YEAR = 365 * 86400
GZIP = {"Accept-Encoding": "gzip"}


def web64(data):
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def claims_of(token):
    return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))


ISSUED = {
    "session_token": secrets.token_hex(20), "refresh_token": str(uuid.uuid4()), "pin": 48151623,
    "password": "$2b$10$f3A9k2Lm7Qx1Zp8Rt5Vb6Nc4Hd0Je2Gs9WyU./aB3dE5gH7jK9mN1",
    "id_token": ".".join([web64(b'{"alg":"HS256"}'), web64(json.dumps(
        {"sub": "ann", "exp": int(time.time()) + 900}).encode()), secrets.token_urlsafe(32)])}


def answer(request):
    asked = json.loads(request.body or "{}")
    host = request.headers["Host"]
    if request.target == "/login":
        return reply(ISSUED, headers={
            "Set-Cookie": f"sid={ISSUED['session_token']}; Domain=shop.test; Secure; Path=/",
            "Strict-Transport-Security": "max-age=9"})
    if request.target == "/rpc":
        return {"jsonrpc": "2.0", "id": asked["id"], "result": {"id": 1, "was": asked["params"]}}
    if request.target == "/links":
        return reply(f'<a href="http://{host}/x?to={quote(f"http://{host}/", "")}">a@shop.test</a>',
                     302, {"Location": "https://shop.test/in"}, "text/html")
    body = gzip.compress(json.dumps({"ref": asked.get("ref"), "pad": "x" * 99}).encode())
    return reply(body, headers={"Content-Encoding": "gzip", "Content-MD5": content_md5(body),
                                "X-Request-Id": request.headers.get("X-Request-Id", "none")})


def call(client, number, key, password):
    return client("/rpc", {"jsonrpc": "2.0", "id": number, "method": "put",
                           "params": {"uid": key, "password": password}})


def visit(client):
    client("/login", {})
    client("/me", None, {"Cookie": f"sid={ISSUED['session_token']}",
                         "Authorization": f"Bearer {ISSUED['id_token']}"})
    call(client, 1, str(uuid.uuid4()), "plum-Walrus-77")
    client("/links", None, {"Host": "shop.test"})
    client("/packed", {"ref": str(uuid.uuid4())}, GZIP | {"X-Request-Id": "r-1"})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return record(tmp_path_factory.mktemp("answers"), answer, visit)


@pytest.fixture(scope="module")
def port(folder):
    with Serving(corpus_alone(folder)) as serving:
        yield serving.port


def test_a_placeholder_becomes_a_fresh_value_of_its_format(port):
    first, second = (client := Client(port))("/login", {}), Client(port)("/login", {})
    assert all(len({ISSUED[name], first[name], second[name]}) == 3 for name in ISSUED
               if name != "pin")
    assert re.fullmatch("[0-9a-f]{32}", first["session_token"])
    assert uuid.UUID(first["refresh_token"]).version == 4
    assert isinstance(first["pin"], int) and first["pin"] > 0
    assert re.fullmatch(r"\$2b\$10\$[./\w]{53}", first["password"])
    assert claims_of(first["id_token"])["exp"] > time.time()
    assert client.header("Set-Cookie") == f"sid={first['session_token']}; Path=/"
    assert client.header("Strict-Transport-Security") is None


def test_a_capture_gives_credentials_their_shape_and_other_secrets_as_they_were(folder):
    with Serving(folder, "visit") as serving:
        got = Client(serving.port)("/login", {})
    assert got["session_token"] != ISSUED["session_token"] and len(got["session_token"]) == 40
    assert claims_of(got["id_token"])["sub"] == "ann" and got["id_token"] != ISSUED["id_token"]
    assert (got["password"], got["pin"]) == (ISSUED["password"], ISSUED["pin"])
    assert "warning" not in serving.messages


@pytest.mark.parametrize("source, warns", [(["visit"], True), ([], False)])
def test_it_warns_before_it_serves_secrets_beyond_loopback(folder, source, warns):
    # An address of the range for documentation, which no machine has: nothing is opened.
    run = ofcap("serve", *source, "--dir", folder, "--listen", "192.0.2.1:80", status=2)
    assert ("can read this capture's secrets" in run.stderr) == warns


@pytest.mark.parametrize("number", [1, 77, "a-1"])
def test_what_the_client_chose_is_echoed(port, number):
    was = {"uid": str(uuid.uuid4()), "password": 'say "hi"\\'}
    assert call(Client(port), number, *was.values()) == {
        "jsonrpc": "2.0", "id": number, "result": {"id": 1, "was": was}}


def test_the_recorded_address_becomes_its_own(port):
    own = f"http://127.0.0.1:{port}"
    page = (client := Client(port))("/links")
    assert page == f'<a href="{own}/x?to={quote(own + "/", "")}">a@shop.test</a>'
    assert client.header("Location") == own + "/in"


@pytest.mark.parametrize("headers", [GZIP, {}])
def test_length_coding_and_digest_are_right(port, headers):
    client, ref = Client(port), str(uuid.uuid4())
    client.connection.request("POST", "/packed", json.dumps({"ref": ref}),
                              headers | {"X-Request-Id": "r-2"})
    response = client.connection.getresponse()
    content = response.read()
    assert response.getheader("Content-Encoding") == headers.get("Accept-Encoding")
    assert (response.getheader("Content-MD5"), response.getheader("X-Request-Id")) == (
        content_md5(content), "r-2")
    assert json.loads(gzip.decompress(content) if headers else content)["ref"] == ref


def test_clocks_move_to_now_and_stored_times_stay(tmp_path):
    then = int(time.time()) // 60 * 60 + 7 - YEAR  # an expiry on the minute is taken for typed
    stored = {"created_at": iso_at(then), "born": "1990-01-02T03:04:05Z",
              "party": iso_at(then - then % 3600 + 86400 * 9 + 1800)}

    def answer(request):
        is_read = request.method == "GET"
        own = {"now": then + 30} if is_read else {"expires_ms": (then + 900) * 1000}
        return reply(stored | own, headers={"Date": formatdate(then + 30 * is_read, usegmt=True)})
    record(tmp_path, answer, lambda client: (client("/note", ""), client("/note")))
    lines = [line | {"time": iso_at(then + seconds).replace("Z", ".000100Z"),
                     "t_ms": seconds * 1000,
                     "elapsed_ms": 1} for line, seconds in zip(read_corpus(tmp_path), (0, 30))]
    corpus_path(tmp_path).write_text("".join(json.dumps(line) + "\n" for line in lines))
    with Serving(tmp_path) as serving:
        client, start = Client(serving.port), int(time.time())
        made = client("/note", "")
        date = parsedate_to_datetime(client.header("Date")).timestamp()
        read = client("/note")
        end = time.time()
    assert start <= date <= end and start <= read["now"] <= end
    assert iso_at(start) <= made["created_at"] == read["created_at"] <= iso_at(end)
    assert start <= made["expires_ms"] / 1000 - 900 <= end
    assert (read["born"], read["party"]) == (stored["born"], stored["party"])


def test_an_id_that_the_client_made_up_is_echoed_and_then_matters(tmp_path):
    def visit(client, own="100001", short=1):
        made = {"id": own, "clientRef": short}
        assert client("/notes", made) == made
        client(f"/notes/{own}/star", "")
    record(tmp_path, lambda request: reply(json.loads(request.body or "{}"), 201), visit)
    with Serving(tmp_path, status=1) as serving:
        visit(client := Client(serving.port), "5f0c2a9e7b1d4c3e", 7)
        assert "path segment 2" in client("/notes/0d6e4b2c1a7f4c3e/star", "")


def test_a_redirect_goes_to_where_this_client_waits(tmp_path):
    def visit(client, port=4001, state="a1b2c3"):
        own = quote(f"http://127.0.0.1:{client.port}/api", "")
        client(f"/authorize?resource={own}&redirect_uri=http://localhost:{port}/cb&state={state}")
        assert client.header("Location") == f"http://localhost:{port}/cb?state={state}"
    record(tmp_path, lambda request: reply(
        "", 302, {"Location": "http://localhost:4001/cb?state=a1b2c3"}), visit)
    with Serving(tmp_path) as serving:
        visit(Client(serving.port), 4002, "zz_9-xx1")


def test_a_time_is_echoed_though_the_server_had_the_same(tmp_path):
    def answer(request):
        return json.loads(request.body) or {"sent": int(time.time())}
    record(tmp_path, answer, lambda client: client("/second", client("/first", {})))
    with Serving(tmp_path) as serving:
        later = {"sent": (client := Client(serving.port))("/first", {})["sent"] + YEAR}
        assert client("/second", later) == later


def test_a_jwt_that_has_expired_is_made_again(tmp_path):
    expiry = int(time.time()) - 1
    token = ".".join([web64(b'{"alg":"HS256"}'), web64(b'{"sub":"ann","exp":%d}' % expiry),
                      secrets.token_urlsafe(32)])
    record(tmp_path, lambda request: {"id_token": token}, lambda client: client("/"))
    with Serving(tmp_path, "visit") as serving:
        got = Client(serving.port)("/")["id_token"]
    assert got != token and claims_of(got)["sub"] == "ann" and claims_of(got)["exp"] >= expiry


def test_speed_keeps_the_delays(tmp_path):
    record(tmp_path, lambda request: time.sleep(0.2) or {}, lambda client: client("/slow"))
    with Serving(tmp_path, "--speed", 0.5) as serving:
        start = time.monotonic()
        assert Client(serving.port)("/slow") == {}
        assert time.monotonic() - start >= 0.4


def test_a_withheld_body_is_a_miss_from_the_corpus_and_served_from_the_capture(tmp_path):
    packed = gzip.compress(b"API_KEY=" + secrets.token_hex(16).encode())
    with Server(lambda request: reply(packed)) as server:
        with Recorder(tmp_path, server.port, name="visit") as recorder:
            Client(recorder.port)("/backup")
    ofcap("extract", "--dir", tmp_path)
    assert "body-withheld" in corpus_path(tmp_path).read_text()
    with Serving(tmp_path, status=1) as serving:
        assert "lacks that answer's body" in Client(serving.port)("/backup")
    with Serving(tmp_path, "visit") as serving:
        assert Client(serving.port)("/backup").encode("latin-1") == packed
