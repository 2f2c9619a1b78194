"""baseline.json and secrets.env: a clone judges the rewrite after the old server is gone."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.program import OFCAP, ROOT, SANITISED, extract, ofcap
from support.stage import result_of

APP = f"{sys.executable} -S '{Path(__file__).with_name('app.py')}' $PORT $STATE"
PASSWORD = "quiet-lantern-52"
VISIT = f"""import json, os, time, urllib.request as u
def post(path, body, **headers):
    url = "http://" + os.environ["OFCAP_LISTEN"] + path
    return json.load(u.urlopen(u.Request(url, json.dumps(body).encode(), headers)))
me = post("/login", dict(password="{PASSWORD}"))
post("/report", {{"in": me["folder"] + "/a", "at": int(time.time()), "by": "Ann"}},
     Authorization="Bearer " + me["token"])
"""


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mine")
    (folder / "ofcap.ini").write_text(f"[host old]\nstart = {APP}\n")
    ofcap("record", "--dir", folder, "--listen", 0, "--upstream", "old", "--name", "visit", "--",
          sys.executable, "-c", VISIT)
    extract(folder)
    ofcap("check", "--dir", folder, "--learn")
    ofcap("secrets", "--dir", folder)
    return folder


@pytest.fixture
def clone(learnt, tmp_path):
    shutil.copytree(learnt, tmp_path / "clone", ignore=shutil.ignore_patterns("raw"))
    return tmp_path / "clone"


def check(folder, fault="", before=()):
    (folder / "ofcap.ini").write_text(f"[host new]\nstart = {APP} {fault}\n")
    return subprocess.run([*before, OFCAP, "check", "--dir", folder, "--json"],
                          capture_output=True, text=True)


# On the day after the recording, a day early is the recorded date, which may have been a fixed one.
@pytest.mark.parametrize("later, fault", [(None, "late"), ("+7h", "late"), ("+1d", "late"),
                                          ("+2d", "early"), ("+1y", "early"), ("+430d", "early")])
def test_a_clone_judges_the_rewrite_now_and_next_year(clone, later, fault):
    if later and (SANITISED or not shutil.which("faketime")):
        pytest.skip("needs faketime, which a sanitizer does not run under")
    before = ["faketime", "-f", later] if later else []
    right = result_of(check(clone, before=before))
    assert right.status == 0 and not right["unstable"], right.text
    assert result_of(check(clone, fault, before)).places() == [(2, "/due", "value")]


def test_a_folder_outside_the_hosts_state_differs(clone):
    places = result_of(check(clone, "elsewhere")).places()
    assert places[:1] == [(1, "/folder", "value")]


def test_learning_again_from_the_corpus_changes_nothing(learnt, clone):
    ofcap("check", "--dir", clone, "--learn")
    assert (clone / "baseline.json").read_text() == (learnt / "baseline.json").read_text()


def test_a_missing_secret_cannot_be_accepted(clone):
    (clone / "secrets.env").unlink()
    (clone / "ofcap.ini").write_text(f"[host new]\nstart = {APP}\n")
    result = ofcap("check", "--dir", clone, "--accept", status=1)
    assert "a missing secret" in result.stdout and "--accept" not in result.stdout
    assert "Nothing is accepted, since a request lacked a secret" in result.stderr
    assert not (clone / "accepted.ini").exists()


def test_a_recording_that_was_learnt_but_not_extracted_is_named(learnt, tmp_path):
    shutil.copytree(learnt, mine := tmp_path / "mine")
    ofcap("record", "--dir", mine, "--listen", 0, "--upstream", "old", "--name", "later", "--",
          sys.executable, "-c", VISIT)
    assert "run 'ofcap extract'" in ofcap("check", "--dir", mine, "--learn", "later").stderr
    assert "not here" not in check(mine).stderr
    shutil.rmtree(mine / "raw")
    assert "has the recording 'later', which is not here" in check(mine).stderr


def test_it_has_a_statement_on_each_line_and_no_secret(learnt):
    text = (learnt / "baseline.json").read_text()
    assert '{"at": "response.body /port", "is": "address"}\n' in text
    assert '"is": "state"' in text and PASSWORD not in text
    ofcap("audit", "--dir", learnt)


def test_the_secrets_are_private_and_git_ignores_them(learnt, clone):
    lines = (learnt / "secrets.env").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == [
        f"OFCAP_SECRET_PASSWORD={PASSWORD}"]
    assert (learnt / "secrets.env").stat().st_mode & 0o777 == 0o600
    subprocess.run(["git", "init", "-q", clone], check=True)
    assert subprocess.run(["git", "-C", clone, "check-ignore", "-q", "secrets.env"]).returncode == 0
    assert "no captures" in ofcap("secrets", "--dir", clone, status=2).stderr


def test_writing_the_secrets_again_keeps_the_users_own(learnt, tmp_path):
    shutil.copytree(learnt, mine := tmp_path / "mine")
    (mine / "secrets.env").write_text("OFCAP_SECRET_AWS_SECRET_KEY=k\nOFCAP_SECRET_PASSWORD=old\n")
    ofcap("secrets", "--dir", mine)
    assert (mine / "secrets.env").read_text().endswith(
        f"OFCAP_SECRET_PASSWORD={PASSWORD}\nOFCAP_SECRET_AWS_SECRET_KEY=k\n")
    assert (mine / ".gitignore").read_text() == "/secrets.env\n"


def test_it_reads_the_same_as_an_editor_saves_it(clone):
    path = clone / "baseline.json"
    path.write_text("\ufeff" + json.dumps(json.loads(path.read_text()), indent="\t"),
                    newline="\r\n")
    assert result_of(check(clone)).status == 0


@pytest.mark.parametrize("old, new, cause", [
    ('"steps": [', '<<<<<<< HEAD\n"steps": [', "line 9: this is not JSON"),
    ('"ofcap_baseline": 1', '"ofcap_baseline": 2', "needs a later ofcap"),
    ('"step_count": 2', '"step_count": 3', "learnt from another recording"),
    ('"is": "address"', '"is": "adress"', "has been damaged"),
])
def test_a_damaged_file_is_refused(clone, old, new, cause):
    path = clone / "baseline.json"
    path.write_text(path.read_text().replace(old, new))
    run = check(clone)
    assert run.returncode == 2 and cause in run.stderr and "baseline.json" in run.stderr


def test_a_host_that_does_not_start_is_trouble(clone):
    (clone / "ofcap.ini").write_text(f"[host new]\nstart = echo no table for {PASSWORD}; exit 3\n")
    assert "| no table for __REDACTED__\n" in ofcap("check", "--dir", clone, status=2).stderr


def test_a_crash_is_told_with_the_last_lines_and_without_their_secrets(clone):
    run = check(clone, "crash")
    assert result_of(run).places() == [(2, None, "missing")]
    assert "ended while 'visit' was played to it: it exited with status 7" in run.stderr
    assert "| cannot go on with __REDACTED__ or __REDACTED__\n" in run.stderr


def test_an_old_server_that_crashes_is_not_taken_for_leftover_state(clone):
    (clone / "ofcap.ini").write_text(f"[host old]\nstart = {APP} crash\n")
    run = ofcap("check", "--dir", clone, "--learn", "--runs=1", status=1)
    assert "The likeliest cause is a server that ended" in run.stdout


def test_the_first_version_of_the_file_still_judges(tmp_path):
    shutil.copytree(ROOT / "tests" / "fixtures" / "baseline-v1", clone := tmp_path / "clone")
    (clone / "secrets.env").write_text(f"OFCAP_SECRET_PASSWORD={PASSWORD}\n")
    assert result_of(check(clone)).status == 0
    assert result_of(check(clone, "early")).places() == [(2, "/due", "value")]
