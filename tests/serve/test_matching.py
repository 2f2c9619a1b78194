"""What stops a match, what does not, and what a miss says."""

import gzip
import signal
import time
import uuid
from datetime import date, datetime, timedelta, timezone

import pytest

from support.program import ofcap
from support.recorder import connect, receive_rest
from support.serving import Serving, record
from support.stage import Client, reply

SEEDED, CHOSEN, ISSUED = (f"5f0c2a9e-7b1d-4c3e-9a8f-0d6e4b2c1a7{n}" for n in range(3))
OTHER = "0d6e4b2c-1a7f-4c3e-8a8f-5f0c2a9e7b1d"
FORM = {"Content-Type": "application/x-www-form-urlencoded"}
JSON = {"Content-Type": "application/json"}


def later(**distance):
    return (datetime.now(timezone.utc) + timedelta(**distance)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def multipart(boundary, content):
    return (f'--{boundary}\r\nContent-Disposition: form-data; name="file"\r\n\r\n{content}\r\n'
            f"--{boundary}--\r\n", {"Content-Type": f"multipart/form-data; boundary={boundary}"})


def now():
    return int(time.time())


def cases():
    """What is recorded, what is asked then, and the field of the miss if it is one."""
    return {
        "keys": (["/k", '{"a": 1, "b": [2.50]}'], ["/k", '{"b":[2.5],"a":1}'], None),
        "parameters": (["/p?a=1&b=x%20y"], ["/p?b=x+y&a=1"], None),
        "form": (["/f", "a=1&b=2", FORM], ["/f", "b=2&a=1", FORM], None),
        "boundary": (["/m", *multipart("one", "text")], ["/m", *multipart("two", "text")], None),
        "gzip": (["/z", {"a": 1}], ["/z", gzip.compress(b'{"a":1}'), {"Content-Encoding": "gzip"}],
                 None),
        "clock": (["/c", {"at": now()}], ["/c", {"at": now() + 86400}], None),
        "clock in text": (["/t", f"seen at {later()}"], ["/t", f"seen at {later(days=3)}"], None),
        "same expiry": (["/e", {"until": later(hours=1)}], ["/e", {"until": later(minutes=61)}],
                        None),
        "nonce": (["/n?nonce=17&_=1"], ["/n?nonce=18"], None),
        "random": (["/r?0.4821033712"], ["/r?0.9917250041"], None),
        "own id": (["/o", {"key": 1, "uid": CHOSEN}], ["/o", {"key": 1, "uid": OTHER}], None),
        "secret": (["/s", {"password": "hunter2", "pin": 4711}],
                   ["/s", {"password": 'a "long" one', "pin": 1234}], None),
        "short hex": (["/x8", {"n": "abcd1234"}], ["/x8", {"n": "90217fee"}], None),
        "prefix": (["/pre", {"n": "order_00af1234"}], ["/pre", {"n": "order_90217fee"}], None),
        "clock in a word": (["/w", {"n": f"tmp-{now()}"}], ["/w", {"n": f"tmp-{now() + 9}"}], None),
        "request id": (["/q?request_id=1"], ["/q?request_id=2"], None),
        "buster": (["/cb?cb=4821033"], ["/cb?cb=9917250"], None),
        "engine.io": (["/io?EIO=4&t=OpaTeba"], ["/io?EIO=4&t=OpaTeko"], None),
        "graphql": (["/g", {"query": "query { a(b: 1, c: 2) }"}],
                    ["/g", {"query": "query{\n  a(b:1 c:2)\n}"}], None),
        "graphql text": (["/gt", {"query": '{ a(b: "c, d") }'}],
                         ["/gt", {"query": '{ a(b: "c d") }'}], "body /query"),
        "graphql id": (["/gi", {"query": "query ($id: ID) { a }", "variables": {"id": SEEDED}}],
                       ["/gi", {"query": "query ($id: ID) { a }", "variables": {"id": OTHER}}],
                       "body /variables/id"),
        "state": (["/st?state=opened"], ["/st?state=closed"], "query state"),
        "series": (["/sku", {"n": "AB12CD34"}], ["/sku", {"n": "AB12CD35"}], "body /n"),
        "account": (["/pay", {"to": "DE89370400440532013000"}],
                    ["/pay", {"to": "DE75512108001245126199"}], "body /to"),
        "flag": (["/mix", {"random": True}], ["/mix", {"random": False}], "body /random"),
        "other page": (["/go?to=http://localhost:1/a"], ["/go?to=http://localhost:2/b"],
                       "query to"),
        "header": (["/h", None, {"X-Build": "7"}], ["/h", None, {"X-Build": "8"}], None),
        "ignored": (["/i", {"meta": {"fps": 60}}], ["/i", {"meta": {"fps": 31, "os": "x"}}], None),
        "amount": (["/a", {"to": "bob", "amount": 50}], ["/a", {"to": "bob", "amount": 51}],
                   "body /amount is '51', and was '50'"),
        "absent": (["/b", {"a": 1, "b": 2}], ["/b", {"a": 1}], "body /b is absent, and was '2'"),
        "extra": (["/x?a=1"], ["/x?a=1&page=2"], "query page was not in it"),
        "order": (["/l", [1, 2]], ["/l", [2, 1]], "body /0 is '2', and was '1'"),
        "id": (["/items/7"], ["/items/8"], "path segment 2 is '8', and was '7'"),
        "seeded": ([f"/things/{SEEDED}"], [f"/things/{OTHER}"], "path segment 2"),
        "issued": (["/use", {"thing": ISSUED}], ["/use", {"thing": OTHER}], "body /thing"),
        "method": (["/v", "1"], ["/v", "1", None, "PUT"], "method is 'PUT', and was 'POST'"),
        "birthday": (["/d", {"born": "1990-01-02"}], ["/d", {"born": "1990-01-03"}], "body /born"),
        "other day": ([f"/day?on={date.today()}"], [f"/day?on={date.today() + timedelta(9)}"],
                      "query on"),
        "expiry": (["/u", {"until": later(hours=1)}], ["/u", {"until": later(days=30)}],
                   "body /until"),
        "other moment": (["/w", {"from": "2020-01-01T01:41:07.482913Z"}],
                         ["/w", {"from": "2020-01-31T00:41:09.730156Z"}], "body /from"),
        "soap": (["/soap", "<a/>", {"SOAPAction": '"urn:Buy"'}],
                 ["/soap", "<a/>", {"SOAPAction": '"urn:Sell"'}], "header SOAPAction"),
        "range": (["/part", None, {"Range": "bytes=0-1"}], ["/part"], "header Range is absent"),
        "not modified": (["/cached", None, {"If-None-Match": '"1"'}], ["/cached"],
                         "header If-None-Match is absent")}


def answer(request):
    status = {"/part": 206, "/cached": 304}.get(request.target, 200)
    return reply(b"" if status == 304 else {"thing": ISSUED} if request.target == "/new" else
                 {"path": request.target.partition("?")[0]}, status)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    def visit(client):
        client("/new", {})
        for recorded, _, _ in cases().values():
            client(*recorded)
        for name, amount in ("withdraw", 5), ("deposit", 9):
            client("/rpc", {"jsonrpc": "2.0", "method": name, "params": {"a": amount, "b": amount}})
    return record(tmp_path_factory.mktemp("matching"), answer, visit)


@pytest.fixture(scope="module")
def port(folder):
    with Serving(folder, "--ignore", "/meta", status=None) as serving:
        yield serving.port
    assert serving.process.returncode in (0, 1)


@pytest.mark.parametrize("name", cases())
def test_a_request(port, name):
    recorded, asked, field = cases()[name]
    got = (client := Client(port))(*asked)
    path = recorded[0].partition("?")[0]
    if field is None:
        assert got == {"path": path}
    else:
        assert client.response.status == 501
        assert path in got.partition("nearest: ")[2] and f"differs: {field}" in got


def test_the_nearest_is_of_the_same_operation(port):
    miss = Client(port)("/rpc", {"jsonrpc": "2.0", "method": "deposit", "params": {"a": 5, "b": 5}})
    assert "POST /rpc deposit\n  differs: body /params/a is '5', and was '9'" in miss


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_end_lists_the_misses_and_what_was_never_asked(folder, ending):
    secret = uuid.uuid4().hex
    with Serving(folder, "--index", "1-3", status=1) as serving:
        client = Client(serving.port)
        client("/new", {})
        shown = [client(f"/k?api_key={secret}", {"a": "\x1b[2J", "password": secret})
                 for _ in range(2)]
        serving.stop(ending)
    during, _, after = serving.messages.partition("Answered 1 request.\n")
    assert during.count("no match for POST /k") == 1 and "nearest: transaction 2, POST /k" in during
    assert after.startswith("2 had no match:\n     2  POST /k?api_key=__REDACTED__\n")
    assert after.endswith("2 of the 3 recorded requests were never asked:\n"
                          "     1  POST /k (transaction 2)\n     1  GET /p (transaction 3)\n")
    assert not any(text in serving.messages + shown[0] for text in (secret, "\x1b"))


def test_a_secret_that_only_its_place_shows_is_hidden(tmp_path):
    record(tmp_path, answer, lambda client: (client("/hook", {"secret": "old-horse-42"}),
                                             client("/hook?k=old-horse-42&n=1")))
    with Serving(tmp_path, status=1) as serving:
        shown = (client := Client(serving.port))("/hook?k=new-horse&n=2")
        client("/hook", {"secret": "red horse"})
        shown += client("/elsewhere?x=red+horse")
    assert shown.count("no match") == 2 and "horse" not in shown + serving.messages


@pytest.mark.parametrize("sent, start", [
    (b"\x00\x01 nonsense\r\n\r\n", b"HTTP/1.1 400 "),
    (b"POST /k HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n", b"HTTP/1.1 400 "),
    (b"GET /items/7 HTTP/1.0\r\n\r\n", b"HTTP/1.1 200 "),
    (b"\x16\x03\x01\x02\x00", b"")])
def test_an_odd_client_gets_an_answer_and_a_close(port, sent, start):
    with connect(port) as connection:
        connection.sendall(sent)
        got, ending = receive_rest(connection)
    assert (got[:13], ending) == (start, "fin")


def test_pipelined_requests_and_a_half_close(port):
    with connect(port) as connection:
        connection.sendall(b"POST /v HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 1\r\n\r\n")
        assert connection.recv(99) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(b"1" + b"GET /items/7 HTTP/1.1\r\n\r\n" * 5000)
        connection.shutdown(1)
        assert receive_rest(connection)[0].count(b"HTTP/1.1 200 ") == 5001


@pytest.mark.parametrize("flags, cause", [
    ([], "serve needs --listen"),
    (["--listen", 0, "--speed", "fast"], "--speed takes a factor"),
    (["--listen", 0, "--fallback", 404], "--fallback is for"),
    (["--listen", 0, "--upstream", 1, "--fallback", "4o4"], "not '4o4'"),
    (["--listen", 1, "--upstream", 1], "requests would loop"),
    (["--listen", 0, "--index", 999], "nothing to serve")])
def test_a_mistake_is_named(folder, flags, cause):
    assert cause in ofcap("serve", "--dir", folder, *flags, status=2).stderr
