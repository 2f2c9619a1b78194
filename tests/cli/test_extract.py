"""Which captures extract takes, and what it will and will not replace."""

import gzip
import json
import os
import resource
import subprocess

import pytest
from support.capture_file import write_capture
from support.exchanges import corpus_of, request, response
from support.program import OFCAP, SANITISED, corpus_path, extract, ofcap


def capture(folder, name, second=1, size=0):
    exchange = request("/" + name), response("x" * size)
    return write_capture(folder, [exchange] * 4, name=name, start_us=second * 10**15)


def names(lines):
    return list(dict.fromkeys(line["capture"] for line in lines))


def refused(folder, *arguments, **options):
    """The one line of a refusal that left the corpus, and its folder, as they were."""
    before = corpus_path(folder).read_bytes()
    result = ofcap("extract", "--dir", folder, *arguments, status=2, **options)
    assert corpus_path(folder).read_bytes() == before
    assert os.listdir(corpus_path(folder).parent) == ["transactions.jsonl"]
    (line,) = result.stderr.splitlines()
    return line


def test_all_captures_oldest_first_or_those_named(tmp_path):
    newer, _ = capture(tmp_path, "a", 2), capture(tmp_path, "b", 1)
    assert names(extract(tmp_path)) == ["b", "a"]
    assert names(extract(tmp_path, newer, "b")) == ["a", "b"]
    assert names(extract(tmp_path, "b")) == ["b"]


def test_naming_some_captures_tells_what_the_corpus_loses(tmp_path):
    capture(tmp_path, "a", 1), capture(tmp_path, "b", 2)
    extract(tmp_path)
    assert "leaves out" not in ofcap("extract", "--dir", tmp_path, "b", "a").stderr
    assert "leaves out the 4 lines from 'a'" in ofcap("extract", "--dir", tmp_path, "b").stderr


def test_the_same_bytes_every_time_and_on_standard_output(tmp_path):
    corpus_of(tmp_path, *((request(f"/?sid=tok-AAAA{n}"), response()) for n in range(200)))
    assert (
        ofcap("extract", "--dir", tmp_path, "-o", "-").stdout == corpus_path(tmp_path).read_text()
    )


@pytest.mark.threads
def test_compressed_answers_among_plain_ones_lose_their_secrets_on_any_threads(tmp_path):
    def answer(number):
        body = b'{"echo":"tok-AAAA%04d","token":"tok-AAAA%04d"}' % ((number + 700) % 1500, number)
        body += b" " * (number % 5 * 400)
        compressed = response(gzip.compress(body), "Content-Encoding: gzip")
        return compressed if number % 3 else response(body)

    write_capture(tmp_path, [(request(), answer(number)) for number in range(1500)])
    one, four = (
        ofcap("extract", "--dir", tmp_path, "-o", "-", env={**os.environ, "OFCAP_THREADS": count})
        for count in "14"
    )
    assert one.stdout == four.stdout and "tok-AAAA" not in one.stdout
    assert [len(json.loads(line)["redactions"]) for line in one.stdout.splitlines()] == [2] * 1500


@pytest.mark.threads
def test_the_same_bytes_at_any_thread_count(tmp_path):
    exchanges = [
        (request(f"/?sid=tok-AAAA{n}"), response(f"tok-AAAA{n + 9} " * 50)) for n in range(4000)
    ]
    exchanges[2000] = (request("/large"), response("tok-AAAA7 and more " * 100_000))
    write_capture(tmp_path, exchanges[::2], exchanges[1::2])
    one, two, four = (
        ofcap("extract", "--dir", tmp_path, "-o", "-", env={**os.environ, "OFCAP_THREADS": count})
        for count in "124"
    )
    assert one.stdout.count("\n") == 4000
    assert one.stdout == two.stdout == four.stdout
    lines = [json.loads(line) for line in one.stdout.splitlines()]
    starts = [line["request"]["first_event"] for line in lines]
    assert starts == sorted(set(starts))


def test_a_clone_does_not_lose_its_lines(tmp_path):
    theirs = capture(tmp_path, "theirs")
    extract(tmp_path)
    theirs.unlink()
    assert "no captures" in refused(tmp_path, "--force")
    capture(tmp_path, "mine")
    assert "4 lines from the capture 'theirs'" in refused(tmp_path)
    assert "'theirs'" in refused(tmp_path, "-o", corpus_path(tmp_path))
    capture(tmp_path, "theirs", second=2)
    assert "'theirs'" in refused(tmp_path)
    assert names(extract(tmp_path, "--force")) == ["mine", "theirs"]


def test_a_conflicted_corpus_needs_force(tmp_path):
    capture(tmp_path, "a")
    whole = extract(tmp_path)
    corpus_path(tmp_path).write_text("<<<<<<< HEAD\n")
    assert "--force" in refused(tmp_path)
    assert extract(tmp_path, "--force") == whole


def test_bad_input_names_its_cause(tmp_path):
    path = capture(tmp_path, "a")
    extract(tmp_path)
    notes = tmp_path / "notes.txt"
    notes.write_text("not a capture at all, though long enough to hold the header of one\n")
    newer = write_capture(tmp_path / "other", name="newer", version=2)
    twin = capture(tmp_path / "other", "a")
    assert "notes.txt" in refused(tmp_path, notes)
    assert "version" in refused(tmp_path, newer)
    assert "No such file" in refused(tmp_path, tmp_path / "absent.ofcap")
    assert "rename one" in refused(tmp_path, path, twin)
    assert "never overwritten" in refused(tmp_path, "-o", path, "--force")
    assert "Not a directory" in refused(tmp_path, "-o", notes / "corpus")
    assert "No space" in refused(tmp_path, "-o", "/dev/full")


@pytest.mark.threads
def test_whichever_write_fails_the_old_corpus_stays(tmp_path):
    capture(tmp_path, "old")
    extract(tmp_path)
    capture(tmp_path, "new", 2, size=300_000)
    size = len(ofcap("extract", "--dir", tmp_path, "-o", "-").stdout)
    # Steps are shorter than a write, so each write is the failing one at least once.
    # ThreadSanitizer itself needs to write half a megabyte before the program starts.
    for limit in [*range(2**19 if SANITISED else 0, size, 100_000), size - 1]:
        said = refused(
            tmp_path, preexec_fn=lambda n=limit: resource.setrlimit(resource.RLIMIT_FSIZE, (n, n))
        )
        assert "File too large" in said


def test_the_corpus_keeps_its_mode_and_its_link(tmp_path):
    capture(tmp_path, "a")
    extract(tmp_path)
    elsewhere = corpus_path(tmp_path).rename(tmp_path / "elsewhere.jsonl")
    elsewhere.chmod(0o640)
    corpus_path(tmp_path).symlink_to(elsewhere)
    capture(tmp_path, "b", 2)
    assert names(extract(tmp_path)) == ["a", "b"]
    assert corpus_path(tmp_path).is_symlink() and elsewhere.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("words", [["extract", "-o", "-"], ["rules"]])
def test_a_closed_pipe_is_no_error(tmp_path, words):
    capture(tmp_path, "a")
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(
        [OFCAP, *words, "--dir", tmp_path], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, b"")
