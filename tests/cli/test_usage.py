"""Help, and mistakes on the command line."""

import re

import pytest
from support.program import ofcap

COMMANDS = """init record extract audit rules check secrets replay ls show tail shapes report import
export""".split()


def test_version():
    assert re.fullmatch(r"ofcap \d+\.\d+\.\d+\n", ofcap("--version").stdout)


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example(command):
    assert f"\n  {command} " in ofcap("--help").stdout
    page = ofcap(command, "--help").stdout
    assert f"ofcap {command}" in page.split("Examples:")[1]
    assert ofcap("help", command).stdout == page


@pytest.mark.parametrize(
    "words, cause",
    [
        ([], "no command"),
        (["extrct"], "did you mean 'extract'"),
        (["--dir", "x", "extract"], "expected a command"),
        (["extract", "--froce"], "did you mean --force"),
        (["extract", "-x"], "no option -x"),
        (["extract", "-o"], "-o"),
        (["extract", "--dir", ""], "--dir"),
        (["rules", "extra"], "unexpected argument 'extra'"),
        (["extract", "\x1b[2J\n"], "\\x1b[2J\\n"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, words, cause):
    result = ofcap(*words, status=2, cwd=tmp_path)
    (line,) = result.stderr.splitlines()
    assert cause in line and result.stdout == ""
    assert list(tmp_path.iterdir()) == []
