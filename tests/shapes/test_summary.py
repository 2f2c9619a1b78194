"""The screen that `shapes` opens with."""

import os
import re

from support.capture_file import write_capture
from support.exchanges import request
from support.program import ofcap
from support.shapes import call, shapes_output
from support.terminal import on_terminal

WORDS = [first + second for first in ("red", "tan", "big", "old", "new", "dry")
         for second in ("fox", "hen", "owl", "cat", "bee")]


def summary(folder, calls):
    lines = shapes_output(folder, calls).split("\n\n")[0].splitlines()
    assert len(lines) <= 20 and max(map(len, lines)) <= 100
    return [re.split(r"  +", line.strip()) for line in lines]


def test_a_small_api_has_a_row_for_each_endpoint(tmp_path):
    calls = [call("POST /orders", {"orderId": 8812345}, status=201),
             call("GET /orders/8812345", {"n": 1}), call("GET /orders/8812345", {"n": 2}),
             call("GET /orders/7", status=404), (request("/" + "long" * 50, method="GET"), None)]
    assert summary(tmp_path, calls) == [
        ["3 endpoints in 5 transactions"],
        ["SAMPLES", "ENDPOINT", "STATUSES"],
        ["1", "GET /" + "long" * 11 + "...", "none"],
        ["1", "POST /orders", "201"],
        ["3", "GET /orders/{id}", "200 404"],
        ["1 state link and 1 state change"]]


def test_endpoints_under_one_path_share_a_row(tmp_path):
    calls = [call(f"GET /api/{thing}/{word}") for thing in ("repo", "team") for word in WORDS]
    calls += [call("POST /rpc", body={"jsonrpc": "2.0", "method": word}) for word in WORDS]
    calls += [call("GET /api/me"), call("PUT /api/me"), call("GET /health")]
    assert summary(tmp_path, calls)[2:-1] == [
        ["1", "GET /api/me", "200"], ["1", "PUT /api/me", "200"],
        ["30", "/api/repo*", "(30 endpoints)", "200"],
        ["30", "/api/team*", "(30 endpoints)", "200"],
        ["1", "GET /health", "200"], ["30", "/rpc", "(30 endpoints)", "200"]]


def test_the_least_used_are_counted_in_the_last_row(tmp_path):
    calls = [call(f"GET /api/{word}", status=200 + n) for n, word in enumerate(WORDS)]
    rows = summary(tmp_path, calls + [call("GET /health"), calls[-1]])[2:-1]
    assert ["2", "GET /api/drybee", "229"] in rows
    assert rows[-1][:2] == ["16", "and 16 more endpoints"] and rows[-1][2].endswith(" ...")
    assert sum(int(row[0]) for row in rows) == 32


def test_only_a_terminal_is_spared_the_details_of_a_large_api(tmp_path):
    capture = write_capture(tmp_path, [call(f"GET /{word}") for word in WORDS])
    command = "shapes", capture, "--dir", tmp_path
    plain = {**os.environ, "NO_COLOR": "1"}
    whole = ofcap(*command).stdout
    assert len(re.findall(r"^GET /", whole, re.MULTILINE)) == len(WORDS)
    *shown, hint = on_terminal(*command, env=plain).splitlines()
    assert shown == whole.split("\n\n")[0].splitlines() and "--verbose" in hint
    assert on_terminal(*command, "--verbose", env=plain) == whole
    assert "response 200" in on_terminal(*command, "--path", "/red*", env=plain)
    on_terminal(*command, "-o", tmp_path / "shapes.txt")
    assert (tmp_path / "shapes.txt").read_text() == whole
