"""curl and Chromium against nginx, trusting the local CA just as `record` says to."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.browser import FLAGS
from support.program import corpus_path, extract, ofcap
from support.recorder import PATIENCE, Recorder
from support.stage import result_of
from support.tls import authority, certificate, key_of

NGINX = Path(__file__).with_name("nginx.sh")
PASSWORD = "correct-horse-7Qz"


def host(name, gold, tls=True):
    own = certificate("DNS:game.test")
    return f"[host {name}]\nstart = {NGINX} {gold}" + (
        f" {own} {key_of(own)}\ntls = yes\nca = {authority()}\n" if tls else "\n")


def curl(port):
    return (f"--silent --location --cookie '' --data password={PASSWORD} "
            f"--resolve game.test:{port}:127.0.0.1 https://game.test:{port}/login")


def chromium(port):
    # To this browser the site is on port 443, and no other name resolves.
    rules = f"--host-resolver-rules=MAP game.test 127.0.0.1:{port}, MAP * ~NOTFOUND"
    return shlex.join([*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else []), rules,
                       "--no-proxy-server", "--virtual-time-budget=5000", "--dump-dom",
                       f"https://game.test/#password={PASSWORD}"])


CLIENTS = {"curl": (curl, "curl"), "Chromium": (chromium, "chromium")}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_secret_goes_and_a_regression_is_found(tmp_path, client):
    arguments, program = CLIENTS[client]
    for needed in (program, "nginx"):
        if not shutil.which(needed, path=os.environ["PATH"] + ":/usr/sbin"):
            pytest.skip(f"needs {needed}")
    (tmp_path / "ofcap.ini").write_text(
        host("old", 10) + host("same", 10) + host("new", 11) + host("plain", 10, tls=False))
    with Recorder(tmp_path, "old", name="visit", listen="https://0") as recorder:
        profiles = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)  # with a short path
        advice = re.search(rf"  {client} +(.*) URL", recorder.messages)[1]
        shown = subprocess.run(f"{advice} {arguments(recorder.port)}", shell=True, text=True,
                               capture_output=True, timeout=2 * PATIENCE,
                               env={**os.environ, "TMPDIR": profiles.name})
        profiles.cleanup()
    assert '"gold": 10' in shown.stdout, (shown.stderr, recorder.messages)

    lines = extract(tmp_path)
    assert {line["scheme"] for line in lines} == {"https"}
    session = re.search(rb"session=(\w{32})", recorder.path.read_bytes())[1].decode()
    assert PASSWORD.encode() in recorder.path.read_bytes()
    assert not re.search(f"{PASSWORD}|{session}", corpus_path(tmp_path).read_text())
    ofcap("audit", "--dir", tmp_path, "--secret", f"password={PASSWORD}")

    for source in (["visit"], ["--secret", f"password={PASSWORD}"]):
        for rewrite, places in [("same", []), ("plain", []), ("new", ["/gold"])]:
            result = result_of(ofcap("replay", *source, "--dir", tmp_path, "--json",
                                     "--to", "old", "--to", rewrite, status=None))
            assert [each["at"] for each in result["differences"]] == places, result.text
            assert not result["drift"], json.dumps(result["drift"])
