"""pcapng export, read by tshark and by import."""

import os
import subprocess

import pytest

from support.capture_file import (
    CLIENT, DATA, FIN, GAP, OPEN, RESET, SERVER, CaptureWriter, read_capture,
)
from support.interop import import_bytes, request, response
from support.program import OFCAP, ofcap

SECRET = b"X-UT-SID: tok-AAAA1111\r\n"


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pcapng")
    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        large = response(bytes(range(256)) * 1000, "201 Created")
        capture.conversation((request("/a", headers=SECRET), response()), (request("/b"), large))
        capture.conversation((request("/same-ports"), response(status="404 Not Found")))
        six = capture.open("[::1]:50001", "[::1]:8080")
        capture.data(six, CLIENT, request("/six", b"odd"))
        capture.data(six, SERVER, response())
        capture.reset(six, SERVER)
        capture.close(six)
    path = folder / "visit.pcapng"
    path.touch(0o644)
    result = ofcap("export", capture.path, "--format", "pcapng", "-o", path, umask=0)
    assert "not redacted" in result.stderr
    return capture.path, path


def test_it_is_private_and_unredacted(exported, tmp_path):
    capture, path = exported
    assert path.stat().st_mode & 0o777 == 0o600 and SECRET in path.read_bytes()
    with open(tmp_path / "redirected", "wb") as file:
        subprocess.run([OFCAP, "export", capture, "--format", "pcapng"], stdout=file, check=True)
        assert os.fstat(file.fileno()).st_mode & 0o777 == 0o600


def test_tshark_finds_the_same_transactions_and_no_fault(exported):
    fields = ["tcp.stream", "_ws.col.Source", "tcp.srcport", "http.request.uri",
              "http.response.code", "frame.time_epoch"]
    faults = ("ip.checksum.status == 0 || tcp.checksum.status == 0 || _ws.malformed"
              " || (tcp.analysis.flags && !tcp.analysis.reused_ports)")
    output = subprocess.run(
        ["tshark", "-n", "-r", exported[1], "-o", "ip.check_checksum:TRUE",
         "-o", "tcp.check_checksum:TRUE", "-Y", f"http || {faults}", "-T", "fields",
         *(f"-e{field}" for field in fields)],
        capture_output=True, text=True, check=True,
    ).stdout
    rows = [line.split() for line in output.splitlines()]
    # From 4.2 on, tshark repeats the URI before a response's status.
    assert [" ".join(row[:3] + row[-2:-1]) for row in rows] == [
        "0 127.0.0.1 50000 /a", "0 127.0.0.1 8080 200",
        "0 127.0.0.1 50000 /b", "0 127.0.0.1 8080 201",
        "1 127.0.0.1 50000 /same-ports", "1 127.0.0.1 8080 404",
        "2 ::1 50001 /six", "2 ::1 8080 200",
    ]
    assert rows[0][-1] == "1700000000.001000000"


def story(capture):
    """What happened when, however the data was split."""
    return list(dict.fromkeys(
        (event.kind, event.connection, event.direction, capture.start_us + event.time_us)
        for event in capture.events if event.kind in (OPEN, DATA, FIN, RESET)
    ))


def test_importing_it_gives_the_same_streams_and_times(exported, tmp_path):
    before = read_capture(exported[0])
    after = import_bytes(tmp_path, exported[1].read_bytes()).capture
    assert after.streams() == before.streams()
    assert story(after) == story(before)
    addresses = [[event.texts()[:2] for event in each.of_kind(OPEN)] for each in (before, after)]
    assert addresses[0] == addresses[1]


def test_a_gap_stays_a_gap(tmp_path):
    with CaptureWriter(tmp_path / "raw" / "visit.ofcap") as capture:
        connection = capture.open(client=None, listen=None, upstream="old.test:81")
        capture.data(connection, CLIENT, request())
        capture.data(connection, SERVER, response(b"0123456789")[:-8])
        capture.gap(connection, SERVER, 5)
        capture.data(connection, SERVER, b"789")
    result = ofcap("export", capture.path, "--format", "pcapng", status=1, text=False)
    again = import_bytes(tmp_path, result.stdout, status=1).capture
    assert [gap.body[0] for gap in again.of_kind(GAP)] == [5]
    assert again.of_kind(OPEN)[0].texts()[1] == "192.0.2.2:81"


def test_a_capture_made_from_har_is_refused(tmp_path):
    har = b'{"log": {"entries": [{"request": {"method": "GET", "url": "http://app.test/"}}]}}'
    capture = import_bytes(tmp_path, har).path
    result = ofcap("export", capture, "--format", "pcapng", "-o", tmp_path / "out", status=2)
    assert "HAR" in result.stderr and not (tmp_path / "out").exists()
