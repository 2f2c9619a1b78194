"""A header is not searched again when it repeats, unless its search looked at the request."""

import base64
import json

import pytest
from support.exchanges import corpus_of, request, response

KEY = "Zq81x7TkLm40Rw9vBc2NhY6s"
OTHER_KEY = "Hv52n8PcXw17Dk3sTb9QmR4y"


def get(target, *headers):
    return request(target, *headers, method="GET")


def header(message, name):
    return dict(message["headers"])[name]


def test_each_repeat_is_replaced_and_recorded_where_it_stands(tmp_path):
    cookie = f"Cookie: theme=dark; sid={KEY}"
    lines = corpus_of(tmp_path, *[(get("/", *["X-Pad: 1"] * before, cookie), response())
                                  for before in range(5)])
    for before, line in enumerate(lines):
        assert header(line["request"], "Cookie") == "theme=__REDACTED_1__; sid=__REDACTED_2__"
        assert line["redactions"] == [{**record, "item": before}
                                      for record in lines[0]["redactions"]]


def test_the_same_value_under_another_name_is_searched_again(tmp_path):
    lines = corpus_of(tmp_path, *[(get("/", "X-Colour: red"), response())] * 3,
                      (get("/", "X-Password: red"), response()))
    assert header(lines[2]["request"], "X-Colour") == "red"
    assert header(lines[3]["request"], "X-Password") == "__REDACTED_1__"


def test_a_secret_in_the_name_goes_from_every_repeat(tmp_path):
    lines = corpus_of(tmp_path, *[(get(f"/?token={KEY}", f"X-{KEY}: 1"), response())] * 4)
    assert [header(line["request"], "X-__REDACTED_1__") for line in lines] == ["1"] * 4


def test_each_repeat_of_a_short_password_is_looked_for_in_its_answer(tmp_path):
    basic = "Authorization: Basic " + base64.b64encode(b"ann:ab12cd3").decode()
    lines = corpus_of(tmp_path, *[(get("/", basic), response("you gave ab12cd3"))] * 4)
    assert [line["response"]["body"] for line in lines] == ["you gave __REDACTED_2__"] * 4


def test_the_same_code_is_a_secret_only_at_a_path_that_redeems_it(tmp_path):
    answer = response("", f'X-Result: {{"code":"{KEY}"}}')
    assert KEY in header(corpus_of(tmp_path / "alone", (get("/notes"), answer))[0]["response"],
                         "X-Result")
    lines = corpus_of(tmp_path, *[(get("/notes"), answer)] * 3, (get("/confirm"), answer))
    assert {header(line["response"], "X-Result") for line in lines} == {'{"code":"__REDACTED_1__"}'}


def test_each_repeat_of_a_header_may_show_that_its_request_is_a_login(tmp_path):
    login = get("/rpc", 'X-Call: {"method":"login","params":["bob"]}')
    lines = corpus_of(tmp_path, *[(login, response(json.dumps({"result": key})))
                                  for key in (KEY, OTHER_KEY)])
    assert [json.loads(line["response"]["body"])["result"] for line in lines] == [
        "__REDACTED_1__", "__REDACTED_2__"]


@pytest.mark.parametrize("between", [[], [(get("/a", "Accept: */*"), response())]],
                         ids=["at once", "later"])
def test_a_hooks_address_is_learnt_where_it_is_posted(tmp_path, between):
    hook = f"X-Callback: https://example.com/hooks/{KEY}"
    lines = corpus_of(tmp_path, *between, (get("/a", hook), response()), *between,
                      (request("/a", hook), response(f"saw {KEY}")))
    assert lines[-1]["response"]["body"] == "saw __REDACTED_1__"


@pytest.mark.parametrize("path, method, query", [
    (f"/token/{KEY}/app/run", "GET", "?action=new-token"),
    (f"/token/{KEY}/app/login", "PUT", ""),
], ids=["query", "method"])
def test_a_path_is_searched_again_when_its_request_gives_it_a_topic(tmp_path, path, method, query):
    lines = corpus_of(tmp_path, (get(path), response()),
                      (request(path + query, method=method), response(f"saw {KEY}")))
    assert KEY not in json.dumps(lines)


@pytest.mark.parametrize("first", [KEY, "none"])
def test_a_value_is_learnt_once_its_header_has_sent_a_credential_back(tmp_path, first):
    lines = corpus_of(tmp_path, (get("/a", "X-Ctx: none"), response()),
                      (get("/a", f"X-Ctx: {KEY}"), response()),
                      (get("/start", f"X-Ctx: {first}"), response(json.dumps({"ctx": OTHER_KEY}))),
                      (get("/a", "X-Pad: 1", f"X-Ctx: {OTHER_KEY}"), response()),
                      (get("/a", f"X-Ctx: {KEY}"), response(f"saw {KEY}")))
    assert KEY not in json.dumps(lines)


def test_an_encoded_packet_is_read_where_engine_io_is_spoken(tmp_path):
    packet = base64.b64encode(b'42["login","ann","hunter2hunter2x"]').decode()
    lines = corpus_of(tmp_path, *((get(target, f"X-Data: {packet}"), response())
                                  for target in ("/a", "/socket.io/?EIO=4")))
    assert packet not in json.dumps(lines)
