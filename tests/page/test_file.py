"""The page as a file, and the command that writes it. No browser is needed."""

import gzip
import re

import pytest

from support import game
from support.capture_file import write_capture as write_named_capture
from support.pages import embedded, exchange, write_capture, write_page
from support.program import SANITISED, corpus_path, extract, ofcap, read_corpus

MIB = 2**20


def test_the_page_holds_each_corpus_line(visit, visit_page):
    expected = read_corpus(visit)
    for line in expected:
        line["response"]["encoded_body"] = None
    records = embedded(visit_page)
    assert [record["sides"][0]["line"] for record in records] == expected
    assert [record["index"] for record in records] == list(range(1, game.VISIT_LENGTH + 1))


def test_a_capture_gives_the_same_redacted_page_as_its_corpus(visit, visit_page):
    page = ofcap("report", "visit", "--dir", visit, "-o", "-").stdout
    assert page.replace("visit.ofcap", "transactions.jsonl") == visit_page.read_text()
    assert not [secret for secret in game.SECRETS.values() if secret in page]


def test_the_policy_lets_nothing_load_and_only_the_page_run(visit_page):
    text = visit_page.read_text()
    policy = re.search(r'Content-Security-Policy" content="([^"]*)"', text)[1]
    assert policy.startswith("default-src 'none'; script-src 'sha256-")
    assert not re.search(r"unsafe|https?:|\*", policy)
    assert re.findall(r'<[a-z]+ [^>]*\b(?:src|href)="([^"]*)"', text) == ["data:,"]


def test_grep_finds_what_was_compressed_or_binary(tmp_path):
    page = write_page(tmp_path, [
        exchange("/a", gzip.compress(b"a&b>zipped"), "Content-Encoding: gzip"),
        exchange("/b", b"\xff\x00among-bytes\xfe"),
    ])
    assert b"a&b>zipped" in page.read_bytes() and b"among-bytes" in page.read_bytes()
    zipped, binary = (record["sides"][0] for record in embedded(page))
    assert zipped["line"]["response"]["encoded_body"] is None
    assert binary["response"]["bytes"].encode("latin-1") == b"\xff\x00among-bytes\xfe"


def test_captured_text_cannot_end_the_data_or_fill_a_slot(tmp_path, visit_page):
    hostile = "</script><!--<script>{{script}}{{data}}<"
    page = write_page(tmp_path, [exchange("/</script>", hostile, f"X-A: {hostile}")])
    for tag in ("<script", "</script", "<!--"):
        assert page.read_text().count(tag) == visit_page.read_text().count(tag)
    assert embedded(page)[0]["sides"][0]["line"]["response"]["body"] == hostile


def test_only_a_body_past_the_limit_is_left_out(tmp_path):
    capture = write_capture(tmp_path, [exchange("/a", "x" * MIB), exchange("/b", "y" * (MIB + 1))])
    result = ofcap("report", capture, "--dir", tmp_path, "-o", tmp_path / "r.html")
    assert "leaves out 1 large body" in result.stderr
    kept, large = (record["sides"][0] for record in embedded(tmp_path / "r.html"))
    assert kept["line"]["response"]["body"] == "x" * MIB
    assert large["response"] == {"left_out": MIB + 1}
    assert large["line"]["response"]["body"] is None


@pytest.mark.skipif(SANITISED, reason="its size is slow there, and the other tests take its paths")
def test_past_the_budget_only_small_bodies_are_kept(tmp_path):
    large = exchange("/a", gzip.compress(b" " * MIB), "Content-Encoding: gzip")
    page = write_page(tmp_path, [large] * 65 + [exchange("/b", "small")])
    sides = [record["sides"][0] for record in embedded(page)]
    assert ["response" in side for side in sides] == [False] * 64 + [True, False]


def test_filtered_transactions_keep_their_indexes(visit, tmp_path):
    ofcap("report", "--dir", visit, "--method", "DELETE", "-o", tmp_path / "r.html")
    assert [record["index"] for record in embedded(tmp_path / "r.html")] == [10, 11]


def test_a_corpus_with_crlf_reads_the_same(visit, visit_page, tmp_path):
    corpus = tmp_path / "transactions.jsonl"
    corpus.write_bytes(corpus_path(visit).read_bytes().replace(b"\n", b"\r\n"))
    assert ofcap("report", corpus, "--dir", tmp_path, "-o", "-").stdout == visit_page.read_text()


@pytest.mark.parametrize("damage, cause", [
    (lambda lines: [], "is empty"),
    (lambda lines: [*lines[:2], b"<<<<<<< HEAD\n", *lines[2:]], r"3.*merge conflict"),
])
def test_a_bad_corpus_is_named_and_the_old_page_stays(visit, tmp_path, damage, cause):
    corpus, page = tmp_path / "bad.jsonl", tmp_path / "r.html"
    corpus.write_bytes(b"".join(damage(corpus_path(visit).read_bytes().splitlines(True))))
    page.write_text("old")
    [line] = ofcap("report", corpus, "--dir", tmp_path, "-o", page, status=2).stderr.splitlines()
    assert re.search(f"bad.jsonl.*{cause}", line)
    assert page.read_text() == "old"


@pytest.mark.parametrize("arguments, cause", [
    ([], "add -o"),
    (["-o", "missing/r.html"], "missing/r.html"),
    (["-o", "r.html", "--status", "many"], "many"),
])
def test_a_mistaken_command_gets_one_line(visit, tmp_path, arguments, cause):
    result = ofcap("report", "--dir", visit, *arguments, status=2, cwd=tmp_path)
    [line] = result.stderr.splitlines()
    assert cause in line
    assert not list(tmp_path.iterdir())


def test_neither_the_source_nor_a_capture_is_overwritten(tmp_path):
    capture = write_capture(tmp_path, [exchange("/a")])
    extract(tmp_path)
    for evidence, name in [(corpus_path(tmp_path), "the source"), (capture, "a capture")]:
        before = evidence.read_bytes()
        result = ofcap("report", "--dir", tmp_path, "-o", evidence, status=2)
        assert f"would overwrite {name}" in result.stderr
        assert evidence.read_bytes() == before


def test_a_replay_holds_both_sides_without_their_secrets(visit, tmp_path):
    page = tmp_path / "replay.html"
    with game.old_server() as old, game.rewrite("changed-status") as new:
        ofcap("replay", visit / "raw" / "visit.ofcap", "--dir", tmp_path, "--to", old, "--to", new,
              "--html", page, status=1)
    [different] = [record for record in embedded(page)
                   if record["replay"]["verdict"] == "different"]
    assert [side["line"]["response"]["status"] for side in different["sides"]] == [478, 404]
    # Each server's tokens are 32 hex digits.
    assert not re.search("|".join([r"\b[0-9a-f]{32}\b", *game.SECRETS.values()]), page.read_text())


@pytest.mark.parametrize("captures, hosts", [
    ([["127.0.0.1:4001"], ["localhost:4002"]], [""]),
    ([["localhost:3000", "localhost:4000"]], ["localhost:3000", "localhost:4000"]),
    ([["a.test:8080"], ["a b/é"]], ["a.test", "a%20b%2F%E9"]),
])
def test_a_server_on_another_port_each_time_is_one_host(tmp_path, captures, hosts):
    for number, names in enumerate(captures):
        calls = [exchange("/a", sent=[f"Host: {name}"]) for name in names]
        write_named_capture(tmp_path, calls, name=f"visit{number}")
    extract(tmp_path)
    ofcap("report", "--dir", tmp_path, "-o", tmp_path / "r.html")
    endpoints = {record["endpoint"] for record in embedded(tmp_path / "r.html")}
    assert endpoints == {f"GET {host}/a" for host in hosts}
