"""A large answer is not searched again in a later pass or when it comes again, but only if all that
could make it hold a secret is the same."""

import base64
import gzip
import json

import pytest
from support.exchanges import corpus_of, request, response
from support.program import corpus_path, ofcap

FILLER = ["some words to make it long"] * 100
KEY = "Zq81x7TkLm40Rw9vBc2NhY6s"
JSON = "Content-Type: application/json"


def get(target, *headers):
    return request(target, *headers, method="GET")


def answer(status="200 OK", **members):
    return response(json.dumps({**members, "filler": FILLER}), JSON, status=status)


def encoded(text):
    return base64.b64encode(text.encode()).decode().rstrip("=")


def bodies(lines):
    return [json.loads(line["response"]["body"]) for line in lines]


def test_a_secret_goes_from_every_repeat(tmp_path):
    lines = corpus_of(tmp_path, *[(get("/me"), answer(token=KEY))] * 3)
    assert [body["token"] for body in bodies(lines)] == ["__REDACTED_1__"] * 3


@pytest.mark.parametrize("members, rule", [
    ({"token": KEY}, "key:*token"),
    ({"note": "ghp_" + KEY}, "format:api-key"),
    ({"note": "Your token is " + KEY}, "context"),
], ids=["name", "format", "sentence"])
def test_a_long_answer_has_the_records_of_a_short_one(tmp_path, members, rule):
    members = {**members, "id": "5f0c2a9e-77d1-4b3a-9c58-1e6f0d2b8a41"}
    lines = corpus_of(tmp_path, (get("/me"), response(json.dumps(members), JSON)),
                      *[(get("/me"), answer(**members))] * 2)
    assert lines[0]["redactions"] == lines[1]["redactions"] == lines[2]["redactions"]
    assert [record["rule"] for record in lines[0]["redactions"]] == [rule]


def test_the_echo_of_a_secret_that_is_named_later_goes_from_every_repeat(tmp_path):
    lines = corpus_of(tmp_path, *[(get("/me"), answer(note=KEY))] * 3,
                      (get("/login"), answer(token=KEY)))
    assert [body["note"] for body in bodies(lines[:3])] == ["__REDACTED_1__"] * 3


@pytest.mark.parametrize("earlier, target", [
    ((get("/notes"), answer(value=KEY)), "/tokens"),
    ((get("/?page=notes"), answer(value=KEY)), "/?page=tokens"),
    ((get("/tokens"), answer("404 Not Found", value=KEY)), "/tokens"),
], ids=["path", "query", "status"])
def test_the_same_bytes_are_read_again_in_another_place(tmp_path, earlier, target):
    assert KEY in corpus_of(tmp_path / "alone", earlier)[0]["response"]["body"]
    lines = corpus_of(tmp_path, earlier, (get(target), answer(value=KEY)))
    assert [body["value"] for body in bodies(lines)] == ["__REDACTED_1__"] * 2


@pytest.mark.parametrize("target", ["/confirm", "/2fa/a/b", "/a/longer/path/to/2fa/a/b"])
def test_the_same_code_is_a_secret_only_at_a_path_that_redeems_it(tmp_path, target):
    earlier = (get("/notes"), answer(code=KEY))
    assert KEY in corpus_of(tmp_path / "alone", earlier)[0]["response"]["body"]
    lines = corpus_of(tmp_path, earlier, (get(target), answer(code=KEY)))
    assert [body["code"] for body in bodies(lines)] == ["__REDACTED_1__"] * 2


def test_the_same_packet_is_read_only_where_engine_io_is_spoken(tmp_path):
    packet = response("431" + json.dumps([KEY, FILLER]))
    assert KEY in corpus_of(tmp_path / "alone", (get("/s/"), packet))[0]["response"]["body"]
    lines = corpus_of(tmp_path, (get("/s/"), packet), (get("/s/?EIO=4"), packet))
    assert KEY not in lines[1]["response"]["body"]


def test_a_form_declares_its_password_at_each_path(tmp_path):
    page = response(f"<form method=post><input type=password name=word></form>{FILLER}",
                    "Content-Type: text/html")
    sent = request("/b", "Content-Type: application/x-www-form-urlencoded", body="word=tulip-rain")
    lines = corpus_of(tmp_path, (get("/a"), page), (get("/b"), page), (sent, response()))
    assert lines[2]["request"]["body"] == "word=__REDACTED_1__"


@pytest.mark.parametrize("written", [KEY + "%2B", KEY + "+x", KEY + "\\/x"])
def test_escapes_in_a_long_answer_are_read_as_in_a_short_one(tmp_path, written):
    short = f'{{"link": "/in?a=1&token={written}"}}'
    lines = corpus_of(tmp_path, (get("/me"), response(short, JSON)),
                      (get("/me"), response(short + " " * 600, JSON)),
                      (get("/in?token=" + written.replace("\\", "")), response()))
    assert lines[0]["redactions"] == lines[1]["redactions"]
    assert KEY not in json.dumps(lines) and "__REDACTED_2__" not in json.dumps(lines)


def test_a_keep_fires_in_a_long_answer(tmp_path):
    lines = corpus_of(tmp_path, (get("/me"), answer(token=KEY)), rules="[redact]\nkeep = token\n")
    assert bodies(lines)[0]["token"] == KEY
    assert "never fired" not in ofcap("extract", "--dir", tmp_path).stderr


def test_an_id_in_a_long_answer_is_no_token_in_a_later_link(tmp_path):
    link = (get("/mail"), answer(text=f"see https://shop.test/reset/{KEY}"))
    assert KEY not in json.dumps(corpus_of(tmp_path / "alone", link))
    assert KEY in corpus_of(tmp_path, (get("/reset"), answer(id=KEY)), link)[1]["response"]["body"]


def test_an_id_in_a_packed_answer_is_no_token_in_a_later_link(tmp_path):
    packed = gzip.compress(json.dumps({"id": KEY, "numbers": list(range(500))}).encode(), mtime=0)
    link = (get("/mail"), response(f"see https://shop.test/reset/{KEY}"))
    lines = corpus_of(tmp_path, (get("/reset"), response(packed)), link)
    assert KEY in lines[1]["response"]["body"]


@pytest.mark.parametrize("name", ["token", "colour"])
@pytest.mark.parametrize("rule", ["keep = password", "keys = note"])
def test_a_rule_fires_inside_base64_whether_or_not_that_is_a_secret(tmp_path, name, rule):
    token = encoded('{"note":"hello there 1","password":"abc"}')
    corpus_of(tmp_path, (get("/a"), answer(**{name: token})), (get("/b"), answer(value=token)),
              rules=f"[redact]\n{rule}\nkeys = absent\n")
    said = ofcap("extract", "--dir", tmp_path).stderr
    assert "'keys = absent' never fired" in said and f"'{rule}' never fired" not in said


@pytest.mark.parametrize("path, more", [("/a", f"ghp_{KEY}"), ("/login", "")], ids=["key", "path"])
def test_an_encoded_password_input_belongs_to_the_form_of_a_long_page(tmp_path, path, more):
    part = encoded("<html><input type=password name=word>")
    page = response(f'<form method=post action=/b><i data-a="{part}"></i></form> {more} {FILLER}',
                    "Content-Type: text/html")
    sent = request("/b", "Content-Type: application/x-www-form-urlencoded", body="word=tulip-rain")
    lines = corpus_of(tmp_path, (get(path), page), (sent, response()))
    assert lines[1]["request"]["body"] == f"word=__REDACTED_{2 if more else 1}__"


def test_a_header_may_show_that_the_repeat_answers_a_login(tmp_path):
    login = get("/rpc", 'X-Call: {"method":"login","params":["bob"]}')
    lines = corpus_of(tmp_path, (get("/rpc"), answer(result=KEY)), (login, answer(result=KEY)))
    assert [body["result"] for body in bodies(lines)] == ["__REDACTED_1__"] * 2


def test_a_short_password_goes_from_the_repeat_that_answers_it(tmp_path):
    page = answer(note="you gave ab12cd3")
    lines = corpus_of(tmp_path, (get("/me"), page), (get("/me", "X-Password: ab12cd3"), page))
    assert [body["note"] for body in bodies(lines)] == ["you gave ab12cd3",
                                                        "you gave __REDACTED_1__"]


def test_audit_counts_every_repeat_of_a_finding(tmp_path):
    corpus_of(tmp_path, *[(get("/me"), answer(label=KEY))] * 3)
    path = corpus_path(tmp_path)
    path.write_text(path.read_text().replace("label", "token"))
    assert "/token (and on 2 later lines)" in ofcap("audit", "--dir", tmp_path, status=1).stdout


def test_equal_answers_may_hide_different_numbers(tmp_path):
    corpus_of(tmp_path, (get("/pin"), answer(pin=48213577)), (get("/pin"), answer(pin=90517342)),
              (get("/use?pin=90517342"), response()), rules="[redact]\nkeys = pin\nparams = pin\n")
    links = json.loads(ofcap("shapes", "--dir", tmp_path, "--json").stdout)["links"]
    assert [link["from_index"] for link in links] == [2]


def test_a_long_answer_is_read_as_a_short_one_once_its_path_is_sanitised(tmp_path):
    """Only the placeholder makes a word of `confirm` here."""
    session = "qz81x7tklm40rw9vbc2nhy6s"
    asked = get(f"/confirm{session}", f"X-UT-SID: {session}")
    lines = corpus_of(tmp_path, (asked, response(json.dumps({"code": KEY}), JSON)),
                      (asked, answer(code=KEY)))
    assert [body["code"] for body in bodies(lines)] == ["__REDACTED_2__"] * 2


@pytest.mark.parametrize("body", ['{"log":"secret01:7%s"}', '{"a":1,password12:7%s}'])
def test_a_name_that_ends_in_digits_is_not_taken_for_a_time(tmp_path, body):
    lines = corpus_of(tmp_path, (get("/me"), response(body % KEY, JSON)))
    assert KEY not in json.dumps(lines)
