"""Each client has its own place in the recording."""

import itertools

import pytest

from support import game
from support.program import extract
from support.recorder import Recorder
from support.serving import PASSWORD, Bank, Customer, Serving, bank_visit, corpus_alone, record
from support.stage import Client, reply


@pytest.fixture(scope="module")
def bank(tmp_path_factory):
    folder = record(tmp_path_factory.mktemp("bank"), Bank(), bank_visit)
    with Serving(corpus_alone(folder)) as serving:
        yield serving.port


def test_the_example_client_finishes_twice_from_the_corpus_alone(tmp_path):
    with game.old_server() as port, Recorder(tmp_path, port) as recorder:
        game.visit(recorder.port)
    extract(tmp_path)
    with Serving(corpus_alone(tmp_path)) as serving:
        game.visit(serving.port)
        game.visit(serving.port)
    assert f"Answered {2 * game.VISIT_LENGTH} requests.\nEvery recorded" in serving.messages


def test_a_read_repeats_until_a_write_changes_it(bank):
    customer = Customer(bank).log_in("any-password-1")
    assert [customer.balance() for _ in range(3)] == [100] * 3
    customer.deposit(50)
    assert [customer.balance() for _ in range(3)] == [150] * 3
    customer.deposit(25)
    assert customer.balance() == 175


def test_clients_have_their_own_places_on_any_connection(bank):
    ann, bob = Customer(bank).log_in(), Customer(bank).log_in()
    assert ann.token != bob.token
    ann.deposit(50)
    ann.connection, bob.connection = bob.connection, ann.connection
    assert (bob.balance(), ann.balance()) == (100, 150)


@pytest.mark.parametrize("keeps_token", [False, True])
def test_a_new_login_starts_again(bank, keeps_token):
    customer = Customer(bank).log_in()
    customer.deposit(50)
    earlier = Customer(bank).use({"token": customer.token})
    customer.headers = customer.headers if keeps_token else {}
    assert (customer.log_in().balance(), earlier.balance()) == (100, 150)


def counter():
    state = {"count": 0}

    def answer(request):
        state["count"] += request.method == "POST"
        return state
    return answer


def count_up(ask):
    return [ask("/count")["count"], ask("/count", {})["count"], ask("/count")["count"]]


def test_clients_without_credentials_are_told_apart(tmp_path):
    with Serving(record(tmp_path, counter(), count_up)) as serving:
        first, second = Client(serving.port), Client(serving.port)
        assert first("/count") == second("/count") == {"count": 0}
        first("/count", {})
        assert (first("/count"), second("/count")) == ({"count": 1}, {"count": 0})
        assert count_up(Client(serving.port)) == [0, 1, 1]

        def alone(name):
            return lambda *asked: Client(serving.port)(*asked, headers={"Ofcap-Client": name})
        assert count_up(alone("a")) == count_up(alone("b")) == [0, 1, 1]
        assert alone("a")("/count") == {"count": 1}


def test_a_client_that_connects_for_each_request_is_one_client(tmp_path):
    def once(port):
        return lambda *asked: Client(port)(*asked, headers={"Connection": "close"})

    def visit(port):
        return [*count_up(once(port)), once(port)("/count")["count"], once(port)("/end")["count"]]
    with Serving(record(tmp_path, counter(), lambda client: visit(client.port))) as serving:
        assert visit(serving.port) == visit(serving.port) == [0, 1, 1, 1, 1]


def test_polling_goes_on_and_then_stays(tmp_path):
    states = iter(["queued", "running", "done"])
    record(tmp_path, lambda request: {"job": next(states)},
           lambda client: [client("/job") for _ in range(3)])
    with Serving(tmp_path) as serving:
        client = Client(serving.port)
        assert [client("/job")["job"] for _ in range(4)] == ["queued", "running", "done", "done"]


def test_an_rpc_tells_its_reads_from_its_writes(tmp_path):
    totals = itertools.count()
    total = [next(totals)]

    def answer(request):
        total[0] = next(totals) if b"add" in request.body else total[0]
        return {"result": total[0]}

    def calls(client, *methods):
        return [client("/rpc", {"jsonrpc": "2.0", "method": name})["result"] for name in methods]
    record(tmp_path, answer, lambda client: calls(client, "get", "add", "get", "add", "get"))
    with Serving(tmp_path) as serving:
        assert calls(Client(serving.port), *"get get get add get get add get".split()) == [
            0, 0, 0, 1, 1, 1, 2, 2]


def test_two_recorded_users_keep_their_own_answers(tmp_path):
    def log_in(port, name):
        return (customer := Customer(port)).use(
            customer("/login", {"user": name, "password": PASSWORD}))

    def visit(client):
        ann, bob = log_in(client.port, "ann"), log_in(client.port, "bob")
        for customer, amount in (ann, 1), (bob, 20), (bob, 20), (ann, 1):
            customer.balance(), customer.deposit(amount)
        ann.balance(), bob.balance()
    with Serving(record(tmp_path, Bank(), visit)) as serving:
        for name, amount in ("bob", 20), ("ann", 1):
            customer = log_in(serving.port, name)
            for times in range(2):
                assert customer.balance() == 100 + times * amount
                customer.deposit(amount)
            assert customer.balance() == 100 + 2 * amount


def test_recordings_that_begin_alike_each_serve_their_own_story(tmp_path):
    for amounts in [5, 7], [5, 9], []:
        def visit(client):
            customer = Customer(client.port).log_in()
            for amount in amounts:
                customer.deposit(amount)
            customer.balance()
        record(tmp_path, Bank(), visit, name=f"of-{sum(amounts)}")
    with Serving(corpus_alone(tmp_path)) as serving:
        for amounts in [], [5, 9], [5, 7]:
            customer = Customer(serving.port).log_in()
            for amount in amounts:
                customer.deposit(amount)
            assert customer.balance() == 100 + sum(amounts)


def test_a_capture_tells_the_right_password_from_the_wrong_one(tmp_path):
    def log_in(client, password):
        client("/login", {"user": "ann", "password": password})
        return client.response.status

    def visit(client):
        assert (log_in(client, "not-the-one-1"), log_in(client, PASSWORD)) == (401, 200)
    with Serving(record(tmp_path, Bank(), visit), "visit") as serving:
        assert [log_in(Client(serving.port), word) for word in (PASSWORD, "not-the-one-1")] == [
            200, 401]


def test_a_request_without_its_token_gets_the_recorded_refusal(tmp_path):
    def visit(client):
        Customer(client.port).log_in().balance()
        client("/balance")
    with Serving(record(tmp_path, Bank(), visit)) as serving:
        assert Client(serving.port)("/balance") == {"error": "who are you?"}
        assert Customer(serving.port).log_in().balance() == 100


def test_a_dropped_request_is_dropped_again(tmp_path):
    def visit(client):
        with pytest.raises(ConnectionError):
            client("/crash")

    def answer(request):
        request.connection.shutdown(2)
        return reply()
    with Serving(record(tmp_path, answer, visit)) as serving:
        visit(Client(serving.port))


def test_a_read_repeats_with_the_cookie_that_it_set(tmp_path):
    count, sid = counter(), "sid=5f0c2a9e7b1d4c3e9a8f"

    def visit(client, repeats=0):
        counts = [client("/count")["count"]]
        jar = {"Cookie": client.header("Set-Cookie")}
        return counts + [client("/count", body, jar)["count"]
                         for body in [None] * repeats + [{}, None]]
    record(tmp_path, lambda request: reply(count(request), headers={"Set-Cookie": sid}), visit)
    with Serving(tmp_path) as serving:
        assert visit(Client(serving.port), 2) == [0, 0, 0, 1, 1]


def test_a_counter_in_a_header_does_not_pick_the_answer(tmp_path):
    def visit(client, *bodies):
        return [client("/count", body, {"X-Seq": str(number)})["count"]
                for number, body in enumerate(bodies or [None, {}, None])]
    with Serving(record(tmp_path, counter(), visit)) as serving:
        assert visit(Client(serving.port), None, None, None, {}, None) == [0, 0, 0, 1, 1]


def test_not_modified_is_only_for_the_present_tag(tmp_path):
    count = counter()

    def answer(request):
        tag = f'"v{count(request)["count"]}"'
        is_held = request.headers["If-None-Match"] == tag
        return reply("" if is_held else tag, 304 if is_held else 200, {"ETag": tag})

    def visit(client, *tags):
        return [client("/", *(["x"] if tag == "write" else [None, tag and {"If-None-Match": tag}]))
                for tag in tags or [None, '"v0"', "write", None]]
    with Serving(record(tmp_path, answer, visit)) as serving:
        assert visit(Client(serving.port), None, '"old"', '"v0"', "write", '"v0"') == [
            "v0", "v0", "", "v1", "v1"]


def test_each_api_key_has_its_own_place(tmp_path):
    def holder(port, key):
        return lambda *asked: Client(port)(*asked, headers={"X-Api-Key": key * 24,
                                                            "Connection": "close"})
    record(tmp_path, counter(), lambda client: count_up(holder(client.port, "a1")))
    with Serving(tmp_path) as serving:
        ann, bob = holder(serving.port, "b2"), holder(serving.port, "c3")
        assert count_up(ann) == [0, 1, 1]
        assert [ask("/count")["count"] for ask in (bob, ann, bob)] == [0, 1, 0]


def test_a_login_that_gives_no_token_starts_again(tmp_path):
    count = counter()

    def visit(client):
        client("/login", {"user": "ann"})
        return count_up(client)
    record(tmp_path, lambda request: {} if request.target == "/login" else count(request), visit)
    with Serving(tmp_path) as serving:
        assert visit(client := Client(serving.port)) == visit(client) == [0, 1, 1]
