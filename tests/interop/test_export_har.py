"""HAR export: valid, sanitised, and the same again after an import."""

import gzip
import json
import subprocess

import pytest

from support.capture_file import write_capture
from support.corpus import valid_extract
from support.har import entry, har, pairs
from support.interop import import_bytes, request, response
from support.program import ROOT, ofcap

BINARY = bytes(range(256))
GZIP = b"Content-Encoding: gzip\r\n"
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\nX-Sum: 7\r\n\r\n"
CONNECTIONS = [
    [
        (request("/login?a=%7e&b=c+d", b'{"password":"pw-AAAA1111"}'),
         response(b'{"sid":"tok-AAAA1111"}', headers=b"Set-Cookie: s=tok-BBBB2222; Path=/\r\n")),
        (request("/binary?", BINARY), response(BINARY, "461 Pr\xeat")),
        (request("/odd/\xe9#{|}", headers=b"X-A: \xe9\r\nx-a: \xc3\xa9\r\nX-Empty:\r\n"), CHUNKED),
        (request("/gzip", gzip.compress(b"sent"), headers=GZIP),
         response(gzip.compress(gzip.compress(b"twice")), headers=GZIP)),
        (request("/head", method="HEAD"), b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n"),
        (request("*", method="OPTIONS"), response("a\0\u2028\U0001f600".encode())),
        (request("/withheld"), response(b"???", headers=b"Content-Encoding: unknown\r\n")),
    ],
    [(request("app.test:443", method="CONNECT"), b"HTTP/1.1 200 OK\r\n\r\n")],
    [(b"GET /no-host HTTP/1.0\r\n\r\n", response(b"cut")[:-3])],
    [(request("HTTP://other.test/absolute?q"), response(b"", "302 ", b"Location: /x\r\n"))],
    [(request("/unanswered"), None)],
]
VALIDATE = """
require("har-validator").har(JSON.parse(require("fs").readFileSync(0, "utf8")))
  .catch((error) => { console.error(error.errors); process.exit(1); });
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("har")
    write_capture(folder, *CONNECTIONS)
    valid_extract(folder)
    return folder


def export(folder, *arguments):
    return ofcap("export", "--dir", folder, "--format", "har", *arguments, text=False).stdout


def validate(content):
    return subprocess.run(["node", "-e", VALIDATE], input=content, cwd=ROOT, capture_output=True)


def test_the_validator_accepts_it_and_refuses_a_broken_one(folder):
    result = validate(export(folder))
    assert result.returncode == 0, result.stderr
    assert b"missingProperty" in validate(export(folder).replace(b'"cookies"', b'"c"')).stderr


def test_it_is_sanitised_and_the_same_from_a_capture(folder):
    content = export(folder, folder / "raw" / "visit.ofcap")
    assert content == export(folder)
    assert b"AAAA1111" not in content and b"BBBB2222" not in content
    login = json.loads(content)["log"]["entries"][0]
    assert login["request"]["url"] == "http://app.test/login?a=%7e&b=c+d"
    assert [item["value"] for item in login["request"]["queryString"]] == ["~", "c d"]
    assert login["response"]["cookies"] == [{"name": "s", "value": "__REDACTED_2__"}]


def essence(line):
    fields = ("method", "path", "query", "status", "reason", "version", "headers", "body")
    messages = [
        message and {field: message.get(field) for field in fields}
        for message in (line["request"], line["response"])
    ]
    return messages, line["time"], line["elapsed_ms"], line["conn"], line["seq"]


def test_importing_it_gives_the_same_transactions(folder, tmp_path):
    before = valid_extract(folder)
    after = import_bytes(tmp_path, export(folder)).lines()
    assert len(before) == 11
    assert [essence(line) for line in after] == [essence(line) for line in before]


def test_it_has_what_the_importers_of_browsers_read_unchecked(tmp_path):
    withheld = entry(request={"method": "POST", "bodySize": 9})
    coded = pairs(("Content-Encoding", "br"), ("Content-Length", "6"))
    packed = entry(second=8, response={"headers": coded})
    for name, entries in ("a", [entry(second=9), packed]), ("b", [withheld]):
        ofcap("import", "-", "--dir", tmp_path, "--name", name, input=har(*entries), text=False)
    ofcap("extract", "--dir", tmp_path)
    log = json.loads(export(tmp_path))["log"]
    starts = [(page["id"], page["startedDateTime"][17:]) for page in log["pages"]]
    assert starts == [("b", "00.250000Z"), ("a", "08.250000Z")]
    assert [item["pageref"] for item in log["entries"]] == ["b", "a", "a"]
    first, second, _ = log["entries"]
    assert first["timings"] == {
        "blocked": -1, "dns": -1, "connect": -1, "ssl": -1, "send": 0, "wait": 12.5, "receive": 0
    }
    assert (first["request"]["postData"]["text"], first["request"]["bodySize"]) == ("", 9)
    assert (second["response"]["bodySize"], second["response"]["content"]["size"]) == (6, 2)
    assert import_bytes(tmp_path, export(tmp_path)).lines()[0]["request"]["body"] is None


def test_the_filters_of_ls_apply(folder):
    entries = json.loads(export(folder, "--method", "POST", "--status", "461"))["log"]["entries"]
    assert [item["request"]["url"] for item in entries] == ["http://app.test/binary?"]
    assert json.loads(export(folder, "--status", "599"))["log"]["entries"] == []


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "needs --format"),
        (["--format", "pcap"], "did you mean pcapng"),
        (["--format", "pcapng"], "only a capture"),
        (["--format", "pcapng", "sanitized/transactions.jsonl"], "only a capture"),
        (["--format", "pcapng", "absent"], "cannot read absent"),
        (["--format", "pcapng", "visit", "--status", "200"], "filters apply"),
        (["--format", "har", "-o", "sanitized/transactions.jsonl"], "would overwrite"),
        (["--format", "har", "-o", "raw/visit.ofcap"], "would overwrite"),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, cause):
    result = ofcap("export", "--dir", ".", *arguments, cwd=folder, status=2)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and not result.stdout
