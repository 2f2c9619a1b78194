"""The search box, in a browser."""

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.pages import exchange
from support.program import ofcap

FORM = "Content-Type: application/x-www-form-urlencoded"


@pytest.fixture(scope="module")
def traffic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    with CaptureWriter(folder / "a.ofcap") as capture:
        capture.conversation(
            exchange("/find?q=caf%C3%A9+%26+bar%2Fpub"),
            exchange("/form", method="POST", body="name=Caf%E9+%26+bar%2Fpub", sent=[FORM]),
            exchange("/json", r'{"u": "\/go?to=CAF%C3%89%20\u0026%20bar\/pub"}'),
            exchange("/html", "<p>caf&eacute; &amp; bar&#x2F;pub", "Content-Type: text/html"),
            exchange("/latin", "café & bar/pub".encode("latin-1"), "Content-Type: text/plain"),
            exchange("/head", "", "X-Name: " + "café & bar/pub".encode().decode("latin-1")),
            exchange("/other", "cafe & bar/pub, or mailto:a"))
        capture.conversation((b"GET /unanswered HTTP/1.1\r\n\r\n", None))
        capture.conversation((b"GET /cut HTTP/1.1\r\n\r\n", exchange("", "whole")[1][:-1]))
        slow = capture.open()
        capture.data(slow, CLIENT, exchange("/slow")[0])
        capture.time_us += 3_000_000
        capture.data(slow, SERVER, exchange("/slow")[1])
    ofcap("report", capture.path, "--dir", folder, "-o", folder / "r.html")
    return folder / "r.html"


def test_text_is_found_and_marked_however_it_is_written(browser, traffic):
    page = browser.open(traffic, "t=3")
    page.search('"café & bar/pub"')
    assert page.listed() == [1, 2, 3, 4, 5, 6]
    assert page.texts("#detail mark") == [r"CAF%C3%89%20\u0026%20bar\/pub"]
    page.search("&amp;")
    assert page.listed() == [4]


def test_a_request_that_never_ended_is_slower_than_any(browser, traffic):
    page = browser.open(traffic, "q=slower:2s&sort=time")
    assert page.listed() == [10, 8, 9]
    assert page.texts("#rows .column-time") == ["3.00 s", "no end", "no end"]
    page.search("slower:3500")
    assert page.listed() == [8, 9]


def test_a_bad_term_is_named(browser, traffic):
    faults = {
        "slower:soon": "a time such as", "-larger:1parsec": "a size such as",
        "status:200,4": "404, 5xx or none", "is:slow": "unfinished, ", "conn:x": "number",
        "index:9-2": "8-12", "capture:b": "one of a", "method:GTE": "one of GET, POST",
        "stauts:404": "no filter stauts:", "path:": "takes a text", '"café': "not closed",
    }
    page = browser.open(traffic)
    page.search(" ".join(faults))
    notes = page.texts("#narrowing .note")
    assert page.listed() == [] and len(notes) == len(faults)
    for (term, cause), note in zip(faults.items(), notes):
        assert note.startswith(f"{term} is not understood") and cause in note
    page.search("mailto:a Status:2xx,404 -method:put index:2-7")
    assert (page.listed(), page.texts("#narrowing .note")) == ([7], [])
