"""The verdict on a terminal fits a screen, and says what to do next."""

import shlex

import pytest

from support.checks import CheckStage
from support.program import ofcap
from support.shop import shop, visit, with_members, with_status
from support.stage import NEW, canned, reply


def lines_of(run):
    return (run.stdout + run.stderr).splitlines()


def report_of(tmp_path, old, new):
    with CheckStage(tmp_path, canned(old, new)) as stage:
        return stage.command("--runs=1", status=1).stdout


def test_a_pass_takes_a_few_lines_and_verbose_has_the_lists(tmp_path):
    rules = "[compare]\nignore = /a, /b, /c\n"
    with CheckStage(tmp_path, shop({}), visit, rules) as stage:
        short = stage.command("--runs=1", status=0)
        long = stage.command("--runs=1", "--verbose", status=0)
    assert len(lines_of(short)) < 6
    assert short.stdout.startswith("6 of 6 operations agree.\n")
    assert "masks, 3 unused rules (see --verbose)" in short.stdout
    assert long.stderr.count("never fired") == 3 and "response.body /token" in long.stdout


def test_a_cause_comes_with_its_values_its_rule_and_a_command_that_shows_it_again(tmp_path):
    changes = {"GET /items/{id}": with_members(price=9650)}
    with CheckStage(tmp_path, shop(changes), visit) as stage:
        run = stage.command("--runs=1", status=1)
        rerun = f"ofcap check --dir {stage.folder} --runs 1 visit --index 5"
        assert run.stdout.split("\n\n")[0].splitlines()[1:] == [
            "  response.body /price differs", "    expected  9700", "    actual    9650",
            f"    rerun     {rerun}", "    forgive   [compare GET /items/{id}]",
            "              volatile = /price"]
        assert len(lines_of(run)) < 25 and "5 of 6 operations agree; 1 differs.\n" in run.stdout
        again = ofcap(*shlex.split(rerun)[1:], status=1).stdout
        assert "    actual    9650" in again and "0 of 1 operation agrees" in again
        stage.own_rules = "[compare GET /items/{id}]\nvolatile = /price\n"
        stage.command("--runs=1", status=0)


def test_one_mistake_in_many_operations_is_one_entry(tmp_path):
    def rename(answer):
        return {"count" if key == "size" else key: value for key, value in answer.items()}

    with CheckStage(tmp_path, shop({"*": rename}), visit) as stage:
        report = stage.command("--runs=1", status=1).stdout
    assert report.count("rerun  ") == 1 and "--index 2,6\n" in report
    assert "/size is missing" in report and "/count was added" in report
    assert "2 times, in 2 transactions: 2, 6" in report


def test_one_wrong_value_under_two_names_is_one_entry(tmp_path):
    def make(host):
        return lambda r: {r.target[1:]: 9650 if host == NEW else 9700}

    with CheckStage(tmp_path, make, lambda c: [c("/total"), c("/credits")]) as stage:
        report = stage.command("--runs=1", status=1).stdout
    assert report.count("rerun  ") == 1 and "  the same at /credits\n" in report


@pytest.mark.parametrize("old, new, rule", [
    ([{"p": 1}, {"p": 2}], [{"p": 3}, {"p": 4}], "volatile = /*/p"),
    (reply("", content_type="a/json"), reply("", content_type="text/plain"),
     "ignore = Content-Type")])
def test_the_rule_forgives_all_of_its_cause(tmp_path, old, new, rule):
    with CheckStage(tmp_path, canned(old, new)) as stage:
        assert f"  {rule}\n" in stage.command("--runs=1", status=1).stdout
        stage.own_rules = f"[compare GET /]\n{rule}\n"
        stage.command("--runs=1", status=0)


def test_the_first_cause_comes_first_and_what_follows_is_counted(tmp_path):
    with CheckStage(tmp_path, shop({"POST /login": lambda _: reply("", 500)}), visit) as stage:
        run = stage.command("--runs=1", status=1)
    assert run.stdout.startswith("1  POST /login\n  response.status differs\n")
    assert "5 later failures follow from it" in run.stdout and len(lines_of(run)) < 25


@pytest.mark.parametrize("status", [404, 405, 501])
def test_an_operation_that_is_not_written_is_one_line(tmp_path, status):
    changes = {"GET /news": with_status(status)}
    with CheckStage(tmp_path, shop(changes), visit) as stage:
        lines = stage.command("--runs=1", status=1).stdout.splitlines()
        assert stage.check("--runs=1")["not_written"] == ["GET /news"]
    assert lines[:2] == [f"2  GET /news is not written yet ({status})", ""]
    assert "5 of 6 operations agree; 1 is not written yet." in lines


def test_an_operation_that_answers_now_and_then_is_written(tmp_path):
    def make(host):
        return lambda r: reply("", 404 if host == NEW and r.target == "/items/2" else 200)

    with CheckStage(tmp_path, make, lambda c: [c("/items/1"), c("/items/2")]) as stage:
        assert stage.check("--runs=1", status=1)["not_written"] == []
        assert stage.check("--runs=1", "--index=2", status=1)["not_written"] == []


def test_a_long_value_is_cut_around_its_difference(tmp_path):
    report = report_of(tmp_path, *({"v": "tide " * 300 + word + " ebb" * 300}
                                   for word in ("high", "low")))
    shown = [line for line in report.splitlines() if line.startswith(("    exp", "    act"))]
    assert "tide high ebb" in shown[0] and "tide low ebb" in shown[1]
    assert max(map(len, shown)) < 110


@pytest.mark.parametrize("old, new, words", [
    ("9 700", "9\u00a0700", "first at a space, which became U+00A0"),
    ("pay", "p\u0430y", "first at 'a', which became U+0430"),
    ("caf\u00e9", "cafe\u0301", "first at U+00E9, which became 'e'"),
    ("paid", "paid ", "first at its end, which became a space")])
def test_values_that_look_alike_show_what_differs(tmp_path, old, new, words):
    assert words in report_of(tmp_path, reply(old), reply(new))
