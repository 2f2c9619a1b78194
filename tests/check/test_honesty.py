"""What could not be compared is never called the same, and drift is explained."""

import hashlib
import hmac
import itertools
import json
import random
import secrets
import sys
from xml.etree import ElementTree

from support.checks import CheckStage
from support.stage import NEW, RECORDED, canned, reply

PASSWORD = "quiet-lantern-52"


def test_the_headline_counts_what_was_checked_and_what_was_not(tmp_path):
    def make(host):
        return lambda r: {"a": 1, "b": 2, "quote": " ".join(
            "".join(random.choices("abcdefg", k=5)) for _ in range(random.randint(1, 3)))}

    with CheckStage(tmp_path, make) as stage:
        result = stage.check(status=0)
        report = stage.command(status=0).stdout
    # The status, two headers, a and b.
    assert (result["values_checked"], result["values_unchecked"]) == (5, 1)
    assert [(place["operation"], place["at"]) for place in result["unchecked"]] == [
        ("GET /", "/quote")]
    assert "5 values were checked, and 1 not; 1 mask (see --verbose).\nPassed" in report


def test_a_body_that_cannot_be_read_is_not_the_same(tmp_path):
    broken = reply("?", headers={"Content-Encoding": "unheard-of"})
    with CheckStage(tmp_path, canned(broken, broken)) as stage:
        (stage.folder / "raw" / "visit.ofcap").unlink()
        result = stage.check("--junit", tmp_path / "report.xml", hosts=[NEW], status=0)
    assert [(row["same"], row["unchecked"]) for row in result["endpoints"]] == [(0, 1)]
    assert ElementTree.parse(tmp_path / "report.xml").find(".//skipped") is not None
    assert "no baseline of 'visit'" in result.errors


def drift_of(stage, *flags):
    result = stage.check("--runs=1", *flags, status=1)
    assert not result["differences"]
    assert all(row["same"] == 0 for row in result["endpoints"]
               if row["endpoint"] == result["drift"][0]["endpoint"])
    return result["drift"][0]


def test_a_missing_secret_is_named(tmp_path):
    def make(host):
        return lambda r: {} if PASSWORD.encode() in r.body else reply("wrong password", 401)

    with CheckStage(tmp_path, make, lambda c: c("/login", {"password": PASSWORD})) as stage:
        (stage.folder / "raw" / "visit.ofcap").unlink()
        drift = drift_of(stage)
        stage.check("--learn", "--runs=1", status=1)
        assert not (stage.folder / "baseline.json").exists()
    assert drift["likely_cause"].startswith("a missing secret. Give --secret password=VALUE")
    assert drift["sent"].startswith("POST /login\nHost: ")
    assert drift["answered"] == "401 Fine: wrong password"


def test_leftover_state_is_named_and_what_was_sent_is_sanitised(tmp_path):
    answers = {}, reply("ann already exists", 400), reply("ann already exists", 400)
    with CheckStage(tmp_path, canned(*answers), lambda c: c("/", {"password": PASSWORD})) as stage:
        drift = drift_of(stage)
        report = stage.command("--runs=1", status=1).stdout
    assert drift["likely_cause"].startswith("leftover state")
    assert '{"password": "__REDACTED__"}' in report and PASSWORD not in report
    assert "The likeliest cause is leftover state" in report


def proof(nonce):
    return hmac.new(b"key", nonce.encode(), hashlib.sha1).hexdigest()


def wants_proof(host):
    nonce = secrets.token_hex(8)
    return lambda r: ({"nonce": nonce} if r.target == "/" else
                      {} if r.headers["X-Proof"] == proof(r.headers["X-Nonce"]) == proof(nonce) else
                      reply("bad proof", 403))


def prove(client):
    nonce = client("/")["nonce"]
    client("/door", headers={"X-Nonce": nonce, "X-Proof": proof(nonce)})


SIGNER = """import hmac, re, sys
request = sys.stdin.buffer.read()
if nonce := re.search(rb"X-Nonce: (\\w+)", request):
    proof = hmac.new(b"key", nonce[1], "sha1").hexdigest().encode()
    request = re.sub(rb"(?<=X-Proof: )\\w+", proof, request)
sys.stdout.buffer.write(request)
"""


def test_a_computed_value_is_named_and_sign_mends_it(tmp_path):
    (tmp_path / "sign.py").write_text(SIGNER)
    with CheckStage(tmp_path, wants_proof, prove) as stage:
        cause = drift_of(stage)["likely_cause"]
        assert cause.startswith("a value that was not carried. request.headers X-Proof")
        stage.host_keys = f"sign = {sys.executable} '{tmp_path}/sign.py'\n"
        stage.check("--runs=1", status=0)
        stage.host_keys = "sign = echo no key >&2; false\n"
        assert "no key" in stage.command("--runs=1", status=2).stderr


def test_a_value_that_only_the_recording_has_is_no_drift(tmp_path):
    def make(host):
        return lambda r: {"name": "a long enough name", **({"job": 1} if host == RECORDED else {})}

    with CheckStage(tmp_path, make) as stage:
        assert [result.status for result in stage.with_and_without_old()] == [0, 0]


def test_a_login_page_in_place_of_the_recorded_one_is_drift(tmp_path):
    pages = [reply(f"<!doctype html>{body}", content_type="text/html") for body in (
        "<h1>Your orders</h1><table><tr><td>A bag of flour<td>Two eggs</table>",
        "<form>Please log in</form>")]
    with CheckStage(tmp_path, canned(pages[0], pages[1], pages[1])) as stage:
        assert stage.check(status=1)["drift"][0]["index"] == 1


def test_a_skipped_request_is_not_sent_and_is_counted(tmp_path):
    ticks = itertools.count()

    def make(host):
        return lambda r: reply("", 200 + next(ticks)) if r.target == "/metrics" else {}

    with CheckStage(tmp_path, make, lambda client: [client("/metrics"), client("/")],
                    "[replay]\nskip = GET /metrics\n") as stage:
        result = stage.check("--runs=1", status=0)
        assert [request.target for request in stage.hosts[NEW].requests] == ["/"]
    assert (result["transactions"], result["skipped"]) == (1, 1)


def test_a_host_may_call_itself_by_a_mapped_port(tmp_path):
    def make(host):
        return lambda r: {"self": "http://localhost:%d/" % (
            8443 if host == NEW else r.connection.getsockname()[1])}

    with CheckStage(tmp_path, make) as stage:
        stage.check(status=1)
        stage.host_keys = "advertises = localhost:8443\n"
        assert json.loads(stage.command("--json", "--runs=1", status=0).stdout)["masked"][0][
            "why"] == "address"


def test_what_is_lost_beside_a_secret_is_shown(tmp_path):
    def make(host):
        return lambda r: reply("", 302, {"Location": "/back?token=" + secrets.token_hex(16) + (
            "" if host == NEW else "&lang=scots")})

    with CheckStage(tmp_path, make) as stage:
        _, alone = stage.with_and_without_old("--runs=3")
    assert [(one["expected"], one["actual"]) for one in alone["differences"]] == [
        ("/back?token=__REDACTED__&lang=scots", "/back?token=__REDACTED__")]
