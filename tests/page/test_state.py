"""Following values, and what State and Values say of them, in a browser."""

import json
from urllib.parse import quote

from support.pages import exchange, write_page

HTML = "Content-Type: text/html"


def test_a_short_id_leads_only_to_its_own_thing(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/users", '{"id": 3}', method="POST"),
        exchange("/groups", '{"id": 3}', method="POST"),
        exchange("/search", '{"results": [{"id": 3}]}'),
        exchange("/users/3", '{"userTypeId": 3, "totalUsers": 3}'),
        exchange("/join?user_group_id=3"),
        exchange("/groups/3", '{"parentGroupId": 3}'),
        exchange("/log", '{"adminUserId": 3}'),
    ]), "t=1")
    page.click(".response .token")
    assert page.listed() == [1, 4, 7]
    assert page.texts("#row-4 .place") == ["sends path"]
    page.click("#narrowing a", "other things")
    assert page.listed() == [1, 2, 3, 4, 5, 6, 7]
    page.click("#row-2")
    page.click(".response .token")
    assert page.listed() == [2, 5, 6]
    page.click("#tab-state")
    page.click("tr:last-child .token")
    assert page.listed() == [2, 5, 6]


def test_a_short_id_is_marked_only_where_a_page_of_html_has_it(browser, tmp_path):
    html = '<div id="content">😀 3 users:\n<a href="/groups/3">3</a> <a href="/users/3">3</a></div>'
    page = browser.open(write_page(tmp_path, [
        exchange("/all", html, HTML), exchange("/users/3")]), "t=2")
    page.click(".request .token")
    page.click("#row-1")
    assert page.texts(".response .token") == ["3"]
    before = page.run("return arguments[0].previousSibling.data", page.find(".response .followed"))
    assert before.endswith('"/users/')


def test_a_long_escaped_value_is_followed_as_state_has_it(browser, tmp_path):
    value = "a&b/é+1" * 700
    in_html = value.replace("&", "&amp;")
    page = browser.open(write_page(tmp_path, [
        exchange(f"/next?after={quote(value)}", status=400),
        exchange("/form", f'<p>{"x " * 3000}<input name="after" value="{in_html}">', HTML),
        exchange(f"/next?after={quote(value)}", json.dumps({"url": f"/n?after={quote(value)}"})),
    ]), "view=state")
    assert page.texts("#view-state .ends") == ["#2 to #3"]
    page.click("#view-state .token")
    assert "comes from the server, in #2. It is in 2 requests and 2" in page.text("#narrowing")
    page.click("#row-2")
    assert page.texts(".response .followed") == [in_html]
    page.click("#row-3")
    assert page.texts(".response .followed") == [quote(value)]


def test_state_names_the_write_among_many_reads(browser, tmp_path):
    reads = [exchange(f"/{letter * 2}{other}") for letter in "abc" for other in "klmnopqrst"]
    page = browser.open(write_page(tmp_path, [
        exchange("/cart", '{"total": 1}'), *reads,
        exchange("/track", method="POST"),
        exchange("/cart/empty", method="POST", status=403),
        exchange("/cart/items", method="POST"),
        exchange("/cart", '{"total": 2}'),
    ]), "view=state")
    assert page.texts("td:last-child .endpoint") == ["POST /cart/items", "POST /track"]
    page.click("#view-state a", "List #1 to #35")
    assert page.text("#count") == "35 transactions"


def test_each_value_is_shown(browser, tmp_path):
    def order(number):
        return {"id": 700_000 + number, "paid": number == 2, "note": f"the order of {number % 5}"}

    orders = json.dumps([order(number) for number in range(30)])
    page = browser.open(write_page(tmp_path, [
        exchange("/orders", orders), exchange("/orders/700001"), exchange("/orders/700007"),
    ]), "view=endpoints")
    page.click("#endpoint summary", "2 more values")
    ids, paid, notes = page.texts(".schema td:last-child")[2:]
    assert ids.startswith("700000 to 700029") and ids.endswith("more than these 20.")
    assert paid == "false ×29, true"
    assert all(f"the order of {number} ×6" in notes for number in range(5))
    page.click("#endpoint .token", "700007")
    assert page.listed() == [1, 3]
