"""What counts as a difference, as a minor one, and as none."""

import time
import uuid
from datetime import datetime, timezone
from email.utils import formatdate

import pytest

from support.stage import NEW, OLD, RECORDED, SOURCES, Closing, Stage, canned, reply

JSON, XML, HTML = "application/json", "application/xml", "text/html"
FORM = "application/x-www-form-urlencoded"


def typed(content_type, *bodies):
    return [reply(body, content_type=content_type) for body in bodies]


def headed(name, *values):
    return [reply("same", headers={name: value} if value else {}) for value in values]


def chunked(trailer):
    head = b"HTTP/1.1 200 Fine\r\nTransfer-Encoding: chunked\r\n\r\n"
    return head + b"2\r\nok\r\n0\r\n%s\r\n" % trailer


def records(*numbers):
    return [{"name": f"player {n}", "rating": n % 7, "club": "same"} for n in numbers]


def lines(*numbers):
    return reply("".join(f"this is line {n}\n" for n in numbers))


DIFFERENCES = {
    "a null is added": ([{"a": 1}, {"a": 1, "b": None}], [("/b", "added")]),
    "order only": ([{"l": [1, 2, 2]}, {"l": [2, 1, 2]}], [("/l", "order")]),
    "not order only": ([{"l": [1, 2, 2]}, {"l": [1, 1, 2]}], [("/l/1", "value")]),
    "past 64 bits": ([[18446744073709551617], [18446744073709551616]], [("/0", "value")]),
    "a boolean": ([{"a": True}, {"a": False}], [("/a", "value")]),
    "a number as a string": ([{"a": 1}, {"a": "1"}], [("/a", "type")]),
    "an odd key": ([{"a/b~": 1}, {"a/b~": 2}], [("/a~1b~0", "value")]),
    "an insertion": ([records(1, 2, 3), records(1, 9, 2, 3)], [("/1", "added")]),
    "a removal": ([records(1, 2, 3), records(2, 3)], [("/0", "removed")]),
    "an insertion and a change": (
        [records(1, 2, 3), [*records(9, 1), {**records(2)[0], "rating": 5}, *records(3)]],
        [("/1/rating", "value"), ("/0", "added")],
    ),
    "a window that slid": ([[1, 2, 3, 4], [2, 3, 4, 5]], [("/0", "removed"), ("/3", "added")]),
    "insertions in a long list": (
        [records(*range(900)), records(*range(70), -1, *range(70, 800), -2, *range(800, 900))],
        [("/70", "added"), ("/801", "added")],
    ),
    "an insertion among repeats": ([[0, 1] * 200, [0, 1] * 99 + [5] + [0, 1] * 101],
                                   [("/198", "added")]),
    "values swapped under steady keys": (
        [{"1": 10, "2": 20}, {"1": 20, "2": 10}], [("/1", "value"), ("/2", "value")]),
    "JSON in a string": ([{"p": '{"a": 1}'}, {"p": '{"a": 2}'}], [("/p/a", "value")]),
    "a duplicate key": (typed(JSON, '{"a":1,"a":2}', '{"a":1,"a":3}'), [("/a/1", "value")]),
    "JSON Lines": (typed(JSON, '{"a":1}\n{"a":2}\n', '{"a":1}\n{"a":3}\n'), [("/1/a", "value")]),
    "JSON that broke": (typed(JSON, '{"a":1}', '{"a":1'), [("", "type")]),
    "a body that went": ([reply("text"), reply("")], [("", "type")]),
    "a form": (typed(FORM, "a=1&b=x+y", "b=x%20y&a=2"), [("a", "value")]),
    "XML": (
        typed(XML, '<r><i n="1">a</i><s>5</s></r>', '<r>\n<i n="2">a</i>\n<s>6</s></r>'),
        [("/r/i/@n", "value"), ("/r/s", "value")],
    ),
    "an XML insertion": (
        typed(XML, "<r><i>a</i><i>b</i></r>", "<r><i>z</i><i>a</i><i>b</i></r>"),
        [("/r/i/0", "added")],
    ),
    "a line": ([lines(1, 2, 3), lines(1, 7, 3)], [("line 2", "value")]),
    "inserted lines": ([lines(*range(300)), lines(0, -1, -2, *range(1, 300))],
                       [("line 2", "added")]),
    "binary": ([reply(b"\0\1\2\3"), reply(b"\0\1\7\3")], [("offset 2", "value")]),
    "a header": (headed("X-Mode", "a", "b"), [("X-Mode", "value")]),
    "a cookie's attribute": (headed("Set-Cookie", "a=1; HttpOnly", "a=1"),
                             [("Set-Cookie", "removed")]),
    "an ETag of the same body": (headed("ETag", '"a"', '"b"'), [("ETag", "value")]),
    "a trailer": ([chunked(b"X-Sum: 7\r\n"), chunked(b"X-Sum: 8\r\n")], [("X-Sum", "value")]),
    "an interim response": ([b"HTTP/1.1 103 Hints\r\n\r\n" + reply("a"), reply("a")],
                            [(None, "removed")]),
    "a status": ([reply({"a": 1}), reply("sorry", 500)], [(None, "value")]),
    "a cut response": ([reply("whole"), Closing(reply("whole")[:-2])], [("", "cut")]),
    "broken gzip": ([reply("a"), reply("a", headers={"Content-Encoding": "gzip"})], [("", "type")]),
}


@pytest.mark.parametrize("name", DIFFERENCES)
def test_a_difference_is_reported_once_at_its_place(tmp_path, name):
    answers, expected = DIFFERENCES[name]

    def visit(client):
        client.connection.request("GET", "/")
        client.connection.sock.shutdown(1)
        while client.connection.sock.recv(1 << 16):
            pass

    result = Stage(tmp_path, canned(*answers), visit).replay(status=1)
    assert result.places() == [(1, *place) for place in expected]


MINOR = {
    "number": (typed(JSON, '{"a":2.50,"b":1e2}', '{"a":2.5,"b":1e2}'), "spelling"),
    "exponent": (typed(JSON, "[100]", "[1.0e2]"), "spelling"),
    "escape": (typed(JSON, '["\\u0061"]', '["a"]'), "spelling"),
    "spacing": (typed(JSON, '{"a": [1, 2]}', '{"a":[1,2]}'), "spacing"),
    "key order": (typed(JSON, '{"a":1,"b":2}', '{"b":2,"a":1}'), "order"),
    "attribute order": (typed(XML, '<r a="1" b="2"/>', "<r b='2' a='1'></r>"), "order"),
    "header order": ([reply("a", headers=dict.fromkeys(order, 1)) for order in ("XY", "YX")],
                     "order"),
    "header case": ([reply("a", headers={name: 1}) for name in ("X-A", "x-a")], "case"),
    "a list in a header": (headed("Allow", "GET, HEAD", "HEAD,GET"), "spelling"),
    "reason": ([reply("a"), reply("a").replace(b"Fine", b"OK")], "spelling"),
    "framing": ([reply("ok"), chunked(b"")], "framing"),
    "compression": ([reply("a"), reply("a", compress=True)], "compression"),
}


@pytest.mark.parametrize("name", MINOR)
def test_spelling_is_minor_and_fails_only_when_strict(tmp_path, name):
    answers, kind = MINOR[name]
    stage = Stage(tmp_path, canned(*answers), lambda client: [client("/"), client("/")])
    result = stage.replay("--strict", hosts=[NEW], status=1)
    assert not result["differences"]
    assert {(minor["index"], minor["kind"], minor["count"]) for minor in result["minor"]} == {
        (1, kind, 2)}
    if name == "number":
        assert (result["minor"][0]["expected"], result["minor"][0]["actual"]) == ("2.50", "2.5")
        stage.replay(hosts=[NEW], status=0)


def iso(ahead=0):
    return datetime.fromtimestamp(time.time() + ahead, timezone.utc).isoformat()


def page(nonce, credits):
    form = f'<form><input name="n" value="{nonce}"><b>{credits}</b></form>'
    return reply(f"<html>\n{form}\n</html>", content_type=HTML)


def table(*cells):
    return reply("".join(f"<tr><td>{name}</td><td><b><i>{value}</i></b></td></tr>\n"
                         for name, value in zip(["request", "credits"], cells)))


# Each gives the recording's, the reference's and the rewrite's answers.
NOISE = {
    "a volatile value": (lambda: [{"n": n, "a": 1} for n in "xyz"], []),
    "at every position": (lambda: [[{"t": 1}, {"t": 5}], [{"t": 2}, {"t": 5}],
                                   [{"t": 3}, {"t": 6}]], []),
    "beside a steady one": (lambda: [{"n": 1, "a": 1}, {"n": 2, "a": 1}, {"n": 3, "a": 2}],
                            [("/a", "value")]),
    "presence": (lambda: [{"n": 1}, {"n": 2}, {}], [("/n", "removed")]),
    "type": (lambda: [{"n": 1}, {"n": 2}, {"n": "3"}], [("/n", "type")]),
    "a UUID": (lambda: [{"n": str(uuid.uuid4())}, {"n": str(uuid.uuid4())}, {"n": "abc"}],
               [("/n", "format")]),
    "digits": (lambda: [{"n": "12"}, {"n": "34"}, {"n": "ab"}], [("/n", "format")]),
    "digits by chance": (lambda: [{"n": "1234"}, {"n": "3e4f"}, {"n": "ab"}], []),
    "not a length or an alphabet": (lambda: [{"n": "a1"}, {"n": "b2"}, {"n": "Z_Z-Z"}], []),
    "ISO 8601 to epoch seconds": (
        lambda: [{"t": iso(-900)}, {"t": iso()}, {"t": str(int(time.time()))}], [("/t", "format")]),
    "seconds to milliseconds": (
        lambda: [{"t": int(time.time() * scale)} for scale in (1, 1, 1000)], [("/t", "format")]),
    "a clock": (lambda: [{"t": iso(), "m": f"at {iso(ahead)}"} for ahead in (0, 0, 9)], []),
    "a wrong expiry": (lambda: [{"t": iso(ahead)} for ahead in (3600, 3600, 7200)],
                       [("/t", "value")]),
    "an expiry in a month": (lambda: [{"t": iso(30 * 86400 + late)} for late in (0, 0, 9)], []),
    "a date long ago": (lambda: [{"t": f"2001-01-01T00:00:0{s}Z"} for s in (0, 0, 1)],
                        [("/t", "value")]),
    "a later Date": (
        lambda: headed("Date", *(formatdate(time.time() + s, usegmt=True) for s in (0, 0, 5))), []),
    "a missing Date": (lambda: headed("Date", *[formatdate(usegmt=True)] * 2, None),
                       [("Date", "removed")]),
    "a nonce": (lambda: [page(n, 9700) for n in ("a1b2c3", "dddeee", "f6a7b8")], []),
    "a nonce and an amount": (
        lambda: [page("a1b2c3", 9700), page("d4e5f6", 9700), page("a7b8c9", 9650)],
        [("line 2", "value")]),
    "a nonce in base64": (
        lambda: [page(n, 1) for n in ("q+/Zr8xW1mN4pL7vT2c=", "/abc/Zr8xW1mN4pL7vQ=", "x/y+z")],
        []),
    "a nonce in the same markup as an amount": (
        lambda: [table("a1", 9700), table("b2", 9700), table("c3", 9650)], [("line 2", "value")]),
    "a column of numbers": (
        lambda: [reply(f"1,{n}1,5,7\n2,{n}2,6,7\n3,{n}3,{n // 3},7\n") for n in (1, 2, 3)],
        [("line 3", "value")]),
    "a calendar's clock": (
        lambda: [reply(time.strftime("DTSTAMP:%Y%m%dT%H%M%SZ", time.gmtime(time.time() + late)))
                 for late in (0, 0, 9)], []),
    "a time that became words": (
        lambda: [{"t": t} for t in ("2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z", "last year")],
        [("/t", "format")]),
    "words after a nonce": (lambda: [reply(f"run {n}") for n in ("a1", "b2", "c3 failed")],
                            [("line 1", "value")]),
    "a link's id": (lambda: headed("Location", "/item/101", "/item/202", "/item/303"), []),
    "a link's path": (lambda: headed("Location", "/item/101", "/item/202", "/trade/303"),
                      [("Location", "value")]),
    "a relative link's path": (lambda: headed("Location", "item/101", "item/202", "trade/303"),
                               [("Location", "value")]),
    "a policy's nonce": (
        lambda: headed("Content-Security-Policy", *(f"img-src 'nonce-a{n}'" for n in "123")), []),
    "the rest of that policy": (
        lambda: headed("Content-Security-Policy", "a 'n1' 'self'", "a 'n2' 'self'", "a 'n3' *"),
        [("Content-Security-Policy", "value")]),
    "beside a file's name": (
        lambda: headed("Content-Disposition", "attachment; filename=1.csv",
                       "attachment; filename=2.csv", "inline; filename=3.csv"),
        [("Content-Disposition", "value")]),
    "a sentence with an id": (lambda: [{"m": f"order 7f3a9c2{n} costs 97"} for n in "123"], []),
    "the rest of that sentence": (
        lambda: [{"m": f"order 7f3a9c2{n} costs {97 - n // 3}"} for n in (1, 2, 3)],
        [("/m", "value")]),
    "a sentence with a short id": (
        lambda: [{"id": n, "m": f"item {n} sold for 97"} for n in (1, 2, 3)], []),
    "beside a short id": (
        lambda: [{"id": n, "m": f"item {n} sold for {97 - n // 3}"} for n in (1, 2, 3)],
        [("/m", "value")]),
    "beside an id that has no field": (
        lambda: [{"m": f"order {n}01 costs {97 - n // 3}"} for n in (1, 2, 3)], [("/m", "value")]),
    "small numbers that agree by chance": (
        lambda: [{"m": f"rolled {a} and {b}"} for a, b in ("15", "25", "36")], []),
    "before a colon": (lambda: [reply(f"req=10{n}:9700") for n in (1, 2, 3)], []),
    "after that colon": (lambda: [reply(f"req=10{n}:{9700 - n // 3}") for n in (1, 2, 3)],
                         [("line 1", "value")]),
    "a time of day": (lambda: [reply(f"at {t}") for t in ("9:59:01", "9:59:58", "10:00:03")], []),
    "hex without a letter": (lambda: [{"id": n} for n in ("204817", "931066", "7f3a9c")], []),
    "digits that became longer hex": (lambda: [{"id": n} for n in ("2048", "9310", "7f3a9c")],
                                      [("/id", "format")]),
    "long digits that became hex": (lambda: [{"id": n * 8} for n in ("12", "34", "5f")],
                                    [("/id", "format")]),
    "keys of letters": (
        lambda: [{"m": {key: {"n": 1}}} for key in ("kqzwxv", "plmokn", "ygvtfc")], []),
    "a name that the reference repeats": (
        lambda: [{"m": {key: {"n": 1}}} for key in ("result", "result", "payload")],
        [("/m/result", "removed"), ("/m/payload", "added")]),
    "a list that the reference has empty": (lambda: [[{"a": 1}], [], [{"a": "1"}, {"a": "2"}]],
                                            [("/*/a", "type")]),
    "an inner list that it has empty": (lambda: [[{"a": [1]}], [{"a": []}] * 2, [{"a": ["1"]}]],
                                        [("/*/a/*", "type")]),
    "a member that the recording lacks": (
        lambda: [[{"a": 1}], [{"a": 1}, {"a": 2, "b": 1}], [{"a": 1, "b": 1}] * 3], []),
    "a member that the reference lacks": (
        lambda: [[{"a": 1, "b": 1}], [{"a": 1}] * 2, [{"a": 1}, {"a": 1, "b": 2}]], []),
    "an optional member's type": (
        lambda: [[{"b": 1}], [{"b": 1}, {}], [{}, {"b": "1"}]], [("/*/b", "type")]),
    "a member that may be null": (
        lambda: [[{"b": None}], [{"b": None}, {"b": 1}], [{"b": 2}] * 3], []),
    "its type otherwise": (
        lambda: [[{"b": 1}], [{"b": None}, {"b": 1}], [{"b": "2"}]], [("/*/b", "type")]),
    "an id that is not always a UUID": (
        lambda: [[{"id": str(uuid.uuid4())}], [{"id": "a"}] * 2, [{"id": "b"}]], []),
    "a random key without a digit": (
        lambda: [{"m": {key: {"n": 1}}} for key in ("q7Zr81xW", "kQzwXvbN", "p4L9v2Tc")], []),
    "a small number": (lambda: [{"t": t} for t in (1, 3, 1e-05)], []),
    "a UUID in a list of any length": (
        lambda: [[{"id": str(uuid.uuid4())}] * 2, [{"id": str(uuid.uuid4())}], [{"id": "7"}]],
        [("/*/id", "format")]),
    "XML that is cut": (lambda: typed(XML, *["<r><a>1</a></r>"] * 2, "<r><a>1</a>"),
                        [("", "type")]),
    "XML that is crossed": (lambda: typed(XML, *["<r><a>1</a></r>"] * 2, "<r><a>1</b></r>"),
                            [("", "type")]),
    "the length and the ETag": (
        lambda: [reply({"n": n}, headers={"ETag": f'"{n}"'}) for n in ("a", "bb", "cccc")], []),
    "a list of any length": (lambda: [records(1), records(2, 3), records(4, 5, 6)], []),
    "the shape of its items": (lambda: [records(1), records(2, 3), [{"name": "a", "rating": "1"}]],
                               [("/*/rating", "type"), ("/*/club", "removed")]),
    "a list in any order": (lambda: [records(1, 2, 3), records(2, 3, 1), records(3, 2, 1)], []),
    "its items": (lambda: [records(1, 2, 3), records(2, 3, 1), records(3, 2, 8)], None),
    "binary": (lambda: [reply(bytes([0, n])) for n in range(3)], []),
    "in XML": (lambda: typed(XML, *(f'<r id="{n}"><c>{n // 3}</c></r>' for n in (1, 2, 3))),
               [("/r/c", "value")]),
    "a key with a comma": (lambda: [{"a, b; #c: d*": n} for n in "xyz"], []),
}


@pytest.mark.parametrize("name", NOISE)
def test_only_what_the_reference_does_not_repeat_is_forgiven(tmp_path, name):
    make_answers, expected = NOISE[name]
    stage = Stage(tmp_path, canned(*make_answers()))
    if expected is None:
        assert [kind for _, _, kind in stage.replay(status=1).places()] == ["value"]
        return
    result = stage.both_ways()
    assert result.places() == [(1, *place) for place in expected]
    assert result["masked"] or expected


@pytest.mark.parametrize("new", [[2, 3, 8], [8, 3, 2], [3, 2, 8], [8, 2, 3]])
def test_one_changed_item_of_an_unordered_list_is_one_difference(tmp_path, new):
    stage = Stage(tmp_path, canned([1, 2, 3], [3, 1, 2], new))
    for result in stage.replay("--learn"), stage.replay(hosts=[NEW]):
        assert [(d["expected"], d["actual"]) for d in result["differences"]] == [("1", "8")]


def overrunning(hosts, answer, surplus):
    return lambda host: lambda r: answer + surplus * (host in hosts and r.target == "/a")


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("answer, surplus", [
    (reply("ok"), b"junk"), (reply("ok"), reply("ok")), (reply("", 204), b"null")])
def test_bytes_after_a_whole_response_differ(tmp_path, source, answer, surplus):
    stage = Stage(tmp_path, overrunning([NEW], answer, surplus),
                  lambda client: [client("/a"), client("/b")], source)
    result = stage.both_ways()
    assert result.places() == [(1, "(surplus)", "added")]
    assert result["differences"][0]["actual"].startswith(f"{len(surplus)} bytes")


def test_a_late_surplus_belongs_to_the_answer_before_it(tmp_path):
    def make(host):
        return lambda r: b"junk" * (host == NEW and r.target == "/b") + reply("ok")

    stage = Stage(tmp_path, make, lambda client: [client("/a"), client("/b")])
    assert stage.replay().places() == [(1, "(surplus)", "added")]


@pytest.mark.parametrize("hosts", [(RECORDED, NEW), (OLD, NEW)])
def test_a_surplus_that_the_old_server_sends_too_is_forgiven(tmp_path, hosts):
    stage = Stage(tmp_path, overrunning(hosts, reply("ok"), b"junk"), lambda client: client("/a"))
    assert stage.both_ways().status == 0


def test_a_lone_host_is_forgiven_no_noise(tmp_path):
    stage = Stage(tmp_path, canned({"n": 1}, {"n": 2}, {"n": 3}))
    assert stage.replay(hosts=[NEW]).places() == [(1, "/n", "value")]


def test_noise_belongs_to_its_endpoint(tmp_path):
    def make(host):
        return lambda request: {"n": host if request.target != "/b" else host // 2}

    stage = Stage(tmp_path, make, lambda client: [client("/a/1"), client("/b"), client("/a/2")])
    assert stage.both_ways().places() == [(2, "/n", "value")]


def test_a_stored_time_keeps_its_distance_from_the_exchange_that_made_it(tmp_path):
    def make(host):
        made = iso()
        return lambda request: {"made": made}

    stage = Stage(tmp_path, make, lambda client: [client("/a"), client("/b")])
    corpus = tmp_path / "sanitized" / "transactions.jsonl"
    first, second = corpus.read_text().splitlines()
    then = second.partition('"time":"')[2].partition('"')[0]
    corpus.write_text(f"{first}\n{second.replace(then, iso(600)[:23] + 'Z', 1)}\n")
    assert stage.replay(hosts=[NEW], status=0).masks() == {("/made", "clock")}


def test_a_host_may_name_its_own_port(tmp_path):
    def make(host):
        return lambda r: {"self": f"http://localhost:{r.connection.getsockname()[1]}/a"}

    result = Stage(tmp_path, make).replay(hosts=[NEW], status=0)
    assert result.masks() == {("/self", "address")}


def test_content_length_counts_where_there_is_no_body(tmp_path):
    heads = [b"HTTP/1.1 200 Fine\r\nContent-Length: %d\r\n\r\n" % size for size in (900, 901)]
    stage = Stage(tmp_path, canned(*heads), lambda client: client("/", method="HEAD"))
    assert stage.replay().places() == [(1, "Content-Length", "value")]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("refusal", [reply("no", 401), {"error": "expired"}, reply("Log in")])
def test_hosts_that_agree_only_on_an_error_do_not_pass(tmp_path, source, refusal):
    stage = Stage(tmp_path, canned({"credits": 1}, refusal, refusal), source=source)
    result = stage.replay(status=1)
    assert not result["differences"] and result["drift"][0]["index"] == 1
    assert "no longer follows the recording, first at transaction 1" in result.errors
    stage.replay("--learn", hosts=[OLD], status=1)
    assert not stage.rules.exists()


def test_an_error_that_both_hosts_newly_give_is_no_progress(tmp_path):
    answers = [b"HTTP/1.1 %d X\r\nX-Request-Id: %d\r\nContent-Length: 0\r\n\r\n" % pair
               for pair in [(200, 111), (401, 222), (401, 333)]]
    result = Stage(tmp_path, canned(*answers)).replay(status=1)
    assert result["drift"] and not result["differences"]
    assert [(row["same"], row["not_reached"]) for row in result["endpoints"]] == [(0, 1)]


@pytest.mark.parametrize("answer", [
    lambda name: {name: {"m": name}},
    lambda name: reply(f"<r><{name}>{name}</{name}></r>", content_type=XML)])
def test_an_error_of_the_same_shape_is_no_fresh_key(tmp_path, answer):
    stage = Stage(tmp_path, canned(*map(answer, ["success", "failure", "failure"])))
    assert stage.replay(status=1)["drift"]
