"""Protocol Buffers and gRPC's frames, written by hand."""

import struct

from support.capture_file import CLIENT, SERVER
from support.http2 import Peer, data, write_connection


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """A list is a repeated field, and a dict a message."""
    if isinstance(value, list):
        return b"".join(field(number, item) for item in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<d", value)
    value = value.encode() if isinstance(value, str) else encode(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def encode(message):
    if isinstance(message, bytes):
        return message
    return b"".join(field(number, value) for number, value in message.items())


def framed(message, flags=0):
    return struct.pack(">BI", flags, len(encode(message))) + encode(message)


def call(method, request=None, answer=None, metadata=(), trailers=(), status=0, headers=()):
    """For write_calls. A request or an answer that is bytes is all of that side's DATA."""
    return locals()


def write_calls(folder, *calls):
    client, server, steps = Peer(), Peer(), []
    grpc = ("content-type", "application/grpc")
    for stream, one in zip(range(1, 2 * len(calls), 2), calls):
        asked, answered = (side if isinstance(side, bytes) else framed(side or {})
                           for side in (one["request"], one["answer"]))
        ending = [("grpc-status", str(one["status"])), *one["trailers"]]
        head = client.request(stream, one["method"], grpc, *one["metadata"], method="POST",
                              end=False)
        steps += [(CLIENT, head + data(stream, asked)),
                  (SERVER, server.response(stream, grpc, *one["headers"])
                   + data(stream, answered, end=False) + server.block(stream, ending, end=True))]
    write_connection(folder, steps)


def descriptor_set(**messages):
    """Each message is a list of (name, type, more), numbered from 1; `more` is of its descriptor.

    The method /S/Call takes the first message and gives the last.
    """
    types = {"double": 1, "uint64": 4, "bool": 8, "string": 9, "bytes": 12, "sint32": 17}

    def described(number, name, kind, more=None):
        own = {5: types[kind]} if kind in types else {5: 11, 6: f".{kind}"}
        return {1: name, 3: number, **own, **(more or {})}

    first, *_, last = [*messages] * 2
    return encode({1: {
        4: [{1: name, 2: [described(number, *one) for number, one in enumerate(fields, 1)]}
            for name, fields in messages.items()],
        6: {1: "S", 2: {1: "Call", 2: f".{first}", 3: f".{last}"}}}})
