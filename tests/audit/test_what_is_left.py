"""Random-looking values, the secrets that the user gives, the baseline, and older corpora."""

import base64
import gzip
import json
import re
import shutil
import subprocess

import pytest
from support.exchanges import corpus_of, request, response, write_rules
from support.program import corpus_path, extract, ofcap

RANDOM = "f3A9k2Lm7Qx1Zp8Rt5Vb6Nc4Hd0Je2Gs9WyU"
SHA = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b"
JWT = ".".join(["eyJhbGciOiJIUzI1NiJ9", "eyJzdWIiOiIxIn0", RANDOM])
PASSWORD = "plum-Walrus-77"


def got(target, body, *headers):
    return request(target, method="GET"), response(body, *headers)


def audit(folder, status, *flags):
    return ofcap("audit", "--dir", folder, *flags, status=status).stdout


@pytest.fixture
def commits(tmp_path):
    log = json.dumps([{"sha": SHA, "url": f"/commits/{SHA}"}, {"sha": SHA[::-1]}])
    corpus_of(
        tmp_path,
        got("/repos/1/commits", log),
        got("/repos/2/commits", log),
        got(f"/commits/{SHA}", json.dumps({"sha": SHA, "share_code": RANDOM})),
        got("/about", f"built as {RANDOM[::-1]}"),
    )
    return tmp_path


def test_each_random_place_is_advised_once_and_likeliest_first(commits):
    said = audit(commits, 0)
    pattern = r"line (\d): advice: a random-looking value in (.*)\n.*it: (.*)\n.*it: (.*)"
    assert re.findall(pattern, said) == [
        (
            "3",
            "response.body /share_code of GET /commits/{id}",
            "keys = share_code",
            "keep = share_code",
        ),
        ("4", "response.body of GET /about", "formats = random", "keep = response.body"),
        (
            "1",
            "response.body /0/sha of GET /repos/{id}/commits, GET /commits/{id} "
            "(and on 2 later lines)",
            "keys = sha",
            "keep = sha",
        ),
    ]
    assert not any(value in said for value in (SHA, RANDOM, RANDOM[::-1]))
    assert "3 places with a random-looking value" in ofcap("extract", "--dir", commits).stderr


@pytest.mark.parametrize("remedy, survives", [("redact", False), ("accept", True)])
def test_strict_passes_once_each_place_has_either_rule(commits, remedy, survives):
    said = audit(commits, 1, "--strict")
    assert "3 findings" in said
    write_rules(commits, "[redact]\n" + "\n".join(re.findall(f"to {remedy} it: (.*)", said)))
    assert "left to look at" not in ofcap("extract", "--dir", commits).stderr
    audit(commits, 0, "--strict")
    assert (SHA in corpus_path(commits).read_text()) == survives


def test_advice_is_kept_short(tmp_path):
    corpus_of(tmp_path, got("/", json.dumps({f"a{n}": SHA for n in range(30)})))
    said = audit(tmp_path, 0)
    assert said.count("a random-looking value") == 20 and "and 10 less likely places" in said
    assert "30 findings" in audit(tmp_path, 1, "--strict")


@pytest.mark.parametrize(
    "secret, written",
    [
        (PASSWORD, PASSWORD),
        (PASSWORD, PASSWORD.replace("-", "%2D")),
        (PASSWORD, PASSWORD.encode().hex()),
        (PASSWORD, base64.b64encode(b"a:" + PASSWORD.encode()).decode()),
        (PASSWORD, gzip.compress(PASSWORD.encode())),
        ("correcthorse", "a correcthorsebattery"),
        ("a&b", "x a&amp;b"),
        ("hunter2", base64.b64encode(b"hunter2").decode()),
    ],
    ids=["plain", "percent", "hex", "base64", "gzip", "letters", "short", "short base64"],
)
def test_a_given_secret_is_found_in_any_spelling(tmp_path, secret, written):
    corpus_of(tmp_path, got("/", "fine"), got("/", written))
    said = audit(tmp_path, 1, "--secret", f"mine={secret}")
    assert "line 2: the given secret 'mine' stands in response.body" in said and secret not in said
    assert "1 value given with --secret is absent" in audit(tmp_path, 0, "--secret", "a=other-77")


@pytest.mark.parametrize("target, header, place", [
    ("/", "X-State: {}", "request.headers X-State"),
    ("/?state={}", "Accept: */*", "request.query /password"),
    ("/", "Accept: */*", "response.body /password"),
])
def test_a_secret_in_base64_is_reported_in_the_field_that_has_it(tmp_path, target, header, place):
    packed = base64.b64encode(json.dumps({"password": PASSWORD}).encode()).decode()
    write_rules(tmp_path, "[redact]\nkeep = password")
    corpus_of(tmp_path, (request(target.format(packed), header.format(packed), method="GET"),
                         response(packed if "body" in place else "fine")))
    shutil.rmtree(tmp_path / "raw")
    write_rules(tmp_path, "")
    assert re.findall(r"an unredacted secret in (.*)", audit(tmp_path, 1)) == [place]


def test_a_flag_without_a_name_is_not_quoted(tmp_path):
    corpus_of(tmp_path, got("/", "fine"))
    said = ofcap("audit", "--dir", tmp_path, "--secret", PASSWORD, status=2).stderr
    assert "NAME=VALUE" in said and PASSWORD not in said


@pytest.mark.parametrize(
    "name, value, status",
    [
        ("DEPLOY", PASSWORD, 1),
        ("AUTHORIZATION", f"ann:{PASSWORD}", 1),
        ("PASSWORD", "correct horse battery", 1),
        ("AUTHORIZATION", "ann:__REDACTED_1__", 0),
        ("ROLE", "user", 0),
        ("THEME_2", "dark-mode-v2", 0),
        ("TZ", "America/Los_Angeles", 0),
    ],
)
def test_the_environment_and_the_file_count_for_what_is_secret(
    tmp_path, monkeypatch, name, value, status
):
    page = (
        f"ann:tok-AAAA1111 {PASSWORD} correct horse battery user dark-mode-v2 America/Los_Angeles"
    )
    corpus_of(tmp_path, got("/?sid=tok-AAAA1111", page, "Set-Cookie: theme=dark-mode-v2"))
    (tmp_path / "secrets.env").write_text(f"OFCAP_SECRET_{name}='{value}'\n")
    audit(tmp_path, status)
    (tmp_path / "secrets.env").unlink()
    monkeypatch.setenv(f"OFCAP_SECRET_{name}", value)
    audit(tmp_path, status)


def test_a_secrets_file_that_git_tracks(tmp_path):
    corpus_of(tmp_path, got("/", "fine"))
    (tmp_path / "secrets.env").write_text("OFCAP_SECRET_A=b\n")
    for words in ["init"], ["add", "-f", "secrets.env"]:
        subprocess.run(["git", "-C", tmp_path, *words], check=True, capture_output=True)
    assert "secrets.env: git tracks this file" in audit(tmp_path, 1)


@pytest.mark.parametrize(
    "baseline, finding",
    [
        ({"a": [f"see {JWT}"]}, "a JWT in the baseline"),
        ({"/tok-AAAA1111/b": 1}, "a secret of the captures in the baseline"),
        ({"a": PASSWORD}, "the given secret 'p' stands in the baseline"),
        ({"password": "__REDACTED_1__", "sha": SHA}, None),
    ],
)
def test_the_baseline_is_read_too(tmp_path, baseline, finding):
    corpus_of(tmp_path, got("/?sid=tok-AAAA1111", "fine"))
    (tmp_path / "baseline.json").write_text("\n" + json.dumps(baseline))
    said = audit(tmp_path, int(bool(finding)), "--secret", f"p={PASSWORD}")
    assert (f"baseline.json, line 2: {finding}" in said) == bool(finding)


@pytest.mark.parametrize("reason, status", [("as in tok-AAAA1111", 1), ("as agreed", 0)])
def test_the_accepted_differences_are_read_too(tmp_path, reason, status):
    corpus_of(tmp_path, got("/?sid=tok-AAAA1111", "fine"))
    (tmp_path / "accepted.ini").write_text(f"[GET /]\nkind = not written yet\nreason = {reason}\n")
    assert ("accepted.ini, line 3: a secret" in audit(tmp_path, status)) == bool(status)


def test_a_baseline_that_is_not_json(tmp_path):
    corpus_of(tmp_path, got("/", "fine"))
    (tmp_path / "baseline.json").write_text("{\n<<<<<<< HEAD\n")
    assert "baseline.json, line 2" in ofcap("audit", "--dir", tmp_path, status=2).stderr


def as_older(folder, *exchanges, rules=""):
    """A corpus as a release would write it that knew no `format`, and had these rules built in."""
    lines = corpus_of(folder, *exchanges, rules="[redact]\n" + rules)
    (folder / "ofcap.ini").unlink()
    for record in (record for line in lines for record in line["redactions"]):
        del record["format"]
        record["rule"] = "key:*token"
    return lines


def save(folder, lines):
    compact = (json.dumps(line, separators=(",", ":")) + "\n" for line in lines)
    three_decimals = r'(?<=_ms":)[\d.]+', lambda number: f"{float(number[0]):.3f}"
    corpus_path(folder).write_text(re.sub(*three_decimals, "".join(compact)))


WIPED = got("/?sid=tok-AAAA1111", '{"token/":{"type":"token","n":1},"a":"fine"}')


def test_a_sent_token_that_a_release_took_as_an_echo_is_advice(tmp_path):
    token = "Zq81x7TkLm40Rw9vBc2NhY6s"
    lines = corpus_of(tmp_path, got("/", json.dumps({"token": token})),
                      (request("/", f"X-Ctx: {token}"), response()))
    [record] = lines[1]["redactions"]
    assert record["rule"] == "sent-back"
    record["rule"] = "echo"
    save(tmp_path, lines)
    assert "advice: an earlier release wrote it" in audit(tmp_path, 0)
    record["rule"] = "cookie"
    save(tmp_path, lines)
    assert "differs from a fresh extract" in audit(tmp_path, 1)


def test_what_only_the_release_explains_is_advice(tmp_path):
    save(tmp_path, as_older(tmp_path, WIPED, got("/", "fine"), rules="keys = token/"))
    assert "advice: an earlier release wrote it" in audit(tmp_path, 0)
    extract(tmp_path)
    assert "The corpus is what its captures give" in audit(tmp_path, 0)


@pytest.mark.parametrize(
    "edit",
    [
        lambda line: line["response"].update(body=line["response"]["body"].replace("fine", "nice")),
        lambda line: line["response"].update(status=201),
        lambda line: line["request"].update(query="sid=tok-AAAA1111xx"),
        lambda line: line.update(note="mine"),
        lambda line: line["redactions"][0].update(rule="key:dropped"),
    ],
    ids=["body", "status", "placeholder", "field", "rule"],
)
def test_an_older_corpus_that_was_edited(tmp_path, edit):
    lines = as_older(tmp_path, WIPED, rules="keys = token/")
    edit(lines[0])
    save(tmp_path, lines)
    assert "the corpus was edited" in audit(tmp_path, 1)


def test_an_older_corpus_with_a_secret_that_is_found_now(tmp_path):
    leak = got(f"/?userpass={PASSWORD}&sid=a", f"was {PASSWORD}")
    save(tmp_path, as_older(tmp_path, leak, rules="keep = userpass"))
    said = audit(tmp_path, 1)
    assert "keeps a secret that is found now" in said and "fix: run 'ofcap extract'" in said
    shutil.rmtree(tmp_path / "raw")
    assert "an unredacted secret in request.query userpass" in audit(tmp_path, 1)
