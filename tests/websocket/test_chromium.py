"""Chromium's own WebSocket, against python3-websockets' own server."""

import sys
from pathlib import Path

import pytest

from support.browser import chromium
from support.program import SANITISED, corpus_path, extract, ofcap
from support.recorder import Recorder
from support.stage import result_of

PASSWORD = "correct-h0rse"
SERVER = f"{sys.executable} {Path(__file__).with_name('board.py')}"


@pytest.mark.skipif(SANITISED, reason="the other tests put the same code under the sanitizers")
def test_a_secret_goes_and_a_regression_is_found(tmp_path):
    (tmp_path / "ofcap.ini").write_text(
        "[replay]\nskip = /favicon.ico\n"
        f"[host old]\nstart = {SERVER} old\n[host new]\nstart = {SERVER} $REWRITE\n")
    with chromium() as browser, Recorder(tmp_path, "old", name="visit") as recorder:
        browser.driver.get(f"http://127.0.0.1:{recorder.port}/#{PASSWORD}")
        browser.wait_until(lambda: browser.run("return document.title") == "closed 1000")
    [socket] = [line for line in extract(tmp_path) if line["messages"]]
    assert "permessage-deflate" in str(socket["response"]["headers"])
    assert max(len(message["body"]) for message in socket["messages"]) > 300_000
    assert PASSWORD not in corpus_path(tmp_path).read_text()
    ofcap("secrets", "--dir", tmp_path)

    def check(rewrite):
        run = ofcap("check", "--dir", tmp_path, "--runs", 1, "--json", status=None,
                    env={"PATH": "/usr/bin:/bin", "REWRITE": rewrite})
        return [(item["where"], item["at"]) for item in result_of(run)["differences"]]

    assert check("old") == []
    assert check("wrong") == [("messages.3.body", "/length")]
    (tmp_path / "raw" / "visit.ofcap").unlink()
    assert check("wrong") == [("messages.3.body", "/length")]
