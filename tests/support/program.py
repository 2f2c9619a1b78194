"""Running the program under test."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
OFCAP = str(Path(os.environ.get("OFCAP", ROOT / "build" / "ofcap")).resolve())
SANITISED = bool(os.environ.get("OFCAP_SANITISED"))


def ofcap(*arguments, status=0, text=True, timeout=120, **options):
    """Run ofcap and check its exit status, unless `status` is None."""
    result = subprocess.run(
        [OFCAP, *map(str, arguments)], capture_output=True, text=text, timeout=timeout, **options
    )
    if status is not None:
        assert result.returncode == status, (result.returncode, result.stdout, result.stderr)
    return result


def corpus_path(folder):
    return Path(folder) / "sanitized" / "transactions.jsonl"


def read_corpus(folder):
    return [json.loads(line) for line in corpus_path(folder).read_bytes().splitlines()]


def extract(folder, *arguments, status=0):
    ofcap("extract", "--dir", folder, *arguments, status=status)
    return read_corpus(folder)


def public_files(name):
    """A file or folder among the outside test files; skips the test if they are absent."""
    folder = os.environ.get("OFCAP_PUBLIC_FILES")
    if not folder:
        pytest.skip("OFCAP_PUBLIC_FILES does not name the folder of outside test files")
    return Path(folder) / name
