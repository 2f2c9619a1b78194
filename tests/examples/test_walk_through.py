"""The commands of docs/rewriting.md do what the page says."""

import os
import re
import subprocess

from support.program import OFCAP, ROOT

PAGE = (ROOT / "docs" / "rewriting.md").read_text()


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_the_walk_through_prints_what_it_shows(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    # Without a port, the client goes where the recorder says that it listens.
    script = "".join(blocks("sh")).replace("--listen 8080", "--listen 0").replace(" 8080", "")
    run = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, capture_output=True, text=True, timeout=300,
        env={**os.environ, "PATH": f"{os.path.dirname(OFCAP)}:/usr/bin:{os.environ['PATH']}"})
    assert run.returncode == 0, run.stdout + run.stderr
    # A time is masked only where the two runs did not share their second.
    varying = r"\d{12}|\d+(?= masks)"
    printed = re.sub(varying, "N", run.stdout)
    for shown in blocks("text"):
        assert re.sub(varying, "N", shown) in printed
    assert "exit status 1" in printed
    assert printed.splitlines()[-1].startswith("Passed: new against the baseline, 12 transactions")
