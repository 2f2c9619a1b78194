"""Tokens, cookies and ids that a host issues go back to that host, and must map one to one."""

import gzip
import itertools
import json
from urllib.parse import parse_qs, quote

import pytest

from support.stage import NEW, OLD, SOURCES, Client, Stage, reply

either_source = pytest.mark.parametrize("source", SOURCES)


def token(host, user=0):
    return f"tok{host}{user}-" + "Zq7" * (4 + host)


def targets(server):
    return [request.target for request in server.requests]


@either_source
def test_each_host_gets_its_own_token_on_any_connection(tmp_path, source):
    def make(host):
        def answer(request):
            if request.target == "/login":
                return reply({"access_token": token(host)}, compress=True)
            sent = request.headers["Authorization"], json.loads(request.body)["t"]
            return reply("", 200 if sent == (f"Bearer {token(host)}", token(host)) else 401)
        return answer

    def visit(client):
        mine = client("/login")["access_token"]
        client.close()
        client("/me", {"t": mine}, {"Authorization": f"Bearer {mine}"})

    stage = Stage(tmp_path, make, visit, source)
    assert not stage.replay(status=0)["differences"]
    for host, server in zip((OLD, NEW), stage.servers):
        assert json.loads(server.requests[1].body) == {"t": token(host)}
        assert server.requests[1].headers["Content-Length"] == str(len(token(host)) + 9)


@either_source
def test_interleaved_clients_are_never_crossed(tmp_path, source):
    def make(host):
        def answer(request):
            user = request.target[-1]
            cookie = f"sid=s%3A{token(host, user)}/+=="
            if request.target.startswith("/login"):
                return reply("", headers={"Set-Cookie": f"{cookie}; Path=/"})
            return reply("", 200 if request.headers["Cookie"] == f"a=b; {cookie}" else 403)
        return answer

    def visit(first):
        clients, cookies = [first, Client(first.port)], []
        for user, client in enumerate(clients):
            client(f"/login/{user}")
            cookies.append("a=b; " + client.header("Set-Cookie").partition(";")[0])
        for user in (1, 0, 0, 1):
            clients[user](f"/me/{user}", headers={"Cookie": cookies[user]})
            assert clients[user].response.status == 200
        clients[1].close()

    assert not Stage(tmp_path, make, visit, source).replay("--secret=a=b", status=0)["differences"]


BIG = 2**53 + 1

# What the first answer gives, by host; the second request's target and body, by host.
CARRIED = {
    "not inside a word": (lambda h: {"id": 14 + 2 * h}, lambda h: f"/fifa14/item/{14 + 2 * h}"),
    "by a shared word": (lambda h: {"itemList": [{"id": 3 + h}]},
                         lambda h: f"/item/{3 + h}?page=3&userId=3"),
    "told apart by name": (lambda h: {"count": 3, "tradeCount": 3, "tradeId": 3 + h},
                           lambda h: f"/t?tradeIds={3 + h}&count=3"),
    "through a wrapper": (lambda h: {"result": {"id": 3 + h}}, lambda h: f"/items/{3 + h}.json"),
    "overlapping counters": (lambda h: {"items": [{"id": h + n} for n in (1, 2, 3)]},
                             lambda h: f"/x?itemIds={h + 1},{h + 2}%2C{h + 3}"),
    "past 2^53": (lambda h: {"a": BIG + 2 * h},
                  lambda h: ("/x", f'[{BIG + 2 * h},"{BIG + 2 * h}"]')),
    "from a key": (lambda h: {"items": {f"{h + 1}001": {}}}, lambda h: f"/item/{h + 1}001"),
    "to a key": (lambda h: {"n": 700000 + h}, lambda h: ("/x", f'{{"{700000 + h}": 1}}')),
    "from Location": (lambda h: reply("", 201, {"Location": f"/order/{5 + h}?step=ab{h}cdef"}),
                      lambda h: f"/order/{5 + h}?step=ab{h}cdef"),
    "from a link": (lambda h: {"next": f"http://app.test/p?after=c{h}c%2F99"},
                    lambda h: f"/p?after=c{h}c%2F99"),
    "from a page": (lambda h: reply(f'<input name="n" value="a&#43;{h}/b:cdef=">'),
                    lambda h: ("/x", "n=" + quote(f"a+{h}/b:cdef=", safe=""))),
    "from a page's link": (lambda h: reply(f'<a href="/post/{7 + h}/edit">x</a>'),
                           lambda h: f"/post/{7 + h}/edit"),
    "from a script's link": (lambda h: reply(f'<a href="/post.php?id={7 + h}">x</a>'),
                             lambda h: f"/post.php?id={7 + h}"),
    "from a field named last": (lambda h: reply(f'<input value="{7 + h}" name="order_id">'),
                                lambda h: ("/x", f"order_id={7 + h}&n=7")),
    "from an option": (lambda h: reply(f'<select name="size"><option>-</option>'
                                       f'<option value="{7 + h}">x</option></select>'),
                       lambda h: ("/x", f"size={7 + h}&n=7")),
    "a code in capitals": (lambda h: reply(f"Your code: QWERT{'ABC'[h]}"),
                           lambda h: f"/x?code=QWERT{'ABC'[h]}"),
    "into plain text": (lambda h: {"n": f"abcdef{h}"}, lambda h: ("/x", f"close abcdef{h}\n")),
    "from XML": (lambda h: reply(f'<order id="{7 + h}"/>', content_type="text/xml"),
                 lambda h: ("/x", f"<pay><orderId>{7 + h}</orderId><n>7</n></pay>")),
    "escaped anew": (lambda h: {"cursor": "abcdef" + ' "&'[:h + 1]},
                     lambda h: "/x?c=abcdef" + quote(' "&'[:h + 1]).replace("%20", "+")),
    "into JSON in a form": (lambda h: {"n": f"abcdef{h}"},
                            lambda h: ("/x", "j=" + quote(f'{{"n":"abcdef{h}"}}'))),
    "a secret number": (lambda h: {"token": 424240 + h},
                        lambda h: ("/x", f'{{"token":{424240 + h}}}')),
    "a secret in a page": (lambda h: reply(f'<input name="csrf_token" value="{token(h)}:x/y">'),
                           lambda h: ("/x", f"csrf_token={token(h)}%3Ax%2Fy")),
}


@either_source
@pytest.mark.parametrize("name", CARRIED)
def test_a_value_is_carried_whole(tmp_path, name, source):
    first, second = CARRIED[name]

    def request_of(host):
        request = second(host)
        return (request, None) if isinstance(request, str) else request

    def make(host):
        return lambda request: first(host) if request.target == "/items" else {}

    stage = Stage(tmp_path, make, lambda client: [client("/items"), client(*request_of(0))], source)
    result = stage.replay()
    for host, server in zip((OLD, NEW), stage.servers):
        sent = server.requests[1]
        assert (sent.target, sent.body.decode() or None) == request_of(host)
    assert result.status == 0, result.text


@either_source
@pytest.mark.parametrize("chunked", [False, True])
def test_a_changed_body_is_compressed_and_framed_again(tmp_path, source, chunked):
    def make(host):
        return lambda request: {"ref": "r1" * (3 + host)} if request.method == "GET" else {}

    def visit(client):
        body = gzip.compress(json.dumps(client("/")).encode())
        pieces = iter([body[:9], body[9:]]) if chunked else body
        client.connection.request("POST", "/", pieces, {"Content-Encoding": "gzip"})
        client.connection.getresponse().read()

    stage = Stage(tmp_path, make, visit, source)
    stage.replay(status=0)
    sent = stage.servers[1].requests[1]
    assert json.loads(gzip.decompress(sent.body)) == {"ref": "r1" * 5}
    assert ("Transfer-Encoding" in sent.headers) == chunked


@either_source
@pytest.mark.parametrize("answer, name, value", [
    (lambda h: {"token": f"T{h}"}, "Authorization", "Bearer T{}"),
    (lambda h: {"token": f"{h}"}, "Authorization", "Bearer {}"),
    (lambda h: {"token": f"T{h}"}, "Authorization", 'Token token="T{}"'),
    (lambda h: {"token": f"tok-AAAA111{h}"}, "Authorization", 'Token token="tok-AAAA111{}"'),
    (lambda h: {"token": f"tok-AAAA111{h}"}, "Authorization", "Token token=tok-AAAA111{}"),
    (lambda h: {"token": f"T{h}"}, "X-UT-SID", "T{}"),
    (lambda h: reply("", headers={"ETag": f'"{h}"'}), "If-Match", '"{}"'),
    (lambda h: reply("", headers={"ETag": f'W/"{h}"'}), "If-None-Match", 'W/"{}"')])
def test_a_short_value_goes_back_in_the_header_for_it(tmp_path, source, answer, name, value):
    def visit(client):
        client("/login")
        client("/x?page=T0", headers={name: value.format(0)})

    stage = Stage(tmp_path, lambda host: lambda r: answer(host) if r.target == "/login" else {},
                  visit, source)
    stage.replay(status=0)
    sent = stage.servers[1].requests[1]
    assert (sent.target, sent.headers[name]) == ("/x?page=T0", value.format(NEW))


@either_source
def test_cookies_that_were_equal_by_chance_each_get_their_own(tmp_path, source):
    def make(host):
        cookies = [("Set-Cookie", f"c1={7 + host}"), ("Set-Cookie", f"c2={7 + 10 * host}")]
        return lambda request: reply("", headers=cookies)

    def visit(client):
        client("/")
        client("/", headers={"Cookie": "mine=7; c1=7; c2=7"})

    stage = Stage(tmp_path, make, visit, source)
    result = stage.replay(*["--secret=mine=7"] * (source == "corpus"), hosts=[NEW], status=0)
    assert stage.servers[0].requests[1].headers["Cookie"] == "mine=7; c1=9; c2=27"
    assert "warning" not in result.errors


def test_a_key_of_letters_goes_back(tmp_path):
    keys = ["itm_kqzwxv", "itm_plmokn", "itm_ygvtfc"]
    stage = Stage(tmp_path, lambda host: lambda request: {"items": {keys[host]: {"n": 1}}},
                  lambda client: [client("/"), client(f"/items/{keys[0]}")])
    assert stage.both_ways().status == 0
    assert targets(stage.servers[0])[1] == f"/items/{keys[NEW]}"


LINKS = {
    "a link": lambda ids: reply("", 303, {"Location": f"/items/{ids[1]}"}),
    "a line": lambda ids: reply("".join(f'<a href="/items/{n}">x</a>\n' for n in ids)),
    "a word": lambda ids: reply("".join(f'<a href="/items/{n}">x</a>' for n in ids)),
}


@pytest.mark.parametrize("name", LINKS)
@pytest.mark.parametrize("is_wrong", [False, True])
def test_an_equal_id_in_text_may_name_another_item(tmp_path, name, is_wrong):
    def make(host):
        ids = [1 + host, 2 + host]
        listed = [ids[0], ids[0]] if is_wrong and host == NEW else ids
        return lambda request: LINKS[name](listed) if request.target == "/page" else {"ids": ids}

    stage = Stage(tmp_path, make, lambda client: [client("/items"), client("/page")])
    assert [kind for _, _, kind in stage.both_ways().places()] == ["id"] * is_wrong


def test_an_etag_goes_back_and_may_come_without_its_body(tmp_path):
    def make(host):
        def answer(request):
            tag = f'W/"tag-{host}"'
            if request.headers["If-None-Match"] == tag:
                return f"HTTP/1.1 304 Same\r\nETag: {tag}\r\n\r\n".encode()
            return reply('{"a":%s1}' % (" " * (host == NEW)), headers={"ETag": tag})
        return answer

    def visit(client):
        client("/")
        client("/", headers={"If-None-Match": client.header("ETag")})

    result = Stage(tmp_path, make, visit).replay(hosts=[NEW], status=0)
    assert ("ETag", "follows the body") in result.masks()


@pytest.mark.parametrize("old, new, status", [
    ('W/"1a-one"', '"two"', 0), ("one", "two", 0),
    ('W/"1a-one"', "two", 1), ('"one"', '""', 1), ("one", "undefined", 1)])
def test_an_etag_that_follows_the_body_must_still_be_one(tmp_path, old, new, status):
    def make(host):
        return lambda request: reply('{"a":%s1}' % (" " * (host == NEW)),
                                     headers={"ETag": new if host == NEW else old})

    result = Stage(tmp_path, make, lambda client: client("/")).replay(hosts=[NEW], status=status)
    assert [at for _, at, _ in result.places()] == ["ETag"] * status


@pytest.mark.parametrize("is_stuck", [False, True])
def test_one_etag_in_the_place_of_two_is_unchecked(tmp_path, is_stuck):
    def make(host):
        def answer(request):
            tag = "of-all" if is_stuck and host == NEW else f"{host}-{request.target}"
            return reply('{"a":%s"%s"}' % (" " * (host == NEW), request.target),
                         headers={"ETag": f'"tag-{tag}"'})
        return answer

    stage = Stage(tmp_path, make, lambda client: [client("/a"), client("/b")])
    result = stage.replay(hosts=[NEW], status=0)
    assert [place["at"] for place in result["unchecked"]] == ["ETag"] * is_stuck


def test_a_hosts_own_headers_do_not_change_requests(tmp_path):
    def make(host):
        return lambda request: reply("", content_type="application/json" + "; v=2" * host)

    headers = {"Accept": "application/json", "Content-Type": "application/json"}
    stage = Stage(tmp_path, make, lambda client: [client("/"), client("/", "{}", headers)])
    assert not stage.replay()["substitutions"]


def test_an_answer_cannot_add_a_line_to_the_next_request(tmp_path):
    def make(host):
        return lambda request: {"ref": "abcdef" + "\r\nX-Added: 1" * (host == NEW)}

    stage = Stage(tmp_path, make, lambda client: client("/", headers={"X-Ref": client("/")["ref"]}))
    stage.replay(hosts=[NEW])
    assert "X-Added" not in stage.servers[0].requests[1].headers


def shop(starts, listing=lambda host, ids: ids):
    """POST makes an item, and GET lists them."""
    def make(host):
        counter, ids = itertools.count(starts[host]), []

        def answer(request):
            if request.method == "POST":
                ids.append(next(counter))
                return {"id": ids[-1]}
            return {"items": [{"id": n, "rank": i} for i, n in enumerate(listing(host, ids))]}
        return answer
    return make


def buy_three(client):
    ids = [client("/items", {})["id"] for _ in range(3)]
    client("/items")
    client(f"/items/{ids[0]}")


@pytest.mark.parametrize("starts", [(100001, 200001, 300001), (1, 2, 3), (1, 5, 1)])
def test_a_listing_with_another_items_id_differs(tmp_path, starts):
    def listing(host, ids):
        return [ids[0], ids[2], ids[2]] if host == NEW else ids

    stage = Stage(tmp_path, shop(starts, listing), buy_three)
    assert stage.both_ways().places() == [(4, "/items/1/id", "id"), (5, "/items/1/id", "id")]
    assert targets(stage.servers[0])[-1] == f"/items/{starts[NEW]}"


def test_one_id_for_two_things_differs(tmp_path):
    def make(host):
        counter = itertools.count(1000 * host, host != NEW)
        return lambda request: {"id": next(counter)}

    stage = Stage(tmp_path, make, lambda client: [client("/items", {}) for _ in range(2)])
    assert stage.both_ways().places() == [(2, "/id", "id")]


def test_a_renumbered_counter_is_one_difference(tmp_path):
    stage = Stage(tmp_path, shop((1, 1, 2)), buy_three)
    assert stage.both_ways().places() == [(1, "/id", "value")]


def test_ids_that_the_reference_does_not_keep_need_not_map(tmp_path):
    def make(host):
        workers = iter([(7, 7, 8), (5, 6, 6), (1, 2, 1)][host])
        return lambda request: {"workerId": next(workers)}

    stage = Stage(tmp_path, make, lambda client: [client("/") for _ in range(3)])
    assert stage.both_ways().status == 0
    assert "volatile = /workerId (any id)" in stage.rules.read_text()


def test_a_value_keeps_the_first_that_the_host_gave(tmp_path):
    def make(host):
        gifts = iter([f"ref-{host}-a", f"ref-{host}-{'b' if host == NEW else 'a'}", "end"])
        return lambda request: {"ref": next(gifts)}

    stage = Stage(tmp_path, make, lambda c: [c("/"), c(f"/?r={c('/')['ref']}")])
    assert stage.replay().places() == [(2, "/ref", "id")]
    assert parse_qs(targets(stage.servers[1])[2][2:]) == {"r": ["ref-2-a"]}


def test_a_shuffled_list_is_carried_by_content(tmp_path):
    def make(host):
        items = [{"id": f"id-{host}-{n}", "name": name} for n, name in enumerate("abc")]
        return lambda request: items[host:] + items[:host] if request.target == "/" else {}

    stage = Stage(tmp_path, make, lambda client: client(f"/{client('/')[0]['id']}"))
    assert stage.both_ways().status == 0
    assert targets(stage.servers[0])[1] == "/id-2-0"


@either_source
def test_what_a_failed_step_starves_follows_from_it(tmp_path, source):
    def make(host):
        def answer(request):
            if request.target == "/login":
                return reply("oops", 500) if host == NEW else {"sid": token(host)}
            if request.target == "/open":
                return {"n": host // 2}
            return reply("", 200 if request.headers["X-UT-SID"] == token(host) else 401)
        return answer

    def visit(client):
        headers = {"X-UT-SID": client("/login")["sid"]}
        for target in "/a", "/open", "/a":
            client(target, headers=headers)

    stage = Stage(tmp_path, make, visit, source)
    result = stage.replay(status=1)
    assert [(d["index"], d["follows_index"]) for d in result["differences"]] == [
        (1, None), (2, 1), (3, None), (4, 1)]
    row = {"endpoint": "GET /a", "same": 0, "different": 0, "not_reached": 2}
    assert row in result["endpoints"]
    assert "2 later failures follow from it: 2, 4" in stage.run().stdout
