"""Regressions that hide behind noise: each must be named, with the old server and without it."""

import base64
import gzip
import io
import itertools
import json
import random
import secrets
import time
import uuid
import zipfile
from collections import namedtuple
from datetime import datetime, timezone

import pytest

from support.checks import CheckStage, run_side_by_side
from support.stage import NEW, RECORDED, reply
from support.values import iso

DAY = 86400
PASSWORD = "quiet-lantern-52"
LENGTHS = itertools.cycle([1, 2, 3])
TICKS = itertools.count(step=7)

# `hidden` is text that no report may show.
Case = namedtuple("Case", "make places visit hidden", defaults=[lambda client: client("/"), ()])


def written(pattern):
    return datetime.now(timezone.utc).strftime(pattern)


def code(length):
    return "".join(random.choice(("ghjkmn", "PQRSTU", "234567")[i % 3]) for i in range(length))


def ttl_below(limit):
    """Random ones may all rise by chance, and would then be a counter's."""
    return limit - 1 - next(TICKS) / 1000 - 0.0005


def one_value(old, new, kind="value", key="v"):
    return Case(lambda host: lambda request: {key: new() if host == NEW else old()},
                [(1, f"/{key}", kind)])


def two_operations(ask):
    def make(host):
        def answer(request):
            is_dice = b"dice" in request.wire
            return {"result": random.randrange(10**6) if is_dice else 9700 - 50 * (host == NEW)}
        return answer

    return Case(make, [(2, "/result", "value")], lambda c: [ask(c, "dice"), ask(c, "balance")])


def edited(host):
    created = iso()
    return lambda request: {
        "created_at": created,
        "updated_at": iso() if request.method == "PUT" and host != NEW else created}


def edit_after_a_pause(client):
    client("/note", {})
    time.sleep(1.3)
    client("/note", {}, method="PUT")


def led(host):
    member = random.randrange(10**18)
    return lambda request: {"member_id": member, "leader": member + (host == NEW)}


def vault(host):
    kept = {}

    def answer(request):
        kept.update(json.loads(request.body or "{}"))
        return {} if request.body else {"password": kept["password"] + "x" * (host == NEW)}
    return answer


def encoding_vault(host):
    kept = {}

    def answer(request):
        kept.update(json.loads(request.body or "{}"))
        value = kept["password"] + "\n" * (host == NEW)
        return {} if request.body else {"password": base64.b64encode(value.encode()).decode()}
    return answer


def sorted_rows(host):
    rows = [{"name": name, "id": str(uuid.uuid4())} for name in "abcde"]
    return lambda request: {"rows": sorted(rows, key=lambda row: row["id"], reverse=host == NEW)}


def write_and_read(client):
    client("/entry", {"password": PASSWORD})
    client("/entry")


def bcrypt():
    return "$2b$10$" + "".join(random.choices("./abcdefghijkLMNOPQ0123456789", k=53))


def jwt(**claims):
    def part(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    claims = {"role": "reader", "exp": int(time.time()) + 3600, "jti": token()} | claims
    return ".".join([part({"alg": "HS256"}), part(claims), secrets.token_urlsafe(32)])


def archive(host):
    def answer(request):
        with zipfile.ZipFile(content := io.BytesIO(), "w") as files:
            info = zipfile.ZipInfo("a.csv", (2020, 1, 1, random.randrange(24), 0, 0))
            files.writestr(info, f"name,credits\nann,{9650 if host == NEW else 9700}\n")
        return reply(content.getvalue(), content_type="application/zip")
    return answer


def last_eight(host):
    def answer(request):
        token = secrets.token_hex(20)
        return {"hint": token[:8] if host == NEW else token[-8:], "token": token}
    return answer


def short_ids(wrong):
    """A counter that starts anywhere; `wrong(ids)` is what the rewrite lists."""
    def make(host):
        counter, ids = itertools.count(random.randrange(10, 14)), []

        def answer(request):
            if request.method == "POST":
                ids.append(next(counter))
                return {"id": ids[-1]}
            return {"items": [{"id": n, "rank": rank}
                              for rank, n in enumerate(wrong(ids) if host == NEW else ids)]}
        return answer
    return make


def make_two_and_list(client):
    return [client("/items", {}), client("/items", {}), client("/items")]


def renumbered(host):
    counter, ids = itertools.count(1 + (host == NEW)), []

    def answer(request):
        ids.extend([next(counter)] if request.body else [])
        return {"id": ids[-1]} if request.body else {"items": [{"id": n} for n in ids]}
    return answer


def same_id_twice(host):
    first = str(uuid.uuid4())
    return lambda request: {"id": first if host == NEW else str(uuid.uuid4())}


def status_words():
    words = itertools.cycle(["queued", "running"])
    return lambda host: lambda request: {"state": "lost" if host == NEW else next(words)}


def page(host):
    return lambda request: reply(
        f'<!doctype html><p data-n="{secrets.token_hex(9)}">Order {random.randrange(10**9)} costs '
        f'{9650 if host == NEW else 9700}</p>', content_type="text/html")


def flaky_lines(host):
    return lambda request: reply("Balance\n" + "".join(
        f"worker {n} is idle\n" for n in range(random.randrange(1, 9))) + "Total\n" +
        ("credits 9650\n" if host == NEW else "credits 9700\n"))


def list_with_steady_item(host):
    return lambda request: [{"name": "admin", "level": 1 + (host == NEW)},
                            *({"name": secrets.token_hex(4), "level": 0}
                              for _ in range(random.randrange(1, 9)))]


def own_port(host):
    return lambda request: {"self": "http://app.test:%d/a" % (
        8000 if host == NEW else request.connection.getsockname()[1])}


def fresh_uuid():
    return str(uuid.uuid4())


def token():
    return secrets.token_hex(12)


CASES = {
    "an RPC method": two_operations(lambda c, name: c("/rpc", {"method": name})),
    "a GraphQL operation": two_operations(
        lambda c, name: c("/graphql", {"query": f"query {name} {{ {name} }}"})),
    "a bare parameter": two_operations(lambda c, name: c("/file" + "?dice" * (name == "dice"))),
    "a ttl in milliseconds": one_value(lambda: random.randint(3597, 3600), lambda: 3599000),
    "a ttl that is doubled": one_value(lambda: ttl_below(3600), lambda: 7198.5),
    "a ttl that never counts down": Case(
        lambda host: lambda r: {"max": 1200, "ttl": 1200 if host == NEW else
                                ttl_below(1200)}, [(1, "/ttl", "value")]),
    "a sign": Case(lambda host: lambda r: {"v": [100, 90, -5][host]}, [(1, "/v", "value")]),
    "a time that never moves": Case(edited, [(2, "/updated_at", "value")], edit_after_a_pause),
    "an expiry a day early": one_value(lambda: iso(30 * DAY), lambda: iso(29 * DAY)),
    "7 days ago becomes 30": one_value(lambda: iso(-7 * DAY), lambda: iso(-30 * DAY)),
    "tomorrow becomes 1970": one_value(lambda: iso(DAY), lambda: "1970-01-01T00:00:00Z"),
    "tomorrow becomes no time": one_value(lambda: iso(DAY), lambda: "2026-02-31T99:99:99Z",
                                          "format"),
    "a date alone": one_value(lambda: iso(14 * DAY)[:10], lambda: iso(13 * DAY)[:10]),
    "a time without its zone": one_value(
        lambda: written("%Y%m%dT%H%M%SZ"), lambda: written("%Y%m%dT%H%M%S"), "format"),
    "a time without its seconds": one_value(
        lambda: written("%Y-%m-%d %H:%M:%S"), lambda: written("%Y-%m-%d %H:%M"), "format"),
    "a time without its fraction": one_value(lambda: written("%FT%T.%fZ"), iso, "format"),
    "a time that gains a fraction": one_value(iso, lambda: written("%FT%T.%fZ"), "format"),
    "whole seconds that gain a fraction": one_value(lambda: int(time.time()), time.time, "format"),
    "a shorter code": one_value(lambda: code(12), lambda: code(10), "format"),
    "another leader": Case(led, [(1, "/leader", "id")]),
    "the wrong end of a token": Case(last_eight, [(1, "/hint", "id")]),
    "a secret that reads back changed": Case(vault, [(2, "/password", "value")], write_and_read,
                                             [PASSWORD]),
    "a secret that reads back changed, in base64": Case(
        encoding_vault, [(2, "/password", "value")], write_and_read, [PASSWORD]),
    "a token without its suffix": one_value(lambda: token() + "+!", token, "format", "token"),
    "rows that are sorted the other way": Case(sorted_rows, [(1, "/rows", "order")]),
    "a ttl in a string that never counts down": Case(
        lambda host: lambda r: {"max": "600", "ttl": "600" if host == NEW else
                                f"{ttl_below(600):.3f}"}, [(1, "/ttl", "value")]),
    "a password as typed": one_value(bcrypt, lambda: PASSWORD, "format", "password")._replace(
        hidden=[PASSWORD, "$2b$"]),
    "an opaque token": one_value(jwt, lambda: "Zq7" * 9, "format", "token")._replace(
        hidden=["Zq7Zq7", "eyJ"]),
    "a claim": one_value(jwt, lambda: jwt(role="admin"), key="token")._replace(
        hidden=["reader", "admin"]),
    "a claim that names somebody": one_value(
        lambda: jwt(sub="ann@shop.test"), lambda: jwt(sub="bo@shop.test"), key="token"),
    "a claim's type": one_value(lambda: jwt(sub="1"), lambda: jwt(sub=1), key="token"),
    "a UUID in capitals": one_value(fresh_uuid, lambda: fresh_uuid().upper(), "format"),
    "milliseconds that become microseconds": one_value(
        lambda: written("%FT%T.%f")[:-3] + "Z", lambda: written("%FT%T.%fZ"), "format"),
    "Z that becomes an offset": one_value(iso, lambda: iso()[:-1] + "+00:00", "format"),
    "a list that was never empty": one_value(lambda: [0] * next(LENGTHS), list),
    "a parameter of a link": one_value(lambda: f"/a?s={token()}&n=1",
                                       lambda: f"/a?n=2&s={token()}"),
    "the order of a repeated parameter": one_value(lambda: "/a?n=1&n=2", lambda: "/a?n=2&n=1"),
    "an event without its blank line": Case(
        lambda host: lambda r: reply("data: 1\n" + "\n" * (host != NEW),
                                     content_type="text/event-stream"),
        [(1, "line 2", "added")]),
    "space in an element": Case(
        lambda host: lambda r: reply(f"<r><n>Ann{' ' * (host == NEW)}</n></r>",
                                     content_type="application/xml"), [(1, "/r/n", "value")]),
    "a claim's expiry": one_value(jwt, lambda: jwt(exp=int(time.time()) + 60), key="token"),
    "a cookie that is always the same": Case(
        lambda host: lambda r: reply("", headers={
            "Set-Cookie": "role=admin" if host == NEW else "role=user"}),
        [(1, "Set-Cookie", "value")], hidden=["admin"]),
    "a member of a zip": Case(archive, [(1, "/a.csv line 2", "value")]),
    "empty": one_value(token, lambda: ""),
    "undefined": one_value(token, lambda: "undefined"),
    "all zeros": one_value(token, lambda: "0" * len(token())),
    "NaN": one_value(lambda: str(random.random()), lambda: "NaN", "format"),
    "the nil UUID": one_value(fresh_uuid, lambda: str(uuid.UUID(int=0))),
    "no UUID": one_value(fresh_uuid, token, "format"),
    "a shorter hash": one_value(token, lambda: token()[:12], "format"),
    "another prefix": one_value(lambda: "cus_" + token(), lambda: "usr_" + token()),
    "an id of -1": one_value(lambda: random.randrange(10**6), lambda: -1, key="id"),
    "an id of 1.5": one_value(lambda: random.randrange(10**6), lambda: 1.5, key="id"),
    "a whole number with a fraction": one_value(lambda: random.randrange(10**6), lambda: 70.5),
    "another item's short id": Case(short_ids(lambda ids: [ids[1], ids[1]]),
                                    [(3, "/items/0/id", "id")], make_two_and_list),
    "one id for two things": Case(same_id_twice, [(2, "/id", "id")],
                                  lambda c: [c("/items", {}), c("/items", {})]),
    "a new status word": Case(status_words(), [(1, "/state", "value")]),
    "an amount beside an id": one_value(lambda: f"{token()}-9700", lambda: f"{token()}-9650"),
    "an amount in a script without spaces": one_value(
        lambda: f"编号{token()}，共9700元", lambda: f"编号{token()}，共9650元"),
    "an amount beside nonces in a page": Case(page, [(1, "line 1", "value")]),
    "an amount below lines that come and go": Case(flaky_lines, None),
    "a steady item of a list that varies": Case(list_with_steady_item, None),
    "a counter that starts elsewhere": Case(renumbered, [(1, "/id", "value")], make_two_and_list),
    "another port": Case(own_port, [(1, "/self", "value")]),
    "the case of a method": Case(
        lambda host: lambda r: reply("", headers={"Allow": "get" if host == NEW else "GET"}),
        [(1, "Allow", "value")]),
    "XML that looks like HTML": Case(
        lambda host: lambda r: reply(f"<r><styleId>{host // NEW}</styleId></r>",
                                     content_type="application/xml"),
        [(1, "/r/styleId", "value")]),
}


@pytest.fixture(scope="module")
def verdicts(request, tmp_path_factory):
    def judge(name, folder):
        with CheckStage(folder, CASES[name].make, CASES[name].visit) as stage:
            if CASES[name].places is None:
                return [stage.check()], ""
            return stage.with_and_without_old(), stage.baseline()

    return run_side_by_side(request, tmp_path_factory, judge)


@pytest.mark.parametrize("name", CASES)
def test_a_regression_is_named(verdicts, name):
    results, baseline = verdicts[name].result()
    places = CASES[name].places
    if places is None:
        assert len(results[0]["differences"]) == 1, results[0].text
    else:
        assert results[0].places() == places, baseline
    for secret in CASES[name].hidden:
        assert all(secret not in result.text + result.errors + baseline for result in results)


def test_a_cookie_is_unchecked_without_the_secrets_file(tmp_path):
    with CheckStage(tmp_path, CASES["a cookie that is always the same"].make) as stage:
        stage.check("--learn", status=0)
        stage.make_clone()
        assert "OFCAP_SECRET_ROLE=user\n" in (stage.clone / "secrets.env").read_text()
        (stage.clone / "secrets.env").unlink()
        result = stage.check(folder=stage.clone, hosts=[NEW], status=0)
        assert "user" not in stage.baseline()
    assert [(place["at"], place["why"]) for place in result["unchecked"]] == [
        ("Set-Cookie", "secret")]


def test_every_wrong_claim_is_named_at_once(tmp_path):
    case = one_value(jwt, lambda: jwt(role="admin", exp=int(time.time()), more=1), key="token")
    with CheckStage(tmp_path, case.make) as stage:
        assert stage.check("--runs=3")["differences"][0]["note"] == (
            "the token's claim role differs, exp was now plus 3600 s, more is new")


def test_a_claim_is_unchecked_without_the_secrets_file(tmp_path):
    with CheckStage(tmp_path, CASES["a claim"].make) as stage:
        stage.check("--learn", "--runs=3", status=0)
        stage.make_clone()
        assert (stage.clone / "secrets.env").read_text().split("TOKEN_CLAIMS=")[1].count(".") == 1
        (stage.clone / "secrets.env").unlink()
        result = stage.check(folder=stage.clone, hosts=[NEW], status=0)
    assert [(place["at"], place["why"]) for place in result["unchecked"]] == [("/token", "secret")]


def test_a_gzip_body_past_the_limit_is_still_compared(tmp_path):
    large = reply(gzip.compress(bytes(65 << 20), 1), headers={"Content-Encoding": "gzip"})
    with CheckStage(tmp_path, lambda host: lambda r: reply("oops", compress=True)
                    if host == NEW else large) as stage:
        assert stage.check("--runs=1").places() == [(1, "", "type")]
        assert stage.replay(hosts=[NEW]).places() == [(1, "", "type")]
        assert stage.replay(hosts=[RECORDED]).status == 0
