"""`record --watch`: a view in a process of its own."""

import os
import signal
from pathlib import Path

import pytest

from support.program import extract
from support.recorder import Recorder, transfer, wait_until

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


def ask(client, server, target):
    transfer(client, server, b"GET %s HTTP/1.1\r\n\r\n" % target)
    transfer(server, client, OK)


def view_of(recorder):
    """The id of the recorder's one child."""
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{recorder.process.pid}\n" in status.read_text():
                return int(status.parent.name)
        except OSError:
            pass  # some other process has just ended
    raise AssertionError("the recorder has no child")


@pytest.mark.parametrize("arguments", [[], ["--rotate", "1K"]])
def test_transactions_are_shown_redacted_up_to_the_last(tmp_path, upstream, arguments):
    shown = tmp_path / "shown"
    rules = tmp_path / "my.ini"
    rules.write_text("[redact]\nparams = voucher\n")
    with shown.open("w") as output, Recorder(
        tmp_path, upstream.port, "--watch", "--rules", rules, *arguments, stdout=output
    ) as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            ask(client, server, b"/first?voucher=hush1234")
            wait_until(lambda: "/first" in shown.read_text())
            for number in range(30):
                ask(client, server, b"/later/%d" % number)
    assert shown.read_text().count("/later/") == 30
    assert "hush1234" not in shown.read_text()


def test_the_views_death_touches_no_traffic(tmp_path, upstream):
    with Recorder(tmp_path, upstream.port, "--watch") as recorder:
        with recorder.connect() as client, upstream.accept() as server:
            ask(client, server, b"/before")
            os.kill(view_of(recorder), signal.SIGKILL)
            recorder.wait_for("view has ended; recording goes on")
            ask(client, server, b"/after")
    assert [line["request"]["path"] for line in extract(tmp_path)] == ["/before", "/after"]
