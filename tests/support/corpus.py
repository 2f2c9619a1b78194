"""Reading corpus lines, each checked against the published schema."""

import base64
import json

from jsonschema import Draft202012Validator

from support.program import ROOT, extract

SCHEMA = json.loads((ROOT / "docs" / "corpus.schema.json").read_text())
VALIDATOR = Draft202012Validator(SCHEMA)


def valid_extract(folder, *arguments, status=0):
    lines = extract(folder, *arguments, status=status)
    for line in lines:
        VALIDATOR.validate(line)
    return lines


def body_bytes(message):
    if message["body_encoding"] == "base64":
        return base64.b64decode(message["body"], validate=True)
    return message["body"].encode()


def payload_bytes(message):
    """The body after dechunking and before decompression."""
    encoded = message["encoded_body"]
    return body_bytes(message) if encoded is None else base64.b64decode(encoded, validate=True)


def header_bytes(pairs):
    return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in pairs]


def target(request):
    return request["path"] + ("" if request["query"] is None else "?" + request["query"])


def anomaly_kinds(line):
    return [anomaly["kind"] for anomaly in line["anomalies"]]
