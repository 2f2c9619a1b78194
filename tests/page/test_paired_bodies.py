"""Each kind of body, and each way in which two may differ, as the rows of a verdict's page."""

import json
import zipfile

import pytest

from support.pages import embedded, embedded_verdict
from support.stage import NEW, Stage, reply
from support.values import zip_of


def zipped(**members):
    return zip_of(members, zipfile.ZIP_STORED)


def multipart(word):
    return f'--b\r\nContent-Disposition: form-data; name="a"\r\n\r\n{word}\r\n--b--\r\n'


# A media type, the old body and the new, and the marked texts of each side.
CASES = {
    "archive": (None, zipped(a="same", b="is red"), zipped(a="same", b="is blue"), "red", "blue"),
    "multipart": ("multipart/form-data; boundary=b", multipart("is red"), multipart("is blue"),
                  "red", "blue"),
    "events": ("text/event-stream", 'data: hi\n\ndata: {"n": 1}\n\n',
               'data: hi\n\ndata: {"n": 2}\n\n', "1", "2"),
    "form": ("application/x-www-form-urlencoded", "a=1&b=red", "a=1&b=blue", "red", "blue"),
    "nested": (None, {"s": json.dumps({"n": [1, 5]})}, {"s": json.dumps({"n": [1, 6]})}, "5", "6"),
    "attribute": ("text/html", '<a class="x" rel="up">go</a>', '<a class="x">go</a>',
                  'rel"up"', ""),
    "inserted": (None, [{"a": "p"}, {"a": "r"}], [{"a": "p"}, {"a": "q"}, {"a": "r"}], "", ""),
    "lines": ("text/plain", "a\nb\n", "a\nnew one\nnew two\nb\n", "", "new onenew two"),
    "words": ("text/plain", "one red and two green\n", "one blue and two pink\n",
              "redgreen", "bluepink"),
    "break": ("text/plain", "a\r\n", "a\n", "\r", ""),
    "kinds": (None, {"a": [1]}, {"a": {"b": 1}}, "a", ""),
    "formats": (None, {"a": 1}, "<html><p>Oops", "", ""),
    "emptied": (None, {"a": 1}, "", "", ""),
    "latin1": ("text/plain; charset=latin1", b"caf\xe9 red\n", b"caf\xe9 blue\n", "red", "blue"),
    "untyped": (None, b"K\xf6ln\nis caf\xe9 too\n", b"K\xf6ln\nis caf\xe8s too\n", "é", "ès"),
    "deep": (None, "[" * 900 + "1" + "]" * 900, "[" * 900 + "2" + "]" * 900, "1", "2"),
}


@pytest.fixture(scope="module")
def bodies_page(tmp_path_factory):
    def make(host):
        def answer(request):
            media_type, *bodies = CASES[request.target[1:]][:3]
            return reply(bodies[host == NEW], content_type=media_type)
        return answer

    folder = tmp_path_factory.mktemp("bodies")
    stage = Stage(folder, make, lambda client: [client(f"/{name}") for name in CASES])
    stage.run("--html", folder / "page.html", status=1)
    return folder / "page.html"


def marked_text(outcome, part, side):
    cells = [row.get(side, row["old"]) or [0] for row in part["rows"]]
    return "".join(piece[0] for cell in cells for piece in cell[1:]
                   if len(piece) > 2 and outcome["marks"][piece[2]]["kind"] == "different")


def test_every_difference_has_its_mark_on_the_right_text(bodies_page):
    differences = embedded_verdict(bodies_page)["failing"]["differences"]
    found = {}
    for name, record in zip(CASES, embedded(bodies_page)):
        outcome = record["replay"]
        laid = {number for part in outcome["response"] for row in [part, *part["rows"]]
                for number in row.get("marks", [])}
        own = {one["mark"] for one in differences if one["index"] == record["index"]}
        assert own and own <= laid, name
        found[name] = tuple(marked_text(outcome, outcome["response"][-1], side)
                            for side in ("old", "new"))
    assert found == {name: case[3:] for name, case in CASES.items()}


def test_every_one_is_drawn_as_a_difference(browser, bodies_page):
    page = browser.open(bodies_page)
    for _ in CASES:
        page.press("n")
        assert page.texts(".response .body .pair.different"), list(CASES)[page.chosen() - 1]
