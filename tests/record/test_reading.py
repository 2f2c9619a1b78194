"""Captures as `extract` meets them. Every cut and every flipped bit is in the unit tests."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.capture_file import CLIENT, SERVER, CaptureWriter, write_capture
from support.program import ROOT, corpus_path, extract, ofcap, read_corpus
from support.recorder import Recorder, play, transfer

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


def get(number):
    return b"GET /%d HTTP/1.1\r\n\r\n" % number


def test_version_1_stays_readable(tmp_path):
    [line] = extract(tmp_path, ROOT / "tests" / "fixtures" / "capture-v1.ofcap")
    assert (line["capture"], line["listen"]) == ("capture-v1", "127.0.0.1:8080")
    assert (line["time"][:19], line["t_ms"], line["elapsed_ms"]) == ("2023-11-14T22:13:20", 1, 1)
    assert (line["request"]["path"], line["response"]["body"]) == ("/1", "ok")


def test_records_of_a_later_release_are_skipped_and_counted(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "later.ofcap") as capture:
        connection = capture.open()
        capture.record(200, connection, body=b"something new")
        capture.data(connection, CLIENT, get(1))
        capture.data(connection, SERVER, OK)
    [line] = extract(tmp_path)
    assert (line["request"]["first_event"], line["anomalies"]) == (3, [])


def test_a_newer_version_is_refused(tmp_path):
    write_capture(tmp_path, [(get(1), OK)], version=3)
    [line] = ofcap("extract", "--dir", tmp_path, status=2).stderr.splitlines()
    assert "version 3" in line and "upgrade" in line
    assert not corpus_path(tmp_path).exists()


@pytest.mark.parametrize("content", [b"", b"GET / HTTP/1.1\r\n\r\n" * 20])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    [line] = ofcap("extract", "--dir", tmp_path, tmp_path / "other", status=2).stderr.splitlines()
    assert "other is not an ofcap capture" in line


@pytest.mark.parametrize("victim", [None, 0, 1, 2])
def test_damage_is_placed_and_costs_only_its_block(tmp_path, victim):
    with CaptureWriter(tmp_path / "raw" / "hurt.ofcap") as capture:
        starts = []
        for number in range(3):
            starts.append(capture.flush())
            capture.conversation((get(number), OK))
    expected = extract(tmp_path)
    place = 0 if victim is None else starts[victim]
    content = bytearray(capture.path.read_bytes())
    content[place + 40] ^= 0x10
    capture.path.write_bytes(content)

    messages = ofcap("extract", "--dir", tmp_path, status=1).stderr
    assert f"hurt.ofcap is damaged at byte {place}:" in messages
    assert read_corpus(tmp_path) == [line for n, line in enumerate(expected) if n != victim]


@pytest.fixture
def parts(tmp_path, upstream):
    steps = [step for n in range(40) for step in (("client", get(n)), ("server", OK))]
    with Recorder(tmp_path, upstream.port, "--rotate", "1K", name="day") as recorder:
        play(recorder.connect(), upstream.accept(), steps)
    return sorted((tmp_path / "raw").glob("*.ofcap"))


def test_parts_read_as_one_capture_however_they_are_named(tmp_path, parts):
    lines = extract(tmp_path)
    assert [(line["capture"], line["conn"], line["request"]["path"]) for line in lines] == [
        ("day", 1, f"/{n}") for n in range(40)
    ]
    assert extract(tmp_path, *parts) == extract(tmp_path, parts[2]) == lines

    shutil.move(parts[-1], tmp_path)
    assert "a part of it is missing" in ofcap("extract", "--dir", tmp_path, status=1).stderr


@pytest.mark.parametrize("command", [
    ["ls"], ["shapes"], ["show", "7"], ["export", "--format", "har"], ["export", "--format", "curl"]
], ids=" ".join)
def test_parts_read_as_their_corpus_does(tmp_path, parts, command):
    extract(tmp_path)
    expected = ofcap(*command, "--dir", tmp_path).stdout
    for source in "day", parts[-1]:
        assert ofcap(command[0], source, *command[1:], "--dir", tmp_path).stdout == expected != ""


@pytest.mark.parametrize("victim", [0, 2])
@pytest.mark.parametrize("size", [None, 10, 40])
def test_a_name_finds_the_parts_that_are_left(tmp_path, parts, victim, size):
    if size:
        os.truncate(parts[victim], size)
    else:
        parts[victim].unlink()
    result = ofcap("ls", "day", "--dir", tmp_path, status=1)
    assert "/39" in result.stdout
    assert f"(first: part {victim + 1})" in result.stderr


def test_a_part_that_cannot_be_read_is_named_with_the_cause(tmp_path, parts):
    parts[2].unlink()
    parts[2].symlink_to(parts[2].name)
    [line] = ofcap("ls", "day", "--dir", tmp_path, status=2).stderr.splitlines()
    assert f"{parts[2].name}: Too many levels of symbolic links" in line


def test_a_capture_reads_cleanly_while_it_rotates(tmp_path, upstream):
    def extract_repeatedly():
        return [ofcap("extract", "--dir", tmp_path, "-o", "-").stderr for _ in range(5)]

    with Recorder(tmp_path, upstream.port, "--rotate", "1K") as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            with ThreadPoolExecutor(1) as pool:
                reading = pool.submit(extract_repeatedly)
                for number in range(5000):
                    transfer(client, server, get(number))
                    transfer(server, client, OK)
                    if reading.done():
                        break
    assert all("still being recorded" in messages for messages in reading.result())
