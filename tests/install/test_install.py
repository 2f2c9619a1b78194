"""A new user's way in: clone the committed tree, run the demo, install, or unpack the package."""

import os
import re
import shutil
import subprocess

import pytest

from support import game
from support.program import ROOT, read_corpus

# Of the make that runs this, only STRICT reaches the clone. It then compiles with the same flags as
# the program under test, so ccache has each object already.
ENVIRONMENT = {name: value for name, value in os.environ.items()
               if not name.startswith(("MAKE", "CMAKE", "MFLAGS", "OFCAP", "GIT_", "STRICT_"))}
SHARED_FILES = {"bash-completion/completions/ofcap", "fish/vendor_completions.d/ofcap.fish"}


def run(*command, cwd):
    result = subprocess.run([str(word) for word in command], cwd=cwd, env=ENVIRONMENT, text=True,
                            stdin=subprocess.DEVNULL, capture_output=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def broken_links(folder):
    """Those of the Markdown files' links that name no file in the folder, or no heading of it."""
    def prose(page):
        return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())

    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", prose(page))
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [(page, *link) for page in folder.rglob("*.md") for link in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", prose(page)))]
    assert len(links) > 100
    targets = [(page, (page.parent / (path or page.name)).resolve(), anchor)
               for page, path, anchor in links]
    return [f"{page.name}: {target}#{anchor}" for page, target, anchor in targets
            if not (target.is_relative_to(folder.resolve()) and target.exists())
            or anchor and anchor not in anchors(target)]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    if not (ROOT / ".git").exists():
        pytest.skip("this source is not a git checkout")
    folder = tmp_path_factory.mktemp("install") / "a clone"
    run("git", "clone", "--quiet", ROOT.as_uri(), folder, cwd=ROOT)
    run("make", cwd=folder)
    return folder


@pytest.fixture
def use_elsewhere(clone, tmp_path):
    """Records, extracts and reports with a program, while the clone is out of its reach."""

    def use(program):
        hidden = clone.rename(clone.with_name("hidden"))
        try:
            with game.old_server() as upstream:
                run(program, "record", "--listen", 0, "--upstream", upstream,
                    "--", *game.visit_command(), cwd=tmp_path)
            run(program, "extract", cwd=tmp_path)
            run(program, "report", "-o", "report.html", cwd=tmp_path)
        finally:
            hidden.rename(clone)
        assert len(read_corpus(tmp_path / "captures")) == game.VISIT_LENGTH
        page = (tmp_path / "report.html").read_text()
        assert "usermassinfo" in page and game.SECRETS["password"] not in page

    return use


def test_the_demo_catches_a_regression_and_leaves_git_clean(clone):
    shown = run("make", "demo", cwd=clone)
    assert "__REDACTED_" in shown
    assert game.REGRESSIONS["wrong-amount"].at in shown
    assert "is the id of something deleted" in shown.partition("ofcap explore")[2]
    assert run("git", "status", "--porcelain", cwd=clone) == ""


def test_make_install_honours_prefix_and_destdir(clone, tmp_path, use_elsewhere):
    stage = tmp_path / "a stage"
    settings = ["PREFIX=/opt/tools", f"DESTDIR={stage}"]
    run("make", "install", *settings, cwd=clone)
    assert all(name.startswith("opt/tools/") for name in files_under(stage))
    assert files_under(stage / "opt/tools/share") >= SHARED_FILES | {
        "zsh/site-functions/_ofcap", "man/man1/ofcap.1", "man/man1/ofcap-record.1"}
    assert broken_links(stage / "opt/tools/share/doc/ofcap") == []
    use_elsewhere(stage / "opt/tools/bin/ofcap")
    run("make", "uninstall", *settings, cwd=clone)
    assert files_under(stage) == set()


@pytest.fixture(scope="module")
def package(clone):
    if not shutil.which("dpkg-shlibdeps"):
        pytest.skip("a .deb needs Debian's dpkg-dev")
    run("make", "package", cwd=clone)
    assert run("git", "status", "--porcelain", cwd=clone) == ""
    [package] = clone.glob("build/*.deb")
    return package


@pytest.fixture(scope="module")
def root(package, tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    run("dpkg-deb", "--extract", package, folder, cwd=folder)
    return folder


def test_the_package_works_and_declares_its_libraries(package, root, tmp_path, use_elsewhere):
    assert all(name.startswith("usr/") for name in files_under(root))
    assert files_under(root / "usr/share") >= SHARED_FILES | {
        "zsh/vendor-completions/_ofcap", "man/man1/ofcap.1.gz", "doc/ofcap/copyright"}

    program = root / "usr/bin/ofcap"
    depends = run("dpkg-deb", "--field", package, "Depends", cwd=tmp_path)
    declared = {dependency.split()[0] for dependency in depends.split(",")}
    libraries = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", program, cwd=tmp_path))
    assert libraries
    for library in [*libraries, "libarchive.so.13"]:  # which is loaded on first use
        owners = run("dpkg-query", "--search", f"*/{library}", cwd=tmp_path)
        assert declared & set(re.findall(r"^[^:\n]+", owners, re.MULTILINE)), library
    use_elsewhere(program)


def test_the_packaged_docs_link_only_to_what_is_packaged(root):
    assert broken_links(root / "usr/share/doc/ofcap") == []


def test_the_packaged_program_is_hardened(root):
    elf = run("readelf", "--wide", "--dynamic", "--dyn-syms", "--segments", "usr/bin/ofcap",
              cwd=root)
    assert re.search(r"\(FLAGS_1\).* NOW .*PIE", elf)
    assert "GNU_RELRO" in elf and re.search(r"GNU_STACK .* RW ", elf)
    assert "__stack_chk_fail" in elf and re.search(r"__\w+printf_chk", elf)


@pytest.mark.skipif(not shutil.which("lintian"), reason="lintian is not installed")
def test_lintian_finds_no_error(package):
    run("lintian", "--fail-on", "error", package, cwd=package.parent)
