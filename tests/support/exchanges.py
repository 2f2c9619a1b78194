"""Well-formed messages in one call, for tests that are about their content."""

from support.capture_file import write_capture
from support.program import extract


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode("utf-8", "surrogateescape")


def _message(start, headers, body):
    body = as_bytes(body)
    lines = [start, *headers, f"Content-Length: {len(body)}", "", ""]
    return b"\r\n".join(map(as_bytes, lines)) + body


def request(target="/", *headers, body="", method="POST"):
    return _message(as_bytes(method) + b" " + as_bytes(target) + b" HTTP/1.1", headers, body)


def response(body="", *headers, status="200 OK"):
    return _message(b"HTTP/1.1 " + as_bytes(status), headers, body)


def write_rules(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "ofcap.ini").write_bytes(as_bytes(text))


def corpus_of(folder, *exchanges, rules=None):
    """Extract these (request, response) pairs, each on a connection of its own."""
    if rules is not None:
        write_rules(folder, rules)
    write_capture(folder, *([exchange] for exchange in exchanges))
    return extract(folder)
