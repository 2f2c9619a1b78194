"""Each stage of long work shows on a terminal, and nowhere else.

A clock that jumps whenever it is read makes any work long.
"""

import re
import shutil
import subprocess

import pytest

from support.capture_file import write_capture
from support.exchanges import request, response
from support.program import OFCAP, SANITISED, extract, ofcap
from support.stage import Server
from support.terminal import on_terminal

pytestmark = pytest.mark.skipif(SANITISED or not shutil.which("faketime"),
                                reason="needs faketime, which a sanitizer does not work under")

JUMPING_CLOCK = ["faketime", "-f", "@2030-01-01 00:00:00 i1,0"]
ERASE = "\r\x1b[K"
STAGES = {
    "extract": ["finding secrets", "writing the corpus"],
    "audit": ["reading the corpus", "comparing with the captures"],
    "shapes": ["reading requests", "finding endpoints", "finding shapes"],
    "report -o page.html": ["finding endpoints", "finding shapes", "writing the page"],
    "export --format har -o out.har": ["exporting"],
    "export --format curl -o out.sh": ["naming the secrets", "exporting"],
    "export visit --format pcapng -o out.pcapng": ["exporting"],
    "import in.har --dir other": ["reading the entries", "importing"],
    "import in.pcapng --dir other": ["reading the packets", "importing"],
    "secrets": ["reading the recordings", "matching the secrets", "naming the secrets"],
    "replay --to {port} --timeout 1e6 --learn --html page.html": [
        "reading the recordings", "replaying", "learning what varies", "comparing",
        "hiding secrets", "writing the page"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("progress")
    exchange = request("/", body='{"password": "open-sesame-1"}'), response("{}")
    write_capture(folder / "captures", [exchange] * 70)
    extract(folder / "captures")
    for kind in "har", "pcapng":
        ofcap("export", "visit", "--format", kind, "-o", f"in.{kind}", cwd=folder)
    return folder


@pytest.mark.parametrize("command", STAGES)
def test_a_terminal_sees_each_stage_and_a_log_none(folder, command):
    with Server(lambda _: response("{}")) as server:
        words = command.format(port=server.port).split()
        shown = on_terminal(*words, prefix=JUMPING_CLOCK, cwd=folder)
        logged = subprocess.run([*JUMPING_CLOCK, OFCAP, *words], cwd=folder, capture_output=True)
    assert set(STAGES[command]) <= set(re.findall(r"\x1b\[K([a-z ]+): \d+%", shown))
    assert not re.search(r": \d+%(?!\r\x1b\[K)", shown), "a line was left on the screen"
    assert logged.returncode == 0 and not re.search(rb"\d%|\x1b", logged.stderr)


def test_an_export_to_the_terminal_is_not_written_over(folder):
    assert ERASE not in on_terminal("export", "--format", "har", prefix=JUMPING_CLOCK, cwd=folder)
