"""scripts/need on pretended machines, where apt-get and sudo only write down what they are told."""

import shutil
import subprocess

import pytest

from support.program import ROOT

PACKAGES = """\
# group package probe
build  maker-tools  command maker
build  shell        command bash
bench  load-tools   command loader
both   maker-tools  command maker
both   load-tools   command loader
"""
# The pretended apt-get installs just `maker`, which is all that is offered after an update.
PRETENDED = {
    "apt-get": 'echo "apt-get $DEBIAN_FRONTEND $*" >&2\n'
               'case "$*" in *install*maker-tools) /bin/cp "$0" "${0%/*}/maker" ;;\n'
               '*update) : >"${0%/*}/lists" ;; esac',
    "sudo": 'test "$1" = -n || { echo "sudo $*" >&2; exec "$@"; }',
    "apt-cache": 'case "$*" in *maker-tools*) test -f "${0%/*}/lists" && echo Version: 1 ;; esac',
}


@pytest.fixture
def need(tmp_path):
    tools, scripts = tmp_path / "bin", tmp_path / "scripts"
    tools.mkdir()
    scripts.mkdir()
    shutil.copy(ROOT / "scripts" / "need", scripts)
    (scripts / "packages.txt").write_text(PACKAGES)
    for name in "bash", "dirname", "env", "grep", "sort":
        (tools / name).symlink_to(shutil.which(name))

    def run(*groups, user=0, has=("apt-get", "apt-cache", "sudo"), status=0):
        for name, script in [("id", f"echo {user}"), *((name, PRETENDED[name]) for name in has)]:
            (tools / name).write_text(f"#!/bin/sh\n{script}\n")
            (tools / name).chmod(0o755)
        result = subprocess.run([scripts / "need", *groups], env={"PATH": str(tools)},
                                stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        return result.stderr.splitlines()

    return run


def test_it_says_so_first_and_installs_only_what_the_group_lacks(need):
    announcement, update, install = need("build")
    assert announcement == "Installing with apt-get: maker-tools"
    assert update.startswith("apt-get noninteractive") and update.endswith(" update")
    assert install.endswith("install -y --no-install-recommends maker-tools")
    assert need("build") == []


def test_an_ordinary_user_goes_through_sudo(need):
    assert [line.split()[0] for line in need("build", user=1000)[1:]] == ["sudo", "apt-get"] * 2


def test_without_sudo_it_gives_the_command_for_root(need):
    said = need("build", user=1000, has=["apt-get"], status=1)
    assert said[1].strip() == (
        "apt-get update && apt-get install --no-install-recommends maker-tools")


def test_another_system_gets_a_list(need):
    assert need("build", "bench", has=[], status=1)[1].split() == ["load-tools", "maker-tools"]


def test_a_package_that_did_not_help_is_named(need):
    assert "too old or hidden by another on PATH: load-tools" in need("bench", status=1)[-2]


def test_an_optional_group_is_left_out_unless_all_of_it_is_offered(need):
    *_, update, last = need("--if-available", "both")
    assert update.endswith(" update")
    assert last == "Going on without load-tools maker-tools: the tests that need it will skip."


def test_an_optional_group_is_installed_on_a_new_machine_whatever_becomes_of_another(need):
    *_, left_out, install = need("--if-available", "bench", "build")
    assert left_out == "Going on without load-tools: the tests that need it will skip."
    assert install.endswith("install -y --no-install-recommends maker-tools")


def test_an_optional_group_never_fails(need):
    assert need("--if-available", "build", has=[])[-1].startswith("Going on without maker-tools")
