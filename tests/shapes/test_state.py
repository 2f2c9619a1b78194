import json

import pytest

from support import game
from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.program import extract, ofcap
from support.recorder import Recorder
from support.shapes import call, links_of, shapes_of


def test_the_example_visit(tmp_path):
    with game.old_server() as port, Recorder(tmp_path, port) as recorder:
        game.visit(recorder.port)
    extract(tmp_path)
    from_corpus = ofcap("shapes", "--json", "--dir", tmp_path).stdout
    assert from_corpus == ofcap("shapes", "--json", recorder.path).stdout
    assert links_of(json.loads(from_corpus)) == {
        ("/sid", "request.headers", "X-UT-SID"),
        ("/token", "request.headers", "X-UT-PHISHING-TOKEN"),
        ("FUTWebPhishing", "request.cookies", "FUTWebPhishing"),
        ("/packs/*/packId", "request.body", "/packId"),
        ("/itemList/*/id", "request.body", "/itemData/*/id"),
        ("/itemList/*/id", "request.body", "/itemData/id"),
        ("/itemList/*/id", "request.path", "id"),
        ("/id", "request.query", "tradeIds")}
    text = ofcap("shapes", "--dir", tmp_path).stdout
    assert "POST /ut/auth gives /sid, which 9 endpoints send as X-UT-SID  (11 samples" in text
    assert "/credits: 10000 -> 9700\n    between: POST /ut/game/kickoff14/purchased/items" in text


def test_every_way_in_which_a_value_comes_back(tmp_path):
    answer = {"access_token": "tok-AAAA1111", "a": 1000001, "b": 1000002, "cursor": "Zm9v/YmFy0",
              "password": 42424242, "big": 2**64 + 1}
    shapes = shapes_of(
        tmp_path, call("POST /in", answer, gives=['ETag: "e-1234567"']),
        call("GET /text", b"job-7781-22\n"),
        call("PUT /x?ids=1000001%2C1000002&after=Zm9v%2FYmFy0&near=18446744073709551616", None,
             "Authorization: Bearer tok-AAAA1111", 'If-Match: "e-1234567"',
             body={"password": 42424242, "zero": 0, "s": str(2**64 + 1), "j": "job-7781-22"}))
    assert links_of(shapes) >= {
        ("/access_token", "request.headers", "Authorization"), ("/a", "request.query", "ids"),
        ("/b", "request.query", "ids"), ("/cursor", "request.query", "after"),
        ("/password", "request.body", "/password"), ("/big", "request.body", "/s"),
        ("", "request.body", "/j"), ("ETag", "request.headers", "If-Match")}
    assert len(shapes["links"]) == 8


def test_an_id_is_followed_among_other_text_as_replay_carries_it(tmp_path):
    shapes = shapes_of(
        tmp_path, call("POST /a", {"note": "Queued as 7781234.", "job": "job_7f3a9c21",
                                   "orders": [{"id": 5}], "took": "0.700123 s"}),
        call("GET /b?q=after+7781234&file=7f3a9c21.log&filter=order+eq+5&n=700123"
             "&order=5+apples"))
    assert links_of(shapes) == {("/note", "request.query", "q"), ("/job", "request.query", "file"),
                                ("/orders/*/id", "request.query", "filter")}


def test_times_that_begin_alike_are_not_linked(tmp_path):
    assert shapes_of(tmp_path, call("GET /a", {"at": "2024-01-05T10:00:00.123456Z"}),
                     call("GET /b?since=2024-01-05T10:30:00.123456Z"))["links"] == []


def test_a_short_value_needs_a_shared_word(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /all", {"count": 3, "itemList": [{"id": 3}]}),
                       call("GET /news?page=3"), call("GET /item/3"), call("GET /squad/3"))
    assert [link["summary"] for link in shapes["links"]] == [
        "GET /all gives /itemList/*/id, which GET /item/{id} sends as {id} in the path"]


def test_an_echo_of_the_clients_own_value_is_no_link(tmp_path):
    named = {"device": "dev-77812345"}
    shapes = shapes_of(tmp_path, call("POST /a", named, body=named), call("POST /b", body=named))
    assert shapes["links"] == []


def test_a_guess_that_failed_does_not_hide_the_later_issue(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /item/5", {"id": 5}, status=404),
                       call("POST /item", {"id": 5}), call("GET /item/5"))
    assert [(link["from_index"], link["index"]) for link in shapes["links"]] == [(2, 3)]


def test_an_answer_that_had_not_arrived_gave_nothing(tmp_path):
    slow, fast = call("GET /slow", {"id": 1234567}), call("GET /item/1234567")
    with CaptureWriter(tmp_path / "race.ofcap") as capture:
        first = capture.open()
        capture.data(first, CLIENT, slow[0])
        capture.conversation(fast)
        capture.data(first, SERVER, slow[1])
        capture.conversation(fast)
    (link,) = json.loads(ofcap("shapes", "--json", capture.path).stdout)["links"]
    assert (link["samples"], link["index"]) == (1, 3)


def test_a_change_names_its_fields_and_what_came_between(tmp_path):
    def wallet(credits, items):
        return call("GET /wallet", {"name": "a", "credits": credits, "items": items})

    (change,) = shapes_of(
        tmp_path, wallet(9, []), wallet(9, []), call("GET /news"), call("POST /buy"),
        wallet(7, [1]), call("POST /buy"), call("POST /buy"), wallet(3, [1, 2, 3]))["changes"]
    assert (change["samples"], change["fields"]) == (2, ["/credits", "/items"])
    assert change["always_between"] == ["POST /buy"]
    first, second = change["examples"]
    assert (first["from_index"], first["index"], first["between_count"]) == (2, 5, 2)
    assert first["fields"][0] == {"at": "/credits", "before": "9", "after": "7"}
    assert second["between"] == [
        {"endpoint": "POST /buy", "writes": True, "count": 2, "indexes": [6, 7]}]


def test_no_number_of_reads_hides_the_write(tmp_path):
    (change,) = shapes_of(tmp_path, call("GET /n", {"n": 1}), call("PUT /n"),
                          *[call("GET /poll")] * 1001, call("GET /n", {"n": 2}))["changes"]
    assert [(one["endpoint"], one["writes"]) for one in change["examples"][0]["between"]] == [
        ("PUT /n", True), ("GET /poll", False)]


def test_a_write_that_was_under_way_came_between(tmp_path):
    request, response = call("POST /slow")
    with CaptureWriter(tmp_path / "a.ofcap") as capture:
        capture.conversation(call("POST /done"))
        slow = capture.open()
        capture.data(slow, CLIENT, request)
        capture.conversation(call("GET /n", {"n": 1}))
        capture.data(slow, SERVER, response)
        capture.conversation(call("GET /n", {"n": 2}))
    assert "between: POST /slow  (at 2)\n" in ofcap("shapes", capture.path).stdout


@pytest.mark.parametrize("header", [
    "Cookie: csrftoken=csrf-000{n}; sessionid=of-{user}; messages=saved-000{n}",
    "Cookie: XSRF-TOKEN=csrf-000{n}; who=is-{user}",
    "Authorization: AWS4-HMAC-SHA256 Credential={user}/2024010{n}/eu/s3/aws4_request, "
    "SignedHeaders=host, Signature=" + "a{n}" * 32,
])
def test_a_user_is_the_same_under_a_new_signature_or_cookie(tmp_path, header):
    def read(n, user):
        return call("GET /n", {"n": n}, header.format(n=n, user=user))

    (change,) = shapes_of(tmp_path, read(1, "annabel1"), read(2, "bernard2"), call("PUT /n"),
                          read(3, "annabel1"))["changes"]
    assert [(one["from_index"], one["index"]) for one in change["examples"]] == [(1, 4)]


def test_members_that_come_go_and_move(tmp_path):
    (change,) = shapes_of(tmp_path, call("GET /x", {"a": 1, "b": 2, "m": {"11": 1}}),
                          call("GET /x", {"m": {"12": 1}, "c": 3, "a": 1}))["changes"]
    assert [tuple(field.values()) for field in change["examples"][0]["fields"]] == [
        ("/m/*", None, "1"), ("/c", None, "3"), ("/b", "2", None)]


def test_another_user_query_or_spelling_is_no_change(tmp_path):
    shapes = shapes_of(
        tmp_path, call("GET /me", {"n": 1}, "X-UT-SID: sid-AAAA1111"),
        call("GET /me", {"n": 2}, "X-UT-SID: sid-BBBB2222"),
        call("GET /q?p=1", {"n": 1}), call("GET /q?p=2", {"n": 2}),
        call("GET /s", b'{"a":1,"b":2}'), call("GET /s", b'{"b": 2, "a": 1}'))
    assert shapes["changes"] == []


def test_values_past_the_limits_are_not_followed(tmp_path):
    def nested(depth, value):
        return {"n": nested(depth - 1, value)} if depth else value

    answer = {"k" * 2000: 1000001, "deep": nested(32, 1000002), "near": nested(31, 1000003)}
    shapes = shapes_of(tmp_path, call("GET /x", answer),
                       call("GET /y?a=1000001&b=1000002&c=1000003"))
    assert [link["to"]["at"] for link in shapes["links"]] == ["c"]


def test_files_that_were_modified_together_are_not_linked(tmp_path):
    date = "Fri, 05 Jan 2024 10:00:00 GMT"
    shapes = shapes_of(tmp_path, call("GET /a.js", gives=[f"Last-Modified: {date}"]),
                       call("GET /b.js", None, f"If-Modified-Since: {date}"))
    assert shapes["links"] == []


def test_a_change_in_xml_names_its_fields(tmp_path):
    def order(text):
        return call("GET /order", text.encode(), gives=["Content-Type: text/xml"])

    (change,) = shapes_of(
        tmp_path, order('<r state="new"><same>1</same><line>a</line></r>'),
        order('<r state="paid"><same>1</same><line>a</line><line>b</line><due>0</due></r>'),
    )["changes"]
    assert [tuple(field.values()) for field in change["examples"][0]["fields"]] == [
        ("/r/@state", "new", "paid"), ("/r/line", "a", "(2 items)"), ("/r/due", None, "0")]


def test_xml_is_compared_by_its_namespaces_and_the_order_of_its_items(tmp_path):
    def order(prefix, *lines):
        text = f'<{prefix}:r xmlns:{prefix}="urn:x"><n>{"</n><n>".join(lines)}</n></{prefix}:r>'
        return call("GET /order", text.encode(), gives=["Content-Type: text/xml"])

    (change,) = shapes_of(tmp_path, order("a", "x", "y"), order("b", "x", "y"),
                          order("b", "y", "x"))["changes"]
    assert (change["samples"], change["fields"]) == (1, ["/b:r/n"])


def test_a_cache_buster_does_not_make_another_request(tmp_path):
    (change,) = shapes_of(tmp_path, call("GET /credits?a=1&_=1700000001", {"n": 1}),
                          call("GET /credits?a=1&_=1700000002", {"n": 2}))["changes"]
    assert change["fields"] == ["/n"]


def test_links_are_the_same_after_very_many_values_of_requests(tmp_path):
    """From there on, a request's value is remembered only if some answer holds it."""
    uploads = [call("POST /events", {}, body=list(range(start, start + 30_000)))
               for start in range(10**7, 10**7 + 270_000, 30_000)]
    shapes = shapes_of(
        tmp_path,
        call("GET /early", {"early": "a7f3k29x"}),
        *uploads,
        call("POST /own", {"echo": "c5d8p41z"}, body={"own": "c5d8p41z"}),
        call("GET /late", {"late": "b2e9m63y"}),
        call("POST /use", {}, body={"a": "a7f3k29x", "b": "b2e9m63y", "c": "c5d8p41z"}))
    assert links_of(shapes) == {("/early", "request.body", "/a"), ("/late", "request.body", "/b")}


@pytest.mark.parametrize("before, is_followed", [(31, True), (32, False)])
def test_what_is_inside_a_late_segment_is_not_followed(tmp_path, before, is_followed):
    url = "/a" * before + "/%7B%22ref%22%3A%22q.k29x7f3%22%7D"
    shapes = shapes_of(tmp_path, call("GET /link", {"url": url}),
                       call("POST /use", {}, body={"ref": "q.k29x7f3"}))
    assert bool(shapes["links"]) == is_followed
