"""JSON calls in one line, and what `ofcap shapes` makes of them."""

import json

from support.capture_file import write_capture
from support.exchanges import request, response
from support.program import ofcap

JSON = "Content-Type: application/json"


def call(line, answer=None, *headers, body=None, status=200, gives=()):
    """`line` is "GET /path"; `answer` and `body` are JSON values, or bytes that go as they are."""
    def encode(value):
        if value is None or isinstance(value, bytes):
            return value or b"", []
        return json.dumps(value), [JSON]

    method, target = line.split(" ")
    sent, sent_type = encode(body)
    given, given_type = encode(answer)
    return (request(target, *sent_type, *headers, body=sent, method=method),
            response(given, *given_type, *gives, status=f"{status} X"))


def shapes_output(folder, calls, *flags):
    return ofcap("shapes", write_capture(folder, calls), "--dir", folder, *flags).stdout


def shapes_of(folder, *calls):
    return json.loads(shapes_output(folder, calls, "--json"))


def names(shapes):
    return {endpoint["name"] for endpoint in shapes["endpoints"]}


def links_of(shapes):
    return {(link["from"]["at"], link["to"]["where"], link["to"]["at"]) for link in shapes["links"]}


def by_name(fields):
    return {field["name"]: field for field in fields}
