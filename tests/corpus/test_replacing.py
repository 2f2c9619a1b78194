"""record --replace, and the committed lines that extract will not drop."""

import os
import shutil
import socket

import pytest
from support.capture_file import CLIENT, SERVER, START_US, CaptureWriter, write_capture
from support.exchanges import request, response, write_rules
from support.program import corpus_path, ofcap
from support.recorder import Recorder
from support.stage import Client, Server

SPLIT = "[corpus]\nsplit = yes\n"
either_layout = pytest.mark.parametrize("rules", ["", SPLIT], ids=["single", "split"])


def record(folder, name, *flags, count=2):
    with Server(lambda _: {"token": f"t0ken-of-{name}", "pad": "x" * 700}) as server:
        with Recorder(folder, server.port, *flags, name=name) as recorder:
            client = Client(recorder.port)
            for number in range(count):
                client(f"/{name}/{number}")
            client.close()
    return recorder


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}


def extract(folder, *flags, status=0):
    return ofcap("extract", "--dir", folder, *flags, status=status).stderr


def refused(folder):
    before = contents(folder / "sanitized")
    said = extract(folder, status=2)
    assert contents(folder / "sanitized") == before and "--force" in said
    return said


@pytest.mark.parametrize("is_clone", [False, True])
def test_recording_again_changes_that_file_alone(tmp_path, is_clone):
    write_rules(tmp_path, SPLIT)
    for name in "abc":
        record(tmp_path, name)
    extract(tmp_path)
    before = contents(tmp_path / "sanitized")
    if is_clone:
        shutil.rmtree(tmp_path / "raw")
    record(tmp_path, "b", "--replace", count=1)
    assert "'b' was recorded again, and replaces its 2 lines" in extract(tmp_path)
    after = contents(tmp_path / "sanitized")
    assert after.pop("b.jsonl").count(b"\n") == 1 and before.pop("b.jsonl")
    assert after == before


def test_every_earlier_capture_is_kept_whole(tmp_path):
    record(tmp_path, "a", "--rotate", "1K")
    parts = contents(tmp_path / "raw")
    assert len(parts) > 1
    extract(tmp_path)
    assert "raw/replaced/a.ofcap" in record(tmp_path, "a", "--replace").messages
    (second,) = contents(tmp_path / "raw").values()
    record(tmp_path, "a", "--replace", count=3)
    assert contents(tmp_path / "raw/replaced") == {**parts, "a.2.ofcap": second}
    assert "has been recorded again" in ofcap("audit", "--dir", tmp_path).stdout
    extract(tmp_path)
    assert corpus_path(tmp_path).read_text().count("\n") == 3


def test_a_recording_that_does_not_start_moves_nothing(tmp_path):
    def failure(*words, listen=0):
        said = ofcap("record", "--dir", tmp_path, "--listen", listen, "--upstream",
                     server.port, *words, status=2).stderr
        assert contents(tmp_path / "raw") == before and not contents(tmp_path / "raw/replaced")
        return said

    record(tmp_path, "a", "--rotate", "1K")
    before = contents(tmp_path / "raw")
    with Server(lambda _: {}) as server, socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--replace" in failure("--name", "a")
        assert "--name" in failure("--replace")
        assert "in use" in failure("--name", "a", "--replace", listen=taken.getsockname()[1])
        assert "no-such" in failure("--name", "a", "--replace", "--", tmp_path / "no-such")
        with Recorder(tmp_path, server.port, name="b"):
            before = contents(tmp_path / "raw")
            assert "still being recorded" in failure("--name", "b", "--replace")


@either_layout
def test_an_empty_recording_replaces_nothing(tmp_path, rules):
    write_rules(tmp_path, rules)
    record(tmp_path, "a")
    extract(tmp_path)
    record(tmp_path, "a", "--replace", count=0)
    assert "gives none" in refused(tmp_path)


def capture(folder, minute=0, count=4):
    exchanges = [(request(f"/{n}"), response("x" * 500)) for n in range(count)]
    return write_capture(folder, exchanges, start_us=START_US + minute * 60 * 10**6)


@either_layout
def test_the_lines_of_a_capture_that_was_cut_short_are_kept_aside(tmp_path, rules):
    write_rules(tmp_path, rules)
    record(tmp_path, "a", "--rotate", "1K", count=6)
    extract(tmp_path)
    ((name, whole),) = contents(tmp_path / "sanitized").items()
    parts = sorted((tmp_path / "raw").glob("a.part*"))
    for part in parts[len(parts) // 2:]:
        part.unlink()
    said = extract(tmp_path, status=1)
    left = contents(tmp_path / "sanitized")[name]
    assert 0 < left.count(b"\n") < 6
    assert "drops or shortens" in said and f"raw/replaced/{name} back" in said
    assert "drops" not in extract(tmp_path, status=None)
    assert contents(tmp_path / "raw/replaced") == {name: whole}


def test_a_line_that_only_loses_its_end_counts_too(tmp_path):
    answer = response("x" * 50)
    with CaptureWriter(tmp_path / "raw/a.ofcap") as writer:
        connection = writer.open()
        writer.data(connection, CLIENT, request())
        writer.data(connection, SERVER, answer[:-9])
        size = writer.flush()
        writer.data(connection, SERVER, answer[-9:])
    extract(tmp_path)
    os.truncate(writer.path, size)
    assert "drops or shortens 1 line from 'a'" in extract(tmp_path, status=1)


@either_layout
def test_a_teammates_recording_of_the_same_name_drops_nothing(tmp_path, rules):
    write_rules(tmp_path, rules)
    capture(tmp_path, 1, count=3)
    extract(tmp_path)
    (corpus,) = (tmp_path / "sanitized").iterdir()
    theirs = corpus.read_bytes()
    capture(tmp_path, 2)
    assert "3 lines from a recording named 'visit' that is not" in refused(tmp_path)
    assert "3 lines" in extract(tmp_path, "--force")
    corpus.write_bytes(corpus.read_bytes() + theirs)  # as a merge leaves it
    assert "3 lines from a recording named 'visit' that is not" in refused(tmp_path)


def test_my_replacement_does_not_undo_a_later_one(tmp_path):
    mine, theirs = tmp_path / "mine", tmp_path / "theirs"
    for folder in mine, theirs:
        record(folder, "a", "--replace")
    extract(theirs)
    shutil.copytree(theirs / "sanitized", mine / "sanitized")
    assert "that is not" in refused(mine)
    for folder in mine, theirs:
        write_rules(folder, "[host new]\nstart = false\n")
        said = ofcap("check", "--dir", folder, status=2).stderr
        assert ("has a later recording named 'a'" in said) == (folder == mine)


def test_check_does_not_pass_over_committed_lines_in_silence(tmp_path):
    def check(*flags, status):
        with Server(lambda _: {"token": "t0ken-of-a", "pad": "x" * 700}) as server:
            write_rules(tmp_path, "".join(f"[host {name}]\naddress = {server.port}\n"
                                          for name in ("old", "new")))
            return ofcap("check", "--dir", tmp_path, "--runs=1", *flags, status=status)

    record(tmp_path, "a", "--rotate", "1K", count=6)
    extract(tmp_path)
    for part in sorted((tmp_path / "raw").glob("a.part*"))[2:]:
        part.unlink()
    run = check(status=1)
    assert "of the 6 transactions that" in run.stderr and "Failed" in run.stdout
    record(tmp_path, "a", "--replace")
    assert "has not been extracted yet" in check(status=0).stderr
    (tmp_path / "raw" / "a.ofcap").unlink()
    record(tmp_path, "a")
    assert "has an earlier recording named 'a'" in check(status=0).stderr
    assert "would not fit the corpus" in check("--learn", status=2).stderr
