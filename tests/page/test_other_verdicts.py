"""The pages of replays and explorations, and of verdicts that fail without a rewrite's fault."""

import shlex

import pytest

from support import game
from support.capture_file import CaptureWriter
from support.checks import CheckStage
from support.pages import embedded, embedded_verdict, exchange
from support.program import corpus_path, ofcap
from support.sockets import open_socket, socket_server
from support.stage import NEW, OLD, RECORDED, Server, Stage, canned, reply


@pytest.fixture(scope="module")
def page_of(tmp_path_factory):
    """Makes each page once, for both browsers. `write(folder, path)` writes it."""
    made = {}

    def page(write):
        if write.__name__ not in made:
            folder = tmp_path_factory.mktemp("page")
            write(folder, folder / "page.html")
            made[write.__name__] = folder / "page.html"
        return made[write.__name__]

    return page


def test_a_faithful_rewrite_passes_with_only_masks(browser, visit, page_of):
    def faithful(folder, path):
        with game.old_server() as old, game.rewrite() as new:
            ofcap("replay", visit / "raw" / "visit.ofcap", "--dir", folder, "--to", old,
                  "--to", new, "--html", path, status=0)

    page = browser.open(page_of(faithful))
    assert page.text(".result").endswith("exit status 0")
    assert page.text(".verdict") == "The new server answers as the old one does"
    page.click("#tab-list")
    page.click("#rows .row", "purchased")
    ids = [text for text in page.texts(".response .pair.masked .new") if text.startswith('"id"')]
    assert len(ids) == 3 and all(text.endswith("masked: id") for text in ids)
    assert " from #" in page.text(".carried")
    page.click(".response .pair.masked .old a.token")
    assert 1 < len(page.listed()) < game.VISIT_LENGTH


def test_strict_names_the_minor_difference_that_fails(browser, page_of):
    def strict(folder, path):
        answers = canned(reply('{"a": 1}'), reply('{"a":1}'))
        Stage(folder, answers).run("--strict", "--html", path, status=1)

    page = browser.open(page_of(strict))
    assert page.text(".result").startswith("Failed")
    assert page.text(".verdict") == "--strict fails on 1 minor difference"
    assert page.text(".minor-list .list-item .why") == "spacing"


def test_a_damaged_capture_does_not_read_as_a_pass(browser, page_of):
    def damaged(folder, path):
        with CaptureWriter(capture := folder / "raw" / "visit.ofcap") as writer:
            for target in "/lost", "/kept":
                writer.conversation(exchange(target))
                writer.flush()
        capture.write_bytes(capture.read_bytes().replace(b"/lost", b"/LOST"))
        with Server(lambda request: exchange("/kept")[1]) as server:
            ofcap("replay", capture, "--dir", folder, "--to", server.port, "--html", path, status=1)

    page = browser.open(page_of(damaged))
    assert page.text(".result").endswith("exit status 1")
    assert page.text(".verdict") == "A capture is damaged, so not all of it was checked"


def test_drift_is_the_set_ups_fault(browser, page_of):
    def drifted(folder, path):
        def make(host):
            return lambda request: {} if host == RECORDED else reply("already there", 409)

        with CheckStage(folder, make, lambda client: client("/users", {"name": "ann"})) as stage:
            stage.command("--runs=1", "--html", path, status=1)

    page = browser.open(page_of(drifted))
    assert page.text(".verdict") == "The old server no longer follows the recording"
    assert page.texts(".drift .values > *") == ["Recorded", "200", "Old, now", "409"]
    assert page.text(".blame").startswith("Not the rewrite's fault.")
    assert "leftover state" in page.text(".blame")
    assert page.text(".sent").startswith("POST /users\n") and '"ann"' in page.text(".sent")
    assert page.text(".answered") == "409 Fine: already there"
    assert page.texts(".remedy b") == ["Rerun"]


def test_a_missing_secret_is_not_blamed_on_the_rewrite(browser, visit, page_of):
    def without_password(folder, path):
        with game.old_server() as port:
            run = ofcap("replay", corpus_path(visit), "--dir", folder, "--to", port,
                        "--html", path, status=1)
        assert "The likeliest cause is a missing secret" in run.stdout

    page = browser.open(page_of(without_password))
    assert page.text(".verdict").startswith("A secret is missing")
    assert page.text(".cause:first-child .blame").startswith("Probably not the rewrite's fault.")
    assert "--secret password=" in page.text(".cause:first-child .blame")
    assert "__REDACTED__" in page.text(".cause:first-child .sent")
    page.click(".cause:first-child .facts a")
    assert page.text(".findings .note").startswith("Not reached. It follows from #")


def calls(folder, path):
    def make(host):
        ref = ["5e8d2c1a-77b8-4c58-9a8e-0f8b6d3e8a18", "b8f04a6e-1d82-4e8f-8b73-c85a92e8d470",
               "28c7e9d3-a8f5-48b0-b18d-6e48f0c7a98b"][host]
        price, space = (9, "\u00a0") if host == NEW else (8, " ")
        answers = {"/xml": reply(f"<a><p>{ref} costs {price}</p></a>", content_type="text/xml"),
                   "/rpc": {"all": [{"weight": f"1{space}kg"}, {"weight": f"2{space}kg"}]},
                   "/order": sorted("abc", reverse=host == NEW)}
        return lambda request: answers.get(request.target, {})

    def visit(client):
        for target in "/first", "/second", "/left-out", "/xml", "/order":
            client(target)
        for method in "weigh", "list":
            client("/rpc", {"jsonrpc": "2.0", "method": method, "id": 1})

    stage = Stage(folder, make, visit)
    stage.run("--not-path", "/left-out", "--html", path, status=1)
    # As the page's test then finds it on the first card.
    with Server(make(OLD)) as old, Server(make(NEW)) as new:
        command = embedded_verdict(path)["replay_command"]
        for before, now in zip(stage.servers, (old, new)):
            command = command.replace(f"--to {before.port}", f"--to {now.port}", 1)
        ofcap(*shlex.split(command)[1:], "--index", "1-2,4", status=1)
    assert [request.target for request in new.requests] == ["/first", "/second", "/xml"]


def test_a_replay_is_rerun_up_to_the_step_and_cards_stress_only_what_differs(browser, page_of):
    page = browser.open(page_of(calls))
    command = embedded_verdict(page_of(calls))["replay_command"]
    assert page.texts(".snippet.rerun pre") == [
        f"{command} --index 1-2,{rest}" for rest in ("4", "4-5", "4-6")]
    assert page.texts(".cause:nth-child(-n+2) .changed-part") == ["8", "9"]
    assert page.texts(".cause .call") == ["weigh"]
    assert "Seen4 times" in page.text(".cause:nth-child(3) .facts")
    assert not page.texts(".unseen")  # an escape is plain to see


def test_a_narrow_window_shows_the_chosen_card_and_every_tab(browser, page_of):
    page = browser.open(page_of(calls), "t=5", size=(390, 800))
    assert abs(page.find(".cause.chosen").rect["y"] - page.find("#view-differences").rect["y"]) < 20
    assert page.run("return arguments[0].scrollWidth <= arguments[0].clientWidth",
                    page.find("#tabs"))


def conversation(folder, path):
    def make(host):
        def converse(peer):
            peer.receive()
            peer.send({"type": "price", "n": 8 if host == NEW else 7})
            if host == NEW:
                peer.send({"type": "advert"})
            peer.send({"type": "bye"})
            peer.receive()
        return socket_server(converse)

    def visit(client):
        with open_socket(client.port) as peer:
            peer.ask("hello")
            peer.receive()

    Stage(folder, make, visit).run("--html", path, status=1)


def test_messages_stand_beside_their_counterparts(browser, page_of):
    page = browser.open(page_of(conversation), "t=1")
    assert page.texts(".messages-of-both .spot.different") == ["7", "8"]
    assert page.texts(".messages-of-both .mark-tag") == ["value", "added"]
    assert '"type": "advert"' in page.texts(".messages-of-both .pair.different .new")
    assert '"type": "bye"' in page.texts(".messages-of-both .pair.equal .new")


def test_a_body_too_large_for_the_page_keeps_the_rows_around_its_difference(tmp_path):
    def body(fee):
        lines = [f"{'filler ' * 150}{'x' * (number % 50)}\n" for number in range(1100)]
        return reply("".join([*lines[:900], f"the fee is {fee}\n", *lines[900:]]))

    Stage(tmp_path, canned(body("low"), body("high"))).run("--html", tmp_path / "p.html", status=1)
    assert (tmp_path / "p.html").stat().st_size < 2**19
    [record] = embedded(tmp_path / "p.html")
    rows = record["replay"]["response"][-1]["rows"]
    assert sum(row.get("left_out", 1) for row in rows) == 1101
    [marked] = [row for row in rows if "marks" in row]
    assert [piece[0] for piece in marked["new"][1:]] == ["the fee is ", "high"]


def explored(folder, path):
    def make(host):
        def answer(request):
            if request.method != "GET":
                return {}
            return reply({"ok": host == OLD or request.target != "/p?n=-1"},
                         400 if request.target == "/p?n=" else 200)
        return answer

    def visit(client):
        client("/p?n=1", {})  # which shrinking takes out
        client("/p?n=1")

    with CheckStage(folder, make, visit) as stage:
        stage.explore("--html", path, status=1)
        [cause] = embedded_verdict(path)["failing"]["causes"]
        assert "old = true\nnew = false\n" in cause["entry"]
        (stage.folder / "accepted.ini").write_text(cause["entry"])
        stage.explore("--html", folder / "accepted.html", status=0)


def test_an_exploration_has_its_variations_and_its_coverage(browser, page_of):
    page = browser.open(page_of(explored))
    assert page.text(".cause h3") == "GET /p: the parameter n is -1"
    assert page.text(".sequence .varied").startswith("#1 GET /p?n=-1")
    assert page.text(".snippet.rerun pre").endswith("raw/explore/1.sh")
    operation, hosts, asked, recorded, found = page.texts(".coverage-row:nth-child(2) > *")
    assert (operation, hosts, recorded, found) == ("GET /p", "differ", "200 ", "400 ")
    assert int(asked) > 0 and "variations asked, with --seed 1" in page.text(".extent")

    page = browser.open(page_of(explored).with_name("accepted.html"))
    assert page.texts(".coverage .operation-state") == ["differ, as accepted", "agree"]
    page.click(".accepted-list > summary")
    assert page.text(".causes.accepted .new-value") == "false"
