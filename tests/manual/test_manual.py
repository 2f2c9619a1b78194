"""The manual pages, the Markdown reference and the completions all say what --help says."""

import os
import pty
import re
import subprocess

import pytest

from support.program import ROOT, ofcap

TERMINAL = {"TERM": "dumb", "LC_ALL": "C.UTF-8", "PATH": os.environ["PATH"]}


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    folder = tmp_path_factory.mktemp("share")
    ofcap("manual", "--into", folder)
    return folder


@pytest.fixture(scope="module")
def helps():
    names = re.findall(r"^  ([a-z]+) +[A-Z]", ofcap("--help").stdout, re.MULTILINE)
    assert "manual" in names
    return {name: ofcap(name, "--help").stdout for name in names}


def flags_in(help_page):
    options = help_page.partition("\nOptions:\n")[2]
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", options, re.MULTILINE))


def test_the_committed_reference_is_current():
    committed = (ROOT / "docs" / "commands.md").read_text()
    assert committed == ofcap("manual", "--format", "markdown").stdout, "run `make docs`"


def render_man(page):
    result = subprocess.run(
        ["man", "--warnings", "--local-file", page],
        env={**TERMINAL, "MANWIDTH": "400"}, capture_output=True, text=True, check=True,
    )
    assert result.stderr == ""
    return " ".join(result.stdout.split())


def test_each_manual_page_holds_its_help(share, helps):
    overview = render_man(share / "man/man1/ofcap.1")
    for name, help_page in helps.items():
        assert f"ofcap-{name}(1)" in overview
        page = render_man(share / f"man/man1/ofcap-{name}.1")
        usage, summary, *paragraphs = help_page.split("\n\n")
        assert summary.rstrip(".") in page
        for paragraph in [usage, *paragraphs]:
            text = re.sub(r"^(Usage|Options|Examples):", "", paragraph)
            assert " ".join(text.split()) in page


def test_each_manual_page_has_the_versions_date(share):
    [date] = re.findall(r"OFCAP_DATE (\d{4}-\d\d-\d\d)", (ROOT / "CMakeLists.txt").read_text())
    assert {page.read_text().split()[3] for page in share.glob("man/man1/*")} == {date}


def test_help_leads_with_three_commands_and_has_each_in_one_group(share):
    groups = [re.findall(r"(?m)^  ([a-z]+) +[A-Z]", part)
              for part in ofcap("--help").stdout.split("\n\n")[2:-2]]
    assert groups[0] == ["record", "extract", "check"] and all(groups)
    assert sorted(sum(groups, [])) == sorted(
        page.stem.removeprefix("ofcap-") for page in share.glob("man/man1/ofcap-*"))


def test_fish_offers_every_flag(share, helps):
    script = "source $argv[1]; for name in $argv[2..]; complete -C \"ofcap $name --\"; echo; end"
    completions = share / "fish/vendor_completions.d/ofcap.fish"
    offers = subprocess.check_output(
        ["fish", "--no-config", "-c", script, completions, *helps],
        env={**TERMINAL, "HOME": str(share)}, text=True,
    )
    offered = [set(re.findall(r"^--[\w-]+", part, re.MULTILINE)) for part in offers.split("\n\n")]
    assert offered[:-1] == [flags_in(help_page) for help_page in helps.values()]


def type_into(shell, lines, folder):
    """What an interactive shell prints when the lines are typed at it, each at a fresh prompt."""
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        ["setsid", "--ctty", "--wait", *shell], cwd=folder,
        env={**TERMINAL, "HOME": str(folder), "PS1": "ready> "},
        stdin=terminal, stdout=terminal, stderr=terminal,
    )
    os.close(terminal)
    screen = b""
    for count, line in enumerate([*lines, "exit"], 1):
        while screen.count(b"ready> ") < count:
            screen += os.read(keyboard, 65536)
        os.write(keyboard, line.encode() + b"\n")
    process.wait(timeout=60)
    os.close(keyboard)
    return screen.decode()


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source {}/bash-completion/completions/ofcap"),
    "zsh": (["zsh", "-f", "-i"], "fpath+=({}/zsh/site-functions); autoload compinit; compinit -uD"),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(share, helps, tmp_path, shell):
    (tmp_path / "folder").mkdir()
    (tmp_path / "foliage.txt").touch()
    completed = {
        "manu\t": "manual",
        "manual --format fi\t": "manual --format fish",
        "manual --format=z\t": "manual --format=zsh",
        "manual --into fol\t": "manual --into folder",
        "extract -o foli\t": "extract -o foliage.txt",
        "extract foli\t": "extract foliage.txt",
        **{f"{name} --hel\t": f"{name} --help" for name in helps},
    }
    command, setup = SHELLS[shell]
    lines = [setup.format(share), 'ofcap() { echo "got $*."; }']
    screen = type_into(command, lines + [f"ofcap {keys}" for keys in completed], tmp_path)
    assert re.findall(r"^got (.*?)/?\.\r$", screen, re.MULTILINE) == list(completed.values())


@pytest.mark.parametrize("arguments, complaint", [
    (["--format", "pdf"], "no format 'pdf'"),
    (["--into", "/dev/null/share"], "cannot create /dev/null/share"),
    (["--into", ""], "--into is empty"),
    (["--into", "share", "--format", "zsh"], "leave out --format"),
])
def test_bad_input_is_named(tmp_path, arguments, complaint):
    result = ofcap("manual", *arguments, status=2, cwd=tmp_path)
    assert complaint in result.stderr
    assert not result.stdout and not list(tmp_path.iterdir())
