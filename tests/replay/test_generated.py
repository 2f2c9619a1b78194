"""Generated pairs of answers: no difference goes unseen, and none is made up."""

import json
import random

import pytest

from support.stage import NEW, RECORDED, Stage, reply

COUNT = 400
PIECES = ["a", "b7", "12", " ", " ", "\n", "\r\n", "<b>", "</b>", '"', "/", "=", ".", ",", "%2F",
          "é", "+", "-", ":", "{", "}", "[", "&amp;", "Zr8xW1mN4pL7vT2c", "2001-01-01T00:00:00Z"]
HOSTILE = [*PIECES, "\0", "id=", "token=", '"id":', "__REDACTED_1__", "0e-0000001", "<r>", "</r>",
           "http://", "?", ";", "\\", ".json", "Sun, 06 Nov 1994 08:49:37 GMT", "{}", "*"]


def value(rng, keys, depth=3):
    kind = rng.randrange(4 if depth else 2)
    if kind < 2:
        return rng.choice([None, True, "", "x", "y", "/p/q", 0, 2, 3, 2.5, -7, 10**20])
    size = rng.choice([0, 1, 2, 3, 5, 80 if depth == 1 else 4])
    if kind == 2:
        return [value(rng, keys, depth - 1) for _ in range(size)]
    return {rng.choice(keys): value(rng, keys, depth - 1) for _ in range(size)}


def changed(rng, old, fresh):
    """`old` with one thing changed somewhere, or by chance with none."""
    if not isinstance(old, (list, dict)) or not old:
        return fresh()
    items = list(old.items() if isinstance(old, dict) else enumerate(old))
    at, how = rng.randrange(len(items)), rng.randrange(6)
    if how == 0:
        del items[at]
    elif how == 1:
        items.insert(at, ("9", fresh()))
    elif how == 2:
        rng.shuffle(items)
    else:
        items[at] = items[at][0], changed(rng, items[at][1], fresh)
    return dict(items) if isinstance(old, dict) else [item for _, item in items]


def json_versions(rng, keys):
    old = [value(rng, keys)]
    return [old, *(changed(rng, old, lambda: value(rng, keys, 1)) for _ in range(2))]


def text_versions(rng, pieces):
    old = rng.choices(pieces, k=rng.choice([1, 3, 10, 200]))
    versions = [old, *(changed(rng, old, lambda: rng.choice(pieces)) for _ in range(2))]
    return ["".join(version) for version in versions]


def stage_of(folder, answers, source, body=lambda n: None):
    def make(host):
        return lambda request: answers[int(request.target[2:-1])][host]

    def visit(client):
        for n in range(len(answers)):
            client(f"/n{n}n", body(n))

    return Stage(folder, make, visit, source)


def test_exactly_the_answers_that_differ_are_reported(tmp_path):
    rng = random.Random(4)
    documents = [json_versions(rng, "abcd") for _ in range(COUNT)]
    texts = [["text " + text for text in text_versions(rng, PIECES)] for _ in range(COUNT)]
    answers = [list(map(reply, versions)) for versions in documents + texts]
    spelt = [[json.dumps(one, sort_keys=True) for one in versions]
             for versions in documents + texts]
    expected = {n + 1 for n, versions in enumerate(spelt) if versions[RECORDED] != versions[NEW]}
    result = stage_of(tmp_path, answers, "capture").replay(hosts=[NEW])
    assert {difference["index"] for difference in result["differences"]} == expected
    assert 0 < len(expected) < len(answers)


@pytest.mark.parametrize("source", ["capture", "corpus"])
def test_whatever_is_learnt_reads_back_and_is_not_learnt_again(tmp_path, source):
    rng = random.Random(7)
    answers, bodies = [], []
    for _ in range(COUNT // 4):
        documents = json_versions(rng, ["id", "1", "22", "sid", "a: b", "", "#"])
        answers.append(list(map(reply, documents)))
        texts = text_versions(rng, HOSTILE)
        kind = rng.choice(["text/html", "text/xml", "application/x-www-form-urlencoded", None])
        answers.append([reply(text, content_type=kind) for text in texts])
        answers.append([reply({"u": "/" + text}) for text in texts])
        bodies += [json.dumps(value(rng, ["id", "22", "sid"])).encode(), texts[0].encode(), None]
    stage = stage_of(tmp_path, answers, source, bodies.__getitem__)
    first = stage.replay("--learn", "--html", tmp_path / "page.html")
    rules = stage.rules.read_text()
    stage.replay("--learn")
    assert first["masked"] and stage.rules.read_text() == rules
