"""Imported sizes, several hosts and other charsets, in a browser."""

import json

from support.pages import exchange, write_page
from support.program import ofcap


def har_entry(url, headers, content, method="GET"):
    return {
        "startedDateTime": "2024-01-05T10:00:00Z", "time": 5,
        "request": {"method": method, "url": url, "httpVersion": "HTTP/1.1", "headers": []},
        "response": {
            "status": 200, "httpVersion": "HTTP/1.1", "content": content, "bodySize": -1,
            "headers": [{"name": name, "value": value} for name, value in headers.items()]}}


def har_page(folder, *entries):
    (folder / "a.har").write_text(json.dumps({"log": {"version": "1.2", "entries": entries}}))
    ofcap("import", folder / "a.har", "--dir", folder)
    ofcap("report", "a", "--dir", folder, "-o", folder / "r.html")
    return folder / "r.html"


def test_a_har_has_the_sizes_that_it_gives(browser, tmp_path):
    zipped = {"Content-Encoding": "gzip"}
    text = {"size": 900, "text": "x" * 900}
    page = browser.open(har_page(
        tmp_path,
        har_entry("https://a.test/zipped", {**zipped, "Content-Length": "70"}, text),
        har_entry("https://a.test/streamed", zipped, text),
        har_entry("https://a.test/dropped", {"Content-Length": "500"}, {"size": 0}),
        har_entry("https://a.test/unknown", {}, {}),
        har_entry("https://a.test/head", {"Content-Length": "500"}, {"size": 0}, "HEAD"),
    ), "t=1")
    assert page.texts("#rows .column-size") == ["70 B", "900 B", "500 B", "?", "0 B"]
    assert "70 B on the wire, 900 B decoded" in page.texts(".response summary")[-1]
    assert page.text(".about .origin").startswith("https://a.test")
    page.press("j")
    assert "wire" not in page.texts(".response summary")[-1]
    page.search("larger:100")
    assert page.listed() == [2, 3]


def test_two_hosts_are_kept_apart(browser, tmp_path):
    page = browser.open(write_page(tmp_path, [
        exchange("/users/1", '{"name": "a"}', sent=["Host: api.test"]),
        exchange("/users/1", '{"size": 5}', sent=["Host: cdn.test"]),
        exchange("/users/2", '{"name": "b"}', sent=["Host: API.test:80"]),
    ]), "t=2")
    assert page.texts("#rows .host") == ["api.test/users", "cdn.test/users", "api.test/users"]
    assert "Compare with" not in page.text(".about")
    page.search("host:api.test")
    assert page.listed() == [1, 3] and page.texts("#host")
    page.click("#detail a", "Schema")
    assert page.texts("#endpoint-rows .path") == ["api.test/users/{id}", "cdn.test/users/{id}"]
    assert page.texts("#endpoint td:first-child") == ["id", "size"]


def test_text_in_another_charset_reads_as_text(browser, tmp_path):
    def body():
        return page.texts(".response .part:last-of-type .cell")

    meta = '<meta charset="shift_jis">日本'
    cases = [
        ("café €", "cp1252", "text/plain; charset=ISO-8859-1"), ("naïve", "latin-1", "text/csv"),
        (meta, "shift_jis", "text/html"), ("plain", "utf-16-le", "text/plain; charset=utf-16le"),
    ]
    page = browser.open(write_page(tmp_path, [
        *(exchange("/a", text.encode(codec), f"Content-Type: {kind}")
          for text, codec, kind in cases),
        exchange("/b", b"\xff\0\1", "Content-Type: text/plain; charset=latin1"),
    ]), "t=1")
    assert "ISO-8859-1" in page.texts(".response summary")[-1]
    page.click(".response label", "Hex")
    assert body()[0].startswith("000000  63 61 66 e9 20 80")
    page.click(".response label", "Hex")
    for text, _, _ in cases:
        assert body() == [text]
        page.press("j")
    assert body()[0].startswith("000000  ff 00 01")
