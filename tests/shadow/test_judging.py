"""What a shadow sends, forgives, shows and keeps. These captures have ended, which is quicker."""

import json
import os
import re
import secrets
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from support.capture_file import CLIENT, SERVER, START_US, CaptureWriter
from support.checks import CheckStage
from support.exchanges import request, response
from support.http2 import nghttpd
from support.program import SANITISED, ofcap
from support.recorder import Recorder, Upstream
from support.shadow import PASSWORD, Bank, Follower, follow, log_in
from support.sockets import open_socket, socket_server
from support.stage import Client, Server, reply
from support.tls import TlsServer, authority

JSON = "Content-Type: application/json"
MONTH_S = 30 * 86400 + 1234


def get(target, token=None):
    return request(target, *[f"Authorization: Bearer {token}"] * bool(token), method="GET")


def answer(body, *headers):
    return response(json.dumps(body), JSON, *headers)


def login(token, user="ann"):
    return request("/login", JSON, body=json.dumps({"user": user, "password": PASSWORD})), answer(
        {"token": token})


def write_rounds(folder, *rounds):
    """Each round is a list of exchanges, on a connection of its own, well after the one before."""
    with CaptureWriter(folder / "raw" / "live.ofcap", step_us=10) as capture:
        for exchanges in rounds:
            capture.conversation(*exchanges)
            capture.time_us += 2_000_000
            # Its arrival shows that the time has passed.
            capture.conversation((get("/tick"), response()))
    (folder / "ofcap.ini").write_text("[replay]\nskip = /tick\n")


def test_the_baseline_tells_noise_by_operation_and_place(tmp_path):
    def visit(client, statements=1):
        key = log_in(client)
        for _ in range(statements):
            client("/statement", headers=key)
            client("/deposit", {"amount": 5 + statements}, key)

    with CheckStage(tmp_path, lambda host: Bank(), visit) as stage:
        stage.command("--learn", "--runs", 3, status=0)
    with Server(Bank()) as old, Recorder(stage.folder, old.port, name="live") as recorder:
        visit(client := Client(recorder.port), 3)
        client.close()
    with Server(Bank()) as right, Server(Bank(fee=1)) as wrong:
        assert follow(stage.folder, right)["passed"]
        assert follow(stage.folder, wrong).places() == [(4, "/balance", "value"),
                                                        (6, "/balance", "value")]
        (stage.folder / "baseline.json").unlink()
        noise = {at for _, at, _ in follow(stage.folder, right).places()}
    assert noise == {"X-Trace", "/id", "/node", "/note"}


def test_what_the_first_host_once_varied_stays_noise(tmp_path):
    def serve(*loads):
        loads = iter(loads)
        return Server(lambda _: {"load": next(loads)})

    write_rounds(tmp_path, *[[(get("/status"), answer({"load": 7}))]] * 2)
    with serve(8, 7) as old, serve(9, 9) as new:
        assert follow(tmp_path, old, new)["passed"]


def test_noise_that_the_first_host_shows_only_later_does_not_fail(tmp_path):
    def serve(*loads):
        loads = iter(loads)
        return Server(lambda _: {"load": next(loads)})

    write_rounds(tmp_path, *[[(get("/status"), answer({"load": 7}))]] * 3)
    with serve(7, 7, 8) as old, serve(9, 7, 7) as new:
        result = follow(tmp_path, old, new, flags=["--html", tmp_path / "r.html", "--junit",
                                                   tmp_path / "r.xml"])
    assert result["passed"] and [item["index"] for item in result["unstable"]] == [1]
    assert result["endpoints"][0]["same"] == 3
    with serve(7, 7, 8) as old, serve(9, 9, 9) as new:
        assert follow(tmp_path, old, new).places() == [(1, "/load", "value"), (3, "/load", "value")]


def test_an_earlier_rounds_token_may_be_echoed_and_its_loss_is_one_cause(tmp_path):
    token = secrets.token_hex(16)
    write_rounds(tmp_path, [login(token)], [(get("/me", token), answer({"token": token}))])
    own = secrets.token_hex(16)
    with Server(lambda _: {"token": own}) as right:
        assert follow(tmp_path, right)["passed"]
    with Server(lambda asked: {} if asked.method == "POST" else reply({}, 401)) as wrong:
        result = follow(tmp_path, wrong)
    assert [item["follows_index"] for item in result["differences"]] == [None, 1]
    assert "GET /me" not in result.errors


def test_what_an_earlier_round_stored_must_read_back(tmp_path):
    def make(secret, late_s):
        return Server(lambda asked: {} if asked.method == "POST" else {
            "api_key": secret, "expires": stamp(time.time() + MONTH_S + late_s)})

    def stamp(seconds):
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))

    key, expiry = "first-lantern-52", stamp(START_US / 1e6 + MONTH_S)
    write_rounds(tmp_path, [(request("/key", JSON, body=json.dumps({"api_key": key})), answer({}))],
                 [(get("/key"), answer({"api_key": key, "expires": expiry}))])
    with make(key, 0) as right, make("other-lantern-17", -86400) as wrong:
        assert follow(tmp_path, right)["passed"]
        assert [at for _, at, _ in follow(tmp_path, wrong).places()] == ["/api_key", "/expires"]


def test_a_value_that_only_later_shows_itself_a_secret_is_not_printed(tmp_path):
    recorded, own = "Zk3vQ9xT1mB7rW5nH2cL8dYp", "Qw8eR2tY6uJ4kM9nB3vC7xZa"
    write_rounds(tmp_path, [(get("/start"), answer({"greeting": recorded}))],
                 [(get("/me", recorded), answer({}))])
    with Server(lambda asked: {"greeting": own} if asked.target == "/start" else {}) as new:
        result = follow(tmp_path, new, flags=["--html", tmp_path / "r.html"])
    assert new.requests[1].headers["Authorization"] == f"Bearer {own}"
    assert "/greeting differs" in result.errors
    shown = result.errors + result.text + (tmp_path / "r.html").read_text()
    assert recorded not in shown and own not in shown


def test_a_sample_is_of_whole_clients_and_writes_can_be_left_out(tmp_path):
    tokens = [secrets.token_hex(16) for _ in range(12)]
    with CaptureWriter(tmp_path / "raw" / "live.ofcap") as capture:
        for user, token in enumerate(tokens):
            capture.conversation(login(token, user))
        for token in [*reversed(tokens), *tokens]:
            capture.conversation((get("/balance", token), answer({"balance": 0})))
    with Server(Bank()) as new:
        result = follow(tmp_path, new, flags=["--sample", "25%"])
        assert result["passed"] and (result["transactions"], result["left_out"]) == (9, 27)
        keys = Counter(asked.headers["Authorization"] for asked in new.requests[3:])
        assert list(keys.values()) == [2, 2, 2]
        new.requests.clear()
        assert follow(tmp_path, new, flags=["--reads-only"])["left_out"] == 12
        assert {asked.method for asked in new.requests} == {"GET"}


def test_a_poll_that_a_write_crossed_is_unchecked_and_a_slow_login_is_waited_for(tmp_path):
    token = secrets.token_hex(16)
    with CaptureWriter(tmp_path / "raw" / "live.ofcap") as capture:
        capture.data(poll := capture.open(), CLIENT, get("/poll"))
        capture.data(slow := capture.open(), CLIENT, get("/login"))
        capture.conversation((request("/say"), answer({})))
        capture.time_us += 20_000_000
        capture.conversation((get("/other"), answer({})))
        capture.data(poll, SERVER, answer({"news": "hello"}))
        capture.data(slow, SERVER, answer({"token": token}))
        capture.conversation((get("/balance", token), answer({"balance": 0})))
    bank = Bank()
    with Server(lambda asked: bank(asked) if asked.target in ("/login", "/balance") else {}) as new:
        result = follow(tmp_path, new)
    assert result["passed"] and result["transactions"] == 5
    assert [row["endpoint"] for row in result["endpoints"] if row["unchecked"]] == ["GET /poll"]


def test_a_websocket_keeps_its_turn_among_the_requests_that_were_sent_during_it(tmp_path):
    def make(step):
        def converse(peer):
            for _ in peer:
                counts.append(step)
                peer.send({"count": sum(counts)})
        counts = []
        return Server(socket_server(converse, lambda _: {"count": sum(counts)}))

    with make(1) as old, Recorder(tmp_path, old.port) as recorder:
        with open_socket(recorder.port) as peer:
            for _ in range(2):
                peer.send({"add": 1})
                peer.receive()
                (client := Client(recorder.port))("/count")
                client.close()
    with make(1) as right, make(2) as wrong:
        assert follow(tmp_path, right)["passed"]
        assert [index for index, _, _ in follow(tmp_path, wrong).places()] == [1, 1, 2, 3]


def test_http2_is_played_as_that(tmp_path):
    (tmp_path / "page").write_text("one")
    with nghttpd(tmp_path) as port:
        with Recorder(tmp_path, port) as recorder:
            for _ in range(2):
                subprocess.run(["curl", "-sfo", os.devnull, "--http2-prior-knowledge",
                                f"http://127.0.0.1:{recorder.port}/page"], check=True)
        assert follow(tmp_path, port)["passed"]
    (tmp_path / "page").unlink()
    with nghttpd(tmp_path) as port:
        assert follow(tmp_path, port).places() == [(1, None, "value"), (2, None, "value")]


def test_a_host_that_speaks_tls_is_verified(tmp_path):
    write_rounds(tmp_path, *[[(get("/"), answer({}))]] * 2)
    with TlsServer(lambda _: {}) as new:
        assert follow(tmp_path, new.address, flags=["--ca", authority()])["passed"]
        run = ofcap("replay", "--follow", "--dir", tmp_path, "--to", new.address, status=2)
    assert "TLS handshake" in run.stderr


def test_nobody_waits_for_a_host_once_the_capture_has_ended(tmp_path):
    write_rounds(tmp_path, *[[(get("/"), answer({}))] * 6] * 50)
    with Upstream(listening=False) as down, Upstream() as hung:
        run = ofcap("replay", "--follow", "--dir", tmp_path, "--to", down.port, status=2)
        result = follow(tmp_path, hung.port, flags=["--timeout", 0.02])
    assert "cannot connect" in run.stderr
    assert "timed out" in result.errors and not result["caught_up"] and not result["passed"]


def test_a_hosts_captures_are_rotated_and_pruned(tmp_path):
    body = {"text": "long " * 300}
    write_rounds(tmp_path, *[[(get("/"), answer(body))]] * 4)
    (folder := tmp_path / "raw" / "replays").mkdir()
    for number in range(25):
        (old := folder / f"old-{number}.ofcap").touch()
        os.utime(old, (time.time() - 3600,) * 2)
    with Server(lambda _: body) as new:
        assert follow(tmp_path, new, flags=["--rotate", "1K"])["passed"]
    names = [path.name for path in folder.iterdir()]
    assert len(names) == 21 and sum(not name.startswith("old-") for name in names) == 4


def test_a_cause_that_goes_on_is_counted_and_not_listed(tmp_path):
    write_rounds(tmp_path, *[[(get("/n"), answer({"n": 1}))] * 300] * 4,
                 [(get("/late"), answer({"late": 1}))])
    with Server(lambda asked: {asked.target[1:]: 2}) as new:
        result = follow(tmp_path, new)
    assert result["transactions"] == sum(item["count"] for item in result["differences"]) == 1201
    assert len(result["differences"]) == 1001 and result.places()[-1][1] == "/late"
    assert [row["different"] for row in result["endpoints"]] == [1200, 1]


def shadow_a_long_day(folder, rounds):
    """Each visitor gets a cookie and ids. Gives the heap's size at each round's end, in KiB."""
    def visit():
        return {"ids": [secrets.token_hex(8) + "-" * 1000 for _ in range(4)]}

    def balance(token):
        return get("/balance", token), answer({"balance": 0})

    def serve(asked):
        if asked.target == "/visit":
            return reply(visit(), headers={"Set-Cookie": f"sid={secrets.token_hex(16)}"})
        status = Path(f"/proc/{shadow.process.pid}/status").read_text()
        sizes.append(int(re.search(r"RssAnon:\s+(\d+)", status)[1]))
        return bank(asked)

    idle, busy = secrets.token_hex(16), secrets.token_hex(16)
    write_rounds(folder, [login(idle), login(busy), balance(idle)], *(
        [*((get("/visit"), answer(visit(), f"Set-Cookie: sid={secrets.token_hex(16)}"))
           for _ in range(40)), balance(busy)] for _ in range(rounds)), [balance(idle)])
    with (folder / "ofcap.ini").open("a") as rules:
        rules.write("[compare]\nvolatile = /ids/*\n")
    bank, sizes = Bank(), []
    with Server(serve) as new, Follower(folder, new, flags=["--json", "--remember", 20]) as shadow:
        assert shadow.result(patience=120)["passed"]
    return sizes


def test_an_old_token_is_still_carried_and_memory_stays_level(tmp_path):
    sizes = shadow_a_long_day(tmp_path, 5 if SANITISED else 75)
    # A sanitizer keeps what is freed. With the default --remember, it grows by 5 MiB here.
    assert SANITISED or sizes[-1] - max(sizes[:33]) < 2 * 1024, sizes


def test_writes_that_overlapped_or_are_sampled_may_draw_other_numbers(tmp_path):
    def order(item):
        return request("/orders", JSON, body=json.dumps({"item": item}))

    def made(number):
        return answer({"id": number}, f"Location: /orders/{number}")

    def record(folder, overlaps):
        with CaptureWriter(folder / "raw" / "live.ofcap") as capture:
            ann, bob = capture.open(), capture.open()
            events = [(ann, CLIENT, order("tea")), (bob, CLIENT, order("jam")),
                      (ann, SERVER, made(2)), (bob, SERVER, made(1))]
            for event in events if overlaps else sorted(events, key=lambda event: event[0]):
                capture.data(*event)
            capture.time_us += 5_000_000
            capture.conversation((get("/orders/2"), answer({"id": 2, "item": "tea"})))
        return folder

    def shop(**numbers):
        def serve(asked):
            if asked.method == "GET":
                return {"id": 1, "item": "tea"} if asked.target == "/orders/1" else reply({}, 404)
            number = numbers[json.loads(asked.body)["item"]]
            return reply({"id": number}, headers={"Location": f"/orders/{number}"})
        return Server(serve)

    together, in_turn = record(tmp_path / "a", True), record(tmp_path / "b", False)
    with shop(tea=1, jam=2) as right, shop(tea=7, jam=7) as wrong:
        assert follow(together, right)["passed"]
        assert (2, "/id", "id") in follow(together, wrong).places()
        assert not follow(in_turn, right)["passed"]
        assert follow(in_turn, right, flags=["--sample", "50%"])["passed"]


def test_an_operation_that_hangs_costs_the_whole_timeout_once(tmp_path):
    write_rounds(tmp_path, *[[(get("/hang"), answer({}))]] * 2)
    with Upstream() as hung:
        result = follow(tmp_path, hung.port, flags=["--timeout", 1])
    first, second = (item["note"] for item in result["differences"])
    assert "after 1 s" in first and "after 0.25 s" in second
    assert result.errors.count("timed out") == 1


def test_random_values_that_are_hidden_are_described(tmp_path):
    recorded, own = "6f1c2a9e-53b7-4d08-9c41-e7a2b5d83f60", "9f86d081884c7d659a2feaa0"
    write_rounds(tmp_path, [(get("/"), answer({"ref": recorded}))])
    with Server(lambda _: {"ref": own}) as new:
        result = follow(tmp_path, new)
    assert "hidden here are a UUID and a word of 24 hex digits" in result.errors
    assert result["differences"][0]["note"].count("hidden here") == 1
    assert own not in result.errors + result.text and "which has ended" in result.errors


@pytest.mark.parametrize("rounds", range(12, 18))
def test_a_secret_inside_a_header_that_keeps_coming_is_not_forgotten(tmp_path, rounds):
    cookie = "Cookie: prefs=%7B%22password%22%3A%22tiger42lily%22%7D"
    write_rounds(tmp_path, *([(request("/a", f"X-Api-Key: {secrets.token_hex(16)}", cookie,
                                       method="GET"), answer({}))] for _ in range(rounds)),
                 [(get("/last"), answer({"note": "none"}))], *[[(get("/z"), answer({}))]] * 3)
    answers = {"/last": {"note": "was tiger42lily"}}
    with Server(lambda asked: answers.get(asked.target, {})) as new:
        result = follow(tmp_path, new, flags=["--remember", 2])
    assert len(result["differences"]) == 1 and "tiger42lily" not in result.errors + result.text


def test_paths_without_end_make_few_operations(tmp_path):
    words = "red green blue pink grey brown".split()
    paths = [f"/{first}/{second}" for first in words for second in words]
    write_rounds(tmp_path, [(get(path), answer({})) for path in [*paths, paths[0]]])
    with Server(lambda _: {}) as new:
        result = follow(tmp_path, new, flags=["--remember", 7])
    counts = {row["endpoint"]: row["same"] for row in result["endpoints"]}
    assert len(counts) == 7 and counts["GET /red/red"] == 2 and sum(counts.values()) == 37
