"""The example game service, its rewrite and its client, for tests to start."""

import subprocess
import sys
from collections import namedtuple
from contextlib import contextmanager

from support.program import ROOT

FOLDER = ROOT / "examples" / "game"
VISIT_LENGTH = 12

# What only the client knows: a replay from the corpus must be given them.
SECRETS = {"password": "correct-horse-42", "answer": "blue-heron-1987"}
SECRET_FLAGS = [word for name in SECRETS for word in ("--secret", f"{name}={SECRETS[name]}")]

# Where each regression of the rewrite first shows in the visit. Indexes count from 1.
Beginning = namedtuple("Beginning", "index where at")
REGRESSIONS = {
    "dropped-cookie": Beginning(2, "response.headers", "Set-Cookie"),
    "missing-field": Beginning(3, "response.body", "/userInfo/clubAbbr"),
    "number-as-string": Beginning(4, "response.body", "/credits"),
    "time-format": Beginning(7, "response.body", "/endsAt"),
    "wrong-id": Beginning(8, "response.body", "/auctionInfo/0/itemData/id"),
    "reordered-list": Beginning(9, "response.body", "/itemData"),
    "wrong-amount": Beginning(10, "response.body", "/totalCredits"),
    "changed-status": Beginning(11, "response.status", None),
}


# What only requests beyond the visit show: a word of the variation, and the two values.
Find = namedtuple("Find", "variation severity expected actual")
UNRECORDED = {
    "any-password": Find("/password", "allows", "401", "200"),
    "optional-token": Find("X-UT-PHISHING-TOKEN", "allows", "458", "200"),
    "shared-token": Find("another login", "allows", "458", "200"),
    "kept-discards": Find("deleted", "allows", "478", "200"),
    "unknown-trade": Find("tradeIds", "allows", "478", "200"),
    "trailing-slash": Find("slash", "allows", "404", "200"),
    "broken-json": Find("body", "fails", "400", "500"),
    "crash": Find("/duration is null", "fails", "400", None),
    "error-wording": Find("", "body", '"expired session"', '"Please log in."'),
    "all-or-nothing": Find("/itemData/1", "body", None, None),
}


def shows(difference, name):
    """Whether a difference that `explore` reports is that of the regression."""
    find = UNRECORDED[name]
    values = find.expected is None or find[2:] == (difference["expected"], difference["actual"])
    return (values and difference["severity"] == find.severity
            and find.variation in (difference["variation"] or ""))


@contextmanager
def _serving(*command):
    with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            announcement = process.stdout.readline()
            assert announcement.startswith("listening on "), command
            yield int(announcement.rpartition(":")[2])
        finally:
            process.kill()


def old_server():
    """A context that gives the port. Each login gets a new club, so a visit can be repeated."""
    return _serving(sys.executable, FOLDER / "server.py")


def rewrite(*regressions):
    """Like old_server, for the rewrite; faithful unless regressions are named."""
    flags = [f"--regression={name}" for name in regressions]
    return _serving("node", FOLDER / "rewrite.mjs", *flags)


def visit_command(port=None):
    """Without a port, it visits the `ofcap record` that runs it."""
    return [sys.executable, str(FOLDER / "visit.py"), *([str(port)] if port else [])]


def visit(port):
    subprocess.run(visit_command(port), check=True, stdout=subprocess.DEVNULL, timeout=120)
