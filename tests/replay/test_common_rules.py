"""--learn writes a rule once if it holds everywhere, and never wider than its evidence."""

import json

import pytest

from support.stage import NEW, OLD, Stage, reply


def stage_of(folder, answers):
    """`answers` has a function of a varying number for each path, or for each action of /rpc."""
    def make(host):
        def answer(request):
            name = json.loads(request.body)["method"] if request.body else request.target
            return answers[name](11 * (host + 1))
        return answer

    def visit(client):
        for name in answers:
            client(*[name] if name[0] == "/" else ["/rpc", {"jsonrpc": "2.0", "method": name}])

    return Stage(folder, make, visit)


def learnt(stage, *flags):
    stage.replay("--learn", *flags, hosts=[OLD], status=None)
    return [line for line in stage.rules.read_text().splitlines() if line and line[0] != ";"]


def took(number):
    return reply({}, headers={"X-Took": number})


def cookie(name):
    return lambda n: reply({}, headers={"Set-Cookie": f"{name}=1; Max-Age={n}"})


def ordered(n):
    return {"items": ["a", "b"] if n == 11 else ["b", "a"]}


# What varies in /a and /b, its rule, an answer that lacks the place, and one where it is constant.
CASES = {
    "header": (took, "volatile = X-Took", {}, took(5)),
    "header, or a key of its name": (took, "volatile = X-Took", {"Took": 5}, {"a": {"x-took": 5}}),
    "field": (lambda n: {"load": n}, "volatile = /load", {"a": {"load": 5}}, {"load": 5}),
    "inside": (lambda n: {"load": n}, "volatile = /load", [], {"load": {"now": 5}}),
    "items": (lambda n: {"l": [{"n": n}]}, "volatile = /l/*/n", {"l": [{}]},
              {"l": {"k": {"n": 5}}}),
    "order": (ordered, "unordered = /items", {"other": [1, 2]}, {"items": [1, 2]}),
    "cookie": (cookie("a"), "volatile = Set-Cookie: a Max-Age", cookie("b")(5), cookie("a")(5)),
    "word": (lambda n: reply(f"it took {n} ms"), "volatile = it took {} ms", reply("5 ms"),
             reply("so it took 5 ms")),
}


@pytest.mark.parametrize("varying, rule, lacking, constant", CASES.values(), ids=CASES)
def test_only_what_varies_wherever_it_stands_is_common(tmp_path, varying, rule, lacking, constant):
    answers = {"/a": varying, "/b": varying}
    for name in "common", "apart":
        (tmp_path / name).mkdir()
    stage = stage_of(tmp_path / "common", {**answers, "/c": lambda n: lacking})
    assert learnt(stage) == ["[compare]", rule]
    assert learnt(stage) == ["[compare]", rule]
    assert not stage.replay(hosts=[NEW], status=0)["unused_rules"]
    stage = stage_of(tmp_path / "apart", {**answers, "/c": lambda n: constant})
    assert learnt(stage) == ["[compare GET /a]", rule, "[compare GET /b]", rule]


def test_one_endpoint_is_no_evidence_for_others(tmp_path):
    stage = stage_of(tmp_path, {"/a/1": lambda n: {"load": n}, "/a/2": lambda n: {"load": n},
                                "/b": took, "/c": took})
    assert learnt(stage) == [
        "[compare]", "volatile = X-Took", "[compare GET /a/{id}]", "volatile = /load"]


def test_the_actions_of_one_endpoint_share_a_rule_for_that_endpoint(tmp_path):
    stage = stage_of(tmp_path, {"buy": took, "sell": took})
    assert learnt(stage) == ["[compare POST /rpc]", "volatile = X-Took"]
    stage.replay(hosts=[NEW], status=0)


def test_a_rule_that_is_there_counts_as_evidence(tmp_path):
    stage = stage_of(tmp_path, {"/a": took, "/b": took})
    stage.rules.write_text("[compare GET /a]\nvolatile = X-Took\n")
    assert learnt(stage)[2:] == ["[compare]", "volatile = X-Took"]


def test_what_a_filter_left_out_may_be_constant(tmp_path):
    stage = stage_of(tmp_path, {"/a": took, "/b": took, "/c": lambda n: took(5)})
    assert "[compare]" not in learnt(stage, "--index", "1-2")


def test_what_follows_a_wrong_status_is_no_evidence(tmp_path):
    stage = stage_of(tmp_path, {"/a": took, "/b": took, "/c": lambda n: reply({}, 400 + n),
                                "/d": took})
    assert learnt(stage)[::2] == ["[compare GET /a]", "[compare GET /b]"]
