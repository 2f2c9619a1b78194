"""`replay --follow` beside a recorder that is still running."""

import json
import signal
import threading
from xml.etree import ElementTree

import pytest

from support.names import MovingName
from support.program import ofcap
from support.recorder import PATIENCE, Recorder, Upstream, wait_until
from support.shadow import PASSWORD, Bank, Follower, log_in
from support.sockets import echo, open_socket, socket_server
from support.stage import Client, Server


def targets(server):
    return [request.target for request in server.requests]


def test_a_regression_is_told_once_while_the_recording_runs(tmp_path):
    flags = ["--json", "--junit", tmp_path / "r.xml", "--html", tmp_path / "r.html"]
    with Server(Bank()) as old, Server(Bank(fee=1)) as new:
        with Follower(tmp_path, new, flags=flags) as shadow:
            shadow.wait_for("waiting for 'ofcap record'")
            with Recorder(tmp_path, old.port) as recorder:
                key = log_in(client := Client(recorder.port))
                wait_until(lambda: new.requests)
                client("/deposit", {"amount": 50}, key)
                client("/balance", headers=key)
                shadow.wait_for("/balance differs")
                client("/balance", headers=key)
                wait_until(lambda: len(new.requests) == 4)
                result = shadow.stop()
                client.close()
    assert result.places() == [(3, "/balance", "value"), (4, "/balance", "value")]
    assert result["differences"][0]["operation"] == "GET /balance"
    assert result.errors.count("/balance differs") == 1
    assert 0 < result["lag_ms"] <= result["most_lag_ms"] and result["caught_up"]
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("failures") == "2"
    shown = result.text + result.errors + (tmp_path / "r.html").read_text()
    for secret in [PASSWORD, *old.answer.balances, *new.answer.balances]:
        assert secret not in shown
    kept, = (tmp_path / "raw" / "replays").iterdir()
    assert ofcap("ls", kept, "--dir", tmp_path).stdout.count("/balance") == 2


def test_it_waits_for_a_header_and_ends_with_a_recorder_that_is_killed(tmp_path):
    (tmp_path / "empty.ofcap").touch()
    with Server(Bank()) as old, Server(Bank()) as new, Recorder(tmp_path, old.port) as recorder:
        with Follower(tmp_path, new, flags=[tmp_path / "empty.ofcap"]) as shadow:
            log_in(client := Client(recorder.port))
            (tmp_path / "link").symlink_to(recorder.path)
            (tmp_path / "link").replace(tmp_path / "empty.ofcap")
            wait_until(lambda: new.requests)
            recorder.kill()
            client.close()
            assert shadow.process.wait(PATIENCE) == 0
            assert "The shadow's lag was" in shadow.output
            assert "1 transaction: 1 same" in shadow.output


def test_a_host_that_is_down_is_waited_for_and_misses_nothing(tmp_path):
    with Server(Bank()) as old, Recorder(tmp_path, old.port) as recorder:
        with Upstream(listening=False) as place, Follower(tmp_path, place.port) as shadow:
            key = log_in(client := Client(recorder.port))
            shadow.wait_for("the shadow waits for it")
            client("/balance", headers=key)
            client.close()
            new = Server(Bank())
            new._listener.close()
            new._listener = place.listener
            place.listener.settimeout(None)
            place.listener.listen()
            with new:
                shadow.wait_for("is up")
                wait_until(lambda: len(new.requests) == 2)
                result = shadow.stop(signal.SIGTERM)
    assert result["passed"] and targets(new) == ["/login", "/balance"]


def test_a_host_that_comes_back_at_another_address_is_found(tmp_path):
    name = MovingName(tmp_path, "127.0.0.2")
    with Server(Bank()) as old, Recorder(tmp_path, old.port) as recorder:
        with Server(Bank(), ("127.0.0.3", 0)) as new:
            with Follower(tmp_path, f"app.test:{new.port}", env=name.environment) as shadow:
                log_in(client := Client(recorder.port))
                client.close()
                shadow.wait_for("the shadow waits for it")
                name.point_at("127.0.0.3")
                shadow.wait_for("is up")
                result = shadow.stop(signal.SIGTERM)
    assert result["passed"] and targets(new) == ["/login"]


@pytest.mark.parametrize("taken", ["server", "recorder"])
def test_a_name_is_not_followed_to_what_is_recorded(tmp_path, taken):
    name = MovingName(tmp_path, "127.0.0.2")
    with Server(Bank()) as old, Recorder(tmp_path, old.port) as recorder:
        port = old.port if taken == "server" else recorder.port
        with Follower(tmp_path, f"app.test:{port}", env=name.environment) as shadow:
            log_in(client := Client(recorder.port))
            client.close()
            shadow.wait_for("the shadow waits for it")
            name.point_at("127.0.0.1")
            shadow.wait_for("its earlier address stays in use")
    assert targets(old) == ["/login"]


def test_a_host_that_hangs_for_a_while_is_not_given_up(tmp_path):
    with Server(lambda _: {}) as old, Recorder(tmp_path, old.port) as recorder:
        client = Client(recorder.port)
        for target in ["/hang"] * 7 + ["/fine"]:
            client(target)
        client.close()
        with Server(lambda asked: b"" if asked.target == "/hang" else {}) as new:
            with Follower(tmp_path, new, flags=["--json", "--timeout", 0.1]) as shadow:
                wait_until(lambda: "/fine" in targets(new))
                assert shadow.stop().errors.count("timed out") == 1


def test_a_signal_ends_it_though_the_host_hangs(tmp_path):
    with Server(Bank()) as old, Recorder(tmp_path, old.port) as recorder, Upstream() as hung:
        log_in(client := Client(recorder.port))
        client.close()
        with Follower(tmp_path, hung.port, flags=["--json", "--timeout", 600]) as shadow:
            with hung.accept():
                result = shadow.stop()
    assert (result["passed"], result["not_played"], result["differences"]) == (False, 1, [])


def test_an_open_poll_or_socket_holds_up_nobody(tmp_path):
    events = [threading.Event(), threading.Event()]

    def make(news):
        def answer(request):
            if request.target == "/poll":
                news.wait(PATIENCE)
            return {"at": request.target}
        return socket_server(echo, answer)

    with Server(make(events[0])) as old, Server(make(events[1])) as new:
        with Recorder(tmp_path, old.port) as recorder, Follower(tmp_path, new) as shadow:
            poller, other = Client(recorder.port), Client(recorder.port)
            (poll := threading.Thread(target=poller, args=["/poll"])).start()
            with open_socket(recorder.port) as peer:
                wait_until(lambda: "/poll" in targets(old))
                peer.send({"say": "hello"})
                peer.receive()
                other("/during")
                wait_until(lambda: "/during" in targets(new))
                events[0].set()
                poll.join()
                wait_until(lambda: "/poll" in targets(new))
                poller("/next")
                other("/after")
                wait_until(lambda: "/after" in targets(new))
                assert "/next" not in targets(new)
                events[1].set()
            poller.close()
            other.close()
            recorder.stop()
            result = shadow.result()
    assert targets(new)[:3] == ["/during", "/poll", "/after"] and "/next" in targets(new)
    assert result["passed"] and sum(row["same"] for row in result["endpoints"]) == 5


def test_the_recorder_is_not_its_own_shadow(tmp_path):
    with Server(Bank()) as old, Recorder(tmp_path, old.port) as recorder:
        log_in(client := Client(recorder.port))
        client.close()
        run = ofcap("replay", "--follow", "--dir", tmp_path, "--to", recorder.port, status=2)
    assert "is the recorder itself" in run.stderr and len(old.requests) == 1


def test_a_signal_before_any_capture_gives_a_verdict_that_is_no_pass(tmp_path):
    with Follower(tmp_path, 9, flags=["--json", "later"]) as shadow:
        shadow.wait_for("no capture later yet")
        shadow.stop()
        assert json.loads(shadow.output)["transactions"] == 0 and shadow.process.returncode == 1


@pytest.mark.parametrize("flags, complaint", [
    (["--sample", "0.5"], "--sample is for a shadow: add --follow"),
    (["--follow", "--sample", "0"], "--sample takes a share"),
    (["--follow", "--sample", "150%"], "--sample takes a share"),
    (["--follow", "--learn"], "does not go with --learn"),
    (["--follow", __file__], "not a"),
])
def test_mistakes_are_named(tmp_path, flags, complaint):
    assert complaint in ofcap("replay", "--dir", tmp_path, "--to", 9, *flags, status=2).stderr
