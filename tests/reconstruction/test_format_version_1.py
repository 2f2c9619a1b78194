"""Files of format version 1 stay readable, and a corpus is read as people save it."""

import json
import os
import shutil

import pytest

from support.corpus import VALIDATOR, valid_extract
from support.program import ROOT, corpus_path, ofcap

FIXTURES = ROOT / "tests" / "fixtures" / "corpus-v1"
CORPUS = FIXTURES / "transactions.jsonl"
LINES = CORPUS.read_bytes().splitlines(keepends=True)


def assert_holds(newer, older):
    """Later releases may add fields, and reword a detail or the name of a default rule."""
    if isinstance(older, dict):
        for key in older.keys() - {"detail", "rule"}:
            assert_holds(newer[key], older[key])
    elif isinstance(older, list):
        assert len(newer) == len(older)
        for pair in zip(newer, older):
            assert_holds(*pair)
    else:
        assert newer == older


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "raw").mkdir(0o700)
    os.chmod(shutil.copy(FIXTURES / "visit.ofcap", tmp_path / "raw"), 0o600)
    return tmp_path


def test_the_corpus_still_reads(tmp_path):
    result = ofcap("audit", "--dir", tmp_path, CORPUS)
    assert f"{len(LINES)} " in result.stdout + result.stderr


def test_the_capture_still_gives_its_corpus(folder):
    assert_holds(valid_extract(folder), [json.loads(line) for line in LINES])


@pytest.mark.parametrize("field, wrong", [("v", 2), ("closed_by", "both"), ("request", {})])
def test_the_schema_refuses_a_wrong_field(field, wrong):
    line = json.loads(LINES[0])
    assert VALIDATOR.is_valid(line)
    assert not VALIDATOR.is_valid({**line, field: wrong})


def test_a_bom_and_crlf_read_the_same(folder):
    valid_extract(folder)
    corpus = corpus_path(folder)
    clean = ofcap("audit", "--dir", folder)
    corpus.write_bytes(b"\xef\xbb\xbf" + corpus.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    saved = ofcap("audit", "--dir", folder)
    assert (saved.stdout, saved.stderr) == (clean.stdout, clean.stderr)


@pytest.mark.parametrize("second_line, cause", [
    (b"<<<<<<< HEAD\n", "merge conflict"),
    (LINES[1][:100] + b"\n", "JSON"),
    (LINES[1].replace(b'"seq":2,', b""), "`seq` is missing"),
    (LINES[1].replace(b'"v":1', b'"v":2'), "version 2 is newer"),
], ids=["conflict", "cut", "missing", "newer"])
def test_a_fault_names_the_file_and_the_line(tmp_path, second_line, cause):
    broken = tmp_path / "broken.jsonl"
    broken.write_bytes(LINES[0] + second_line)
    [message] = ofcap("audit", broken, status=2).stderr.splitlines()
    assert f"{broken}, line 2: " in message and cause in message
