"""The rewrite is asked first, and values cross between it and the recording."""

import itertools
import re
import sys
from contextlib import closing
from http.client import HTTPConnection, IncompleteRead

import pytest

from support import game
from support.names import MovingName
from support.program import extract
from support.recorder import PATIENCE, Recorder, Upstream, wait_until
from support.serving import PASSWORD, Bank, Customer, Serving, bank_visit, corpus_alone, record
from support.stage import Client, Closing, Server, reply


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = record(tmp_path_factory.mktemp("bank"), bank := Bank(), bank_visit)
    corpus_alone(folder)
    return folder, bank


def who_answered(serving):
    return re.findall(r"^(\S+) +\d{3}  [A-Z]+ /(\w+)", serving.messages, re.M)


@pytest.mark.parametrize("written", [
    [], ["login"], ["login", "deposits"], ["login", "deposits", "balance"],
    ["login", "deposits", "receipts"], ["login", "deposits", "balance", "receipts", "refresh"]],
    ids="+".join)
def test_the_client_finishes_however_much_is_written(folder, written):
    with Server(Bank(first_id=7, paths=written)) as new:
        with Serving(folder[0] / "clone", "--upstream", new.port) as serving:
            bank_visit(serving), bank_visit(serving)
    log = who_answered(serving)
    assert len(log) == len(new.requests) == 16
    assert all(who == (str(new.port) if path in written else "recording") for who, path in log)


def test_a_write_with_other_values_moves_the_client_if_the_upstream_takes_it(folder):
    with Server(Bank(first_id=7, paths=["login", "deposits"])) as new:
        with Serving(folder[0], "--upstream", new.port) as serving:
            for _ in range(2):
                customer = Customer(serving.port)
                customer.use(customer("/login", {"user": "bob", "password": PASSWORD}))
                assert customer.balance() == 100
                number = customer.deposit(51)["id"]
                assert customer.balance() == 150
                assert customer(f"/receipts/{number}")["depositId"] == number


def test_the_upstream_gets_the_recorded_token_for_one_that_the_recording_gave(folder):
    new = Bank(paths=["balance"])
    new.balances = dict.fromkeys(folder[1].balances, 3)
    with Server(new) as server, Serving(folder[0], "visit", "--upstream", server.port) as serving:
        customer = Customer(serving.port).log_in()
        assert customer.token not in new.balances and customer.balance() == 3
    assert not any(token in serving.messages for token in [customer.token, *new.balances])


def test_other_statuses_fall_back_only_if_they_are_named(folder):
    with Server(lambda request: reply("gone", 404)) as new:
        with Serving(folder[0], "--upstream", new.port) as serving:
            assert Client(serving.port)("/balance") == "gone"
        with Serving(folder[0], "--upstream", new.port, "--fallback", "405,404",
                     status=1) as serving:
            assert Customer(serving.port).log_in().balance() == 100
            assert "no match" in Client(serving.port)("/unknown")


def test_an_upstream_that_is_down_is_not_hidden(folder):
    with Upstream(listening=False) as down:
        with Serving(folder[0], "--upstream", down.port) as serving:
            assert "Connection refused" in (client := Client(serving.port))("/balance")
            assert client.response.status == 502
        with Serving(folder[0], "--upstream", down.port, "--fallback", 502) as serving:
            assert Customer(serving.port).log_in().balance() == 100
    assert "Connection refused" in serving.messages


def test_an_upstream_that_has_moved_is_found_but_never_at_this_address(folder, tmp_path):
    name = MovingName(tmp_path, "127.0.0.2")
    with Server(lambda _: {"from": "new"}, ("127.0.0.3", 0)) as new:
        with Serving(folder[0], "--upstream", f"app.test:{new.port}",
                     listen=f"127.0.0.4:{new.port}", env=name.environment) as serving:
            def ask():
                with closing(HTTPConnection("127.0.0.4", new.port, timeout=PATIENCE)) as client:
                    client.request("GET", "/balance")
                    return client.getresponse().status
            name.point_at("127.0.0.4")
            assert ask() == 502
            serving.wait_for("traffic might loop")
            assert ask() == 502
            name.point_at("127.0.0.3")
            wait_until(lambda: ask() == 200)
    assert len(new.requests) == 1


def test_the_upstream_s_links_to_itself_lead_back_here(folder):
    def answer(request):
        link = f"http://127.0.0.1:{new.port}/next"
        return reply({"next": link}, 302, {"Location": link})
    with Server(answer) as new, Serving(folder[0], "--upstream", new.port) as serving:
        link = (client := Client(serving.port))("/balance")["next"]
    assert link == client.header("Location") == f"http://127.0.0.1:{serving.port}/next"


def test_an_upstream_that_breaks_off_does_not_pass_for_whole(folder):
    answers = iter([b"HTTP/1.1 200 O", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"])
    with Server(lambda request: Closing(next(answers))) as new:
        with Serving(folder[0], "--upstream", new.port) as serving:
            assert "without an answer" in (client := Client(serving.port))("/balance")
            with pytest.raises(IncompleteRead):
                client("/balance")


def test_a_named_host_is_started_and_the_example_finishes(tmp_path):
    with game.old_server() as port, Recorder(tmp_path, port) as recorder:
        game.visit(recorder.port)
    extract(tmp_path)
    (tmp_path / "ofcap.ini").write_text(
        f"[host new]\nstart = exec {sys.executable} {game.FOLDER / 'server.py'} --port $PORT\n")
    with Serving(tmp_path, "--upstream", "new", "--fallback", 478) as serving:
        game.visit(serving.port)
    assert [(who, len(list(lines))) for who, lines in itertools.groupby(
        who for who, _ in who_answered(serving))] == [("new", 10), ("recording", 1), ("new", 1)]
