"""An HTML application that was not written for ofcap: Django's admin, with its login, CSRF tokens,
signed messages, ids in links, and times as people write them."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest

from real.project import Project
from support.program import ofcap
from support.stage import Client

pytest.importorskip("django", reason="needs Debian's python3-django")

SITE = [sys.executable, str(Path(__file__).with_name("django_site.py"))]
PASSWORD = "correct-horse-42"
# Each line that the faulty site gets wrong: its transaction, and a pattern for what it then says.
REGRESSIONS = [
    (1, 'type="text" name="password"'),
    (6, "<reserves>.* was added"),
    (6, "action-checkbox.*<reserves>"),
    (6, "^3 groups$"),
    *[(9, r'<th scope="row">\w+\.? \d+, \d{4}')] * 2,  # a day early
    (12, '/11/change/">Defenders')]


class Browser(Client):
    def __init__(self, port):
        super().__init__(port)
        self.cookies = {}

    def open(self, target, **fields):
        """Gets a page, or posts the fields with the last page's token. It follows no redirect."""
        headers = {"Cookie": "; ".join(f"{n}={v}" for n, v in self.cookies.items())}
        if fields:
            fields["csrfmiddlewaretoken"] = re.search(r'token" value="(\w+)', self.page)[1]
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        self.page = self(target, urlencode(fields) or None, headers) or self.page
        assert self.response.status == (302 if fields else 200)
        for cookie in self.response.headers.get_all("Set-Cookie", []):
            name, value = cookie.partition(";")[0].split("=", 1)
            self.cookies[name] = value
            if "Max-Age=0" in cookie:
                del self.cookies[name]


def visit(port):
    browser = Browser(port)
    browser.open("/admin/login/?next=/admin/")
    browser.open("/admin/login/?next=/admin/", username="keeper", password=PASSWORD)
    browser.open("/admin/auth/group/add/")
    for name in "Strikers", "Defenders <reserves>":
        browser.open("/admin/auth/group/add/", name=name)
    browser.open("/admin/auth/group/")
    group = re.search(r'href="([^"]*/)change/">Strikers', browser.page)[1]
    browser.open(group + "change/")
    browser.open(group + "change/", name="Forwards")
    browser.open(group + "history/")
    browser.open(group + "delete/")
    browser.open(group + "delete/", post="yes")
    browser.open("/admin/")
    browser.close()
    return [PASSWORD, browser.cookies["sessionid"], browser.cookies["csrftoken"]]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    start = shlex.join([*SITE, "11"])
    return Project(tmp_path_factory.mktemp("django"), start, "/admin/login/", visit)


def test_nothing_committed_holds_a_secret(project):
    assert "captures/baseline.json" in project.committed
    assert not project.leaked(project.committed_text())


@pytest.mark.parametrize("source", ["capture", "clone"])
def test_the_site_passes_against_itself(project, source):
    assert project.check(source)["differences"] == []


def test_each_regression_in_a_page_is_named(project):
    found = project.check("capture", faulty=True)["differences"]
    assert {d["where"] for d in found} == {"response.body"}
    lines = {(d["index"], d["at"]): d["actual"] for d in found}
    assert len(lines) == len(REGRESSIONS), found
    for ((index, _), line), (step, pattern) in zip(lines.items(), REGRESSIONS):
        assert index == step and re.search(pattern, line), (index, line)


def start_sites(stack, *first_ids):
    sites = [stack.enter_context(subprocess.Popen([*SITE, str(first)], stdout=subprocess.PIPE,
                                                  env=os.environ | {"PORT": "0"}))
             for first in first_ids]
    for site in sites:
        stack.callback(site.kill)
    return [int(site.stdout.readline()) for site in sites]


@pytest.mark.parametrize("source", [["visit"], ["--secret", f"password={PASSWORD}"]],
                         ids=["capture", "corpus"])
def test_replay_to_two_sites_with_other_ids_raises_no_false_alarm(project, source):
    with ExitStack() as stack:
        old, new = start_sites(stack, 25, 307)
        run = ofcap("replay", *source, "--dir", project.folder, "--to", old, "--to", new, "--json")
    result = json.loads(run.stdout)
    assert (result["transactions"], result["differences"]) == (12, [])
    assert {"request.path", "request.headers", "request.body"} == {
        substitution["where"] for substitution in result["substitutions"]}
