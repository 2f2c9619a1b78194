"""The example's table of regressions is true, judged without ofcap."""

import importlib.util
import re

import pytest

from support import game

FRESH = r"\b[0-9a-f]{32}\b|\b\d{12}\b"
ISO_TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ"


def load_client():
    spec = importlib.util.spec_from_file_location("visit", game.FOLDER / "visit.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def answers(port):
    """Each answer of a visit as text, with fresh values numbered as they first appear."""
    visit, seen, numbers = load_client(), [], {}

    def number(match):
        return f"#{numbers.setdefault(match[0], len(numbers))}"

    class Observer(visit.Client):
        def call(self, *arguments, **options):
            try:
                answer = super().call(*arguments, **options)
            except SystemExit:
                answer = "unexpected status"
            text = re.sub(ISO_TIME, "time", repr((answer, self.headers.get("Cookie"))))
            seen.append(re.sub(FRESH, number, text))
            return answer

    client = Observer(port)
    visit.log_in(client)
    visit.play(client)
    client.connection.close()
    return seen


@pytest.fixture(scope="module")
def old_answers():
    with game.old_server() as port:
        return answers(port)


def test_the_faithful_rewrite_answers_as_the_old_server(old_answers):
    assert len(old_answers) == game.VISIT_LENGTH
    assert not any("unexpected status" in answer for answer in old_answers)
    with game.rewrite() as port:
        assert answers(port) == old_answers


def test_the_visit_shows_none_of_the_other_regressions(old_answers):
    with game.rewrite(*game.UNRECORDED) as port:
        assert answers(port) == old_answers


@pytest.mark.parametrize("name", game.REGRESSIONS)
def test_a_regression_begins_where_the_table_says(old_answers, name):
    with game.rewrite(name) as port:
        same = [old == new for old, new in zip(old_answers, answers(port))]
    assert same.index(False) + 1 == game.REGRESSIONS[name].index
