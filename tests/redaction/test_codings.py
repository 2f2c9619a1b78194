"""Compression hides nothing, and what cannot be checked is not written."""

import base64
import gzip
import io
import random
import zlib

import brotli
import pytest
import zstandard
from support.corpus import body_bytes
from support.exchanges import corpus_of, request, response
from support.program import ofcap, public_files
from support.restore import readings

SECRET = b'{"access_token":"tok-AAAA1111"}'
CODINGS = {
    "gzip": gzip.compress,
    "deflate": lambda content: zlib.compress(content)[2:-4],
    "br": brotli.compress,
    "zstd": zstandard.compress,
    "gzip, BR": lambda content: brotli.compress(gzip.compress(content)),
}


def assert_withheld(line):
    answer = line["response"]
    assert (answer["body"], answer["encoded_body"]) == (None, None)
    assert answer["body_encoding"] == "withheld"
    assert [anomaly["kind"] for anomaly in line["anomalies"]] == ["body-withheld"]


@pytest.mark.parametrize("coding", CODINGS)
def test_a_secret_in_a_compressed_body(tmp_path, coding):
    header, compress = f"Content-Encoding: {coding}", CODINGS[coding]
    harmless = compress(b'{"n":1}')
    secret, echo = corpus_of(
        tmp_path,
        (request("/", header, body=compress(SECRET)), response(harmless, header)),
        (request(), response(compress(b"was tok-AAAA1111"), header)),
    )
    assert secret["request"]["body"] == '{"access_token":"__REDACTED_1__"}'
    assert echo["response"]["body"] == "was __REDACTED_1__"
    assert secret["request"]["encoded_body"] is echo["response"]["encoded_body"] is None
    assert base64.b64decode(secret["response"]["encoded_body"]) == harmless
    assert not any(b"tok-AAAA1111" in reading for reading in readings([secret, echo]))


@pytest.mark.parametrize(
    "coding, body",
    [("compress", SECRET), ("gzip", SECRET), ("gzip", gzip.compress(b"{}") + SECRET)]
    + [(coding, compress(SECRET * 9)[:-3]) for coding, compress in CODINGS.items()],
    ids=["unknown", "broken", "surplus", *(f"cut {coding}" for coding in CODINGS)],
)
def test_a_body_that_cannot_be_decoded_is_withheld(tmp_path, coding, body):
    (line,) = corpus_of(tmp_path, (request(), response(body, f"Content-Encoding: {coding}")))
    assert_withheld(line)
    assert line["response"]["body_len"] == len(body)


@pytest.mark.parametrize("coding", CODINGS)
def test_the_decompression_limit(tmp_path, coding):
    at_limit, past = corpus_of(
        tmp_path,
        *(
            (request(), response(CODINGS[coding](b"a" * size), f"Content-Encoding: {coding}"))
            for size in (1 << 20, (1 << 20) + 1)
        ),
        rules="[redact]\nmax_decompressed_mib = 1",
    )
    assert at_limit["response"]["body"] == "a" * (1 << 20)
    assert_withheld(past)


def test_a_zstd_window_that_is_too_large_is_named(tmp_path):
    empty_with_a_1_gib_window = b"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00"
    answer = response(empty_with_a_1_gib_window, "Content-Encoding: zstd")
    (line,) = corpus_of(tmp_path, (request(), answer))
    assert_withheld(line)
    assert "its zstd data needs a window of more than 128 MiB" in line["anomalies"][0]["detail"]


def test_an_8_gib_bomb_is_withheld(tmp_path):
    bomb = gzip.compress(bytes(8 << 20)) * 1024
    line, after = corpus_of(
        tmp_path, (request(), response(bomb, "Content-Encoding: gzip")), (request(), response("ok"))
    )
    assert_withheld(line)
    assert after["response"]["body"] == "ok"


def test_a_compressed_file_that_no_header_declares(tmp_path):
    harmless = gzip.compress(b"nothing here")
    secret, kept = corpus_of(
        tmp_path, (request(), response(gzip.compress(SECRET))), (request(), response(harmless))
    )
    assert_withheld(secret)
    assert body_bytes(kept["response"]) == harmless


def packed(content, layers):
    for _ in range(layers):
        content = gzip.compress(content)
    return content


@pytest.mark.parametrize("body", [
    *(compress(b" " * (1 << 20) + SECRET) for compress in (gzip.compress, zlib.compress)),
    zstandard.compress(b" " * (1 << 20) + SECRET),
    b"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00",
    zlib.compress(SECRET * 9, level=3),
    packed(SECRET * 9, 2),
    packed(SECRET * 9, 5),
], ids=["gzip", "zlib", "zstd", "zstd with a 1 GiB window", "fast zlib", "twice", "five times"])
def test_an_undeclared_file_hides_nothing_by_size_or_depth(tmp_path, body):
    rules = "[redact]\nmax_decompressed_mib = 1"
    (line,) = corpus_of(tmp_path, (request(), response(body)), rules=rules)
    assert_withheld(line)


@pytest.mark.parametrize("body", [
    gzip.compress(b" " * (1 << 20)), packed(b"harmless", 4), gzip.compress(b"x^2 + 1"),
    b"\x1f\x8b\x08 by chance",
], ids=["at the limit", "four times", "like zlib inside", "like gzip"])
def test_an_undeclared_file_within_the_limits_is_kept(tmp_path, body):
    rules = "[redact]\nmax_decompressed_mib = 1"
    (line,) = corpus_of(tmp_path, (request(), response(body)), rules=rules)
    assert body_bytes(line["response"]) == body


def test_a_secret_as_the_name_in_a_gzip_header(tmp_path):
    named = io.BytesIO()
    with gzip.GzipFile("tok-AAAA1111", "wb", fileobj=named) as file:
        file.write(b"ok")
    answer = response(named.getvalue(), "Content-Encoding: gzip")
    (line,) = corpus_of(tmp_path, (request("/?sid=tok-AAAA1111"), answer))
    assert (line["response"]["body"], line["response"]["encoded_body"]) == ("ok", None)


def test_noise_is_left_alone(tmp_path):
    noise = b"\x01sid=\x07".join(random.Random(seed).randbytes(1 << 18) for seed in range(8))
    (line,) = corpus_of(tmp_path, (request("/?sid=tok-AAAA1111"), response(noise)))
    assert body_bytes(line["response"]) == noise


def test_the_public_json_files_pass_through_unchanged(tmp_path):
    texts = [path.read_bytes() for path in sorted(public_files("json").iterdir())]
    lines = corpus_of(tmp_path, *((request(body=text), response(text)) for text in texts))
    assert len(lines) == 95
    for line, text in zip(lines, texts):
        assert body_bytes(line["request"]) == body_bytes(line["response"]) == text
        assert line["redactions"] == line["anomalies"] == []


def test_a_broken_zstd_body_does_not_spoil_the_next(tmp_path):
    whole = zstandard.compress(b"some words " * 50)
    lines = corpus_of(tmp_path, *((request("/"), response(body, "Content-Encoding: zstd"))
                                  for body in (whole[:-4], whole, whole[:6] + b"\xff" * 20, whole)))
    assert [line["response"]["body"] for line in lines] == [None, "some words " * 50] * 2


@pytest.mark.parametrize("media_type, body, is_said", [
    ("application/msgpack", b"\x81\xa8password\xadquiet-lantern", True),
    ("application/octet-stream", b"\xa1\x68password\x6dquiet-lantern", True),
    ("application/bson", b"\x0e\0\0\0\x02a\0\x02\0\0\0b\0\0", True),
    ("application/octet-stream", b"plain text", False),
    ("application/octet-stream", gzip.compress(b"plain text", mtime=0), False),
    ("application/x-www-form-urlencoded", b"name=Ren\xe9", False),
    ("application/x-protobuf", b"\x08\x96\x01", False),
    ("image/png", b"\x89PNG\r\n\x1a\n\0\0", False)])
def test_a_request_in_an_unread_binary_format_is_mentioned(tmp_path, media_type, body, is_said):
    corpus_of(tmp_path, (request("/", f"Content-Type: {media_type}", body=body), response()))
    said = ofcap("extract", "--dir", tmp_path).stderr, ofcap("audit", "--dir", tmp_path).stdout
    assert ["binary request bodies" in text for text in said] == [is_said, is_said]
