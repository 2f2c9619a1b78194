"""The proof cannot pass by accident. Tried on a toy project, whose program prints two numbers."""

import pytest

from mutation.mutant import Mutant, ProofError
from mutation.proof import prove

TOY = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(toy C)\n"
                      "add_executable(ofcap src/main.c)\n",
    "src/main.c": '#include <stdio.h>\nint main(void) { printf("%d %d", 1 + 1, 40); }\n',
    "pytest.ini": "[pytest]\n",
    "tests/sums/test_sum.py": "import os, subprocess\n"
                              "def test_sum():\n"
                              "    words = subprocess.check_output(os.environ['OFCAP']).split()\n"
                              "    assert int(words[0]) == 2\n",
}


@pytest.fixture
def toy(tmp_path):
    for name, text in TOY.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def toy_mutant(name, find, replace, **fields):
    return Mutant("toy", name, "src/main.c", find, replace, killed_by="sums", **fields)


def test_only_a_failed_assertion_is_a_kill(toy, capsys):
    mutants = [
        toy_mutant("wrong", "1 + 1", "3"),
        toy_mutant("harmless", "40", "41"),
        toy_mutant("absent", "2 + 2", "5"),
        toy_mutant("ambiguous", "%d", "%u"),
        toy_mutant("broken", "1 + 1", "1 +"),
        toy_mutant("confusing", '"%d %d"', '"x%d %d"'),
        toy_mutant("too broad", "1 + 1", "4", spares="sums"),
    ]
    assert prove(toy, mutants) == 6
    said = capsys.readouterr().out
    assert "ok      wrong: killed by tests/sums/test_sum.py::test_sum\n" in said
    for complaint in ("harmless: survived", "absent: does not apply", "ambiguous: does not apply",
                      "broken: does not compile", "confusing: no assertion failed",
                      "too broad: also fails sums"):
        assert f"FAILED  {complaint}" in said
    assert (toy / "src/main.c").read_text() == TOY["src/main.c"]


def test_the_unchanged_source_must_pass(toy):
    (toy / "src/main.c").write_text(TOY["src/main.c"].replace("1 + 1", "5"))
    with pytest.raises(ProofError, match="the unchanged source fails"):
        prove(toy, [toy_mutant("any", "40", "41")])


def test_a_test_that_does_not_exist_is_named(toy):
    with pytest.raises(ProofError, match="test_renamed"):
        prove(toy, [toy_mutant("any", "1 + 1", "3", tests=["test_sum.py::test_renamed"])])
