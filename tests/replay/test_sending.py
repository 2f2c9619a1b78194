"""What reaches a host: which bytes, on which connections, in which order, and how often."""

import json
import socket
import stat
import threading
import time

import pytest

from support.program import corpus_path, extract, ofcap
from support.recorder import (PATIENCE, Upstream, connect, receive, receive_rest,
                              record_conversations, reset)
from support.stage import NEW, OLD, RECORDED, SOURCES, Client, Closing, Server, Stage, canned, reply

ODD = (b"POST  /a?t=ref-000000 HTTP/1.1\nhost:app.test \nX-Ref:\t ref-000000\n"
       b"Transfer-Encoding: chunked\n\n3;x=y\r\nabc\r\n002\r\nde\r\n0\r\nX-T: 1\r\n\r\n")


def get(path):
    return b"GET /%s HTTP/1.1\r\nHost: app.test\r\n\r\n" % path.encode()


def exchange(port, *requests):
    with connect(port) as connection:
        for request in requests:
            connection.sendall(request)
            connection.recv(1 << 16)


def targets(server):
    return [request.target for request in server.requests]


@pytest.mark.parametrize("flags, ref", [([], b"ref-222222"), (["--exact"], b"ref-000000")])
def test_a_captured_request_keeps_its_odd_bytes(tmp_path, flags, ref):
    def make(host):
        return lambda request: {"ref": "ref-" + str(host) * 6}

    stage = Stage(tmp_path, make, lambda client: exchange(client.port, get("a"), ODD), "capture")
    stage.replay(*flags, status=0)
    sent = [request.wire for request in stage.servers[1].requests]
    assert sent == [get("a"), ODD.replace(b"ref-000000", ref)]
    assert stage.servers[0].requests[1].headers["Host"].strip() == "app.test"


def test_only_the_named_hosts_are_connected_to(tmp_path):
    with Server(lambda request: {}) as bystander:
        url = f"http://127.0.0.1:{bystander.port}/"
        answer = reply("", 302, {"Location": url})
        stage = Stage(tmp_path, canned(answer, answer), lambda client: client(url))
        stage.replay(status=0)
    assert not bystander.connections
    assert [len(server.connections) for server in stage.servers] == [1, 1]


@pytest.mark.parametrize("source", SOURCES)
def test_requests_on_new_connections_keep_their_order(tmp_path, source):
    def make(host):
        done = []

        def answer(request):
            time.sleep(0.03 if request.method == "POST" else 0)
            done.append(request.method)
            return done
        return answer

    def visit(client):
        for method in "POST", "GET", "DELETE":
            client("/", method=method)
            client.close()

    stage = Stage(tmp_path, make, visit, source)
    stage.replay(hosts=[NEW], status=0)
    assert len(stage.servers[0].connections) == 3


def test_a_long_poll_is_not_waited_for(tmp_path):
    def make(host):
        polling, published = threading.Event(), threading.Event()

        def answer(request):
            mine = polling if request.target == "/poll" else published
            other = published if mine is polling else polling
            mine.set()
            return other.wait(PATIENCE)
        make.polling = polling
        return answer

    def visit(client):
        client.connection.request("GET", "/poll")
        make.polling.wait(PATIENCE)
        Client(client.port)("/publish")
        client.connection.getresponse().read()

    Stage(tmp_path, make, visit).replay("--timeout", 10, hosts=[NEW], status=0)


def in_background(work):
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread


def test_pipelined_requests_go_out_before_any_answer(tmp_path):
    requests, answers = get("1") + get("2") + get("3"), reply("1") + reply("2") + reply("3")
    capture = record_conversations(tmp_path, [("client", requests), ("server", answers)])
    with Upstream() as host:
        def serve():
            with host.accept() as connection:
                if receive(connection, len(requests)) == requests:
                    connection.sendall(answers)
        in_background(serve)
        ofcap("replay", capture, "--dir", tmp_path, "--to", host.port, "--timeout", 10)


def test_a_body_waits_for_100_continue(tmp_path):
    head = b"PUT / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 2\r\n\r\n"
    go_on = b"HTTP/1.1 100 Continue\r\n\r\n"
    steps = [("client", head), ("server", go_on), ("client", b"hi"), ("server", reply("ok"))]
    capture = record_conversations(tmp_path, steps)
    with Upstream() as host:
        def serve():
            with host.accept() as connection:
                if connection.recv(1 << 16) == head:
                    connection.sendall(go_on)
                    connection.sendall(reply("ok" if receive(connection, 2) == b"hi" else "no"))
        in_background(serve)
        ofcap("replay", capture, "--dir", tmp_path, "--to", host.port)


def three(client):
    for target in "/1", "/2", "/3":
        client(target, {})


@pytest.mark.parametrize("announced", [True, False])
def test_a_host_that_closes_after_each_answer_is_reconnected_to(tmp_path, announced):
    def make(host):
        def answer(request):
            if host == RECORDED:
                return reply("ok")
            # Corked, the answer and the close leave together, however busy the machine is.
            request.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_CORK, 1)
            return Closing(reply("ok", headers={"Connection": "close"} if announced else {}))
        return answer

    stage = Stage(tmp_path, make, three)
    stage.replay(hosts=[NEW], status=0)
    assert targets(stage.servers[0]) == ["/1", "/2", "/3"]


@pytest.mark.parametrize("ending", ["close", "reset", "silence"])
def test_a_request_without_an_answer_is_not_sent_twice(tmp_path, ending):
    def make(host):
        def answer(request):
            if host == RECORDED or request.target != "/2":
                return reply("ok")
            if ending == "reset":
                reset(request.connection)
            return b"" if ending == "silence" else Closing(b"")
        return answer

    stage = Stage(tmp_path, make, three)
    result = stage.replay("--timeout", 1 if ending == "silence" else 30, hosts=[NEW], status=1)
    assert result.places() == [(2, None, "missing")]
    assert {"silence": "timed out"}.get(ending, ending) in result["differences"][0]["note"]
    assert targets(stage.servers[0]) == ["/1", "/2", "/3"]


def test_a_host_that_stops_answering_is_given_up(tmp_path):
    stage = Stage(tmp_path, canned(reply("ok"), b""), lambda c: [c("/") for _ in range(40)])
    result = stage.replay("--timeout", 0.05, hosts=[NEW], status=1)
    assert len(result["differences"]) == 40 and len(stage.servers[0].requests) <= 5
    assert result["endpoints"][0]["not_reached"] == 35


def test_a_recorded_silence_is_expected_again(tmp_path):
    def visit(client):
        exchange(client.port, get("crash"))

    stage = Stage(tmp_path, canned(Closing(b""), Closing(b""), reply("ok")), visit)
    stage.replay(hosts=[RECORDED], status=0)
    assert stage.replay().places() == [(1, None, "added")]


def stream_to_the_close(*events):
    return b"HTTP/1.1 200 Fine\r\n\r\n" + b"".join(b"data: %d\n\n" % n for n in events)


def stream_in_chunks(*events):
    chunks = b"".join(b"9\r\ndata: %d\n\n\r\n" % n for n in events)
    return b"HTTP/1.1 200 Fine\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks


@pytest.mark.parametrize("stream", [stream_to_the_close, stream_in_chunks])
def test_a_stream_is_compared_as_far_as_the_client_listened(tmp_path, stream):
    stage = Stage(tmp_path, canned(stream(1, 2), stream(1, 2, 3), stream(1, 5, 3)),
                  lambda client: exchange(client.port, get("events")))
    # Neither host ends its stream, so waiting for the end would outlast the test's patience.
    result = stage.replay("--timeout", 3600)
    assert result.places() == [(1, "line 3", "value")]
    assert not result["drift"]
    stage.replay("--timeout", 3600, hosts=[OLD], status=0)


def test_a_client_that_half_closed_heard_the_whole_answer(tmp_path):
    def make(host):
        def answer(request):
            if host == RECORDED:
                receive_rest(request.connection)
            return Closing(stream_to_the_close(*range(3 if host == NEW else 2)))

        return answer

    def visit(client):
        with connect(client.port) as connection:
            connection.sendall(get("all"))
            connection.shutdown(socket.SHUT_WR)
            receive_rest(connection)

    stage = Stage(tmp_path, make, visit)
    assert json.loads(corpus_path(tmp_path).read_text())["closed_by"] == "client"
    stage.replay(hosts=[OLD], status=0)
    assert stage.replay(hosts=[NEW]).places() == [(1, "line 5", "added")]


def test_large_bodies_go_both_ways(tmp_path):
    body = bytes(range(256)) * 20_000
    stage = Stage(tmp_path, lambda host: lambda request: reply(request.body),
                  lambda client: client("/", body), "capture")
    stage.replay(hosts=[NEW], status=0)
    assert stage.servers[0].requests[0].body == body


def test_speed_keeps_the_recorded_waits(tmp_path):
    stage = Stage(tmp_path, canned({}, {}), lambda client: [client("/"), client("/")])
    first, second = map(json.loads, corpus_path(tmp_path).read_text().splitlines())
    second["t_ms"] = first["t_ms"] + 3_600_000
    corpus_path(tmp_path).write_text(f"{json.dumps(first)}\n{json.dumps(second)}\n")
    stage.replay(hosts=[NEW], status=0)
    started = time.monotonic()
    stage.replay("--speed", 12_000, hosts=[NEW], status=0)
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize("flags, sent", [
    ([], ["/1", "/2", "/3"]),
    (["--capture", "later"], ["/3"]),
    (["--index", "2-3"], ["/2", "/3"]),
    (["--host", "OTHER.test"], ["/2"]),
])
def test_flags_select_what_is_sent(tmp_path, flags, sent):
    ok = ("server", reply("ok"))
    other = get("2").replace(b"app.test", b"other.test:81")
    record_conversations(tmp_path, [("client", get("1")), ok, ("client", other), ok], name="early")
    record_conversations(tmp_path, [("client", get("3")), ok], name="later")
    extract(tmp_path)
    with Server(lambda request: reply("ok")) as server:
        run = ofcap("replay", "--dir", tmp_path, "--to", server.port, "--json", *flags)
    assert (targets(server), json.loads(run.stdout)["transactions"]) == (sent, len(sent))


def test_each_hosts_traffic_is_kept_privately(tmp_path):
    stage = Stage(tmp_path, canned(*({"n": n} for n in range(3))))
    stage.replay(status=0)
    kept = list((tmp_path / "raw" / "replays").iterdir())
    assert {stat.S_IMODE(path.stat().st_mode) for path in kept} == {0o600}
    lines = [json.loads(ofcap("extract", "--dir", tmp_path, path, "-o", "-").stdout)
             for path in kept]
    assert {line["response"]["body"] for line in lines} == {'{"n": 1}', '{"n": 2}'}
    assert len(extract(tmp_path)) == 1


def test_an_imported_request_is_rebuilt_for_http_1(tmp_path):
    request = {"method": "POST", "url": "https://app.test/a?b=1", "httpVersion": "h2",
               "headers": [{"name": ":authority", "value": "app.test"}],
               "postData": {"mimeType": "text/plain", "text": "hello"}}
    response = {"status": 200, "httpVersion": "h2", "headers": [], "content": {"text": "ok"}}
    entry = {"startedDateTime": "2020-01-01T00:00:00Z", "request": request, "response": response}
    (tmp_path / "a.har").write_text(json.dumps({"log": {"entries": [entry]}}))
    ofcap("import", "--dir", tmp_path, tmp_path / "a.har")
    with Server(lambda request: reply("ok")) as server:
        ofcap("replay", "a", "--dir", tmp_path, "--to", server.port)
        refusal = ofcap("replay", "a", "--dir", tmp_path, "--to", server.port, "--exact", status=2)
    [sent] = server.requests
    assert sent.wire.startswith(b"POST /a?b=1 HTTP/1.1\r\n")
    assert (sent.headers["Host"], sent.body) == ("app.test", b"hello")
    assert "--exact" in refusal.stderr


@pytest.mark.parametrize("flags, cause", [
    (["--exact"], "--exact needs the wire's bytes"),
    (["--index", "9"], "nothing to replay"),
    (["--timeout", "soon"], "--timeout takes seconds"),
    (["--speed", "-1"], "--speed takes a factor"),
    (["--secret", "hunter2"], "--secret takes NAME=VALUE"),
    (["--to", "1", "--to", "2"], "once or twice"),
    (["--junit", "/dev/null/report.xml"], "report.xml"),
])
def test_a_mistake_is_named_before_anything_is_sent(tmp_path, flags, cause):
    stage = Stage(tmp_path, canned({}, {}))
    run = stage.run(*flags, hosts=[NEW], status=2)
    assert cause in run.stderr and len(run.stderr.splitlines()) == 1
    assert not stage.servers[0].connections


def test_nothing_passes_by_default(tmp_path):
    stage = Stage(tmp_path, canned({}, {}))
    assert "--to" in stage.run(hosts=[], status=2).stderr
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        run = stage.run("--to", port, hosts=[NEW], status=2)
    assert f"cannot connect to 127.0.0.1:{port}" in run.stderr
    corpus_path(tmp_path).write_text("")
    assert "transactions.jsonl" in stage.run(hosts=[NEW], status=2).stderr


def test_a_recording_without_answers_does_not_pass(tmp_path):
    capture = record_conversations(tmp_path, [("client", get("a"))])
    with Server(lambda request: {}) as server:
        run = ofcap("replay", capture, "--dir", tmp_path, "--to", server.port, status=1)
    assert "no answer to compare with" in run.stdout


def test_requests_behind_an_announced_close_go_on_a_new_connection(tmp_path):
    steps = [("client", get("1") + get("2") + get("3")), ("server", reply("ok") * 3)]
    capture = record_conversations(tmp_path, steps)
    with Server(lambda request: Closing(reply("ok", headers={"Connection": "close"}))) as server:
        ofcap("replay", capture, "--dir", tmp_path, "--to", server.port)
    assert targets(server) == ["/1", "/2", "/3"]
