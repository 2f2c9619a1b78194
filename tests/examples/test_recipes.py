"""The recipes of docs/recipes.md, run as they are written."""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from support.program import OFCAP, ROOT, ofcap
from support.recorder import Recorder, wait_until
from support.stage import Client

PAGE = (ROOT / "docs" / "recipes.md").read_text()
PASSWORD = "open-sesame-1"
SEED = "CREATE TABLE notes (text text); INSERT INTO notes VALUES ('seeded');"


def block(heading, language):
    section = PAGE.split(f"\n## {heading}")[1].split("\n## ")[0]
    return re.search(rf"^```{language}\n(.*?)^```", section, re.MULTILINE | re.DOTALL)[1]


def shell(script, **options):
    return subprocess.run(["sh", "-ec", script], capture_output=True, text=True, **options)


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(OFCAP).parent}:/usr/bin:{os.environ['PATH']}")
    for name in "server.py", "rewrite":
        shutil.copy(Path(__file__).with_name("notes_server.py"), name)


def record_by(recipe):
    prepared = shell(block(recipe, "sh"))
    assert prepared.returncode == 0, prepared.stderr
    Path("captures").mkdir()
    Path("captures/ofcap.ini").write_text(block(recipe, "ini"))
    with Recorder("captures", "old", name="visit") as recorder:
        with closing(Client(recorder.port)) as client:
            assert client("/notes", {"password": PASSWORD}) == ["seeded", "added"]


def assert_each_start_is_afresh():
    verdict = json.loads(ofcap("check", "--runs", 1, "--json").stdout)
    assert (verdict["transactions"], verdict["drift"], verdict["unchecked"]) == (1, [], [])


@pytest.fixture
def sqlite_project():
    if not shutil.which("sqlite3"):
        pytest.skip("sqlite3 is not installed")
    # While this is open, the data is only in the -wal file.
    with closing(sqlite3.connect("dev.db")) as development:
        development.executescript("PRAGMA journal_mode = WAL;" + SEED)
        record_by("SQLite")


def test_sqlite(sqlite_project):
    assert_each_start_is_afresh()


@pytest.fixture
def postgresql(monkeypatch):
    """A cluster of the test's own, on a Unix socket."""
    initdb = max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=shutil.which("initdb"))
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    monkeypatch.setenv("PATH", f"{Path(initdb).parent}:{os.environ['PATH']}")
    # It refuses to run as root, and nobody else can enter root's tmp_path.
    user = {"user": "nobody"} if os.getuid() == 0 else {}
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, **user)
        for name in [name for name in os.environ if name.startswith("PG")]:
            monkeypatch.delenv(name)
        for name, value in {"PGHOST": folder, "PGDATA": f"{folder}/data", "PGUSER": "me"}.items():
            monkeypatch.setenv(name, value)
        subprocess.run(["initdb", "--no-sync", "--no-locale", "--auth=trust", "--username=me"],
                       cwd=folder, check=True, **user)
        with subprocess.Popen(["postgres", "-F", "-h", "", "-k", folder], cwd=folder,
                              **user) as server:
            try:
                wait_until(lambda: shell("pg_isready -d postgres").returncode == 0, "PostgreSQL")
                yield
            finally:
                server.terminate()


def test_postgresql(postgresql):
    Path("fixtures").mkdir()
    Path("fixtures/seed.sql").write_text(SEED)
    record_by("PostgreSQL")
    assert_each_start_is_afresh()
    databases = shell("psql -AtX -c 'SELECT datname FROM pg_database' postgres").stdout.split()
    assert set(databases) == {"postgres", "template0", "template1", "app_seed"}


def test_the_workflows_steps_judge_a_clone(sqlite_project):
    ofcap("extract")
    ofcap("check", "--learn", "--runs", 1)
    ofcap("secrets")
    secrets = dict(re.findall(r"^(\w+)=(.*)", Path("captures/secrets.env").read_text(), re.M))
    shutil.rmtree("captures/raw")
    os.remove("captures/secrets.env")
    Path("captures/ofcap.ini").write_text(block("SQLite", "ini").split("\n\n")[1])

    workflow = block("GitHub Actions", "yaml")
    steps = "\n".join(re.findall(r"run: (ofcap .*)", workflow))
    given = {variable: secrets[name]
             for variable, name in re.findall(r"(\w+): \$\{\{ secrets\.(\w+) }}", workflow)}
    passing = shell(steps, env={**os.environ, **given})
    assert passing.returncode == 0, passing.stdout + passing.stderr
    assert shell(steps, env={**os.environ, **given, "FAULTY": "yes"}).returncode == 1
    for uploaded in workflow.split("path: |")[1].split():
        assert PASSWORD not in Path(uploaded).read_text()


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_workflow():
    run = shell("actionlint -", input=block("GitHub Actions", "yaml"))
    assert run.returncode == 0, run.stdout + run.stderr


def test_the_untested_recipe_is_at_least_a_rules_file():
    Path("compose.ini").write_text(block("Docker Compose (untested)", "ini"))
    assert "start = docker compose" in ofcap("rules", "--rules", "compose.ini").stdout
