"""May I commit this? Credentials here are built from pieces, so that no scanner takes them."""

import base64
import gzip
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.capture_file import write_capture
from support.exchanges import corpus_of, request, response, write_rules
from support.program import OFCAP, ROOT, corpus_path, extract, ofcap

RANDOM = "f3A9k2Lm7Qx1Zp8Rt5Vb6Nc4Hd0Je2Gs9WyU"
UUID = "5f0c2a9e-7b1d-4c3e-9a8f-0d6e4b2c1a7f"
HASH = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", RANDOM])
BASIC = base64.b64encode(b"ann:open sesame").decode()
PEM = "-----BEGIN RSA {0}-----\n{1}\n-----END RSA {0}-----".format("PRIVATE KEY", RANDOM)
QUIET = request(), response("fine")


def answered(body, *headers):
    return request(), response(body, *headers)


# name: (the value, exchanges of which the last has the finding, its place)
LEAKS = {
    "JWT": (JWT, [answered(json.dumps({"a": {"blob": JWT}}))], "body /a/blob"),
    "JWT in a list": (JWT, [answered(json.dumps({"l": [JWT]}))], "body /l/0"),
    "JWT in prose": (JWT, [answered(json.dumps({"m": f"bad {JWT}."}))], "/m"),
    "JWT in a path": (JWT, [(request(f"/v/{JWT}"), response())], "request.path"),
    "JWT as a key": (JWT, [answered(json.dumps({JWT: 1}))], "response.body"),
    "JWT in a URL": (JWT, [answered("", f"Location: /a?t={JWT}")], "headers t"),
    "JWT in gzip": (
        JWT,
        [answered(gzip.compress(JWT.encode()), "Content-Encoding: gzip")],
        "response.body",
    ),
    "private key": (RANDOM, [answered(json.dumps({"pem": PEM}))], "/pem"),
    "private key file": (RANDOM, [answered(PEM + "\n")], "body"),
    "AWS": (
        "A1B2C3D4E5F6G7H8",
        [(request("/?k=AK" + "IAA1B2C3D4E5F6G7H8"), response())],
        "request.query k",
    ),
    "GitHub": (RANDOM, [answered(f"<r><k>ghp_{RANDOM}</k></r>")], "/r/k"),
    "Stripe, in binary": (
        RANDOM,
        [answered(f"\0\1sk_live_{RANDOM}\0")],
        "body",
    ),
    "Basic": (
        BASIC,
        [(request("/", f"X-Up: Basic {BASIC}"), response())],
        "X-Up",
    ),
    "issued and sent back": (
        RANDOM,
        [answered(json.dumps({"h": RANDOM})), (request("/", f"X-H: {RANDOM}"), response())],
        "request.headers X-H",
    ),
    "issued long before, in prose": (
        RANDOM,
        [answered(f"<p>You are {RANDOM} now</p>"), *[answered("{}")] * 3,
         (request("/", f"X-H: {RANDOM}"), response())],
        "request.headers X-H",
    ),
    "GitHub, in a long answer": (
        RANDOM, [answered(f"<r><k>ghp_{RANDOM}</k></r>" + " " * 600)], "/r/k",
    ),
    "a UUID as a ticket": (
        UUID,
        [answered("", f"X-T: {UUID}"), (request("/", f"X-T: Bearer {UUID}"), response())],
        "request.headers X-T",
    ),
}


def audit(folder, status):
    result = ofcap("audit", "--dir", folder, status=status)
    return result.stdout + result.stderr


def git(folder, *words, check=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    return subprocess.run(
        ["git", "-C", folder, *identity, *words], check=check, capture_output=True
    )


def leaky_corpus(folder, *exchanges):
    """A clone of a corpus that was extracted under rules that keep everything."""
    corpus_of(folder, *exchanges, rules="[redact]\nkeep = *, request.*, response.*")
    (folder / "ofcap.ini").unlink()
    (folder / "raw").rename(folder / "away")


def edit_corpus(folder, edit):
    lines = corpus_path(folder).read_text().splitlines(keepends=True)
    corpus_path(folder).write_text("".join(edit(lines)))


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_leak_is_found_and_both_remedies_work(tmp_path, leak):
    value, exchanges, place = leak
    leaky_corpus(tmp_path, QUIET, *exchanges)
    said = audit(tmp_path, 1)
    assert re.search(rf"line {len(exchanges) + 1}: .*{place}\n +fix: run 'ofcap extract'", said)
    assert "1 finding:" in said and value[-12:] not in said

    write_rules(tmp_path, "[redact]\n" + re.findall("keep = .*", said)[-1])
    audit(tmp_path, 0)

    (tmp_path / "away").rename(tmp_path / "raw")
    assert not any(line["redactions"] for line in extract(tmp_path))

    write_rules(tmp_path, "")
    assert "keeps a secret that is found now" in audit(tmp_path, 1)
    extract(tmp_path)
    audit(tmp_path, 0)
    assert value not in corpus_path(tmp_path).read_text()


def test_ordinary_traffic_is_no_finding(tmp_path):
    listing = {
        "id": UUID,
        "sha256": HASH,
        "slug": RANDOM,
        "next": f"http://h/i/{RANDOM}",
        "plan": "Basic membership",
        "css": "task-" + "a" * 40,
        "icon": "logo@2x.png",
        "token": {"n": 5, "v": JWT},
        "pem": PEM.replace("RSA PRIVATE", "PUBLIC"),
    }
    corpus_of(
        tmp_path,
        answered(json.dumps(listing), f'ETag: "{HASH[:20]}x"', f"X-Trace: {HASH[:32]}"),
        (
            request(
                f"/i/{UUID}?slug={RANDOM}",
                f"X-Item-Id: {UUID}",
                f"X-Content-Hash: {HASH}",
                f'If-None-Match: "{HASH[:20]}x"',
                f"Referer: http://h/i/{RANDOM}",
                f"X-Trace: {HASH[:32]}",
                f"X-Mine: {RANDOM[::-1]}",
                "Cookie: a=b",
                f"Authorization: Basic {BASIC}",
            ),
            response(json.dumps({"yours": RANDOM[::-1]})),
        ),
        (request("/", f"X-Mine: {RANDOM[::-1]}"), response()),
    )
    assert audit(tmp_path, 0).splitlines()[-2:] == [
        "The corpus is what its captures give.",
        f"No findings in 3 lines of {corpus_path(tmp_path)}.",
    ]


@pytest.mark.parametrize(
    "issued, sent, status",
    [
        (json.dumps({"h": RANDOM}), f"X-Game-Sid: {RANDOM}", 1),
        (json.dumps({"h": RANDOM}), f"X-Ghost: Game {RANDOM}", 1),
        (json.dumps({"h": HASH}), f"X-Shared: {HASH}", 1),
        (json.dumps({"id": UUID}), f"X-Game-Key: {UUID}", 1),
        (RANDOM, f"X-H: {RANDOM}", 1),
        (f"Your pass is {RANDOM}. Keep it.", f"X-H: {RANDOM}", 1),
        (json.dumps({"orderId": UUID}), f"X-Order: {UUID}", 0),
        ('{"n":"1234567890123456789"}', "X-Item: 1234567890123456789", 0),
        ('{"v":"2024.10.3-rc1+b7a9f2"}', "X-Client-Version: 2024.10.3-rc1+b7a9f2", 0),
    ],
)
def test_what_is_sent_back(tmp_path, issued, sent, status):
    leaky_corpus(tmp_path, answered(issued), (request("/", sent), response()))
    assert bool(re.search("line 2: an? ", audit(tmp_path, status))) == bool(status)
    (tmp_path / "away").rename(tmp_path / "raw")
    assert [len(line["redactions"]) for line in extract(tmp_path)] == [status] * 2


def test_keep_accepts_one_place_only(tmp_path):
    both = answered(json.dumps({"grant": JWT, "other": JWT, "help": PEM.splitlines()[0]}))
    leaky_corpus(tmp_path, both)
    write_rules(tmp_path, "[redact]\nkeep = grant")
    assert re.findall("line 1: .*", audit(tmp_path, 1)) == ["line 1: a JWT in response.body /other"]


def test_personal_data_is_advice(tmp_path):
    person = answered('{"contact":"ann@mail.example","dob":"1990-02-03","deviceId":null}')
    corpus_of(tmp_path, person, person)
    said = audit(tmp_path, 0)
    assert re.findall(r"line 1: advice: (.*) in response.body (\S+) \(and on 1 later", said) == [
        ("an e-mail address", "/contact"),
        ("personal data", "/dob"),
    ]
    assert "ann@" not in said and "1990-02" not in said


@pytest.mark.parametrize("named", [
    "<div><phone>555 0101</phone></div>", '<p><span name="first_name">Ann</span></p>',
    '<p data-dob="1990-02-03">x</p>', '<a href="/map?zoom=3&amp;postcode=N1">map</a>',
    '<script>user = {"surname": "Lee"};</script>'])
def test_personal_data_is_found_in_a_long_page(tmp_path, named):
    corpus_of(tmp_path, *(answered(f"<html>{'<p>Some words</p>' * 40}{part}</html>")
                          for part in ('<a href="/map">map</a>', named)))
    assert re.findall(r"line (\d): advice: personal data", audit(tmp_path, 0)) == ["2"]


def test_a_random_value_beside_a_placeholder_is_listed_in_a_long_answer(tmp_path):
    long = {"token": "Zq81x7TkLm40Rw9vBc2NhY6s", "filler": "some words " * 60}
    corpus_of(tmp_path, answered(json.dumps(long)), answered(json.dumps({**long, "mark": RANDOM})))
    assert "/mark" in audit(tmp_path, 0)


def test_personal_data_is_found_wherever_it_has_a_name(tmp_path):
    corpus_of(tmp_path, answered('<html><p><b>Hi</b></p><div><phone>555 0101</phone></div><p>'
                                 '<input name="first_name" value="Ann"></p>'
                                 '<a href="/map?zoom=3&amp;postcode=N1">map</a></html>'),
              answered(json.dumps({"a": [{"b": 1, "surname": "Lee"}], "c": [2] * 300})))
    assert audit(tmp_path, 0).count("advice: personal data") == 4


def test_what_a_client_sent_first_was_not_issued(tmp_path):
    leaky_corpus(tmp_path, (request(f"/?mine={RANDOM}"), response(json.dumps({"h": RANDOM}))),
                 (request("/", f"X-H: {RANDOM}"), response()))
    assert "sent back" not in audit(tmp_path, 0)


def test_a_secret_put_back_is_found_without_the_captures(tmp_path):
    corpus_of(tmp_path, QUIET, answered('{"tok-AAAA1111":{"sid":"tok-AAAA1111"}}'))
    shutil.rmtree(tmp_path / "raw")
    assert "Skipped the comparison" in audit(tmp_path, 0)
    edit_corpus(
        tmp_path, lambda lines: [s.replace("__REDACTED_1__", "tok-AAAA1111") for s in lines]
    )
    said = audit(tmp_path, 1)
    assert "line 2: an unredacted secret in response.body /*/sid" in said
    assert "tok-AAAA1111" not in said


def test_a_body_edited_apart_from_its_compressed_copy(tmp_path):
    corpus_of(tmp_path, answered(gzip.compress(b"private"), "Content-Encoding: gzip"))
    shutil.rmtree(tmp_path / "raw")
    audit(tmp_path, 0)
    edit_corpus(tmp_path, lambda lines: [lines[0].replace("private", "-------")])
    assert "line 1: response.encoded_body" in audit(tmp_path, 1)


@pytest.mark.parametrize(
    "edit, finding",
    [
        (lambda lines: [lines[0], lines[1].replace("fine", "nice")], "line 2: .* in response.body"),
        (lambda lines: lines[:1], "line 2: missing"),
        (lambda lines: lines + lines[:1], "line 3: a fresh extract ends"),
        (lambda lines: lines[::-1], "line 1: .* in conn"),
    ],
)
def test_a_hand_edit_shows(tmp_path, edit, finding):
    corpus_of(tmp_path, QUIET, QUIET)
    edit_corpus(tmp_path, edit)
    assert re.search(finding, audit(tmp_path, 1))


def test_crlf_and_captures_that_it_does_not_name_change_nothing(tmp_path):
    corpus_of(tmp_path, answered("tok-AAAA1111"))
    write_capture(tmp_path, [(request("/?sid=tok-AAAA1111"), response())], name="later")
    edit_corpus(tmp_path, lambda lines: [line.replace("\n", "\r\n") for line in lines])
    assert "is what its captures give" in audit(tmp_path, 0)


def test_a_capture_that_others_can_read(tmp_path):
    corpus_of(tmp_path, QUIET)
    (tmp_path / "raw" / "visit.ofcap").chmod(0o640)
    assert "visit.ofcap: others can read" in audit(tmp_path, 1)


def test_a_capture_that_git_tracks(tmp_path):
    folder = tmp_path / "captures"
    corpus_of(folder, QUIET)
    git(tmp_path, "init")
    audit(folder, 0)
    shutil.copy(folder / "raw" / "visit.ofcap", tmp_path / "copy.ofcap")
    git(tmp_path, "add", "-f", "copy.ofcap", "captures/raw/visit.ofcap")
    tracked = re.compile(r"(\S+): git tracks")
    assert tracked.findall(audit(folder, 1)) == ["captures/raw/visit.ofcap", "copy.ofcap"]
    (tmp_path / ".gitattributes").write_text("copy.ofcap ofcap-public\n")
    assert tracked.findall(audit(folder, 1)) == ["captures/raw/visit.ofcap"]


def test_the_documented_hook_judges_what_is_staged(tmp_path, monkeypatch):
    folder = tmp_path / "captures"
    git(tmp_path, "init")
    hook = tmp_path / ".git" / "hooks" / "pre-commit"
    hook.parent.mkdir(exist_ok=True)
    manual = (ROOT / "docs" / "redaction.md").read_text()
    hook.write_text(re.search("```sh\n(#!/bin/sh\n.*?)```", manual, re.S)[1])
    hook.chmod(0o755)
    monkeypatch.setenv("PATH", str(Path(OFCAP).parent), prepend=":")
    corpus_of(folder, answered(json.dumps({"blob": JWT})), rules="[redact]\nkeep = blob")
    git(tmp_path, "add", "captures/sanitized")
    write_rules(folder, "[redact]\nkeys = blob")
    extract(folder)
    assert git(tmp_path, "commit", "-m", "Leak", check=False).returncode == 1
    git(tmp_path, "add", "captures/sanitized")
    git(tmp_path, "commit", "-m", "Add the corpus")
    add_leaky_corpus(folder, "second corpus.jsonl")
    git(tmp_path, "add", "captures/sanitized")
    assert git(tmp_path, "commit", "-m", "Leak", check=False).returncode == 1


def add_leaky_corpus(folder, name):
    leaky_corpus(folder / "elsewhere", answered(json.dumps({"other": JWT})))
    return corpus_path(folder / "elsewhere").rename(corpus_path(folder).with_name(name))


def test_every_corpus_in_the_folder_is_audited_unless_some_are_named(tmp_path):
    corpus_of(tmp_path, QUIET)
    leaky = add_leaky_corpus(tmp_path, "mine.jsonl")
    assert f"{leaky}, line 1: a JWT" in audit(tmp_path, 1)
    ofcap("audit", "--dir", tmp_path, corpus_path(tmp_path))
    ofcap("audit", "--dir", tmp_path, corpus_path(tmp_path), leaky, status=1)


def test_what_cannot_be_audited(tmp_path):
    assert "no corpus" in audit(tmp_path, 2)
    corpus_of(tmp_path, QUIET)
    assert "is a capture" in ofcap("audit", tmp_path / "raw" / "visit.ofcap", status=2).stderr
    edit_corpus(tmp_path, lambda lines: lines + ["<<<<<<< HEAD\n"])
    assert re.search("2.*conflict", audit(tmp_path, 2))


def test_a_compressed_file_past_the_limit_cannot_be_vouched_for(tmp_path):
    corpus_of(tmp_path, answered(gzip.compress(bytes(2 << 20))))
    shutil.rmtree(tmp_path / "raw")
    ofcap("audit", "--dir", tmp_path)
    write_rules(tmp_path, "[redact]\nmax_decompressed_mib = 1")
    said = ofcap("audit", "--dir", tmp_path, status=1).stdout
    assert "line 1: response.body is a compressed file past the decompression limit" in said


@pytest.mark.parametrize("login, cautioned", [
    (response("ok", *["X-Filler: 1"] * 10_000, f"X-UT-SID: {RANDOM}"), True),
    (response(f'{{"sid":"{RANDOM}"}}', "Content-Encoding: compress"), True),
    (response(f'{{"sid":"{RANDOM}"}}'), False),
], ids=["head past the limit", "withheld body", "whole"])
def test_unread_bytes_may_have_named_a_secret(tmp_path, login, cautioned):
    write_capture(tmp_path, [(request(), login), (request(f"/use/{RANDOM}"), response())])
    caution = "a secret that only it names is not replaced"
    assert (caution in ofcap("extract", "--dir", tmp_path).stderr) == cautioned
    assert (caution in ofcap("audit", "--dir", tmp_path).stdout) == cautioned
    assert (RANDOM in corpus_path(tmp_path).read_text()) == cautioned


@pytest.mark.parametrize("at_sign", ["%40", "%2540", "\\u0040", "&#64;", "&#x40;"])
def test_an_address_is_found_under_any_escaping(tmp_path, at_sign):
    link = f"/to?next=%2Fmail%3Fwho%3Dann{at_sign}example.org"
    text = link if "%" in at_sign else f"<p>ann{at_sign}example.org</p>"
    corpus_of(tmp_path, answered('{"note":"%s"}' % text))
    assert "an e-mail address" in ofcap("audit", "--dir", tmp_path).stdout


@pytest.mark.threads
@pytest.mark.parametrize("command", ["audit", "shapes --json", "report -o -"])
def test_readers_give_the_same_bytes_at_any_thread_count(tmp_path, command):
    corpus_of(tmp_path, *((request(f"/orders/{n}?sid=tok-AAAA{n // 9}"),
                           response(json.dumps({"id": n + 1, "ref": f"{RANDOM}{n}"})))
                          for n in range(300)))
    one, four = (ofcap(*command.split(), "--dir", tmp_path,
                       env={**os.environ, "OFCAP_THREADS": count}).stdout for count in "14")
    assert "/orders/{id}" in one and one == four
