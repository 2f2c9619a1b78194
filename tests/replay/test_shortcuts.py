"""A lone host is compared while it is played to, and work that cannot change the verdict is left
out. Each test here fails if one of those shortcuts skips something that matters."""

import socket
import threading
import time

import pytest

from support.stage import NEW, SOURCES, Client, Stage, reply
from support.values import zip_of

either_source = pytest.mark.parametrize("source", SOURCES)


def by_target(answers):
    """`answers(host)` has a list for each target, whose last item repeats. Others get "ok"."""
    def make(host):
        left = answers(host)

        def answer(request):
            queue = left.get(request.target, [reply("ok")])
            return queue.pop(0) if len(queue) > 1 else queue[0]
        return answer
    return make


def visiting(*targets):
    return lambda client: [client(target) for target in targets]


def lone(stage):
    """With a page, the steps are compared after the run, and every header is parsed."""
    afterwards = stage.replay("--html", stage.folder / "page.html", hosts=[NEW])
    result = stage.replay(hosts=[NEW])
    assert result == afterwards
    return result


def last_target(stage):
    stage.replay(hosts=[NEW])
    return stage.servers[0].requests[-1].target


@either_source
def test_a_value_is_an_id_though_it_is_sent_back_only_later(tmp_path, source):
    make = by_target(lambda host: {
        "/a": [{"mark": "alpha111" if host != NEW else "gamma333"}],
        "/b": [{"mark": "beta2222" if host != NEW else "gamma333"}]})
    visit = visiting("/a", "/b", "/wait", "/wait", "/c?first=alpha111&second=beta2222")
    stage = Stage(tmp_path, make, visit, source, rules="[compare]\nvolatile = /mark\n")
    assert lone(stage).places() == [(2, "/mark", "id")]


def test_a_surplus_counts_though_it_comes_after_its_step_was_compared(tmp_path):
    make = by_target(lambda host: {"/b": [b"junk" * (host == NEW) + reply("ok")]})
    stage = Stage(tmp_path, make, visiting("/a", "/b"))
    assert lone(stage).places() == [(1, "(surplus)", "added")]


@either_source
def test_answers_that_overtake_a_long_poll_are_compared_in_order(tmp_path, source):
    def make(host):
        released = threading.Event()

        def answer(request):
            if request.target == "/poll":
                polling.set()
                released.wait()
            elif request.target == "/release":
                released.set()
            return {"n": host == NEW and request.target in ("/poll", "/2", "/7")}
        return answer

    def visit(client):
        other = Client(client.port)
        other.connection.request("GET", "/poll")
        polling.wait()
        visiting(*(f"/{n}" for n in range(2, 10)), "/release")(client)
        other.connection.getresponse().read()
        other.close()

    polling = threading.Event()
    result = lone(Stage(tmp_path, make, visit, source))
    assert [index for index, *_ in result.places()] == [1, 2, 7]


def test_a_repeated_body_binds_again_under_another_path(tmp_path):
    make = by_target(lambda host: {"/orders": [[7]], "/users": [[7], [8 if host == NEW else 7]]})
    stage = Stage(tmp_path, make, visiting("/orders", "/users", "/users", "/users/7"))
    assert last_target(stage) == "/users/7"


def test_a_repeated_body_binds_its_time_again(tmp_path):
    then, other = "2020-03-04T05:06:07Z", "2020-03-04T09:09:09Z"
    make = by_target(lambda host: {
        "/a": [{"at": then}, {"at": other if host == NEW else then}, {"at": then}]})
    stage = Stage(tmp_path, make, visiting("/a", "/a", "/a", f"/b?at={then}"))
    assert last_target(stage) == f"/b?at={then}"


@pytest.mark.parametrize("body", [
    {"a": [1], "b": [{"c": {"d": [[[[{"id": "k7f3a9c21"}]]]]}}]},
    {"a": {"k7f3a9c21": {}}},
    {"a": ['{"id": "k7f3a9c21"}']}], ids=["deep", "key", "in a string"])
def test_an_id_keeps_the_value_that_an_unchanged_body_gave_it(tmp_path, body):
    make = by_target(lambda host: {
        "/a": [body], "/b": [{"mark": "m5d2b8e47" if host == NEW else "k7f3a9c21"}]})
    stage = Stage(tmp_path, make, visiting("/a", "/b", "/c/k7f3a9c21"))
    assert last_target(stage) == "/c/k7f3a9c21"


def test_an_unchanged_header_still_binds_its_id(tmp_path):
    make = by_target(lambda host: {"/a": [
        reply("", headers={"X-Item-Id": "item1111", "X-Noise": host}),
        reply("", headers={"X-Item-Id": "item2222" if host == NEW else "item1111"})]})
    rules = "[compare]\nvolatile = X-Item-Id\nvolatile = X-Noise\n"
    stage = Stage(tmp_path, make, visiting("/a", "/a"), rules=rules)
    assert lone(stage).places() == [(2, "X-Item-Id", "id")]


@pytest.mark.parametrize("recorded, new", [
    ([("A", "1"), ("B", "2")], [("A", "1"), ("B", "3")]),
    ([("A", "1"), ("a", "2")], [("A", "1"), ("a", "3")]),
    ([("A", "1"), ("B", "2")], [("B", "2"), ("A", "1")]),
    ([("A", "1"), ("B", "2")], [("a", "1"), ("B", "2")]),
    ([("Set-Cookie", "a=; Path=/"), ("B", "2")], [("Set-Cookie", "a=; Path=/"), ("B", "3")]),
    ([("X-Id", "item1111"), ("Link", "</a/item1111>")],
     [("X-Id", "item2222"), ("Link", "</a/item1111>")])])
def test_headers_are_judged_as_if_all_were_parsed(tmp_path, recorded, new):
    make = by_target(lambda host: {"/": [reply("", headers=new if host == NEW else recorded)]})
    lone(Stage(tmp_path, make))


def test_a_request_that_was_read_ahead_gets_the_time_again(tmp_path):
    def visit(client):
        now = time.time_ns() // 1_000_000
        client("/a")
        client("/b", headers={"X-Sent": "12"})
        client("/b", headers={"X-Sent": now})
        client("/b", headers={"X-Sent": now})
        client(f"/c?t={now}")

    stage = Stage(tmp_path, by_target(lambda host: {}), visit)
    stage.replay(hosts=[NEW], status=0)
    recorded, played = stage.recorded.requests, stage.servers[0].requests
    assert all(played[i].headers["X-Sent"] > recorded[i].headers["X-Sent"] for i in (2, 3))
    assert played[4].target > recorded[4].target


def test_an_unchanged_list_is_out_of_order_once_its_ids_have_changed_places(tmp_path):
    def answers(host):
        first, second = ("item2222", "item1111") if host == NEW else ("item1111", "item2222")
        return {"/a": [{"id": first}], "/b": [{"id": second}],
                "/list": [[{"id": "item1111"}, {"id": "item2222"}]]}

    stage = Stage(tmp_path, by_target(answers), visiting("/a", "/b", "/list"),
                  rules="[compare]\nvolatile = /id\n")
    assert lone(stage).places() == [(3, "", "order")]


def slow_to_compare(pages):
    """Under a rule, even equal bodies are parsed. Each page takes a tenth of a second or so."""
    page = "<html>" + "<p class=a>b</p>" * 15_000
    return reply(zip_of({f"{number}.html": page for number in range(pages)}),
                 content_type="application/zip")


def beside_an_idle_connection(folder, make, visit):
    def visit_all(client):
        (other := Client(client.port))("/first")
        visit(client)
        other("/last")
        other.close()

    return Stage(folder, make, visit_all, "capture", "[compare]\nignore = X-Noise\n")


def test_a_close_is_seen_though_it_comes_while_a_step_could_be_compared(tmp_path):
    slow = slow_to_compare(2)

    def make(host):
        def answer(request):
            if request.target != "/slow":
                return {}
            request.connection.sendall(slow)
            if host == NEW:  # it closes as nginx does, and reads on
                time.sleep(0.005)
                request.connection.shutdown(socket.SHUT_WR)
                closed.append(time.monotonic())
                while request.connection.recv(1 << 20):
                    written.append(time.monotonic())
            return b""
        return answer

    closed, written = [], []
    stage = beside_an_idle_connection(
        tmp_path, make, lambda client: (client("/slow"), client("/b", "x" * 200_000)))
    result = stage.replay(hosts=[NEW])
    # On a busy machine the close may come too late for any client.
    assert result["passed"] or written[0] - closed[0] < 0.02


def test_the_time_of_comparing_is_not_taken_from_a_wait(tmp_path):
    def leave_a_stream(client):
        visiting(*["/a"] * 13, "/slow")(client)  # by then, no request pauses before it is sent
        client.connection.request("GET", "/stream")
        with client.connection.getresponse() as response:
            response.read(2)
        client.close()

    stream = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\na\n\r\n"
    answers = {"/slow": [slow_to_compare(16)], "/stream": [stream]}
    stage = beside_an_idle_connection(tmp_path, by_target(lambda host: answers), leave_a_stream)
    assert stage.replay(hosts=[NEW]).places() == []
