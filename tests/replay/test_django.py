"""A server that was not written for ofcap: Django's admin, with its login, CSRF tokens and ids."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlencode

import pytest

from support.program import extract, ofcap
from support.recorder import Recorder
from support.stage import Client

pytest.importorskip("django", reason="needs Debian's python3-django")


def start_sites(stack, *first_ids):
    script = Path(__file__).with_name("django_site.py")
    sites = [stack.enter_context(subprocess.Popen([sys.executable, script, str(first)],
                                                  stdout=subprocess.PIPE)) for first in first_ids]
    for site in sites:
        stack.callback(site.kill)
    return [int(site.stdout.readline()) for site in sites]


class Browser(Client):
    def __init__(self, port):
        super().__init__(port)
        self.cookies = {}

    def open(self, target, **fields):
        headers = {"Cookie": "; ".join(f"{n}={v}" for n, v in self.cookies.items())}
        if fields:
            fields["csrfmiddlewaretoken"] = re.search(r'token" value="(\w+)', self.page)[1]
            headers["Content-Type"] = "application/x-www-form-urlencoded"
        self.page = self(target, urlencode(fields) or None, headers)
        assert self.response.status == (302 if fields else 200)
        for cookie in self.response.headers.get_all("Set-Cookie", []):
            name, value = cookie.partition(";")[0].split("=", 1)
            self.cookies[name] = value
            if "Max-Age=0" in cookie:
                del self.cookies[name]
        if fields:
            self.open(self.header("Location"))


def visit(browser):
    browser.open("/admin/login/?next=/admin/")
    browser.open("/admin/login/?next=/admin/", username="keeper", password="correct-horse-42")
    for name in "Strikers", "Defenders":
        browser.open("/admin/auth/group/add/")
        browser.open("/admin/auth/group/add/", name=name)
    group = re.search(r'href="([^"]*/)change/">Strikers', browser.page)[1]
    browser.open(group + "change/")
    browser.open(group + "change/", name="Forwards")
    browser.open(group + "delete/")
    browser.open(group + "delete/", post="yes")
    browser.open("/admin/")
    browser.close()


@pytest.mark.parametrize("source", [["visit"], ["--secret", "password=correct-horse-42"]],
                         ids=["capture", "corpus"])
def test_two_fresh_sites_raise_no_false_alarm(tmp_path, source):
    with ExitStack() as stack:
        recorded, old, new = start_sites(stack, 11, 25, 307)
        with Recorder(tmp_path, recorded, name="visit") as recorder:
            visit(Browser(recorder.port))
        extract(tmp_path)
        run = ofcap("replay", *source, "--dir", tmp_path, "--to", old, "--to", new, "--json")
    result = json.loads(run.stdout)
    assert (result["transactions"], result["differences"]) == (16, [])
    assert {"request.path", "request.headers", "request.body"} == {
        substitution["where"] for substitution in result["substitutions"]}
