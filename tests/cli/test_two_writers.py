"""No writer of a file in DIR loses another's work.

The test is the other writer. It holds the folder's lock until ofcap waits for it, and writes then.
"""

import fcntl
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.capture_file import write_capture
from support.checks import CheckStage
from support.interop import request, response
from support.program import corpus_path, extract, ofcap
from support.recorder import wait_until
from support.stage import OLD, Stage, canned

VISIT = [(request("/login", b'{"password":"pw-AAAA1111"}'), response())]


def overtaken(folder, command, write):
    """Returns what `command` does."""
    locks, waiting = Path("/proc/locks"), rf"-> FLOCK .*:{folder.stat().st_ino} "
    lock = os.open(folder, os.O_RDONLY)
    with ThreadPoolExecutor(1) as pool:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            running = pool.submit(command)
            wait_until(lambda: running.done() or re.search(waiting, locks.read_text()))
            assert not running.done(), running.result()
            write()
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)
            os.close(lock)
    return running.result()


def test_learnt_rules_join_those_that_came_meanwhile(tmp_path):
    stage = Stage(tmp_path, canned({"a": 1, "b": 1}, {"a": 2, "b": 2}, None))
    stage.run("--learn", hosts=[OLD], status=0)
    both = stage.rules.read_text()
    theirs = re.sub(r".*/b\n", "", both) + "; theirs\n"
    stage.rules.unlink()
    overtaken(tmp_path, lambda: stage.run("--learn", hosts=[OLD], status=0),
              lambda: stage.rules.write_text(theirs))
    text = stage.rules.read_text()
    assert text.startswith(theirs) and (text.count("/a\n"), text.count("/b\n")) == (1, 1)


def test_accepted_entries_join_those_that_came_meanwhile(tmp_path):
    def entry(name, new):
        return (f"\n[GET /]\nkind = value\nat = response.body /{name}\n"
                f"old = 1\nnew = {new}\nreason =")

    answers = canned({"a": 1, "b": 1, "c": 1}, {"a": 2, "b": 2, "c": 2})
    with CheckStage(tmp_path, answers) as stage:
        file = stage.folder / "accepted.ini"
        file.write_text(outdated := entry("c", 7) + "\n")
        theirs = entry("a", 2) + " mine\n" + entry("z", 9) + "\n"
        overtaken(stage.folder, lambda: stage.check("--runs=1", "--accept", status=0),
                  lambda: file.write_text(theirs + outdated))
    assert file.read_text() == theirs + entry("b", 2) + "\n" + entry("c", 2) + "\n"


def test_a_baseline_keeps_what_was_learnt_meanwhile(tmp_path):
    def write(*names):
        recordings = [{"name": name} for name in names]
        file.write_text(json.dumps({"ofcap_baseline": 1, "recordings": recordings}))

    with CheckStage(tmp_path, canned({}, {})) as stage:
        file = stage.folder / "baseline.json"
        write("gone")
        overtaken(stage.folder, lambda: stage.check("--runs=1", "--learn", status=0),
                  lambda: write("gone", "theirs"))
        names = [recording["name"] for recording in json.loads(stage.baseline())["recordings"]]
        assert names == ["theirs", "visit"]

        kept = stage.folder / "raw" / "baseline" / "visit.runs"
        overtaken(kept, lambda: stage.check("--runs=1", status=0), lambda: None)


def test_secrets_and_gitignore_keep_the_lines_that_came_meanwhile(tmp_path):
    def write():
        (tmp_path / "secrets.env").write_text("OFCAP_SECRET_THEIRS=1\n")
        (tmp_path / ".gitignore").write_text("/theirs\n")

    write_capture(tmp_path, VISIT)
    overtaken(tmp_path, lambda: ofcap("secrets", "--dir", tmp_path), write)
    text = (tmp_path / "secrets.env").read_text()
    assert "OFCAP_SECRET_THEIRS=1\n" in text and "pw-AAAA1111" in text
    assert (tmp_path / ".gitignore").read_text() == "/theirs\n/secrets.env\n"


def test_extract_sees_the_lines_that_came_meanwhile(tmp_path):
    mine, theirs = tmp_path / "mine", tmp_path / "theirs"
    write_capture(mine, VISIT)
    write_capture(theirs, VISIT, name="theirs")
    extract(theirs)
    result = overtaken(mine, lambda: ofcap("extract", "--dir", mine, status=2),
                       lambda: (theirs / "sanitized").rename(mine / "sanitized"))
    assert result.stderr.startswith(f"Waiting for another program that has locked {mine}\n")
    assert "'theirs', which is not here" in result.stderr
    assert b'"theirs"' in corpus_path(mine).read_bytes()


def test_a_recorder_takes_its_turn_at_each_file_that_it_shares(tmp_path):
    def record(*flags, listen=0):
        return lambda: ofcap("record", "--dir", tmp_path, "--listen", listen, "--upstream", 1,
                             *flags, "--", "true")

    raw = write_capture(tmp_path, VISIT).parent
    overtaken(raw, record(), lambda: (raw / ".gitignore").write_text("theirs\n"))
    assert (raw / ".gitignore").read_text() == "*\ntheirs\n"

    (raw / "replaced").mkdir()
    overtaken(raw, record("--name", "visit", "--replace"),
              lambda: (raw / "replaced" / "visit.ofcap").write_text("theirs"))
    assert sorted(os.listdir(raw / "replaced")) == ["visit.2.ofcap", "visit.ofcap"]

    record(listen="https://0")()
    made = {path: path.read_bytes() for path in (raw / "tls").iterdir()}
    for path in made:
        path.unlink()
    overtaken(raw / "tls", record(listen="https://0"),
              lambda: [path.write_bytes(content) for path, content in made.items()])
    assert {path: path.read_bytes() for path in made} == made
