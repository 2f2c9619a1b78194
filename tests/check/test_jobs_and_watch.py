"""Recordings side by side, in shards, and again at each edit, on hosts that ofcap starts."""

import json
import signal
import subprocess
import sys

import pytest

from support.program import OFCAP, ofcap
from support.recorder import Recorder, wait_until
from support.stage import Client, Server, result_of

NAMES = ["a", "b", "c"]

# It answers with its file of that name. With MEET, only once that many have been asked at a time.
SERVER = """import os, pathlib, sys, time
from socket import create_server
listener = create_server(("127.0.0.1", int(os.environ["PORT"])))
while connection := listener.accept()[0]:
    if words := connection.recv(9999).split():
        name = words[1][1:].decode()
        with open("asked.log", "a") as log:
            log.write(name + "\\n")
        while len(open("asked.log").readlines()) < int(os.environ.get("MEET", 0)):
            time.sleep(0.01)
        body = pathlib.Path(name + ".txt").read_bytes()
        connection.sendall(b"HTTP/1.1 200 \\r\\nContent-Length: %d\\r\\n\\r\\n" % len(body) + body)
    connection.close()
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    (tmp_path / ".gitignore").write_text("*.log\n")
    (folder := tmp_path / "captures").mkdir()
    for name in NAMES:
        (tmp_path / f"{name}.txt").write_text("tea")
        with Server(lambda r: b"HTTP/1.1 200 Fine\r\nContent-Length: 3\r\n\r\ntea") as server:
            with Recorder(folder, server.port, name=name) as recorder:
                (client := Client(recorder.port))(f"/{name}")
                client.close()
    (folder / "ofcap.ini").write_text(f"[host new]\nstart = {sys.executable} -S server.py\n")
    return tmp_path


def check(project, *flags, **options):
    return result_of(ofcap("check", "--json", *flags, cwd=project, status=None, **options))


@pytest.mark.threads
def test_jobs_run_side_by_side_and_give_the_same_verdict(project):
    (project / "b.txt").write_text("coffee")
    rules = project / "captures" / "ofcap.ini"
    rules.write_text(rules.read_text().replace("start = ", "start = MEET=3 "))
    together = check(project, "--jobs=3", "--timeout=20")
    assert together.places() == [(2, "line 1", "value")]
    assert together.text == check(project, "--timeout=20").text


def test_an_error_in_one_job_ends_them_all(project):
    (project / "captures" / "ofcap.ini").write_text("[host new]\nstart = echo no table; false\n")
    assert ofcap("check", "--jobs=2", cwd=project, status=2).stderr.count("no table") == 1


def test_shards_divide_the_recordings(project):
    shares = [[row["endpoint"] for row in check(project, f"--shard={n}/2")["endpoints"]]
              for n in (1, 2)]
    assert shares == [["GET /a", "GET /c"], ["GET /b"]]
    assert "this shard has nothing to check" in ofcap("check", "--shard=4/4", cwd=project).stdout
    for share in "0/2", "3/2", "2", "a/b":
        assert "such as 2/4" in ofcap("check", "--shard", share, cwd=project, status=2).stderr


@pytest.mark.parametrize("is_repository", [True, False])
def test_watch_checks_again_at_an_edit_with_the_failing_first(project, is_repository):
    if is_repository:
        subprocess.run(["git", "init", "-q", project], check=True)
    (project / "c.txt").write_text("coffee")
    # Its own output is in the folder too.
    with open(project / "out", "w") as out, open(project / "said", "w") as said:
        watcher = subprocess.Popen([OFCAP, "check", "--watch", "--json", "--junit=junit.xml"],
                                   cwd=project, stdout=out, stderr=said)

    def after(edit, text, checks):
        (project / edit).write_text(text)
        wait_until(lambda: (project / "said").read_text().count("Watching") == checks)

    try:
        after("early.log", "", 1)
        (project / "asked.log").unlink()
        after("c.txt", "tea", 2)
        assert (project / "asked.log").read_text().split() == ["c", "a", "b"]
        after("server.py", "def", 3)
        after("server.py", SERVER, 4)
        watcher.send_signal(signal.SIGINT)
        assert watcher.wait(10) == 0
    finally:
        watcher.kill()
    said = (project / "said").read_text()
    assert [line.split()[0] for line in said.splitlines() if "has changed" in line] == [
        "c.txt", "server.py", "server.py"]
    assert "SyntaxError" in said
    reports = json.loads("[" + (project / "out").read_text().replace("}\n{", "},{") + "]")
    assert [report["passed"] for report in reports] == [False, True, True]
