"""The Nth write fails, for every N: nothing is left damaged, and nothing half made."""

import itertools
import json
import os
import re
import shutil
import signal
import subprocess

import pytest

from support.capture_file import read_capture, write_capture
from support.interop import request, response
from support.packets import Flow, pcap
from support.program import OFCAP, read_corpus
from support.stage import OLD, Server, Stage, canned

# Each is larger than what the program writes at once.
EXCHANGES = [(request(f"/{number}", b"x" * 300_000), response()) for number in range(3)]
ENTRIES = [
    {"request": {"method": "POST", "url": "http://app.test/", "postData": {"text": "x" * 300_000}}}
] * 3
CALLS = ["write", "pwrite64", "fsync", "linkat", "rename,renameat,renameat2"]
LIBUV_LOCK = ', "*", 1)'  # a byte in an empty pipe of its own, which no disk can refuse
# LeakSanitizer cannot work under a tracer.
UNDER_STRACE = {**os.environ,
                "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_failing(tmp_path, calls, nth, *arguments):
    """Returns the result, and the call that failed; that is None if there was no Nth."""
    log = tmp_path / "strace.log"
    calls = ",".join("?" + call for call in calls.split(","))
    result = subprocess.run(
        ["strace", "-o", log, "-e", f"trace={calls}",
         "-e", f"inject={calls}:error=ENOSPC:when={nth}", OFCAP, *arguments],
        capture_output=True, text=True, env=UNDER_STRACE,
    )
    failed = [line for line in log.read_text().splitlines() if "(INJECTED)" in line]
    return result, failed[0] if failed else None


def each_failure(tmp_path, reset, *arguments):
    """Yields after each run that could not write a file, having checked what it said."""
    for calls in CALLS:
        for nth in itertools.count(1):
            reset()
            result, failed = run_failing(tmp_path, calls, nth, *arguments)
            if failed and LIBUV_LOCK in failed:
                continue
            if not failed or failed.startswith("write(2,"):
                assert result.returncode == 0, result.stderr
            else:
                assert result.returncode == 2, failed
                assert "No space left" in result.stderr.splitlines()[-1]
                yield
            if not failed:
                break


@pytest.mark.parametrize(
    "content",
    [pcap(Flow().conversation(*EXCHANGES)), json.dumps({"log": {"entries": ENTRIES}}).encode()],
    ids=["pcap", "har"],
)
def test_import_leaves_no_capture(tmp_path, content):
    (tmp_path / "traffic").write_bytes(content)
    folder = tmp_path / "captures"

    def reset():
        shutil.rmtree(folder, ignore_errors=True)

    failures = 0
    for _ in each_failure(tmp_path, reset, "import", tmp_path / "traffic", "--dir", folder):
        assert files_in(folder) in ({}, {folder / "raw" / ".gitignore": b"*\n"})
        failures += 1
    assert failures >= 7
    assert read_capture(folder / "raw" / "traffic.ofcap").ended


@pytest.mark.parametrize("faults", [[], ["-e", "inject=access:error=ENOENT"]],
                         ids=["unnamed", "named"])
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_an_interrupted_import_leaves_no_capture(tmp_path, name, faults):
    (tmp_path / "traffic").write_bytes(pcap(Flow().conversation(*EXCHANGES)))
    number = signal.Signals[name]
    result = subprocess.run(
        ["strace", "-o", tmp_path / "strace.log", "-e", f"inject=pwrite64:signal={name}:when=3",
         *faults, OFCAP, "import", tmp_path / "traffic", "--dir", tmp_path],
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert result.returncode == -number
    assert [path.name for path in (tmp_path / "raw").iterdir()] == [".gitignore"]


def test_a_killed_import_leaves_no_capture(tmp_path):
    (tmp_path / "traffic").write_bytes(pcap(Flow().conversation(*EXCHANGES)))
    result = subprocess.run(["strace", "-o", tmp_path / "strace.log", "-e",
                             "inject=pwrite64:signal=KILL:when=3", OFCAP, "import",
                             tmp_path / "traffic", "--dir", tmp_path])
    assert result.returncode == -signal.SIGKILL
    assert os.listdir(tmp_path / "raw") == [".gitignore"]


def test_imports_that_end_together_take_a_name_each(tmp_path):
    (tmp_path / "traffic").write_bytes(pcap(Flow().conversation(*EXCHANGES)))
    command = ["strace", "-o", os.devnull, "-e", "inject=linkat:delay_enter=200ms",
               OFCAP, "import", tmp_path / "traffic", "--dir", tmp_path]
    imports = [subprocess.Popen(command, env=UNDER_STRACE) for _ in range(3)]
    assert [process.wait() for process in imports] == [0] * 3
    captures = sorted(tmp_path.glob("raw/*.ofcap"))
    assert [path.stem for path in captures] == ["traffic-2", "traffic-3", "traffic"]
    assert all(read_capture(path).ended for path in captures)


def test_a_killed_extract_leaves_no_file(tmp_path):
    write_capture(tmp_path, EXCHANGES)
    result = subprocess.run(["strace", "-o", tmp_path / "strace.log", "-e",
                             "inject=fsync:signal=KILL", OFCAP, "extract", "--dir", tmp_path])
    assert result.returncode == -signal.SIGKILL
    assert not os.listdir(tmp_path / "sanitized")


def test_without_unnamed_files_a_named_one_stands_in(tmp_path):
    write_capture(tmp_path, EXCHANGES)
    subprocess.run(["strace", "-o", tmp_path / "strace.log", "-P", tmp_path / "sanitized", "-e",
                    "inject=openat:error=EOPNOTSUPP", OFCAP, "extract", "--dir", tmp_path],
                   env=UNDER_STRACE, check=True)
    assert re.search(r"O_TMPFILE.*INJECTED", (tmp_path / "strace.log").read_text())
    assert os.listdir(tmp_path / "sanitized") == ["transactions.jsonl"]
    assert len(read_corpus(tmp_path)) == len(EXCHANGES)


@pytest.mark.parametrize("kind", ["har", "curl", "pcapng"])
def test_export_leaves_the_old_file(tmp_path, kind):
    capture = write_capture(tmp_path, EXCHANGES)
    output = tmp_path / "out" / "exported"
    output.parent.mkdir()

    def reset():
        output.write_bytes(b"old")

    failures = 0
    for _ in each_failure(tmp_path, reset, "export", capture, "--format", kind, "-o", output):
        assert files_in(output.parent) == {output: b"old"}
        failures += 1
    assert failures >= 5
    assert output.stat().st_size > 900_000


def test_learning_leaves_the_old_rules_or_the_new(tmp_path):
    folder = tmp_path / "captures"
    folder.mkdir()
    stage = Stage(folder, canned({"n": 1}, {"n": 2}, {"n": 3}))
    stage.rules.write_text(old := "; mine\n")
    stage.run("--learn", hosts=[OLD], status=0)
    new = stage.rules.read_text()

    def reset():
        stage.rules.write_text(old)

    left = []
    with Server(stage.make(OLD)) as server:
        arguments = ["replay", "--dir", folder, "--to", str(server.port), "--learn"]
        for _ in each_failure(tmp_path, reset, *arguments):
            assert {path.name for path in folder.iterdir()} == {"ofcap.ini", "raw", "sanitized"}
            left.append(stage.rules.read_text())
    assert left.count(old) >= 3 and set(left) <= {old, new}
    assert stage.rules.read_text() == new != old
