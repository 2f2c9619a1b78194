"""The page of a check or a replay, in a browser."""

import itertools
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from support import game
from support.browser import NARROW
from support.checks import CheckStage
from support.pages import exchange, write_capture
from support.program import corpus_path, ofcap
from support.stage import NEW, OLD


@pytest.fixture(scope="module")
def old_port():
    with game.old_server() as port:
        yield port


@pytest.fixture
def replay(visit, old_port, tmp_path):
    def page_with(*regressions):
        page = tmp_path / "replay.html"
        with game.rewrite(*regressions) as new_port:
            ofcap("replay", visit / "raw" / "visit.ofcap", "--dir", tmp_path, "--to", old_port,
                  "--to", new_port, "--html", page, status=1 if regressions else 0)
        return page

    return page_with


def sides(page, tone):
    """Each row of that tone in the response, as its old and new text."""
    cells = page.texts(f".response .line.{tone} .cell")
    return list(zip(cells[::2], cells[1::2]))


def test_a_faithful_rewrite_shows_only_masks(browser, replay):
    path = replay()
    page = browser.open(path)
    assert "answers as the old one does" in page.text(".verdict")
    page.click("#tab-list")
    for _ in range(game.VISIT_LENGTH):
        page.press("j")
        assert sides(page, "different") == []
    page.click("#rows .row", "purchased")
    ids = [row for row in sides(page, "masked") if row[0].startswith('"id"')]
    assert len(ids) == 3 and all("masked: " in new for _, new in ids)
    [(old, new)] = sides(page, "unequal")
    assert old.startswith("Content-Length: ") and "minor" not in new
    assert "body spacing" in page.texts(".about .tag")
    assert not [secret for secret in game.SECRETS.values() if secret in path.read_text()]


def test_each_difference_is_highlighted_on_its_own_row(browser, replay):
    regressions = ["dropped-cookie", "missing-field", "number-as-string", "wrong-id",
                   "changed-status"]
    page = browser.open(replay(*regressions))
    assert "does not pass" in page.text(".verdict")
    page.click("#view-differences a", "#2")
    [(old, new)] = sides(page, "different")
    assert old.startswith("Set-Cookie: ") and new == ""

    page.press("n")
    assert sides(page, "different") == [('"clubAbbr": "HBT",removed', "")]
    page.press("n")
    assert sides(page, "different") == [('"credits": 10000', '"credits": "10000"type')]
    page.press("n")
    [(old, new)] = sides(page, "different")
    assert page.chosen() == 8 and old.startswith('"id": ')
    page.press("n")
    assert page.chosen() == 11 and "478" in sides(page, "different")[0][0]


def test_a_reordered_list_is_marked_as_a_whole(browser, replay):
    page = browser.open(replay("reordered-list"), "view=list&t=9", size=NARROW)
    assert page.texts(".response .line.different .tag") == ["order"]
    assert page.run("return document.body.scrollWidth") == NARROW[0]


def test_a_failed_login_is_named_as_the_cause_of_what_follows(browser, visit, old_port, tmp_path):
    path = tmp_path / "replay.html"
    ofcap("replay", corpus_path(visit), "--dir", tmp_path, "--to", old_port, "--html", path,
          "--secret", "password=wrong-horse-99", status=1)
    assert "wrong-horse-99" not in path.read_text()
    page = browser.open(path)
    assert page.texts("#view-differences .old-value")[0] == "200"
    assert page.texts("#view-differences .new-value")[0] == "401"
    page.click("#tab-list")
    page.search("is:unreached")
    page.click("#rows .row", "DELETE")
    assert "Not reached. It follows from #" in page.text(".about .note")


def test_text_xml_and_binary_differences_find_their_rows(browser, tmp_path):
    def answers(price):
        return {
            "/text": ("text/plain", f"one\ntwo\nthe price is {price} coins today\n".encode()),
            "/xml": ("text/xml", f"<a><b>same</b><price>{price}</price></a>".encode()),
            "/binary": ("application/octet-stream", b"\xff" * 20 + str(price).encode()),
        }

    class Rewrite(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.wfile.write(answer(self.path, 9650)[1])

    def answer(path, price):
        media_type, body = answers(price)[path]
        return exchange(path, body, f"Content-Type: {media_type}")

    capture = write_capture(tmp_path, [answer(path, 9700) for path in answers(0)])
    with ThreadingHTTPServer(("127.0.0.1", 0), Rewrite) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            ofcap("replay", capture, "--dir", tmp_path, "--to", server.server_port,
                  "--html", tmp_path / "replay.html", status=1)
        finally:
            server.shutdown()
    page = browser.open(tmp_path / "replay.html")
    for _ in answers(0):
        page.press("n")
        [(old, new)] = sides(page, "different")
        assert "9700" in old and "9650" in new


def test_a_check_shows_what_was_unstable_and_counts_it_as_unchecked(browser, tmp_path):
    runs = itertools.count()

    def make(host):
        is_first_of_new = host == NEW and next(runs) == 0
        return lambda request: {"n": 7 if is_first_of_new else 6}

    with CheckStage(tmp_path, make) as stage:
        stage.command("--runs=1", "--html", tmp_path / "check.html", status=0)
    page = browser.open(tmp_path / "check.html")
    assert "1 transaction: 1 unchecked." in page.text("#view-differences")
    assert page.texts("#view-differences .new-value") == ["7"]
    page.click("#tab-list")
    page.search("is:unchecked")
    page.click("#rows .row", "GET")
    assert "Not all of this answer" in page.text(".about .note")


def test_an_exploration_has_its_variations_and_its_coverage(browser, tmp_path):
    def make(host):
        return lambda request: {"ok": host == OLD or request.target != "/p?n=-1"}

    with CheckStage(tmp_path, make, lambda client: client("/p?n=1")) as stage:
        stage.explore("--html", tmp_path / "page.html", status=1)
    page = browser.open(tmp_path / "page.html")
    assert page.texts(".variation") == ["the parameter n is -1"]
    operation, _, recorded, found, hosts = page.texts(".coverage td")
    assert (operation, recorded, found, hosts) == ("GET /p", "200", "200", "differ")
