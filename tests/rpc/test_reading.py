"""Calls as lines of the corpus, and in the commands that read one."""

import base64
import gzip
import json
import zlib

import pytest

from support.capture_file import CLIENT, SERVER
from support.corpus import anomaly_kinds, body_bytes, valid_extract
from support.http2 import Peer, data, write_connection
from support.program import ofcap
from support.protobuf import call, encode, framed, write_calls
from support.recorder import record_conversations

GRPC = ("content-type", "application/grpc")


def messages(line):
    return [(message["from"], None if message["body"] is None else body_bytes(message))
            for message in line["messages"]]


@pytest.mark.parametrize("size", [1, 1 << 20])
def test_messages_are_in_the_order_of_their_ends_however_they_are_split(tmp_path, size):
    client, server, late = Peer(), Peer(), framed({1: "second"})
    write_connection(tmp_path, [
        (CLIENT, client.request(1, "/a.S/Chat", GRPC, method="POST", end=False)),
        (CLIENT, data(1, framed({1: "first"}) + late[:3], end=False)),
        (SERVER, server.response(1, GRPC) + data(1, framed({}) + framed({2: 7}), end=False)),
        (CLIENT, data(1, late[3:])),
        (SERVER, server.block(1, [("grpc-status", "0")], end=True))], size)
    line, = valid_extract(tmp_path)
    assert messages(line) == [("client", encode({1: "first"})), ("server", b""),
                              ("server", encode({2: 7})), ("client", encode({1: "second"}))]
    assert {message["type"] for message in line["messages"]} == {"grpc"}
    assert line["request"]["body"] == line["response"]["body"] == "" and not line["anomalies"]


@pytest.mark.parametrize("coding, pack", [("gzip", gzip.compress), ("deflate", zlib.compress)])
def test_only_flagged_messages_are_decompressed(tmp_path, coding, pack):
    answer = framed(pack(encode({1: "packed"})), 1) + framed({1: "plain"})
    write_calls(tmp_path, call("/a.S/M", answer=answer, headers=[("grpc-encoding", coding)]))
    assert messages(valid_extract(tmp_path)[0])[1:] == [
        ("server", encode({1: "packed"})), ("server", encode({1: "plain"}))]


@pytest.mark.parametrize("coding, answer, kept, kind, cause", [
    ("snappy", framed(b"xx", 1), [None], "body-withheld", "grpc-encoding is unknown"),
    ("gzip", framed(b"xx", 1), [None], "body-withheld", "is broken"),
    ("gzip", framed(gzip.compress(bytes(600_000)), 1) * 2, [bytes(600_000), None], "body-withheld",
     "passes the decompression limit"),
    ("gzip", framed({}) + framed({1: "password"})[:-1], [b""], "bad-frame", "is cut short"),
    ("gzip", framed({}) + framed({}, 2), [b""], "bad-frame", "unknown flags")],
    ids=["unknown", "broken", "large", "cut", "flags"])
def test_what_cannot_be_read_is_left_out_and_said(tmp_path, coding, answer, kept, kind, cause):
    write_calls(tmp_path, call("/a.S/M", answer=answer, headers=[("grpc-encoding", coding)]))
    (tmp_path / "ofcap.ini").write_text("[redact]\nmax_decompressed_mib = 1\n")
    line, = valid_extract(tmp_path)
    assert [body for _, body in messages(line)[1:]] == kept and line["response"]["body"] == ""
    assert anomaly_kinds(line) == [kind] and cause in line["anomalies"][0]["detail"]


def test_nesting_past_the_limit_is_bytes_in_which_a_format_is_still_found(tmp_path):
    message = {1: "ghp_" + "Zk3Vq8Lm2Xw7Rt5Yb9Nc4Hd6"}
    for _ in range(150):
        message = {1: encode(message)}
    write_calls(tmp_path, call("/a.S/M", message))
    assert b"ghp_" not in messages(valid_extract(tmp_path)[0])[0][1]
    assert ofcap("show", "--dir", tmp_path, 1).stdout.count(" {\n") == 99


@pytest.mark.parametrize("wanted, found", [
    ("OK", [1]), ("not_found", [2]), ("5", [2]), ("404", [2]), ("200", [1]), ("5xx", [3]),
    ("1-16", [2, 3])])
def test_grpc_status_is_the_status(tmp_path, wanted, found):
    write_calls(tmp_path, *(call("/a.S/M", status=status) for status in (0, 5, 14)))
    rows = ofcap("ls", "visit", "--dir", tmp_path, "--status", wanted).stdout.splitlines()
    assert [(int(row.split()[0]), row.split()[3]) for row in rows] == [
        (index, ["OK", "NOT_FOUND", "UNAVAILABLE"][index - 1]) for index in found]


def test_show_and_shapes_read_fields_by_number(tmp_path):
    uuid = "2f7cccf2-be78-4c5d-9da9-8466be6b7072"
    answer = {1: -3, 2: [{1: uuid}, {1: "hi\x7f\0"}], 3: 2.5, 4: {1: 1798000000, 2: 5000}, 5: "hi"}
    write_calls(tmp_path, call("/a.S/Make", answer=answer), call("/a.S/Get", {7: uuid}, status=5))
    assert ofcap("show", "visit", 1, "--dir", tmp_path).stdout.endswith(
        f'  1: -3\n  2 {{\n    1: "{uuid}"\n  }}\n  2 {{\n    1: 0x68697f00\n  }}\n  3: 2.5\n'
        '  4: 2026-12-23T04:26:40.000005000Z\n  5: "hi"\n')
    body = ofcap("show", "visit", 1, "--body", "response", "--dir", tmp_path, text=False).stdout
    assert body == framed(answer)
    shapes = ofcap("shapes", "visit", "--dir", tmp_path).stdout
    assert "response NOT_FOUND" in shapes and "/#2/*/#1" in shapes
    assert "Make gives /2/1 in a message, which POST /a.S/Get sends as /7 in a message" in shapes
    endpoints = json.loads(ofcap("shapes", "visit", "--json", "--dir",
                                 tmp_path).stdout)["endpoints"]
    assert {(one["status"], one["grpc_status"]) for end in endpoints
            for one in end["responses"]} == {
        (200, "OK"), (200, "NOT_FOUND")}


def test_a_har_export_imports_as_the_same_messages(tmp_path):
    write_calls(tmp_path, call("/a.S/M", {1: "a"}, framed({1: b"\xff"}) * 2, status=9))
    ofcap("export", "visit", "--format", "har", "-o", tmp_path / "out.har", "--dir", tmp_path)
    ofcap("import", tmp_path / "out.har", "--dir", tmp_path / "again")
    assert messages(valid_extract(tmp_path / "again")[0]) == messages(valid_extract(tmp_path)[0])
    assert "FAILED_PRECONDITION" in ofcap("ls", "--dir", tmp_path / "again").stdout


@pytest.mark.parametrize("kind, spell", [("web+proto", bytes), ("web-text", base64.b64encode)])
def test_grpc_web_has_its_trailers_in_its_body(tmp_path, kind, spell):
    def sent(start, *frames):
        body = b"".join(map(spell, frames))
        return (f"{start}\r\nContent-Type: application/grpc-{kind}\r\n"
                f"Content-Length: {len(body)}\r\n\r\n").encode() + body

    record_conversations(tmp_path, [
        ("client", sent("POST /a.S/Login HTTP/1.1", framed({1: "ann", 2: "swordfish"}))),
        ("server", sent("HTTP/1.1 200 OK", framed({1: 1}), framed(b"grpc-status:7\r\n", 0x80)))])
    line, = valid_extract(tmp_path)
    assert messages(line) == [("client", encode({1: "ann", 2: "__REDACTED_1__"})),
                              ("server", b"\x08\1")]
    assert line["response"]["trailers"] == [["grpc-status", "7"]]
    assert "PERMISSION_DENIED" in ofcap("ls", "--dir", tmp_path).stdout
