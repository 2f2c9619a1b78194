"""A start that cannot work gets one line, exit 2, and leaves no capture."""

import os
import resource

import pytest

from support.program import ofcap
from support.recorder import Recorder, wait_until


def refusal(folder, *arguments, **options):
    before = {path: path.read_bytes() for path in folder.rglob("*.ofcap")}
    result = ofcap("record", *arguments, status=2, cwd=folder, timeout=30, **options)
    assert {path: path.read_bytes() for path in folder.rglob("*.ofcap")} == before
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    return line


@pytest.mark.parametrize("arguments, cause", [
    ("", "needs --listen and --upstream"),
    ("--listen 0", "needs --upstream"),
    ("--upstream 1", "needs --listen"),
    ("--listen 0 --listen 0 --upstream 1", "each --listen needs its own --upstream"),
    ("--listen 0 --upstraem 1", "did you mean --upstream"),
    ("--listen 65536 --upstream 1", "'65536' for --listen: a port is"),
    ("--listen 0 --upstream 0", "'0' for --upstream: a port is"),
    ("--listen 0 --upstream localhost", "has no port"),
    ("--listen 0 --upstream 1 --cert a.pem", "begin --listen with https://"),
    ("--listen https://0 --upstream 1 --cert a.pem", "cannot read the certificate a.pem"),
    ("--listen https://0 --upstream 1 --key a.pem", "add --cert"),
    ("--listen https://0 --upstream 1 --alpn h2,", "--alpn takes"),
    ("--listen 0 --upstream https://1 --server-name a/b", "bad server name"),
    ("--listen 0 --upstream http://localhost:1/api", "has no path"),
    ("--listen 0 --upstream 1 --rotate lots", "'lots' for --rotate"),
    ("--listen 0 --upstream 1 --rotate 0", "'0' for --rotate"),
    ("--listen 0 --upstream 1 --rotate 5X", "'5X' for --rotate"),
    ("--listen 0 --upstream 1 --rotate 99999999T", "for --rotate"),
    ("--listen 0 --upstream 1 --name ../out", "cannot name a capture"),
    ("--listen 0 --upstream 1 --name .hidden", "cannot name a capture"),
    ("--listen 0 --upstream 1 --name a.part0002", "rotated part"),
    ("--listen 0 --upstream 1 --", "no command follows"),
    ("--listen 0 --upstream 1 -- ./absent", "cannot run ./absent: No such file"),
    ("--listen 0 --upstream 1 curl", "unexpected argument 'curl'"),
])
def test_bad_arguments(tmp_path, arguments, cause):
    assert cause in refusal(tmp_path, *arguments.split())


def test_a_port_in_use(tmp_path, upstream):
    line = refusal(tmp_path, "--listen", upstream.port, "--upstream", 1)
    assert f"cannot listen on 127.0.0.1:{upstream.port}: Address already in use" in line


@pytest.mark.parametrize("arguments", [
    "--listen {0} --upstream {0}",
    "--listen {0} --upstream localhost:{0}",
    "--listen {0} --upstream 0.0.0.0:{0}",
    "--listen {0} --upstream [::ffff:127.0.0.1]:{0}",
    "--listen 0.0.0.0:{0} --upstream 127.0.0.2:{0}",
    "--listen [::]:{0} --upstream {0}",
    "--listen 0 --upstream {0} --listen {0} --upstream 1",
])
def test_an_upstream_that_is_its_own_listener(tmp_path, upstream, arguments):
    assert "own --listen address" in refusal(tmp_path, *arguments.format(upstream.port).split())


def test_the_same_port_on_another_address_is_no_loop(tmp_path, upstream):
    result = ofcap("record", "--dir", tmp_path, "--listen", f"127.0.0.2:{upstream.port}",
                   "--upstream", upstream.port, "--", "true")
    assert f"Listening on 127.0.0.2:{upstream.port}" in result.stderr


def test_a_folder_that_cannot_be_made(tmp_path):
    (tmp_path / "captures").write_text("a file")
    assert "cannot create the folder captures" in refusal(tmp_path, "--listen", 0, "--upstream", 1)


@pytest.mark.parametrize("file", ["taken.ofcap", "taken.part0007.ofcap"])
def test_a_name_is_never_overwritten(tmp_path, file):
    (tmp_path / "raw").mkdir()
    (tmp_path / "raw" / file).write_text("precious")
    line = refusal(tmp_path, "--dir", ".", "--listen", 0, "--upstream", 1, "--name", "taken")
    assert "never overwritten" in line


@pytest.mark.parametrize("limit, value, cause", [
    (resource.RLIMIT_FSIZE, 100, "File too large"),
    (resource.RLIMIT_NOFILE, 10, "file descriptors"),
])
def test_a_limit_that_leaves_no_room(tmp_path, limit, value, cause):
    assert cause in refusal(tmp_path, "--listen", 0, "--upstream", 1,
                            preexec_fn=lambda: resource.setrlimit(limit, (value, value)))


def test_only_the_writer_gives_way_to_the_traffic(tmp_path, upstream):
    def policies():
        threads = map(int, os.listdir(f"/proc/{recorder.process.pid}/task"))
        return [os.sched_getscheduler(thread) for thread in threads]

    with Recorder(tmp_path, upstream.port) as recorder:
        wait_until(lambda: policies().count(os.SCHED_BATCH) == 1, "the writer")
        assert os.sched_getscheduler(recorder.process.pid) == os.SCHED_OTHER
