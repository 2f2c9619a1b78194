"""What a search passes over for speed must hold nothing that the full search would find."""

import base64
import json

import pytest
from support.exchanges import corpus_of, request, response, write_rules
from support.program import extract, ofcap
from support.protobuf import call, write_calls

KEY = "Zq81x7TkLm40Rw9vBc2NhY6s"
OTHER_KEY = "Hv52n8PcXw17Dk3sTb9QmR4y"
RANDOM_BYTES = bytes.fromhex("ff6679f499394a59e0fcef7739ccab41ff1cfe6c")


def get(*headers):
    return request("/a", *headers, method="GET")


@pytest.mark.parametrize("name", ["ctx", "token"])
def test_a_header_carries_credentials_though_the_first_is_known_by_its_name(tmp_path, name):
    lines = corpus_of(tmp_path, (get(), response(json.dumps({name: KEY}))),
                      (get(f"X-Ctx: {KEY}"), response()), (get(f"X-Ctx: {OTHER_KEY}"), response()))
    assert OTHER_KEY not in json.dumps(lines)


@pytest.mark.parametrize("token", [KEY, "ghp_" + KEY + OTHER_KEY[:12]], ids=["random", "known"])
def test_a_call_is_a_login_though_its_token_is_known_by_its_format(tmp_path, token):
    write_calls(tmp_path, call("/S/Enter", {1: "ann", 2: "plumwalrus"}, {1: token}),
                call("/S/Look", metadata=[("x-ctx", token)]))
    assert "plumwalrus" not in json.dumps(extract(tmp_path))


@pytest.mark.parametrize("name", ["colour", "token"])
@pytest.mark.parametrize("in_body", [False, True], ids=["header", "body"])
def test_basic_credentials_are_read_though_their_base64_is_known(tmp_path, name, in_body):
    basic = base64.b64encode(b"ann:plumWalrus77xy").decode()
    sent = request(body=f"use Basic {basic}") if in_body else get(f"X-Up: Basic {basic}")
    lines = corpus_of(tmp_path, (get(), response(json.dumps({name: basic}))),
                      (sent, response("you gave plumWalrus77xy")))
    assert "plumWalrus77xy" not in json.dumps(lines)


@pytest.mark.parametrize("token", ["f3A9k2.Lm7Qx1.Zp8Rt5.Vb6Nc4", "f3A9k2Lm:7Qx1Zp8R:t5Vb6Nc4"])
def test_a_token_in_short_pieces_is_followed_when_it_is_sent_back(tmp_path, token):
    lines = corpus_of(tmp_path, (get(), response(json.dumps({"ctx": token}))),
                      (get(f"X-Ctx: {token}"), response()))
    assert token not in json.dumps(lines)


@pytest.mark.parametrize("beside", ["", "ListOfAllTheThings"], ids=["alone", "beside a long word"])
def test_random_bytes_go_by_their_format_in_a_message_without_text(tmp_path, beside):
    write_calls(tmp_path, call("/S/Look", answer={1: RANDOM_BYTES, 2: beside}))
    extract(tmp_path)
    write_rules(tmp_path, "[redact]\nformats = random\n")
    assert "format:random" in ofcap("audit", "--dir", tmp_path, status=1).stdout
    assert [record["rule"] for record in extract(tmp_path)[0]["redactions"]] == ["format:random"]


@pytest.mark.parametrize("first", ["X-Pad: 1", None], ids=["alone", "repeated"])
def test_a_keep_for_one_interim_answer_does_not_hold_for_the_next(tmp_path, first):
    hint = "X-Data: " + base64.b64encode(json.dumps({"password": KEY}).encode()).decode()
    hints = "".join(f"HTTP/1.1 103 Early Hints\r\n{one}\r\n\r\n" for one in (first or hint, hint))
    lines = corpus_of(tmp_path, (get(), hints.encode() + response(f"saw {KEY}")),
                      rules="[redact]\nkeep = interim.0.*\n")
    assert KEY not in json.dumps(lines)


@pytest.mark.parametrize("statuses", [[200], [400, 200]], ids=["alone", "after an error"])
def test_audit_tells_answers_apart_by_their_http_status_too(tmp_path, statuses):
    body = json.dumps({"password": "correct horse battery staple"}) + " " * 2048
    answers = [f"HTTP/1.1 {status} X\r\nContent-Type: application/grpc\r\n"
               f"Transfer-Encoding: chunked\r\n\r\n{len(body):x}\r\n{body}\r\n"
               "0\r\ngrpc-status: 0\r\n\r\n" for status in statuses]
    corpus_of(tmp_path, *[(get(), answer.encode()) for answer in answers],
              rules="[redact]\nkeep = password\n")
    write_rules(tmp_path, "")
    assert "an unredacted secret" in ofcap("audit", "--dir", tmp_path, status=1).stdout


@pytest.mark.parametrize("filler", ["", "a", "ab"])
@pytest.mark.parametrize("place", ["body", "long body", "cookie", "authorization"])
def test_a_secret_named_inside_a_token_goes_whatever_its_padding(tmp_path, place, filler):
    token = base64.b64encode(json.dumps({"password": KEY, "n": filler}).encode()).decode()
    first = {"body": (get(), response(json.dumps({"token": token}))),
             "long body": (get(), response(json.dumps({"token": token}) + " " * 600)),
             "cookie": (get(), response("", f"Set-Cookie: session={token}")),
             "authorization": (get(f"Authorization: Bearer {token}"), response())}[place]
    assert KEY not in json.dumps(corpus_of(tmp_path, first, (get(), response(f"saw {KEY}"))))


def test_a_cookie_keeps_its_name_when_its_value_is_also_sent_in_a_header(tmp_path):
    lines = corpus_of(tmp_path, (get(), response("", f"Set-Cookie: ctx={KEY}")),
                      (get(f"Cookie: ctx={KEY}", f"X-Ctx: {KEY}"), response()))
    assert ["Set-Cookie", "ctx=__REDACTED_1__"] in lines[0]["response"]["headers"]
    assert ["Cookie", "ctx=__REDACTED_1__"] in lines[1]["request"]["headers"]
