"""Each output hides what the corpus hides, and also what a run was issued afresh."""

import base64
import json
import random
import re
import string
import zipfile
from urllib.parse import parse_qs

import pytest
from support.checks import CheckStage, run_side_by_side
from support.program import ofcap
from support.stage import NEW, OLD, canned, reply
from support.values import zip_of

TYPED, SHORT, WRITTEN = "plum-Walrus-77", "hunter2", "gorse-capstan-4471"
FORM = "<form action=/in method=post><input type=password name=k></form>"
ISSUED = "handle", "grant", "paired", "zipped", "link", "told"


def zipped(text):
    return zip_of({"app.env": text}, zipfile.ZIP_STORED)


def spellings(secret):
    return [secret, secret.encode().hex(), base64.b64encode(secret.encode()).decode().rstrip("=")]


class Service:
    """Each secret has one kind of evidence. `change(host, answer, own)` plants the faults."""

    def __init__(self, change):
        self.change, self.secrets = change, [TYPED, SHORT, WRITTEN]

    def __call__(self, host):
        own = {name: "7q4" + "".join(random.choices(string.ascii_letters + string.digits, k=25))
               for name in ISSUED}
        self.secrets += own.values()
        return lambda request: self.change(host, self.answer(request, own), own)

    @staticmethod
    def answer(request, own):
        if request.target == "/in":
            return {"was": parse_qs(request.body.decode())["k"][0], "handle": own["handle"]}
        if request.target == "/mine":
            return {"is_mine": request.headers["X-Berth"] == own["handle"]}
        if request.target.startswith("/reset/"):
            return {"is_mine": request.target.endswith(own["link"])}
        return {
            "/": FORM,
            "/tokens": {"sha1": own["grant"]},
            "/env": {"all": [{"name": "DB_PASSWORD", "value": own["paired"]}]},
            "/short": {"said": f"{SHORT} is weak"},
            "/secrets/db": {"seen": spellings(WRITTEN), "of": spellings(own["grant"])},
            "/backup": zipped(f"API_KEY={own['zipped']}\nTZ=UTC\n"),
            "/mail": {"url": f"/reset/{own['link']}", "text": f"Your token is {own['told']}."},
        }[request.target]


def visit(client):
    client("/")
    handle = client("/in", f"u=ann&k={TYPED}")["handle"]
    client("/mine", headers={"X-Berth": handle})
    client("/tokens", {})
    client("/env")
    client("/short", {"password": SHORT})
    client("/secrets/db", {"data": WRITTEN}, method="PUT")
    client("/backup")
    client(client("/mail")["url"])


def as_it_is(answer):
    return reply(answer, content_type="text/html" if answer == FORM else None)


def moved(answer, own):
    """Every value leaves the name that gave it away."""
    if isinstance(answer, bytes):
        return reply(zipped(f"other {own['zipped']}\nTZ=CET\n"))
    text = json.dumps(answer).replace("DB_PASS", "")
    return reply({"moved": re.findall(r'"([^"]*)"(?!:)', text)})


def crashed(answer, own):
    shown = own["zipped"] if isinstance(answer, bytes) else json.dumps(answer)
    return reply(f"cannot store {shown}", 500)


def fault(hosts, change):
    def planted(host, answer, own):
        is_needed_later = answer == FORM or isinstance(answer, dict) and "url" in answer
        return change(answer, own) if host in hosts and not is_needed_later else as_it_is(answer)
    return planted


RUNS = {"passing": (fault([], None), 0),
        "moved": (fault([NEW], moved), 1),
        "crashed": (fault([NEW], crashed), 1),
        "drifting": (fault([OLD, NEW], crashed), 1)}


def reports_of(stage, status, **options):
    files = [stage.folder.parent / name for name in ("report.xml", "report.html")]
    runs = [stage.command("--runs=1", "--junit", files[0], "--html", files[1], status=status,
                          **options),
            stage.command("--runs=1", "--json", status=status, **options)]
    return {"junit": files[0].read_text(), "page": files[1].read_text(),
            "terminal": runs[0].stdout + runs[0].stderr, "json": runs[1].stdout + runs[1].stderr}


def views_of(folder):
    commands = ["ls", "ls --json", "shapes", "shapes --json", "shapes --openapi", "report -o -",
                "export --format har", "export --format curl", *(f"show {n}" for n in range(1, 11))]
    return {command: ofcap(name, "visit", *flags, "--dir", folder).stdout
            for command in commands for name, *flags in [command.split()]}


def outputs_of(name, folder):
    change, status = RUNS[name]
    with CheckStage(folder, service := Service(change), visit) as stage:
        learning = stage.command("--learn", "--runs=1", hosts=[OLD], status=int(name == "drifting"))
        shown = {"learning": learning.stdout + learning.stderr, **reports_of(stage, status)}
        if name == "passing":
            shown |= views_of(stage.folder)
            shown["corpus"] = (stage.folder / "sanitized" / "transactions.jsonl").read_text()
        if name != "drifting":
            shown["baseline"] = stage.baseline()
            ofcap("audit", "--dir", stage.folder)
            stage.make_clone()
            alone = reports_of(stage, status, folder=stage.clone, hosts=[NEW])
            shown |= {f"{kind} of a clone": text for kind, text in alone.items()}
    return shown, service.secrets


@pytest.fixture(scope="module")
def outputs(request, tmp_path_factory):
    return run_side_by_side(request, tmp_path_factory, outputs_of)


@pytest.mark.parametrize("name", RUNS)
def test_no_output_shows_a_secret(outputs, name):
    shown, secrets = outputs[name].result()
    leaks = [f"{kind}: {text[:text.index(spelt) + 20][-100:]!r}" for kind, text in shown.items()
             for secret in secrets for spelt in spellings(secret) if spelt in text]
    assert not leaks, "\n".join(leaks)


def with_cookies(text, *cookies):
    return reply(text, headers=[("Set-Cookie", f"{cookie}; Path=/") for cookie in cookies])


@pytest.mark.parametrize("is_clone", [False, True])
def test_a_cookies_plain_word_is_hidden_only_in_the_cookie(tmp_path, is_clone):
    old = with_cookies({"a": "It created a page, false start", "b": "created"},
                       "edit=created", "framed=false", "role=user", "gone=lantern")
    new = with_cookies({"a": "It created no page, false start", "b": "updated"},
                       "edit=created", "framed=false", "role=root", "more=harbour")
    with CheckStage(tmp_path, canned(old, new)) as stage:
        stage.check("--learn", "--runs=1", status=0)
        stage.make_clone()
        where = {"folder": stage.clone, "hosts": [NEW]} if is_clone else {}
        result = stage.check("--runs=1", "--html", tmp_path / "page.html", status=1, **where)
    assert [(found["expected"], found["actual"]) for found in result["differences"]] == [
        ("__REDACTED__", "__REDACTED__"),
        ("gone=__REDACTED__; Path=/", None),
        (None, "more=__REDACTED__; Path=/"),
        ('"It created a page, false start"', '"It created no page, false start"'),
        ('"created"', '"updated"')]
    page = (tmp_path / "page.html").read_text()
    assert "It created no page" in page and not re.search("=root|lantern|harbour", page)
