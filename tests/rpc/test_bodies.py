"""Protocol Buffers as plain bodies and as gRPC-Web, replayed in HTTP/1."""

import base64
import itertools
import time

import pytest

from support.protobuf import encode, framed
from support.stage import NEW, Stage, canned, reply

PROTOBUF = "application/x-protobuf"


def answer(message):
    return reply(encode(message), content_type=PROTOBUF)


def post(client, path, message, content_type=PROTOBUF):
    client(path, encode(message), {"Content-Type": content_type})


def pairs(*keys):
    return {1: [{1: key, 2: "x"} for key in keys]}


@pytest.mark.parametrize("old, new, found", [
    ({1: {2: 5}}, {1: {2: 6}}, [(1, "/1/2", "value")]),
    ({1: 5, 2: "a"}, {2: "a"}, [(1, "/1", "removed")]),
    ({1: 5}, b"", [(1, "/1", "removed")]),
    ({1: 5}, {1: "5"}, [(1, "/1", "type")]),
    ({1: ["a", "b"]}, {1: ["a", "c", "b"]}, [(1, "/1[1]", "added")]),
    ({1: 5, 2: "a"}, {2: "a", 1: 5}, []),
    (pairs("a", "b", "c"), pairs("c", "a", "b"), []),
    (pairs(7, 2, 9), pairs(2, 9, 7), []),
    (pairs(1, 2, 3), pairs(3, 2, 1), [(1, "/1", "order")])])
def test_differences_are_placed_by_field(tmp_path, old, new, found):
    assert Stage(tmp_path, canned(answer(old), answer(new))).replay().places() == found


def test_random_bytes_that_happen_to_parse_are_no_difference(tmp_path):
    ids = [b"\xff" * 8 + b"recorded", b"\xfe" * 8 + b"reference"[:8],
           encode({1: 2**60, 2: b"\xfd" * 4})]
    assert Stage(tmp_path, canned(*(answer({1: one}) for one in ids))).replay()["passed"]


def test_a_short_id_is_carried_by_its_number_and_a_client_s_timestamp_is_moved(tmp_path):
    def make(host):
        ids = itertools.count(3 + 1000 * host)
        return lambda request: answer({1: next(ids), 2: 3}
                                      if "Create" in request.target else {1: 1})

    def visit(client):
        post(client, "/a.S/CreateOrder", {})
        post(client, "/a.S/GetUser", {1: 3})
        post(client, "/a.S/UpdateOrder", {2: {1: 3, 3: 3}, 4: {1: int(time.time()), 2: 999999999}})

    stage = Stage(tmp_path, make, visit)
    stage.replay()
    _, user, order = (request.body for request in stage.servers[-1].requests)
    assert user == encode({1: 3})
    assert order.startswith(encode({2: {1: 3 + 1000 * NEW, 3: 3}}))
    assert not order.endswith(encode({2: 999999999}))


@pytest.mark.parametrize("source", ["capture", "corpus"])
@pytest.mark.parametrize("kind, spell", [("web", bytes), ("web-text", base64.b64encode)])
def test_grpc_web_is_carried_and_compared(tmp_path, kind, spell, source):
    content_type = f"application/grpc-{kind}"

    def make(host):
        def serve(request):
            own = {1: f"order-{host}" * (host + 1)}
            status = 0 if "Create" in request.target or request.body == spell(framed(own)) else 5
            message = framed(own if "Create" in request.target else {2: 10 + (host == NEW)})
            return reply(spell(message + framed(b"grpc-status: %d\r\n" % status, 0x80)),
                         content_type=content_type)
        return serve

    def visit(client):
        post(client, "/a.S/Create", spell(framed({})), content_type)
        post(client, "/a.S/Get", spell(framed({1: "order-0"})), content_type)

    result = Stage(tmp_path, make, visit, source).replay()
    assert result.places() == [(2, "/2", "value")] and not result["drift"]
