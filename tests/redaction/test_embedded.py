"""Secrets in hex, base64, archives and compressed parts."""

import base64
import bz2
import gzip
import io
import itertools
import json
import lzma
import random
import tarfile
import zipfile
import zlib
from urllib.parse import quote

import pytest
import zstandard
from support.corpus import body_bytes
from support.exchanges import corpus_of, request, response
from support.program import ofcap
from support.restore import restored
from support.values import zip_of

ONE, TWO = "__REDACTED_1__", "__REDACTED_2__"
SECRET = b"plum>>>Walrus???-77"
NAMED = b'{"password":"hunter"}'
LOGIN = request(body=b'{"password":"%s"}' % SECRET), response()


def b64(content):
    return base64.b64encode(content).decode()


def zipped(content, name="a/config.json", method=zipfile.ZIP_DEFLATED):
    return zip_of({"empty": "", name: content}, method)


def tarred(content):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        member = tarfile.TarInfo("a")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def small_window(content):
    packer = zlib.compressobj(wbits=10)
    return packer.compress(content) + packer.flush()


def as_part(content):
    return b'--B\r\nContent-Disposition: form-data; name="f"\r\n\r\n%s\r\n--B--\r\n' % content


PACKINGS = {
    "zip": zipped,
    "stored zip": lambda content: zipped(content, method=zipfile.ZIP_STORED),
    "tar": tarred,
    "zip in tar.gz": lambda content: gzip.compress(tarred(zipped(content))),
    "xz": lzma.compress,
    "bzip2": bz2.compress,
    "zlib with a 1 KiB window": small_window,
    "zstd after a skippable frame": lambda c: b"\x53\x2a\x4d\x18\2\0\0\0ab" + zstandard.compress(c),
    "gzip part": lambda content: as_part(gzip.compress(content)),
    "zip part": lambda content: as_part(zipped(content)),
    "base64 in gzip": lambda content: gzip.compress(b"was " + base64.b64encode(content)),
}


@pytest.mark.parametrize(
    "written, spelling",
    [
        (SECRET.hex(), "hex"),
        (SECRET.hex().upper(), "hex-case"),
        (b64(SECRET), "base64"),
        (b64(SECRET).rstrip("="), "base64-bare"),
        (base64.urlsafe_b64encode(SECRET).decode(), "base64-web"),
        (quote(b64(SECRET), safe=""), "base64+percent"),
        (b64(SECRET).replace("/", "\\/"), "base64+json-slash"),
    ],
)
def test_a_secret_written_whole_keeps_its_placeholder(tmp_path, written, spelling):
    _, line = corpus_of(tmp_path, LOGIN, (request(), response(f'["{written}"]')))
    assert line["response"]["body"] == f'["{ONE}"]'
    assert [record["spelling"] for record in line["redactions"]] == [spelling]
    assert restored(line, {ONE: SECRET})["response.body", None].decode() == f'["{written}"]'


@pytest.mark.parametrize(
    "written",
    [
        *(b64(b"a" * shift + SECRET + b" b") for shift in range(1, 4)),
        (b"\0a" + SECRET).hex(),
        b64(b64(b"a " + SECRET).encode()),
        b64(quote(SECRET).encode()),
        b64(gzip.compress(SECRET)),
        b64(zipped(NAMED)),
        b64(NAMED),
        base64.encodebytes(b"a line of text " * 3 + SECRET + b" and more" * 9).decode().strip(),
    ],
    # An archive holds the time, and each worker must give a test the same name.
    ids=itertools.count(),
)
def test_what_holds_a_secret_among_other_bytes_goes_whole(tmp_path, written):
    _, line = corpus_of(tmp_path, LOGIN, (request(), response(json.dumps({"a": written, "n": 1}))))
    assert json.loads(line["response"]["body"]) == {"a": TWO, "n": 1}
    ofcap("audit", "--dir", tmp_path)


def test_base64_in_a_path_takes_one_segment(tmp_path):
    segment = b64(b"ann:tok-AAAA1111").rstrip("=")
    (line,) = corpus_of(tmp_path, (request(f"/confirm/{segment}/now?sid=tok-AAAA1111"), response()))
    assert line["request"]["path"] == f"/confirm/{ONE}/now"


def test_harmless_or_kept_base64_stays(tmp_path):
    body = json.dumps(
        {"a": b64(random.Random(1).randbytes(9000)), "b": b64(b'{"n":"tides"}'), "kept": b64(NAMED)}
    )
    _, line = corpus_of(tmp_path, LOGIN, (request(), response(body)), rules="[redact]\nkeep = kept")
    assert line["response"]["body"] == body
    ofcap("audit", "--dir", tmp_path)


@pytest.mark.parametrize("pack", PACKINGS.values(), ids=PACKINGS)
def test_a_file_that_holds_a_secret_is_withheld(tmp_path, pack):
    harmless = pack(b'{"name":"tides"}')
    _, named, echo, kept, after = corpus_of(
        tmp_path,
        LOGIN,
        (request(), response(pack(b'{"sid":"tok-AAAA1111"}'))),
        (request(), response(pack(b"was " + SECRET))),
        (request(), response(harmless)),
        (request(), response("tok-AAAA1111")),
    )
    for line in named, echo:
        assert line["response"]["body_encoding"] == "withheld"
        assert "with a secret in it" in line["anomalies"][0]["detail"]
    assert body_bytes(kept["response"]) == harmless
    assert after["response"]["body"] == TWO
    ofcap("audit", "--dir", tmp_path)


@pytest.mark.parametrize(
    "body, cause",
    [
        (zipped(random.Random(1).randbytes(2000))[:1000], "broken, cut short or encrypted"),
        (zipped(bytes(2 << 20)), "past the decompression limit"),
    ],
    ids=["cut", "large"],
)
def test_an_archive_that_cannot_be_read_is_withheld(tmp_path, body, cause):
    rules = "[redact]\nmax_decompressed_mib = 1"
    (line,) = corpus_of(tmp_path, (request(), response(body)), rules=rules)
    assert line["response"]["body"] is None and cause in line["anomalies"][0]["detail"]


def test_source_code_in_an_archive_is_code(tmp_path):
    archive = zipped('token = lexer.next\nl = {"password": "Password"}', "src/a.py")
    (line,) = corpus_of(tmp_path, (request(), response(archive)))
    assert body_bytes(line["response"]) == archive
