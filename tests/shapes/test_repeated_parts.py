"""Headers, members and elements that came before are passed over, and a corpus line goes on the
page as it is. None of that may change what is found."""

import json

import pytest

from support.capture_file import write_capture
from support.program import extract, ofcap
from support.shapes import call, links_of, shapes_of


def page_of(folder, *source):
    return ofcap("report", *source, "-o", "-", "--dir", folder).stdout


def rows_of(page):
    return [line for line in page.split("\n") if line.startswith('{"index":')]


@pytest.mark.parametrize("answer", [
    b'{"the thing we want":{"order":3},"and another member":1}',
    b"<a><thing of='the sort that we want'><order>3</order></thing> </a>"], ids=["json", "xml"])
def test_a_variable_is_shown_in_a_part_that_repeats(tmp_path, answer):
    write_capture(tmp_path, [call("GET /a", answer)] * 5 + [call("GET /c?order=3")])
    extract(tmp_path)
    assert page_of(tmp_path).count('/order","variable":1') == 5


def test_a_secret_number_is_not_the_zero_that_came_before(tmp_path):
    def answer(number):
        return b'{"sid":"Zx81Qw72Er63Ty54","account of a user":{"password":%d},"more":1}' % number

    shapes = shapes_of(tmp_path, *[call("GET /a", answer(0))] * 3, call("GET /b", answer(42424242)),
                       call("POST /c", body={"password": 42424242}))
    assert ("/account of a user/password", "request.body", "/password") in links_of(shapes)


def test_each_request_counts_though_its_query_repeats(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /a", {"order": 3}), *[call("GET /c?order=3")] * 4)
    assert [link["samples"] for link in shapes["links"]] == [4]


def test_a_query_that_was_refused_is_read_again(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /c?order=3", status=404), call("GET /a", {"order": 3}),
                       call("GET /c?order=3"))
    assert links_of(shapes) == {("/order", "request.query", "order")}


def test_the_same_query_may_mean_more_at_another_endpoint(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /boats?id=3"), call("GET /a", {"order": 3}),
                       call("GET /orders?id=3"))
    assert links_of(shapes) == {("/order", "request.query", "id")}


def test_a_header_is_shown_each_time_that_it_holds_a_variable(tmp_path):
    write_capture(tmp_path, [call("GET /a", gives=["X-Order: 3"])] * 3 + [call("GET /c?order=3")])
    extract(tmp_path)
    assert page_of(tmp_path).count('{"value":"3","at":"X-Order","variable":1') == 3


def test_a_row_is_the_same_however_its_line_is_spelt(tmp_path):
    markup = "".join("<" * (n % 3) + "é\u2028\n"[:n % 4] + "x" * n for n in range(150))
    answers = [markup.encode(), b"\xff\x00", b"x" * (2 << 20), {"a": "/\\"}]
    capture = write_capture(tmp_path, [call("GET /a", each) for each in answers])
    extract(tmp_path)
    spaced = tmp_path / "spaced.jsonl"
    lines = (tmp_path / "sanitized/transactions.jsonl").read_bytes().splitlines()
    spaced.write_text("".join(json.dumps(json.loads(line)) + "\n" for line in lines))
    rows = rows_of(page_of(tmp_path))
    assert rows == rows_of(page_of(tmp_path, spaced)) == rows_of(page_of(tmp_path, capture))
    assert "<" not in rows[0]
    assert json.loads(rows[0].rstrip(","))["sides"][0]["line"]["response"]["body"] == markup
