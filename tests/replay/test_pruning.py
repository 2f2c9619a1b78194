"""DIR/raw/replays keeps the latest captures, and those that something still needs."""

import os
import shutil
import subprocess
import threading
import time

import pytest

from support.checks import CheckStage
from support.program import OFCAP, ofcap
from support.recorder import PATIENCE
from support.stage import NEW, Server, Stage, canned

KEPT = 20
DAY = 24 * 60 * 60


def plant(folder, ages):
    """Captures that were written so many seconds ago."""
    replays = folder / "raw" / "replays"
    replays.mkdir(mode=0o700, exist_ok=True)
    paths = [replays / f"planted-{age}.ofcap" for age in ages]
    for path, age in zip(paths, ages):
        shutil.copy(folder / "raw" / "visit.ofcap", path)
        os.utime(path, (time.time() - age,) * 2)
    return paths


def present(paths):
    return [path for path in paths if path.exists()]


@pytest.fixture
def stage(tmp_path):
    return Stage(tmp_path, canned({}, {}))


def test_the_latest_stay(stage):
    planted = plant(stage.folder, range(90, 120))
    (other := planted[0].with_name("notes.txt")).touch()
    os.utime(other, (0, 0))
    stage.replay(status=0)
    assert present(planted) == planted[:KEPT]
    assert len(list(other.parent.glob("*.ofcap"))) == KEPT + 2
    assert other.exists() and (stage.folder / "raw" / "visit.ofcap").exists()


def test_none_stays_for_more_than_a_week(stage):
    planted = plant(stage.folder, [6 * DAY, 8 * DAY])
    stage.replay(status=0)
    assert present(planted) == planted[:1]


def test_one_that_the_corpus_was_extracted_from_stays(stage):
    planted = plant(stage.folder, [8 * DAY, 9 * DAY])
    ofcap("extract", planted[1], "--dir", stage.folder)
    stage.replay(status=0)
    assert present(planted) == planted[1:]


def test_a_check_keeps_all_of_its_own(tmp_path):
    with CheckStage(tmp_path, canned({}, {})) as stage:
        for number in range(KEPT // 2):
            shutil.copy(stage.folder / "raw" / "visit.ofcap", stage.folder / f"raw/{number}.ofcap")
        planted = plant(stage.folder, [8 * DAY])
        stage.check("--runs", 1, status=0)
    assert not present(planted)
    assert len(list(planted[0].parent.iterdir())) == KEPT + 2


def test_a_command_that_is_still_running_loses_none(stage):
    asked, may_answer = threading.Event(), threading.Event()

    def answer_late(_):
        asked.set()
        may_answer.wait(PATIENCE)
        return {}

    with Server(canned({}, {})(NEW)) as first, Server(answer_late) as second:
        with subprocess.Popen([OFCAP, "replay", "--dir", stage.folder, "--timeout", "60",
                               "--to", str(first.port), "--to", str(second.port)]) as running:
            assert asked.wait(PATIENCE)
            own = list((stage.folder / "raw" / "replays").iterdir())
            plant(stage.folder, range(-200, -200 + KEPT))
            (old,) = plant(stage.folder, [100])
            stage.replay(status=0)
            may_answer.set()
    assert running.returncode == 0
    assert len(present(own)) == 2 and not old.exists()
    stage.replay(status=0)
    assert not present(own)
