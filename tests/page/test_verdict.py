"""The page of a check, whose rewrite has a fault of each kind."""

import base64
import hashlib
import itertools
import shlex
import shutil
import uuid

import pytest

from support.browser import NARROW
from support.checks import CheckStage
from support.pages import embedded, embedded_verdict
from support.stage import NEW, reply

ITEMS = [f"/items/{number}" for number in range(1, 16)]
TARGETS = ["/session", "/fine", "/xml", "/lines", "/html", "/text", "/binary", "/names", "/broken",
           "/sorted", "/news", "/things", "/things/", "/flaky", "/typed", *ITEMS]
ENTER = "\ue007"  # as WebDriver names the key
RULES = "[compare]\nignore = /motto\n"
STEP = {target: index for index, target in enumerate(TARGETS, 1)}


def made_up(*seed):
    return hashlib.sha256(repr(seed).encode()).hexdigest()


def private_key(run):
    lines = [base64.b64encode(made_up(run, line)[:48].encode()).decode() for line in range(4)]
    return "\n".join(["-----BEGIN PRIVATE KEY-----", *lines, "-----END PRIVATE KEY-----"])


class Shop:
    def __init__(self):
        self.runs, self.new_runs, self.secrets = itertools.count(), itertools.count(), []

    def __call__(self, host):
        run = next(self.runs)
        is_first_of_new = host == NEW and next(self.new_runs) % 3 == 0
        self.secrets += [made_up(run, "sid")[:32], made_up(run, "token")[:32],
                         private_key(run).splitlines()[2]]
        return lambda request: self.answer(request.target, run, host == NEW, is_first_of_new)

    @staticmethod
    def answer(target, run, is_new, is_first_of_new):
        price = 9650 if is_new else 9700
        trace, thing = (str(uuid.UUID(made_up(run, name)[:32])) for name in ("trace", "thing"))
        if target.startswith("/things/"):
            return reply({}, 404 if is_new else 200)
        if target in ITEMS:
            return {"stock": "none" if is_new else "some"}
        cookie = f"sid={made_up(run, 'sid')[:32]}; Path=/" + "; HttpOnly" * (not is_new)
        return {
            "/session": reply({"token": made_up(run, "token")[:32]}, 200, {"Set-Cookie": cookie}),
            "/fine": {"trace": trace, "name": "Ann", "motto": "as you like it",
                      **{f"gauge{chr(65 + n)}": 100 * (n + 1) + run % 7 for n in range(25)}},
            "/xml": reply(f'<a><b ref="{trace}">same</b><c>{trace}</c><c>{price}</c></a>',
                          content_type="text/xml"),
            "/lines": reply(f'{{"ref": "{trace}"}}\n{{"cost": {price}}}\n',
                            content_type="application/x-ndjson"),
            "/html": reply(f"<p>Order {trace} costs {price} coins <img src=x onerror=alert(1)></p>",
                           content_type="text/html"),
            "/text": reply(f"one\n{private_key(run)}\ntwo\nthe fee is {price} coins\nthree\n",
                           content_type="text/plain"),
            "/binary": reply(b"\xff\0" * 3000 + str(price).encode()),
            "/names": reply('{"a": "Ann\u00a0Lee", "b": "Bo "}' if is_new
                            else '{"a": "Ann Lee", "b": "Bo"}'),
            "/broken": reply({"ok": True}, 500 if is_new else 200),
            "/sorted": {"all": sorted(["fig", "kiwi", "plum"], reverse=is_new)},
            "/news": reply({}, 404 if is_new else 200),
            "/things": {} if is_new else {"id": thing},
            "/typed": {"trace": 5 if is_new else trace},
            "/flaky": {"n": 7 if is_first_of_new else 6},
        }[target]


def visit(client):
    answer = None
    for target in TARGETS:
        answer = client(target + answer["id"] if target == "/things/" else target)


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdict")
    with CheckStage(folder, shop := Shop(), visit, RULES) as stage:
        stage.page, stage.secrets = folder / "page.html", shop.secrets
        stage.result = stage.check("--runs=1", "--html", stage.page, status=1)
        yield stage


def card(target):
    return f'.causes.failing .cause[data-steps~="{STEP[target]}"]'


def open_step(browser, checked, target, **options):
    return browser.open(checked.page, f"t={STEP[target]}", **options)


def copy_of(checked, tmp_path):
    return shutil.copytree(checked.folder, tmp_path / "copy")


def test_no_sample_shows_a_secret(checked):
    page = checked.page.read_text()
    assert not [secret for secret in checked.secrets if secret in page]
    marks = embedded(checked.page)[0]["replay"]["marks"]
    assert [mark.get("secret") for mark in marks if mark["label"] == "secret"] == [True, True]


def test_the_offered_entries_accept_their_causes(checked, tmp_path):
    folder = copy_of(checked, tmp_path)
    entries = [cause["entry"] for cause in embedded_verdict(checked.page)["failing"]["causes"]]
    (folder / "accepted.ini").write_text("\n".join(entries))
    page = tmp_path / "page.html"
    result = checked.check("--runs=1", "--html", page, folder=folder, status=1)
    # What an accepted difference had blocked now stands for itself.
    assert result.places() == [(STEP["/things/"], None, "value")]
    assert not result["unused_accepted"]
    assert len(embedded_verdict(page)["accepted"]["differences"]) == len(result["accepted"]) > 20


def test_the_offered_command_and_rule_are_about_just_their_cause(checked, tmp_path):
    failing = embedded_verdict(checked.page)["failing"]
    [cause] = [cause for cause in failing["causes"]
               if failing["differences"][cause["all"][0]]["index"] == STEP["/xml"]]
    _, _, _, _, *flags = shlex.split(cause["rerun"])
    folder = copy_of(checked, tmp_path)
    result = checked.check(*flags, folder=folder, status=1)
    assert result.places() == [(STEP["/xml"], "/a/c/1", "value")], result.text
    (rules := tmp_path / "rules.ini").write_text(cause["rule"] + (folder / "ofcap.ini").read_text())
    checked.check(*flags, "--rules", rules, folder=folder, status=0)


def test_causes_stand_in_order_with_what_they_block_and_what_to_copy(browser, checked):
    page = browser.open(checked.page)
    assert page.text(".result") == "Failednew against old · exit status 1"
    assert page.text(".verdict").endswith("causes to mend; 1 operation is not written yet")
    firsts = [int(text.split()[0][1:]) for text in page.texts(".causes.failing .first-seen")]
    assert firsts == sorted(firsts) and STEP["/things/"] not in firsts
    assert page.text(f"{card('/things')} .facts") == f"Blocks 1 step#{STEP['/things/']} "
    assert page.text(f"{card('/news')} h3") == "GET /news is not written yet"

    page.click(f"{card('/lines')} summary", "Accept")
    page.click(f"{card('/lines')} summary", "Forgive")
    [found] = [one for one in checked.result["differences"] if one["index"] == STEP["/lines"]]
    expected = [found["rerun"],
                "[GET /lines]\nkind = value\nat = response.body /1/cost\nold = 9700\nnew = 9650\n"
                "reason =", found["rerun"] + " --accept", found["rule"]]
    assert page.texts(f"{card('/lines')} .snippet pre") == expected
    page.run("navigator.clipboard.writeText = async (text) => { window.copied = text; }")
    page.click(f"{card('/lines')} .entry button")
    assert page.run("return window.copied") == expected[1] + "\n"

    page.click(f"{card('/lines')} .request-link")
    page.click("#detail summary", "What to do")
    assert page.texts("#detail .snippet pre") == [found["rerun"]]


def test_marks_are_on_the_very_words_in_every_format(browser, checked):
    for target, masks in ("/xml", 2), ("/lines", 1), ("/html", 1), ("/text", 0):
        page = open_step(browser, checked, target)
        assert page.texts(".response .spot.different") == ["9700", "9650"], target
        assert page.texts(".response .mark-tag.different") == ["value"]
        masked = [text.strip('"') for text in page.texts(".response .body .spot.masked")]
        assert len([uuid.UUID(text) for text in masked if "REDACTED" not in text]) == 2 * masks
        assert not page.texts(".response .half.lacking, #detail img")


def test_a_reordered_list_says_where_its_items_went(browser, checked):
    page = open_step(browser, checked, "/sorted")
    assert page.texts(".response .mark-tag.different") == ["order"]
    assert page.texts(".response .row-note") == ["moved from 0 to 2", "moved from 2 to 0"]


def test_a_cookie_and_its_attribute_are_named(browser, checked):
    page = open_step(browser, checked, "/session")
    assert page.text(f"{card('/session')} h3") == "cookie sid, attribute HttpOnly is missing"
    assert page.texts(f"{card('/session')} .values dd") == ["HttpOnly", "nothing"]
    assert page.texts(".response .spot.different") == ["HttpOnly"]
    old, new = page.texts(".response .pair.different .half")
    assert old.endswith("; Path=/; HttpOnly") and new.startswith("Set-Cookie: sid=__REDACTED_")


def test_both_statuses_are_shown(browser, checked):
    page = open_step(browser, checked, "/broken")
    assert page.text(f"{card('/broken')} .statuses") == "200→500"
    assert page.text("#detail .title .statuses") == "200→500"
    page.click(".response .pair", '"ok"')
    assert page.text(".explanation").startswith("Not compared")
    page.click("#tab-list")
    assert "200→500" in page.texts("#rows .column-status")


def test_invisible_characters_are_spelt_out(browser, checked):
    page = open_step(browser, checked, "/names")
    assert page.texts(f"{card('/names')} .new-value") == ['"AnnU+00A0Lee"', '"Bo␣"']
    assert "a space, which became U+00A0" in page.texts(f"{card('/names')} .unseen")[0]
    assert page.texts(".response .new .invisible") == ["U+00A0", "␣"]


def test_any_value_shows_its_invariant_and_its_samples(browser, checked):
    page = open_step(browser, checked, "/fine")
    page.click(".response .half.old", '"name"')
    assert page.text(".invariant") == "constant: the same in all 4 samples"
    page = open_step(browser, checked, "/fine")
    page.find(".response .mark-tag").send_keys(ENTER)
    assert page.text(".invariant").startswith("a UUID")
    samples = page.texts(".samples code")
    assert len(set(map(uuid.UUID, samples))) == 4
    assert samples[0] == str(uuid.UUID(made_up(0, "trace")[:32]))
    assert page.texts(".response .old .spot.masked")[0].strip('"') in samples[1:]
    page = open_step(browser, checked, "/typed")
    page.click(".finding button", "Show below")
    assert page.text(".invariant") == "the same as response.body /trace in transaction 2"


def test_masks_and_unchecked_places_are_listed_in_full_and_lead_to_their_values(browser, checked):
    page = browser.open(checked.page)
    for name in "unchecked", "masked":
        page.click(f".{name}-list > summary")
    page.click(".masked-list .show-all")
    for name in "unchecked", "masked":
        assert len(page.texts(f".{name}-list .list-item")) == len(checked.result[name]) > 0
    page.click(".masked-list .list-item summary", "/gaugeY")
    assert page.text(".masked-list .invariant").startswith("a whole number from ")
    page.click(".masked-list button", "Show it in")
    assert page.chosen() == STEP["/fine"]
    assert page.texts("#detail .samples code")[0] == "2500"

    page.click(f"{card(ITEMS[0])} .show-all")
    assert page.texts(f"{card(ITEMS[0])} .step-links a") == [f"#{STEP[item]}" for item in ITEMS]


def test_what_was_unstable_is_kept_apart(browser, checked):
    page = open_step(browser, checked, "/flaky")
    assert page.texts(".response .mark-tag") == ["unstable: value"]
    page.click(".unstable-list > summary")
    assert page.texts(".causes.unstable .new-value") == ["7"]


def test_n_and_p_heed_a_filter_only_where_it_is_shown(browser, checked):
    page = browser.open(checked.page, "view=list&q=path:/html")
    page.press("n", "n")
    assert page.chosen() == STEP["/html"]
    page = browser.open(checked.page, "q=path:/html")
    page.press("n", "n", "n", "p")
    assert page.chosen() == STEP["/xml"]
    assert page.text(".cause.chosen .first-seen").startswith(f"#{STEP['/xml']} ")


@pytest.mark.parametrize("size", [(1100, 800), NARROW])
def test_a_binary_body_shows_its_difference_unclipped(browser, checked, size):
    page = open_step(browser, checked, "/binary", size=size)
    assert page.texts(".response .spot.different") == ["37", "30", "36", "35"]
    assert [text[-4:] for text in page.texts(".response .pair.different .half.old")] == ["9700"]
    assert page.run("""return [...document.querySelectorAll("#detail, .half, #view-differences")]
        .every((node) => node.scrollWidth <= node.clientWidth)""")


def test_progress_is_a_square_for_each_step_of_each_operation(browser, checked):
    page = browser.open(checked.page)
    rows = page.run("""return [...document.querySelectorAll(".progress-row")].map((row) =>
        [row.children[0].textContent, row.children[1].textContent,
         [...row.querySelectorAll(".square")].map((square) => square.title)])""")
    states = {name: (state, squares) for name, state, squares in rows}
    assert states["GET /fine"] == ("agrees", ["#2: same"]) and rows[-1][0] == "GET /fine"
    assert states["GET /news"][0] == "not written yet"
    assert states["GET /things/{id}"] == ("not reached", [f"#{STEP['/things/']}: not reached"])
    assert len(states["GET /items/{id}"][1]) == len(ITEMS)
    page.click(".squares .square.good")
    assert page.chosen() == STEP["/fine"]
