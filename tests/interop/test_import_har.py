"""HAR import, on entries as each kind of writer spells them."""

import base64
import gzip
import json

import pytest

from support.corpus import body_bytes
from support.har import entry, har, lines_of, pairs
from support.interop import import_bytes, kinds
from support.program import public_files


def paths(lines):
    return [line["request"]["path"] for line in lines]


def as_base64(content):
    return {"text": base64.b64encode(content).decode(), "encoding": "base64"}


@pytest.mark.parametrize(
    "save",
    [lambda text: text, lambda text: b"\xef\xbb\xbf" + text,
     lambda text: b"\r\n" + text.replace(b"\n", b"\r\n") + b"\r\n\r\n"],
    ids=["plain", "bom", "crlf"],
)
def test_an_entry_becomes_a_line(tmp_path, save):
    url = "https://user:pw@app.test/a b/\u00e9?x=%7e#fragment"
    (line,) = import_bytes(tmp_path, save(har(entry(url)))).lines()
    assert (line["request"]["path"], line["request"]["query"]) == ("/a%20b/%C3%A9", "x=%7e")
    assert (line["exact"], line["scheme"], line["upstream"]) == (False, "https", "app.test:443")
    assert (line["time"], line["elapsed_ms"]) == ("2024-05-01T10:00:00.250000Z", 12.5)
    assert (line["response"]["body"], line["anomalies"]) == ("ok", [])


def test_entries_of_several_hosts_are_put_in_order_of_time(tmp_path):
    zoned = entry("http://[::1]/b", startedDateTime="2024-05-01T03:00:02.000001-07:00")
    lines = lines_of(tmp_path, entry("http://c.test:81/c", 3), entry("ws://a.test?a", 1), zoned)
    assert [(line["upstream"], line["request"]["path"], line["t_ms"]) for line in lines] == [
        ("a.test:80", "/", 0), ("[::1]:80", "/b", 750.001), ("c.test:81", "/c", 2000)
    ]


def test_overlapping_entries_keep_their_own_answers_and_causal_order(tmp_path):
    slow, quick, later = lines_of(tmp_path, *(
        entry(f"https://app.test/{name}", second, time=time, connection="7",
              response={"content": {"text": name}})
        for name, second, time in [("slow", 0, 9000), ("quick", 1, 1000), ("later", 2, 1)]
    ))
    assert [line["response"]["body"] for line in (slow, quick, later)] == ["slow", "quick", "later"]
    assert [line["conn"] for line in (slow, quick, later)] == [1, 2, 2]
    assert quick["response"]["last_event"] < later["request"]["first_event"]
    assert later["request"]["first_event"] < slow["response"]["first_event"]


def test_pseudo_headers_give_way_to_the_start_line_and_host(tmp_path):
    sent = pairs((":method", "GET"), (":authority", "app.test"), (":path", "/?token=tok-AAAA1111"),
                 ("accept", "*/*"))
    got = pairs((":status", "200"), ("x-many", "a\nb"), ("x-latin", "\u00e9"), ("x-empty", ""))
    (line,) = lines_of(tmp_path, entry(
        request={"httpVersion": "http/2.0", "headers": sent},
        response={"httpVersion": "h3", "statusText": "", "headers": got},
    ))
    assert line["request"]["headers"] == [["host", "app.test"], ["accept", "*/*"]]
    assert line["response"]["headers"] == [
        ["x-many", "a"], ["x-many", "b"], ["x-latin", "\u00e9"], ["x-empty", ""]
    ]
    assert (line["request"]["version"], line["response"]["version"]) == ("HTTP/2.0", "HTTP/3")


def test_a_body_is_the_content_whatever_the_headers_say(tmp_path):
    headers = pairs(("Content-Encoding", "gzip"), ("Transfer-Encoding", "chunked"),
                    ("Content-Length", "3"))
    secret = b'{"token":"tok-AAAA1111"}'
    contents = [{"text": secret.decode()}, as_base64(secret), as_base64(gzip.compress(secret)),
                as_base64(b"\xff\x00\r\n0\r\n"), {"text": "/w", "encoding": "base64"}]
    lines = lines_of(
        tmp_path, *(entry(response={"headers": headers, "content": each}) for each in contents)
    )
    assert [body_bytes(line["response"]) for line in lines] == [
        *[b'{"token":"__REDACTED_1__"}'] * 3, b"\xff\x00\r\n0\r\n", b"\xff"
    ]
    assert all(line["response"]["headers"][0] == ["Content-Encoding", "gzip"] for line in lines)
    assert not any(line["anomalies"] for line in lines)


def test_form_parameters_without_text_become_a_body(tmp_path):
    params = pairs(("who", "a b&c"), ("password", "pw-AAAA1111"))
    upload = {"name": "file", "fileName": "a.txt", "contentType": "text/plain"}
    posts = [
        {"mimeType": "application/x-www-form-urlencoded", "params": params},
        {"mimeType": "multipart/form-data; boundary=B", "text": "",
         "params": [params[1], {**upload, "value": "hi"}]},
        {"mimeType": "multipart/form-data", "params": params},
        {"mimeType": "multipart/form-data; boundary=B", "params": [upload]},
    ]
    form, multipart, unbounded, absent = lines_of(
        tmp_path, *(entry(request={"method": "POST", "postData": post}) for post in posts)
    )
    assert form["request"]["body"] == "who=a+b%26c&password=__REDACTED_1__"
    assert multipart["request"]["body"] == (
        '--B\r\nContent-Disposition: form-data; name="password"\r\n\r\n__REDACTED_1__\r\n'
        '--B\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n'
        "Content-Type: text/plain\r\n\r\nhi\r\n--B--\r\n"
    )
    assert "__REDACTED_1__" in unbounded["request"]["body"] and kinds(unbounded) == {"imported"}
    assert (absent["request"]["body"], kinds(absent)) == (None, {"missing-body"})


def test_a_body_that_was_left_out_is_an_anomaly_and_an_empty_one_is_not(tmp_path):
    length = pairs(("Content-Length", "9"))
    left_out = [
        entry(response={"content": {"size": 9}}),
        entry(response={"content": {"size": 9, "text": ""}}),
        entry(response={"content": {"size": 0}, "headers": length}),
        entry(response={"content": {"comment": "not included"}, "bodySize": -1}),
        entry(request={"method": "POST", "bodySize": 9}),
        entry(request={"method": "POST", "headers": length}),
    ]
    empty = [
        entry(response={"content": {"size": 0}}),
        entry(response={"content": {"text": ""}}),
        entry(response={"content": {}, "status": 204}),
        entry(response={"content": {"size": 5, "text": "cache"}, "status": 304}),
        entry(request={"method": "HEAD"}, response={"content": {"size": 0}, "headers": length}),
    ]
    for line in lines_of(tmp_path, *left_out):
        assert kinds(line) == {"missing-body"}
        assert None in (line["request"]["body"], line["response"]["body"])
    for line in lines_of(tmp_path, *empty):
        assert (line["request"]["body"], line["response"]["body"], kinds(line)) == ("", "", set())


def test_a_body_that_the_browser_cut_is_an_anomaly(tmp_path):
    content = {"size": 3_000_000, "text": "a" * 2**20}
    (line,) = lines_of(tmp_path, entry(response={"content": content}))
    assert "first part" in line["anomalies"][0]["detail"]


def test_status_0_is_no_response_and_costs_no_other_entry(tmp_path):
    failed = entry(connection="7", response={"status": 0, "_error": "net::ERR_ABORTED"})
    first, second = lines_of(tmp_path, failed, entry(second=1, connection="7"))
    assert (first["response"], first["elapsed_ms"]) == (None, None)
    assert {"kind": "imported", "detail": "net::ERR_ABORTED"} in first["anomalies"]
    assert second["response"]["status"] == 200


def test_what_is_not_http_is_skipped_and_told(tmp_path):
    imported = import_bytes(tmp_path, har(entry("data:text/plain,hi"), entry()))
    assert "1 entry was skipped" in imported.said and len(imported.lines()) == 1


def test_text_that_stricter_parsers_refuse_is_read(tmp_path):
    (line,) = lines_of(tmp_path, entry(_id=2**70, response={"content": {"text": "a\0\ud83d"}}))
    assert body_bytes(line["response"]) == b"a\0\xed\xa0\xbd"


def test_an_entry_without_a_time_keeps_its_place(tmp_path):
    untimed = entry("http://app.test/b", startedDateTime=None)
    imported = import_bytes(tmp_path, har(entry(second=5), untimed, entry("http://app.test/c", 6)))
    assert paths(imported.lines()) == ["/", "/b", "/c"] and "startedDateTime" in imported.said


def test_a_duration_that_is_no_number_is_told(tmp_path):
    imported = import_bytes(tmp_path, har(entry(time=None), entry(time="70.5")))
    assert [line["elapsed_ms"] for line in imported.lines()] == [0, 70.5]
    assert "1 response has no duration" in imported.said


def test_a_cut_file_gives_the_entries_before_the_cut(tmp_path):
    content = har(entry("http://app.test/a"), entry("http://app.test/b"))
    for end, expected in [(content.index(b"pages"), []), (content.index(b"/b"), ["/a"]),
                          (len(content) - 1, ["/a", "/b"])]:
        imported = import_bytes(tmp_path, content[:end], status=1)
        assert "cut or malformed" in imported.said and ", line " in imported.said
        assert paths(imported.lines()) == expected


def test_a_malformed_entry_costs_only_itself(tmp_path):
    content = har(entry(time="BROKEN"), {"request": 7}, entry("http://app.test/sound"))
    content = content.replace(b'"BROKEN"', b"1 2")
    line = content[:content.index(b"1 2")].count(b"\n") + 1
    imported = import_bytes(tmp_path, content, status=1)
    assert f"line {line}, byte {content.index(b'1 2') + 2}: entry 1 is not valid" in imported.said
    assert "entry 2 lacks a request" in imported.said
    assert paths(imported.lines()) == ["/sound"]


def test_text_in_a_head_cannot_start_another_message(tmp_path):
    (line,) = import_bytes(tmp_path, har(entry(
        "http://app.test/\r\n\r\nGET /x",
        request={"headers": pairs(("X-A", "1\r\n\r\n0\r\nGET /y HTTP/1.1"), ("X\r\n\r\nB", "2"))},
        response={"statusText": "OK\r\n\r\n", "content": {"text": "<b>", "encoding": "base64"}},
    )), status=1).lines()
    assert {name for name, _ in line["request"]["headers"]} == {"X-A"}
    assert (line["response"]["reason"], line["response"]["body"]) == ("OK", None)


def test_the_public_files_import_whole(tmp_path):
    files = sorted(public_files("har").glob("*.har"))
    assert len(files) == 4
    for path in files:
        entries = json.loads(path.read_bytes())["log"]["entries"]
        lines = import_bytes(tmp_path, path.read_bytes()).lines()
        assert len(lines) == len(entries)
        for line, given in zip(lines, entries):
            assert line["request"]["method"] == given["request"]["method"]
            assert line["response"]["status"] == given["response"]["status"]
            content = given["response"]["content"]
            if "text" not in content:
                assert kinds(line) == {"missing-body"}
            elif line["response"]["status"] != 304 and not line["redactions"]:
                decode = base64.b64decode if "encoding" in content else str.encode
                assert body_bytes(line["response"]) == decode(content["text"])
