"""Other projects' traffic, played through a real recorder, against what other parsers found."""

import base64
import hashlib
import json

from support.corpus import payload_bytes, target, valid_extract
from support.program import public_files
from support.recorder import record_conversations

SIDES = {"c": "client", "s": "server"}


def summary(line):
    return {
        "stream": line["conn"] - 1,
        "method": line["request"]["method"],
        "target": target(line["request"]),
        "status": line["response"]["status"],
        "response_body_len": line["response"]["body_len"],
        "response_body_sha256": hashlib.sha256(payload_bytes(line["response"])).hexdigest(),
    }


def test_each_stream_gives_the_expected_transactions(tmp_path):
    expected = json.loads(public_files("expected.json").read_text())
    paths = sorted(public_files("streams").glob("*.json"))
    assert paths
    for path in paths:
        conversations = [
            [(SIDES[side], base64.b64decode(data)) for side, data in steps] + [("server", "fin")]
            for steps in json.loads(path.read_text())
        ]
        record_conversations(tmp_path / path.stem, *conversations)
        lines = valid_extract(tmp_path / path.stem)
        assert list(map(summary, lines)) == expected[f"{path.stem}.pcap"], path.name
        assert all(line["response"]["complete"] for line in lines), path.name
