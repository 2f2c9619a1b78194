"""The reports of `explore`, what it saves, and what it refuses."""

import os
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from explore import notes
from support.checks import CheckStage
from support.program import ofcap
from support.stage import NEW, OLD, RECORDED, Server, reply, result_of

SPLIT = "[corpus]\nsplit = yes\n"


def corpus(stage):
    return "".join(path.read_text() for path in (stage.folder / "sanitized").glob("*.jsonl"))


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with CheckStage(folder, notes.with_faults("anonymous"), notes.visit) as stage:
        stage.text = stage.command(
            "--seed", 1, "--seconds", 100, "--save", "errors", "--junit", folder / "junit.xml",
            "--html", folder / "page.html", name="explore", status=1).stdout
        yield stage


def test_the_terminal_has_the_cause_its_requests_and_the_coverage(saved):
    entry, table, summary = saved.text.split("\n\n")[1:]
    assert saved.text.startswith("The rewrite allows what the old server refuses.\n")
    title, login, create, delete, *_ = entry.splitlines()
    assert title.startswith("1  DELETE /notes/{id}: ")
    assert login.split()[:2] == ["POST", "/login"] and create.split()[:2] == ["POST", "/notes"]
    assert delete.startswith("  > DELETE /notes/")
    assert [line.split()[-1] for line in table.splitlines()[1:]] == ["agree"] * 4 + ["differ"]
    assert "--seed 1" in summary and "\nFailed: new against old" in summary


def test_junit_has_a_case_for_each_operation(saved):
    cases = ElementTree.parse(saved.folder.parent / "junit.xml").findall(".//testcase")
    failed = {case.get("name"): case[0].text for case in cases if case.find("failure") is not None}
    assert sum(float(case.get("time")) for case in cases) > 0
    assert len(cases) == 5 and list(failed) == ["DELETE /notes/{id}"]
    assert "POST /login" in failed["DELETE /notes/{id}"]
    assert "expected 401, got 200" in failed["DELETE /notes/{id}"]


def test_no_file_holds_the_password(saved):
    paths = [saved.folder.parent / "page.html", saved.folder.parent / "junit.xml",
             *(saved.folder / "raw" / "explore").iterdir()]
    assert len(paths) > 2
    assert not any(notes.PASSWORDS["ann"] in path.read_text() for path in paths)


@pytest.mark.parametrize("host, status", [(OLD, "401"), (NEW, "200")], ids=["old", "new"])
def test_the_curl_script_shows_it_on_a_fresh_server(saved, host, status):
    with Server(saved.make(host)) as server:
        environment = os.environ | {"OFCAP_BASE_URL": f"http://127.0.0.1:{server.port}",
                                    "OFCAP_SECRET_PASSWORD": notes.PASSWORDS["ann"]}
        done = subprocess.run([saved.folder / "raw" / "explore" / "1.sh"], env=environment,
                              capture_output=True, text=True, timeout=60, check=True)
        assert [request.method for request in server.requests] == ["POST", "POST", "DELETE"]
    assert status in done.stdout.rpartition("DELETE")[2]


def test_check_guards_what_was_saved_and_explore_heeds_what_it_accepts(saved):
    found = saved.check("errors", "--runs", 1, status=1)["differences"][0]
    assert (found["capture"], found["expected"], found["actual"]) == ("errors", "401", "200")
    assert "'errors' already" in saved.command("--save", "errors", name="explore", status=2).stderr
    saved.command("errors", "--runs", 1, "--accept", status=0)
    result = saved.explore("visit")
    assert ("401", "200") in [(one["expected"], one["actual"]) for one in result["accepted"]]
    assert ("401", "200") not in [(one["expected"], one["actual"]) for one in result["differences"]]


def test_with_the_old_server_alone_a_clone_grows_the_corpus(tmp_path):
    faults = []
    with CheckStage(tmp_path, lambda host: notes.Notes(faults if host == NEW else ()),
                    notes.visit, SPLIT) as stage:
        stage.make_clone()
        stage.folder = stage.clone
        result = stage.explore("--save", "errors", hosts=[OLD], status=0)
        assert result["saved"] == ["errors"]
        assert {row["hosts"] for row in result["coverage"]} == {"unknown"}
        ofcap("extract", "--dir", stage.folder)
        audit = ofcap("audit", "--dir", stage.folder, "--strict", "--secret",
                      f"password={notes.PASSWORDS['ann']}")
        assert "0fca9" not in audit.stdout
        assert all(f'"status":{status}' in corpus(stage).replace(" ", "")
                   for status in (400, 401, 404, 405, 422))
        assert '"ofcap-made-up' in corpus(stage).replace("\\", "")
        (stage.folder / "raw" / "errors.ofcap").unlink()
        (stage.folder / "secrets.env").unlink()
        flags = ["errors", "--runs", 1, "--secret", f"password={notes.PASSWORDS['ann']}"]
        assert "warning" not in stage.check(*flags, status=0).errors
        faults.append("off by one")
        assert stage.check(*flags, status=1)["differences"][0]["expected"] == "422"


def test_a_sequence_whose_secret_extract_would_not_know_is_not_saved(tmp_path):
    def make(host):
        def answer(request):
            if request.target == "/form":
                return reply('<form action="/in" method=post><input type=password name=p></form>',
                             content_type="text/html")
            return reply("", 403 if host == NEW and request.target == "/in/" else 200)
        return answer

    def visit(client):
        client("/form")
        client("/in", "p=plum-Walrus-77", {"Content-Type": "application/x-www-form-urlencoded"})

    with CheckStage(tmp_path, make, visit, SPLIT) as stage:
        stage.make_clone()
        stage.folder = stage.clone
        (stage.folder / "secrets.env").unlink()
        result = stage.explore("--save", "errors", "--secret", "p=plum-Walrus-77", status=1)
        assert "is not saved" in result.errors and result["differences"][0]["saved_as"] is None
        assert "plum-Walrus-77" not in result.text
        ofcap("extract", "--dir", stage.folder)
        assert "plum-Walrus-77" not in corpus(stage)


def test_the_script_of_a_spoilt_jwt_needs_no_variable(tmp_path):
    claims = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJhbm4ifQ."
    signature = "dBjftJeZ4CVPmB92K27uhbUJU1p1rwW1gFWFOEjXk7Q"

    def make(host):
        def answer(request):
            token = request.headers.get("Authorization", "").removeprefix("Bearer ")
            is_known = token.startswith(claims) if host == NEW else token == claims + signature
            return reply("", 200 if is_known else 401)
        return answer

    headers = {"Authorization": f"Bearer {claims}{signature}"}
    with CheckStage(tmp_path, make, lambda client: client("/", None, headers)) as stage:
        [found] = stage.explore(status=1)["differences"]
        address = {"OFCAP_BASE_URL": f"http://127.0.0.1:{stage.hosts[NEW].port}"}
        done = subprocess.run([found["script"]], env=os.environ | address, capture_output=True,
                              text=True, timeout=60, check=True)
    assert "200" in done.stdout and not done.stderr
    assert signature[:8] not in Path(found["script"]).read_text()


def test_an_old_server_that_no_longer_follows_is_drift_and_no_pass(tmp_path):
    with CheckStage(tmp_path, lambda host: lambda _: reply("", 200 if host == RECORDED else 401)) \
            as stage:
        result = stage.explore(status=1)
        assert "no longer follows" in stage.command(name="explore", status=1).stdout
    assert result["drift"][0]["actual"] == "401" and not result["variations"]


CRASHING = """
import http.server, os, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/p?n=" + sys.argv[1]:
            os._exit(3)
        self.send_response(204)
        self.end_headers()
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""


@pytest.mark.threads
def test_a_host_that_crashes_is_told_and_started_again(tmp_path):
    (tmp_path / "server.py").write_text(CRASHING)
    start = f"start = exec {sys.executable} -S {tmp_path / 'server.py'}"
    (tmp_path / "ofcap.ini").write_text(f"[host old]\n{start} -1\n[host new]\n{start} 0\n")
    ofcap("record", "--dir", tmp_path, "--listen", 0, "--upstream", "old", "--",
          "sh", "-c", 'curl -qs "$OFCAP_LISTEN/p?n=5"')
    result = result_of(ofcap("explore", "--dir", tmp_path, "--json", "--seed", 1, "--jobs", 2,
                             "--seconds", 100, status=1))
    found = {one["variation"]: one for one in result["differences"]}
    assert set(found) == {"the parameter n is 0", "the parameter n is -1"}
    assert found["the parameter n is 0"]["host_ended"] == "exited with status 3"
    assert result["old_failures"] == [{"operation": "GET /p", "failure": "exited with status 3",
                                       "variation": "the parameter n is -1"}]
    assert not result["variations_waiting"]


@pytest.mark.parametrize("flags, words", [
    (["--seconds", "0"], "--seconds takes"), (["--seed", "x"], "--seed takes"),
    (["--save", "../x"], "cannot name a capture"), (["--save", "visit"], "'visit' already"),
    (["nothing"], "no recording named")], ids=str)
def test_bad_flags_are_refused_before_any_request(tmp_path, flags, words):
    with CheckStage(tmp_path, lambda host: lambda request: {}) as stage:
        assert words in stage.command(*flags, name="explore", status=2).stderr
        assert not stage.hosts[OLD].requests


def test_a_host_that_cannot_be_reset_gets_no_request(tmp_path):
    with CheckStage(tmp_path, lambda host: lambda request: {}) as stage:
        (stage.folder / "ofcap.ini").write_text(f"[host old]\naddress = {stage.hosts[OLD].port}\n")
        assert "'reset'" in ofcap("explore", "--dir", stage.folder, status=2).stderr
        assert not stage.hosts[OLD].requests
