"""check, replay and secrets on a corpus that is split, and leaves some paths out."""

import json
import os
import secrets

import pytest
from support.checks import CheckStage
from support.program import ofcap
from support.recorder import Recorder
from support.stage import NEW, RECORDED, Client, Server, reply
from support.values import basic

RULES = "[corpus]\nsplit = yes\nexclude = /static/*\n"
PASSWORDS = {"ann": "quiet-lantern-52", "bob": "amber-kettle-77"}


def make(_host):
    tokens = {user: secrets.token_hex(16) for user in PASSWORDS}

    def answer(request):
        _, kind, user = request.target.split("/")
        if kind == "login":
            is_right = json.loads(request.body)["password"] == PASSWORDS[user]
            return {"token": tokens[user]} if is_right else reply(status=403)
        is_right = kind == "static" or request.headers["Authorization"] == basic(user, tokens[user])
        return {"user": user} if is_right else reply(status=401)

    return answer


def record(folder, name, user, *flags):
    with Server(make(RECORDED)) as server:
        with Recorder(folder, server.port, *flags, name=name) as recorder:
            client = Client(recorder.port)
            client("/static/logo")
            token = client(f"/login/{user}", {"password": PASSWORDS[user]})["token"]
            client(f"/me/{user}", headers={"Authorization": basic(user, token)})
            client.close()
    ofcap("extract", "--dir", folder)


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """In both files, __REDACTED_1__ is a password and __REDACTED_2__ a token."""
    folder = tmp_path_factory.mktemp("split")
    with CheckStage(folder, make, lambda client: client("/static/logo")) as stage:
        stage.own_rules = RULES
        (stage.folder / "ofcap.ini").write_text(RULES)
        record(stage.folder, "ann", "ann")
        record(stage.folder, "bob", "bob")
        stage.check("--learn", "--runs", 2, status=0)
        stage.make_clone()
        yield stage


def replay(folder, *arguments, **variables):
    """The passwords that were sent, and the run."""
    with Server(make(NEW)) as server:
        run = ofcap("replay", "--dir", folder, "--to", server.port, *arguments, status=None,
                    env={**os.environ, **variables})
    return [json.loads(sent.body)["password"] for sent in server.requests if sent.body], run


@pytest.mark.parametrize("names", [[], ["bob"]])
def test_a_baseline_learnt_from_the_captures_fits_a_clone(stage, names):
    result = stage.check(*names, folder=stage.clone, hosts=[NEW], status=0)
    assert "warning" not in result.errors
    targets = [sent.target for sent in stage.hosts[NEW].requests]
    assert targets[-2:] == ["/login/bob", "/me/bob"] and "/static/logo" not in targets


def test_the_secrets_of_a_recording_that_is_not_checked_are_hidden_too(stage, monkeypatch):
    def telling(answer):
        return lambda r: answer(r) | {"motto": PASSWORDS["ann"]} if "/me" in r.target else answer(r)

    monkeypatch.setattr(stage.hosts[NEW], "make", lambda: telling(make(NEW)))
    result = stage.check("bob", folder=stage.clone, hosts=[NEW], status=1)
    assert [one["actual"] for one in result["differences"]] == ["__REDACTED__"]


def test_a_variable_from_before_the_split_is_named(stage, tmp_path):
    (tmp_path / "secrets.env").write_text("OFCAP_SECRET_PASSWORD=a\nOFCAP_SECRET_PASSWORD_2=b\n")
    _, run = replay(tmp_path, stage.clone / "sanitized")
    assert "PASSWORD_2, as it was named before" in run.stderr


@pytest.mark.parametrize("source", [[], ["bob"]])
def test_each_file_has_its_own_secrets_and_tokens(stage, source):
    sent, run = replay(stage.clone, *source)
    assert run.returncode == 0, run.stdout
    assert sent == list(PASSWORDS.values())[len(source):]


def test_replay_leaves_out_of_a_capture_what_the_corpus_lacks(stage):
    _, run = replay(stage.folder, "bob", "--index", "1-2", "--json")
    assert json.loads(run.stdout)["transactions"] == 1 and "Left out 1 " in run.stderr


def test_a_secret_is_given_to_all_recordings_or_to_one(stage, tmp_path):
    def sent(*flags, **variables):
        flags = [word for flag in flags for word in ("--secret", flag)]
        return replay(tmp_path, stage.clone / "sanitized", *flags, **variables)

    assert sent("password=all")[0] == ["all", "all"]
    assert sent("password=all", "bob::password=his")[0] == ["all", "his"]
    passwords, _ = sent(OFCAP_SECRET_PASSWORD="all", OFCAP_SECRET_ANN__PASSWORD="hers")
    assert passwords == ["hers", "all"]
    passwords, run = sent("bob::__REDACTED_1__=his", "__REDACTED_1__=whose")
    assert passwords == ["__REDACTED_1__", "his"]
    assert "--secret __REDACTED_1__ is not used" in run.stderr
    assert "(__REDACTED_1__ of 'ann')" in run.stderr and "OFCAP_SECRET_ANN__PASSWORD" in run.stderr


def test_recording_one_again_leaves_the_others_variables_and_baseline(stage):
    def of_bob():
        lines = (stage.folder / "secrets.env").read_text().splitlines()
        recordings = json.loads(stage.baseline())["recordings"]
        return [line for line in lines if "_BOB__" in line], recordings[1]

    before = of_bob()
    assert "OFCAP_SECRET_BOB__AUTHORIZATION=bob:__REDACTED_2__" in before[0]
    record(stage.folder, "ann", "bob", "--replace")
    ofcap("secrets", "--dir", stage.folder)
    stage.check("ann", "--learn", "--runs", 2, status=0)
    assert of_bob() == before and before[1]["name"] == "bob"
    # A teammate has some of the captures, and needs no secrets for those.
    (stage.folder / "raw/bob.ofcap").unlink()
    (stage.folder / "secrets.env").write_text("\n".join(before[0]))
    assert "warning" not in stage.check(hosts=[NEW], status=0).errors


def test_names_that_would_share_their_variables_are_refused(tmp_path):
    (tmp_path / "ofcap.ini").write_text(RULES)
    for name in "log-in", "log_in":
        record(tmp_path, name, "ann")
    assert "rename one" in ofcap("secrets", "--dir", tmp_path, status=2).stderr
