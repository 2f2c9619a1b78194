import gzip
import subprocess

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter, write_capture
from support.program import OFCAP, corpus_path, extract, ofcap
from support.shapes import call

SECRET = b"tok-AAAA1111"
CONTENT = (b'{"token":"%s","password":4242,"n":[2.50,18446744073709551617,{}],"n":"\\u00e9"}'
           % SECRET)
PACKED = gzip.compress(CONTENT)
REQUEST = b"PUT /a?b HTTP/1.1\nX-A:  1 \nExpect: 100-continue\nContent-Length: 4\n\n\x00\xffA\x1b"
RESPONSE = (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 Fine\r\nContent-Encoding: gzip\r\n"
            b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\nX-Sum: 7\r\n\r\n"
            % (len(PACKED), PACKED))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    write_capture(folder, [(REQUEST, RESPONSE)],
                  [call("GET /broken", b"not gzip", gives=["Content-Encoding: gzip"])],
                  [(call("GET /silent")[0], None)],
                  [(call("GET /cut")[0], call("GET /", b"one\ntwo three")[1][:-6])])
    extract(folder)
    return folder


def show(folder, *arguments, **options):
    return ofcap("show", "--dir", folder, *arguments, **options)


def test_the_whole_exchange(folder):
    text = show(folder, 1).stdout
    assert text == show(folder, "visit", 1).stdout
    assert "> PUT /a?b HTTP/1.1\n> X-A: 1\n" in text
    assert "  00000000  00 ff 41 1b" in text and "|..A.|" in text
    assert text.index("< HTTP/1.1 100 Continue") < text.index("< HTTP/1.1 200 Fine")
    assert """
  {
    "token": "__REDACTED_1__",
    "password": 0,  // __REDACTED_2__
    "n": [
      2.50,
      18446744073709551617,
      {}
    ],
    "n": "\\u00e9"
  }
(trailers)
< X-Sum: 7

Redactions:
  __REDACTED_1__  response.body  /token """ in text


@pytest.mark.parametrize("index, marks", [
    (2, ["(the body is withheld)"]), (3, ["(no response)", "no-response"]),
    (4, ["  one\n  two\n(cut short)"]),
])
def test_anomalies_are_marked(folder, index, marks):
    text = show(folder, index).stdout
    assert all(mark in text for mark in [*marks, "\nAnomalies:\n"])


def test_body_gives_just_its_bytes(folder):
    assert show(folder, 1, "--body", "request", text=False).stdout == b"\x00\xffA\x1b"
    redacted = CONTENT.replace(SECRET, b"__REDACTED_1__").replace(b"4242", b"0")
    assert show(folder, "visit", 1, "--body", "response", text=False).stdout == redacted
    assert show(folder, 3, "--body", "request").stdout == ""
    assert "cut short" in show(folder, 4, "--body", "response").stderr


def test_raw_gives_the_wire_and_says_so(folder):
    result = show(folder, "visit", 1, "--raw", text=False)
    assert result.stdout == REQUEST + RESPONSE
    assert result.stderr.count(b"\n") == 1 and b"not redacted" in result.stderr
    assert show(folder, "visit", 1, "--raw", "--body", "response", text=False).stdout == CONTENT


def test_raw_files_are_private(folder, tmp_path):
    named, redirected = tmp_path / "named", tmp_path / "redirected"
    show(folder, "visit", 1, "--raw", "-o", named, umask=0)
    with redirected.open("wb") as file:
        redirected.chmod(0o644)
        subprocess.run([OFCAP, "show", "--dir", folder, "visit", "1", "--raw"], stdout=file,
                       check=True)
    for path in named, redirected:
        assert (path.stat().st_mode & 0o777, path.read_bytes()) == (0o600, REQUEST + RESPONSE)


@pytest.mark.parametrize("arguments, cause", [
    ([], "needs an INDEX"), (["visit"], "'visit' is not an index"),
    ([0], "index 0 is out of range"), ([5], "has lines 1 to 4"),
    (["visit", 5], "has transactions 1 to 4"), ([1, "--body", "both"], "request or response"),
    ([2, "--body", "response"], "withheld"), ([3, "--body", "response"], "has no response"),
    ([1, "--raw"], "--raw needs a capture"),
])
def test_what_cannot_be_shown_gets_one_line(folder, arguments, cause):
    result = show(folder, *arguments, status=2)
    assert cause in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""


def test_loss_later_in_the_capture_is_a_finding(tmp_path):
    with CaptureWriter(tmp_path / "lossy.ofcap") as capture:
        capture.conversation(call("GET /a"))
        connection = capture.open()
        capture.data(connection, CLIENT, call("GET /b")[0])
        capture.gap(connection, SERVER, 10)
    assert "GET /a" in ofcap("show", capture.path, 1, status=1).stdout


def test_blank_lines_keep_their_numbers(tmp_path):
    write_capture(tmp_path, [call("GET /a"), call("GET /b")])
    extract(tmp_path)
    corpus = corpus_path(tmp_path)
    corpus.write_text(corpus.read_text().replace("\n", "\n\n"))
    assert "GET /b" in ofcap("show", corpus, 3).stdout
    assert "line 2: it is blank" in ofcap("show", corpus, 2, status=2).stderr
    assert "lines 1 to 3" in ofcap("show", corpus, 9, status=2).stderr
