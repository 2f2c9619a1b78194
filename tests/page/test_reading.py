"""Reading the example's visit in a browser."""

import pytest

from support.browser import NARROW
from support.program import read_corpus

Keys = pytest.importorskip("selenium.webdriver").Keys

ALL = list(range(1, 13))
VIEWS = ["list", "timeline", "endpoints", "state"]


@pytest.fixture
def page(browser, visit_page):
    return browser.open(visit_page)


def test_a_click_shows_the_exchange_and_back_closes_it(page):
    assert page.listed() == ALL
    page.click("#rows .row", "usermassinfo")
    assert "X-UT-SID: __REDACTED_2__" in page.texts(".request .cell")
    assert '"clubName": "Harbour Town",' in page.texts(".response .cell")
    assert page.driver.current_url.endswith("#t=3")
    page.driver.back()
    page.wait_until(lambda: not page.texts("#detail"))


def test_an_address_restores_the_page(browser, visit_page):
    page = browser.open(visit_page, "t=11&q=method:delete")
    assert (page.listed(), page.chosen()) == ([10, 11], 11)
    assert "no transaction 99" in browser.open(visit_page, "t=99").text("#detail")


def test_search_and_filters(page):
    for query, expected in {
        '"harbour town"': [3],
        "status:4xx": [11],
        "method:put,delete -status:478": [6, 10],
        "path:credits": [4, 12],
        "body:9700": [10, 12],
        "header:chunked": [9],
        "conn:1": [1],
        "larger:250": [5],
        "(.*[ http://x": [],
    }.items():
        page.search(query)
        assert page.listed() == expected, query
    page.press(Keys.ESCAPE, Keys.ESCAPE)
    assert page.listed() == ALL
    page.click("#method")
    page.press("DELETE", Keys.ENTER)
    assert page.listed() == [10, 11]
    assert page.text("#count") == "2 of 12 transactions"


def test_a_heading_sorts(page, visit):
    sizes = [line["response"]["body_len"] for line in read_corpus(visit)]
    page.click("#columns a", "Size")
    assert [sizes[index - 1] for index in page.listed()] == sorted(sizes)
    page.click("#columns a", "Size")
    assert [sizes[index - 1] for index in page.listed()] == sorted(sizes, reverse=True)


def test_the_keyboard_alone(page):
    for keys, expected in [("jjj", 3), (Keys.ARROW_UP, 2), ("n", 11), (Keys.END, 12), ("p", 11)]:
        page.press(keys)
        assert page.chosen() == expected
    page.press("/")
    page.press("tradepile", Keys.ENTER)
    assert (page.listed(), page.chosen()) == ([9], 9)
    assert "tradepile" in page.texts("#detail mark")
    page.press(Keys.ENTER)
    assert page.run("return document.activeElement.id") == "detail"
    page.press("3")
    assert page.texts("#endpoint h2")
    page.press("?")
    assert "Keys" in page.text("dialog")


def test_json_folds_and_can_be_shown_as_written(browser, visit_page, visit):
    page = browser.open(visit_page, "t=3")
    page.click(".response .fold[data-row='1']")
    assert '"userInfo": { 3 lines },' in page.texts(".response .cell")
    page.click(".response label", "As written")
    assert read_corpus(visit)[2]["response"]["body"] in page.texts(".response .cell")


def test_a_placeholder_shows_everywhere_that_it_travels(browser, visit_page):
    page = browser.open(visit_page, "t=4")
    page.click(".request .token", "__REDACTED_4__")
    assert page.listed() == ALL[1:]
    assert "from the server, in #2. It is in 10 requests and 1 response" in page.text("#narrowing")
    assert page.texts("#rows .place")[:2] == [
        "gets Set-Cookie, /token", "sends Cookie, X-UT-PHISHING-TOKEN"]
    page.click("#narrowing a", "Stop")
    assert page.listed() == ALL


def test_an_id_is_followed_as_a_number_a_string_and_a_segment(browser, visit_page):
    page = browser.open(visit_page, "t=5")
    keeper, _, striker = page.texts(".response .token")
    page.click(".response .token", striker)
    assert page.listed() == [5, 6, 7, 8, 9]
    page.click(".response .token", keeper)
    assert page.listed() == [5, 10, 11]
    assert page.texts("#row-10 .place") == ["sends path", "gets /items/0/id"]


def test_the_timeline_has_a_lane_for_each_connection(page):
    page.click("#tabs button", "Timeline")
    assert page.texts("#lanes .lane-name") == ["11 request", "211 requests"]
    page.click("#lanes .bar")
    assert page.chosen() == 1


def test_the_detail_pane_can_be_widened_and_its_body_saved(browser, visit_page, tmp_path):
    page = browser.open(visit_page, "t=4")
    width = page.find("#detail").rect["width"]
    page.drag("#divider", -100)
    assert page.find("#detail").rect["width"] == pytest.approx(width + 100, abs=2)
    page.download_into(tmp_path)
    page.click(".response button", "Save")
    saved = tmp_path / "4-response"
    page.wait_until(lambda: saved.exists() and saved.read_text() == '{"credits": 10000}')


def test_an_endpoint_shows_its_schema_and_leads_to_its_calls(page):
    page.click("#tabs button", "Endpoints")
    assert len(page.texts("#endpoint-rows .row")) == 10
    page.click("#endpoint-rows .row", "purchased/items")
    assert "ratinginteger3 of 371, 78, 84" in page.texts("#endpoint tr")
    page.click("#endpoint-rows .row", "DELETE")
    assert page.texts("#endpoint h3 .status") == ["200", "478"]
    page.click("#endpoint a", "2 transactions")
    assert page.listed() == [10, 11]


def test_the_graph_draws_each_value_from_its_giver(page):
    page.click("#tabs button", "State")
    gives = [port for port in page.texts(".port") if port.startswith("gives")]
    assert {"gives body /sid", "gives body /itemList/*/id", "gives body /id"} <= set(gives)
    assert len(page.texts(".wire")) == len(gives)
    assert page.texts(".port").count("header X-UT-SID") == 9
    page.click(".wire circle")
    assert page.text("#narrowing code") == "__REDACTED_2__"
    page.click("#tab-state")
    page.click("label", "Hide what most")
    assert "header X-UT-SID" not in page.texts(".port") and "query tradeIds" in page.texts(".port")


def test_a_state_change_is_shown_side_by_side(browser, visit_page):
    page = browser.open(visit_page, "view=state")
    page.click("a", "Compare #4 and #12")
    assert '"credits": 10000"credits": 9700' in page.texts(".line.changed")


def test_light_and_dark(browser, visit_page):
    def background():
        return browser.run("return getComputedStyle(document.body).backgroundColor")

    browser.open(visit_page, scheme="light")
    light = background()
    browser.open(visit_page, scheme="dark")
    assert background() != light
    browser.click("#theme")
    assert background() == light
    browser.click("#theme")


def test_the_theme_outlasts_a_reload(browser, visit_page):
    def background_after_reload():
        page = browser.open(visit_page)
        return page.run("return getComputedStyle(document.body).backgroundColor")

    light = background_after_reload()
    browser.press("t")
    dark = background_after_reload()
    browser.press("t")
    assert dark != light == background_after_reload()


def test_a_copied_link_holds_all_that_is_shown(browser, visit_page):
    address = "view=timeline&t=10&beside=11&q=item&method=DELETE&sort=-size"
    page = browser.open(visit_page, address)
    # Without navigator.clipboard, as over plain HTTP.
    page.run("""Object.defineProperty(navigator, "clipboard", {});
        addEventListener("copy", (event) => {
            document.title = event.clipboardData.getData("text/plain"); })""")
    page.click("#detail button", "Copy link")
    assert page.driver.title.endswith(f"#{address}")
    page.press("3")
    page.press("/")
    page.press("pile")
    page.open(visit_page, page.driver.current_url.split("#")[1])
    assert len(page.texts("#endpoint-rows .row")) == 1


def test_a_narrow_window_fits_and_shows_the_list_above_the_pane(browser, visit_page):
    page = browser.open(visit_page, size=NARROW)
    for view in reversed(VIEWS):
        page.click(f"#tab-{view}")
        assert page.run("return document.body.scrollWidth") == NARROW[0], view
    page.click("#rows .row", "auctionhouse")
    page.click(".request .secret")
    note, row, pane = (page.find(one).rect for one in ["#narrowing .note", "#row-7", "#detail"])
    assert note["y"] < row["y"] <= pane["y"] - row["height"] + 1
    assert pane["width"] == NARROW[0] and pane["height"] > NARROW[1] / 2
    assert pane["y"] + pane["height"] == pytest.approx(NARROW[1], abs=1)
    page.click("#detail a", "Close")
    assert not page.texts("#detail")


@pytest.mark.parametrize("address, pane", [
    ("t=5", "detail"), ("view=state", "view-state"),
    ("view=endpoints&find=purchased", "endpoint"),
])
def test_the_keyboard_scrolls_what_is_read(browser, visit_page, address, pane):
    def top_after(*keys):
        page.press(*keys)
        return page.run("return document.getElementById(arguments[0]).scrollTop", pane)

    page = browser.open(visit_page, address, size=NARROW)
    assert top_after(" ") > 0
    assert top_after(Keys.SHIFT, " ") == 0
    page.press(Keys.ENTER)
    assert 0 < top_after(Keys.ARROW_DOWN) < top_after(Keys.END)
