"""An answer is walked once, and later readings use a list of its values that matter. Without a
temporary file they walk it again, which must give the same."""

import html
import json
import os
import random
import resource
from urllib.parse import quote

import pytest

from support.capture_file import write_capture
from support.preload import build_library, preloading
from support.program import extract, ofcap
from support.shapes import call, links_of, shapes_of

NAMES = ["id", "item", "itemId", "order_id", "name", "slug", "count", "data", "since", "username",
         "a/b", "é", "1001", "token", "key"]
VALUES = ["3", "7", "12", "blue", "anna", "ab1c", "job_7f3a9c21", "7f3a9c21", "7781234", "café-19a",
          "AbCdEfGhIjKl5", "0f8fad5b-d9cb-469f-a165-70867728950e"]


def nested(chance, depth):
    """A value inside formats that are inside one another."""
    name, value = chance.choice(NAMES), chance.choice(VALUES)
    if not depth:
        return chance.choice([value, value, f"order {value} & é", f"{value},7", f"/items/{value}"])
    first, second = nested(chance, chance.randrange(depth)), nested(chance, depth - 1)
    return chance.choice([
        json.dumps({name: first, "data": [{"id": value}, {chance.choice(NAMES): [3, second]}]}),
        json.dumps({"item": {value: {name: 7}, "password": 42424242, name: second}}),
        f'<p id="{value}"><a href="{html.escape(first)}">{html.escape(second)}</a>{value}</p>',
        f"<order {value} data='{{\"id\":3}}' \"><id>{first}</id><id>{value}</id></order>",
        f"/orders/{value}/{quote(first, safe='')}?{quote(name)}={quote(second, safe='')}"])


def generated_calls(seed, count=150):
    chance = random.Random(seed)
    answers = []
    for _ in range(count):
        text = nested(chance, chance.randrange(4)) + " " * chance.choice([0, 0, 2100])
        answers.append(text.encode(chance.choice(["utf-8"] * 9 + ["utf-16"])))
        name, value = quote(chance.choice(NAMES)), quote(chance.choice(VALUES))
        target = chance.choice(["/all"] * 8 + [f"/items/{value}", f"/users/{value}/orders",
                                               f"/orders?{name}={value}"])
        yield call(f"GET {target}", chance.choice(answers[-3:]),
                   status=chance.choice([200] * 5 + [404]),
                   gives=["Content-Type: " + chance.choice(["text/html", "text/plain"])])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")
    write_capture(folder, [each for seed in range(4) for each in generated_calls(seed)])
    extract(folder)
    return folder


def page_of(folder, preexec_fn=None, **variables):
    return ofcap("report", "-o", "-", "--dir", folder, env=os.environ | variables,
                 preexec_fn=preexec_fn).stdout


def assert_same(page, other):
    """By lines, since pytest would take minutes to show how two whole pages differ."""
    for line, other_line in zip(page.split("\n"), other.split("\n"), strict=True):
        assert line.split("},") == other_line.split("},")


def test_a_list_gives_what_a_walk_gives(folder):
    page = page_of(folder)
    assert '"issued":true' in page and '"start":' in page
    assert_same(page, page_of(folder, TMPDIR=str(folder / "absent")))


def test_a_full_disk_loses_only_the_shortcuts(folder):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    assert_same(page_of(folder, limit), page_of(folder))


# Gives the temporary file's disk a type and a size, and says how large the file has become.
SMALL_DISK = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/vfs.h>

static int describe(int fd, struct statfs *disk) {
    struct stat file;
    fstat(fd, &file);
    fprintf(stderr, "%ld\n", (long)file.st_size);
    *disk = (struct statfs){.f_type = atol(getenv("DISK_TYPE")), .f_frsize = 1,
                            .f_bavail = atol(getenv("DISK_SIZE")) - file.st_size};
    return 0;
}
int fstatfs(int fd, struct statfs *disk) { return describe(fd, disk); }
int fstatfs64(int fd, struct statfs *disk) { return describe(fd, disk); }
"""
EXT4, TMPFS = 0xEF53, 0x01021994
MIB = 1 << 20


@pytest.mark.parametrize("kind, size, count, most", [(EXT4, 8 * MIB, 80, 4 * MIB),
                                                     (TMPFS, 1 << 40, 400, 32 * MIB)],
                         ids=["half of a disk", "little of the memory"])
def test_the_lists_take_little_room_and_later_answers_are_walked(tmp_path, kind, size, count, most):
    ids = list(range(7000000, 7010000))
    capture = write_capture(tmp_path, [call("GET /a", ids)] * count + [
        call("GET /b", {"id": 7781234}), call("POST /c?q=7781234", body=ids)])
    done = ofcap("shapes", "--json", capture, "--dir", tmp_path,
                 env=preloading(build_library(tmp_path, SMALL_DISK), DISK_TYPE=kind,
                                DISK_SIZE=size))
    assert most - 2 * MIB < max(map(int, done.stderr.split())) <= most
    assert ("/id", "request.query", "q") in links_of(json.loads(done.stdout))


# The room is first looked at while the lists are made.
REPLACING = r"""
#include <stdio.h>
#include <stdlib.h>
#include <sys/vfs.h>

static int replace(struct statfs *disk) {
    rename(getenv("NEW_CORPUS"), getenv("CORPUS"));
    *disk = (struct statfs){.f_frsize = 1 << 20, .f_bavail = 1 << 20};
    return 0;
}
int fstatfs(int fd, struct statfs *disk) { return replace(disk); }
int fstatfs64(int fd, struct statfs *disk) { return replace(disk); }
"""


def test_a_list_is_not_used_for_the_answer_that_has_replaced_its_own(tmp_path):
    for name, answer in [("old", {"note": "x" * 900, "a": 7781234}), ("new", {"b": 7781234})]:
        (tmp_path / name).mkdir()
        write_capture(tmp_path / name, [call("GET /a", answer), call("GET /b?q=7781234")])
        extract(tmp_path / name)
    old, new = (tmp_path / name / "sanitized/transactions.jsonl" for name in ("old", "new"))
    done = ofcap("shapes", "--json", old, "--dir", tmp_path,
                 env=preloading(build_library(tmp_path, REPLACING), CORPUS=old, NEW_CORPUS=new))
    assert links_of(json.loads(done.stdout)) == {("/b", "request.query", "q")}


def test_any_number_of_threads_gives_the_same(folder):
    assert_same(page_of(folder, OFCAP_THREADS="1"), page_of(folder, OFCAP_THREADS="4"))


def test_an_id_that_no_request_sends_is_shown_where_nothing_names_it(tmp_path):
    write_capture(tmp_path, [call("GET /a", {"owner": "ab1c"}), call("GET /b", {"id": "ab1c"})])
    extract(tmp_path)
    assert '{"value":"ab1c","at":"/owner"}' in page_of(tmp_path)


@pytest.mark.parametrize("earlier, link", [
    (call("GET /a", {"order": 3}), "GET /a"),
    (call("GET /a?order=3", {"order": 3}, status=404), "GET /b"),
    (call("GET /a", {"count": 3}), "GET /b"),
    (call("GET /a", {"count": [3], "data": 3}), "GET /b"),
    (call("GET /a", json.loads("[" * 40 + '{"order": 3}' + "]" * 40)), "GET /b"),
], ids=["the same", "an echo", "another name", "a vague name", "out of reach"])
@pytest.mark.parametrize("answer", [{"order": 3}, {"order": [3]}, {"order": {"data": 3}}])
def test_a_short_value_is_left_out_only_after_its_like(tmp_path, earlier, link, answer):
    shapes = shapes_of(tmp_path, earlier, call("GET /b", answer), call("GET /c?order=3"))
    assert [each["from"]["endpoint"] for each in shapes["links"]] == [link]


def test_a_later_place_in_one_answer_may_rank_higher(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /a", {"text": '{"order": 3}', "order": 3}),
                       call("GET /c?order=3"))
    assert links_of(shapes) == {("/order", "request.query", "order")}


def test_a_variable_is_shown_in_each_answer_that_repeats_it(tmp_path):
    write_capture(tmp_path, [call("GET /a", {"order": 3})] * 3 + [call("GET /c?order=3")])
    extract(tmp_path)
    assert page_of(tmp_path).count('{"value":"3","at":"/order","variable":1') == 3


@pytest.mark.parametrize("answer, at", [
    ({"ids": [7] * 2000 + [7781234]}, "/ids/*"),
    ({"text": "é" * 9000 + " 7781234"}, "/text")], ids=["many", "long"])
def test_an_answer_that_no_list_can_hold_is_walked(tmp_path, answer, at):
    body = json.dumps(answer, separators=(",", ":")).encode()
    shapes = shapes_of(tmp_path, call("GET /a", body), call("GET /b?n=7&q=7781234"))
    assert (at, "request.query", "q") in links_of(shapes)


@pytest.mark.parametrize("word", ["a1b2cd", "ab1234", "ABCD1efghijk", "x" * 70 + "1234"])
def test_each_sort_of_generated_word_is_found_in_prose(tmp_path, word):
    shapes = shapes_of(tmp_path, call("GET /a", {"note": f"see {word} now"}),
                       call(f"GET /b?q={word}"))
    assert links_of(shapes) == {("/note", "request.query", "q")}


PADDING = b" " * 2100


@pytest.mark.parametrize("first, second, sent", [
    (call("GET /a", b'{"password": 42424242}' + PADDING),
     call("GET /b", b'{"password": 53535353}' + PADDING), {"password": 53535353}),
    (call("GET /a", b"so a=b, and 7781234" + PADDING, gives=["Content-Type: text/html"]),
     call("GET /b", b"so a=b, and 7781234" + PADDING, gives=["Content-Type: text/plain"]),
     {"q": 7781234})], ids=["secret number", "type"])
def test_the_same_bytes_may_hold_other_values(tmp_path, first, second, sent):
    shapes = shapes_of(tmp_path, first, second, call("POST /c", body=sent))
    assert [link["from"]["endpoint"] for link in shapes["links"]] == ["GET /b"]


def test_a_word_that_is_no_id_in_a_page_is_one_in_xml(tmp_path):
    write_capture(tmp_path, [call("GET /a", b'<p id="main"/>', gives=[f"Content-Type: text/{kind}"])
                             for kind in ("html", "xml")])
    extract(tmp_path)
    assert '{"value":"main","at":"/p/@id"' in page_of(tmp_path)


def test_unescaped_names_are_told_apart(tmp_path):
    answer = rb'{"\u0061": {"id": 7781234}} {"\u0062": {"id": 7781235}}'
    shapes = shapes_of(tmp_path, call("GET /a", answer), call("GET /b?a=7781234&b=7781235"))
    assert links_of(shapes) == {("/a/id", "request.query", "a"), ("/b/id", "request.query", "b")}


def test_a_name_may_mean_more_than_its_words(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /a", {"rev": 3}), call("GET /b?version=3"))
    assert links_of(shapes) == {("/rev", "request.query", "version")}


def test_the_last_of_many_secret_numbers_is_followed(tmp_path):
    shapes = shapes_of(tmp_path, call("GET /a", [{"password": 42424200 + n} for n in range(20)]),
                       call("POST /b", body={"password": 42424219}))
    assert links_of(shapes) == {("/*/password", "request.body", "/password")}
