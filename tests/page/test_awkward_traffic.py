"""Traffic that is hostile, broken, large or plentiful, in a browser."""

import base64
import json
from urllib.parse import quote_plus

import pytest

from support.capture_file import CLIENT, CaptureWriter
from support.pages import exchange, write_page
from support.program import SANITISED, ofcap

Keys = pytest.importorskip("selenium.webdriver").Keys

MARKUP = "</script><!--<script><img/src=x/onerror=window.ran=1><svg/onload=window.ran=1>"
PIXEL = base64.b64decode("R0lGODlhAQABAIAAAP///wAAACwAAAAAAQABAAACAkQBADs=")


def body_of(page):
    return page.texts(".response .part:last-of-type .cell")


def test_markup_stays_text_in_every_view(browser, tmp_path):
    answer = json.dumps({MARKUP: {"id": MARKUP}})
    page = browser.open(write_page(tmp_path, [
        exchange(f"/{MARKUP}", answer, f"X-A: {MARKUP}"),
        exchange("/next", MARKUP, "Content-Type: text/html", method="POST", body=answer),
        exchange("/next", "<svg/>", "Content-Type: image/svg+xml", method="POST", body=answer),
    ]), "t=1")
    assert f"X-A: {MARKUP}" in page.texts(".response .cell")
    page.click(".response .token", MARKUP)
    assert page.listed() == [1, 2, 3]
    for key in "jj234":
        page.press(key)
        assert MARKUP in page.text("#main")
        assert page.run("return document.querySelectorAll('img, script:not([type])').length") == 0
    assert page.run("return window.ran") is None


def test_the_policy_stops_what_a_slip_would_let_in(browser, visit_page):
    page = browser.open(visit_page)
    assert page.run("""try { document.body.innerHTML = "<b>"; } catch (error) {
        return error.name; }""") == "TypeError"
    assert any("trusted" in complaint.lower() for complaint in page.complaints())


def test_json_is_shown_as_written(browser, tmp_path):
    members = ['"b": 18446744073709551617', '"2": 2.50', '"2": -1E+400', '"e": "\\u00e9\\""',
               '"__proto__": {}', '"constructor": []']
    page = browser.open(write_page(tmp_path, [
        exchange("/__proto__?__proto__=1", "{" + ",".join(members) + "}", "__proto__: x",
                 method="constructor"),
    ]), "t=1")
    assert [line.rstrip(",") for line in body_of(page)] == ["{", *members, "}"]
    page.search("é")
    assert page.listed() == [1]
    page.click("#tab-endpoints")
    assert {"__proto__", "constructor", "18446744073709551617"} <= set(page.texts("#endpoint code"))


def test_unseen_characters_are_spelt_out(browser, tmp_path):
    answer = "a\u2028b\u202ec\0\x1b[2J\r\né\uf0ff\U000f0000"
    page = browser.open(write_page(tmp_path, [exchange("/a", answer)]), "t=1")
    assert body_of(page) == ["a\\u2028b\\u202ec\\u0000\\u001b[2J\\r", "é\\uf0ff\\udb80\\udc00"]


def test_a_secret_number_is_followed_by_its_placeholder(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/a", '{"é": "😀", "n": 0, "token": 424242}'),
        exchange("/b", '{"n": 0}'),
        exchange("/c?token=424242"),
    ]), "t=1")
    assert page.texts(".response .cell:has(.secret)") == ['"token": 0']
    page.click(".response .secret")
    assert page.listed() == [1, 3]


def test_an_id_is_followed_only_whole(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/item/new", '{"id": 3, "tradeId": 700123}'),
        exchange("/item/3"),
        exchange("/v3/list?page=3", '{"count": 3, "id": 33, "x": 1700123, "y": 0.700123}'),
        exchange("/a-3", '{"id": -3, "ids": "a-3"}'),
        exchange("/status?list=5%2C700123"),
    ]), "t=1")
    page.click(".response .token", "3")
    assert page.listed() == [1, 2]
    page.click(".response .token", "700123")
    assert page.listed() == [1, 5]


def test_a_short_id_is_not_that_of_another_thing(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/all", '{"itemCount": 3, "items": [{"id": 3}], "squads": [{"id": 3}]}'),
        exchange("/items/3", '{"item": 3}'),
        exchange("/squads/3/items/3"),
        exchange("/squads/3", '{"itemCount": 3}'),
    ]), "t=1")
    assert page.texts(".response .cell:has(.token)") == ['"id": 3', '"id": 3']
    page.click(".response .token")
    assert page.listed() == [1, 2, 3]
    assert page.texts("#rows .place")[:3] == ["gets /items/0/id", "sends path", "gets /item"]
    page.click("#row-3")
    page.click(".request .token")
    assert page.listed() == [1, 3, 4]


@pytest.mark.parametrize("value", ["cursor1/" * 30, "a/b c&é-1", "7"])
def test_the_value_of_a_state_link_leads_to_both_its_ends(browser, tmp_path, value):
    page = browser.open(write_page(tmp_path, [
        exchange("/first", json.dumps({"after": value}).replace("/", "\\/")),
        exchange("/other", '{"count": 7}'),
        exchange(f"/next?after={quote_plus(value)}"),
    ]), "view=state")
    page.click("#view-state .token")
    assert page.listed() == [1, 3]
    assert page.texts("#rows .place") == ["gets /after", "sends ?after"]
    page.click("#row-1")
    assert len(page.texts(".response .wanted .followed")) == 1


def test_ids_are_followed_through_text_keys_and_a_body_that_is_left_out(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/big", json.dumps({"job": 7781234, "pad": "x" * 2**20})),
        exchange("/log", "started\njob 7781234 is done", method="POST", body='{"7781234": 1}'),
        exchange("/page", '<a href="/jobs/7781234">it</a>', "Content-Type: text/html"),
    ]), "t=2")
    assert page.texts(".message .token") == ["7781234"] * 2
    page.click(".response .token")
    assert page.listed() == [1, 2, 3]


def test_a_path_parameter_is_followed_whatever_it_looks_like(browser, tmp_path):
    calls = [exchange("/new", '{"id": "how-to-train"}'), exchange("/v2/articles/how-to-train")]
    page = browser.open(write_page(tmp_path, calls), "t=2")
    assert page.texts(".request .token") == ["how-to-train"]
    page.click(".request .token")
    assert page.texts("#rows .place") == ["gets /id", "sends path"]


def test_each_kind_of_body_reads(browser, tmp_path):
    deep = "[" * 5000 + "]" * 5000
    page = browser.open(write_page(tmp_path, [
        exchange("/image", PIXEL, "Content-Type: image/gif"),
        exchange("/form", "a=x+y&b=%C3%A9", "Content-Type: application/x-www-form-urlencoded"),
        exchange("/cut", '{"a": [1, "b'),
        exchange("/deep", deep),
        exchange("/large", "x" * (2**20 + 1)),
        exchange("/unknown", "xyz", "Content-Encoding: rot13"),
        exchange("/xml", '<a x="1"><id>7</id><b/></a>', "Content-Type: text/xml"),
    ]), "t=1")
    assert body_of(page)[0].startswith("000000  47 49 46 38")
    page.wait_until(lambda: page.find("#detail img").get_property("naturalWidth") == 1)
    page.press("j")
    assert body_of(page) == ["a: x y", "b: é"]
    page.press("j")
    assert body_of(page) == ['{"a": [1, "b']
    page.press("j")
    page.click("#detail button", "more characters")
    assert body_of(page) == [deep]
    page.press("j")
    assert "1.0 MiB is left out" in page.text(".response .note")
    assert "ofcap show 5 --body response" in page.text(".response .note")
    page.press("j")
    assert "not in the recording" in page.text(".response .note")
    page.press("j")
    assert body_of(page) == ['<a x="1">', "<id>7</id>", "<b/>", "</a>"]


def test_two_answers_are_paired_by_content(browser, tmp_path):
    before = {"list": ["a", "b"], "by": {"1001": 5}, "text": "the price is 9700 coins today"}
    after = {"text": "the price is 9650 coins today", "list": ["x", "a", "b"], "by": {"2001": 5}}
    calls = [exchange("/a", json.dumps(answer)) for answer in (before, after)]
    page = browser.open(write_page(tmp_path, calls), "t=2")
    page.click("#detail a", "Compare with #1")
    changed = page.texts(".response .part:last-of-type .changed .cell")
    assert changed[:4] == ["", '"x",', '"1001": 5', '"2001": 5'] and len(changed) == 6
    assert page.texts(".contrast") == ["9700", "9650"]


def test_a_long_body_shows_what_was_searched_for(browser, tmp_path):
    items = [f"item{number}" for number in range(5000)]
    page = browser.open(write_page(tmp_path, [exchange("/a", json.dumps(items))]), "t=1&q=item4321")
    assert '"item4321",' in body_of(page) and '"item500",' not in body_of(page)
    page.click("#detail .more")
    assert '"item500",' in body_of(page)


def test_missing_messages_are_named(browser, tmp_path):
    with CaptureWriter(tmp_path / "a.ofcap") as capture:
        capture.conversation((b"GET /unanswered HTTP/1.1\r\n\r\n", None))
        capture.data(capture.open(), CLIENT, b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc\x03\x03")
    ofcap("report", capture.path, "--dir", tmp_path, "-o", tmp_path / "r.html")
    page = browser.open(tmp_path / "r.html", "t=1")
    assert page.texts(".response .cell") == ["(no response)"]
    page.press("j")
    assert page.texts(".request .cell") == ["(no request)"]
    assert "tls" in page.text(".about .note").lower()
    page.press("2")
    assert len(page.texts("#lanes .bar")) == 2
    page.press("3")
    assert page.texts("#endpoint h3 .status") == ["none"]


def test_an_overridden_method_is_noted(browser, tmp_path):
    call = exchange("/a", method="POST", sent=["X-HTTP-Method-Override: DELETE"])
    assert browser.open(write_page(tmp_path, [call])).texts("#rows .tag") == ["as DELETE"]


def test_a_capture_without_traffic_gives_an_empty_page(browser, tmp_path):
    page = browser.open(write_page(tmp_path))
    assert page.text("#count") == "0 transactions"
    for key in "j234":
        page.press(key)
    assert "No request sends back" in page.text("#view-state")


def test_the_timeline_zooms_and_moves(browser, tmp_path):
    def bar():
        return page.find("#lanes .bar", "middle").rect

    calls = [exchange(target) for target in ("/first", "/middle", "/last")]
    page = browser.open(write_page(tmp_path, calls), "view=timeline")
    fitted = bar()
    page.click("#zoom-in")
    zoomed = bar()
    assert zoomed["width"] == pytest.approx(2 * fitted["width"], abs=2)
    page.drag("#lanes", -50)
    assert bar()["x"] == pytest.approx(zoomed["x"] - 50, abs=1)
    page.press("0")
    assert bar() == fitted


def test_a_long_pause_is_shortened_on_request(browser, tmp_path):
    with CaptureWriter(tmp_path / "a.ofcap") as capture:
        capture.conversation(exchange("/before"))
        capture.time_us += 60_000_000
        capture.conversation(exchange("/after"))
    ofcap("report", capture.path, "--dir", tmp_path, "-o", tmp_path / "r.html")
    page = browser.open(tmp_path / "r.html", "view=timeline")
    assert page.texts(".pause") == ["60.01 s"]
    assert page.texts("#lanes .bar") == ["1 before", "2 after"]
    page.click("#squeeze")
    assert (page.texts(".pause"), page.texts("#lanes .bar")) == ([], ["", ""])
    page.search("after")
    assert page.texts("#lanes .bar") == ["2 after"]


@pytest.fixture(scope="module")
def large_page(tmp_path_factory):
    if SANITISED:
        pytest.skip("the page is the same from every build")

    def call(number):
        answer = json.dumps({"id": 1_000_001 + number, "name": f"item-{number}-"})
        return exchange(f"/item/{1_000_000 + number}", answer, sent=["X-UT-SID: tok-AAAA1111"])

    long_connection = [call(number) for number in range(1, 15_001)]
    short_connections = [[call(number)] for number in range(15_001, 20_001)]
    return write_page(tmp_path_factory.mktemp("large"), long_connection, *short_connections)


def test_twenty_thousand_transactions_keep_the_document_small(browser, large_page):
    def elements():
        return page.run("return document.querySelectorAll('*').length")

    page = browser.open(large_page)
    assert page.text("#count") == "20,000 transactions"
    page.press(Keys.END)
    assert page.listed()[-1] == page.chosen() == 20_000
    page.click(".request .token", "1020000")
    assert page.listed() == [19_999, 20_000]
    page.click(".request .secret")
    assert "in 20,000 requests" in page.text("#narrowing")
    for key in "2341":
        page.press(key)
        assert elements() < 3000
    page.search("item-12345-")
    assert page.listed() == [12_345]
