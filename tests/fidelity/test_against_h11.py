"""Generated conversations, split at random points and interleaved, read as h11 reads them."""

import tempfile
from pathlib import Path

import h11
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from support.capture_file import CLIENT, SERVER, CaptureWriter
from support.corpus import body_bytes, header_bytes, target, valid_extract

# No name or body here spells a secret's name, so redaction has nothing to do.
names = st.sampled_from([b"Accept", b"accept", b"X-Z", b"x-a", b"Via", b"X-!#$%&'*+.^_`|~9"])
values = st.binary(max_size=12).map(lambda raw: raw.translate(None, b"\0\r\n\v\f").strip(b" \t"))
padding = st.sampled_from([b" ", b"", b" \t "])
fields = st.lists(
    st.builds(lambda *parts: b"%b:%b%b%b\r\n" % parts, names, padding, values, padding), max_size=4
).map(b"".join)
pieces = st.lists(
    st.binary(min_size=1, max_size=20) | st.sampled_from([
        b"0\r\n\r\n", b"HTTP/1.1 200 OK\r\n\r\n", b"GET / HTTP/1.1\r\n\r\n", "é€".encode(),
        300 * b"x",
    ]),
    max_size=4,
)
chunk_sizes = st.sampled_from([b"%x\r\n", b"%X\r\n", b"00%x\r\n", b'%x;a=b;c="d"\r\n'])
methods = st.sampled_from([b"GET", b"POST", b"HEAD", b"PUT", b"QUERY", b"M-SEARCH"])
targets = st.text("/?=&%7e.", max_size=8).map(lambda text: b"/" + text.encode())
reasons = st.sampled_from([b" OK", b" ", b"", b" Pr\xeat", b" Two  words"])


@st.composite
def message_rest(draw, framings, has_body=True):
    """What follows a start line."""
    framing, content, head = draw(st.sampled_from(framings)), draw(pieces), draw(fields)
    body = b"".join(content) if framing != "none" else b""
    if framing == "length":
        head += b"Content-Length: %d\r\n" % len(body)
    if framing == "chunked":
        head += b"Transfer-Encoding: chunked\r\n"
        body = b"".join(draw(chunk_sizes) % len(piece) + piece + b"\r\n" for piece in content)
        body += b"0\r\n" + draw(fields) + b"\r\n"
    return head + draw(fields) + b"\r\n" + (body if has_body else b"")


@st.composite
def exchanges(draw, last):
    method, status = draw(methods), draw(st.sampled_from([200, 201, 204, 304, 461, 512]))
    request = b"%b %b HTTP/1.1\r\nHost: h\r\n" % (method, draw(targets))
    request += draw(message_rest(["none", "length", "chunked"]))
    response = b"".join(
        b"HTTP/1.1 %d%b\r\n%b\r\n" % (interim, draw(reasons), draw(fields))
        for interim in draw(st.lists(st.sampled_from([100, 103]), max_size=2))
    )
    has_body = method != b"HEAD" and status not in (204, 304)
    framings = ["length", "chunked"] + (["close"] if last or not has_body else [])
    response += b"HTTP/1.1 %d%b\r\n" % (status, draw(reasons))
    return request, response + draw(message_rest(framings, has_body))


@st.composite
def conversations(draw):
    return [*draw(st.lists(exchanges(last=False), max_size=2)), draw(exchanges(last=True))]


def read_message(parser):
    """The interim responses, and then the head, body and trailers."""
    interim, head, body = [], None, b""
    while not isinstance(event := parser.next_event(), h11.EndOfMessage):
        if isinstance(event, h11.InformationalResponse):
            interim.append((event.status_code, event.reason, event.headers.raw_items()))
        elif isinstance(event, h11.Data):
            body += event.data
        else:
            assert isinstance(event, (h11.Request, h11.Response)), event
            head = event
    return interim, head, (head.headers.raw_items(), body, event.headers.raw_items())


def as_h11_reads(conversation):
    """h11 gets each direction whole, so it finds the boundaries for itself."""
    server, client = h11.Connection(h11.SERVER), h11.Connection(h11.CLIENT)
    server.receive_data(b"".join(request for request, _ in conversation))
    client.receive_data(b"".join(response for _, response in conversation))
    client.receive_data(b"")
    for number in range(len(conversation)):
        if number:
            server.start_next_cycle()
            client.start_next_cycle()
        _, request, request_content = read_message(server)
        server.send(h11.Response(status_code=204, headers=[]))
        server.send(h11.EndOfMessage())
        client.send(h11.Request(method=request.method, target="/", headers=[("Host", "h")]))
        client.send(h11.EndOfMessage())
        interim, response, response_content = read_message(client)
        yield (request.method, request.target, request_content, interim,
               response.status_code, response.reason, response_content)


def as_ofcap_reads(line):
    def content(message):
        assert message["complete"] and message["body_len"] == len(body_bytes(message))
        return (header_bytes(message["headers"]), body_bytes(message),
                header_bytes(message["trailers"]))

    request, response = line["request"], line["response"]
    interim = [(each["status"], each["reason"].encode("latin-1"), header_bytes(each["headers"]))
               for each in line["interim"]]
    return (request["method"].encode(), target(request).encode(), content(request), interim,
            response["status"], response["reason"].encode("latin-1"), content(response))


def reads(conversation, random):
    """(direction, bytes) pairs. A pipelining client sends everything before the first answer."""
    if random.random() < 0.3:
        conversation = [tuple(map(b"".join, zip(*conversation)))]
    for exchange in conversation:
        for direction, data in zip((CLIENT, SERVER), exchange):
            count = min(random.choice([0, 1, 5, 40]), len(data) - 1)
            cuts = sorted(random.sample(range(1, len(data)), count))
            for start, end in zip([0, *cuts], [*cuts, len(data)]):
                yield direction, data[start:end]


def write_interleaved(path, all_conversations, random):
    with CaptureWriter(path) as capture:
        pending = {capture.open(): list(reads(each, random))[::-1] for each in all_conversations}
        while pending:
            connection = random.choice(list(pending))
            capture.data(connection, *pending[connection].pop())
            if not pending[connection]:
                capture.fin(connection, SERVER)
                capture.close(connection)
                del pending[connection]


@seed(20240229)
@settings(max_examples=40, deadline=None, database=None, phases=[Phase.generate],
          suppress_health_check=list(HealthCheck))
@given(st.lists(conversations(), min_size=1, max_size=3), st.randoms(use_true_random=True))
def test_the_corpus_agrees_with_h11(all_conversations, random):
    with tempfile.TemporaryDirectory() as folder:
        write_interleaved(Path(folder, "raw", "generated.ofcap"), all_conversations, random)
        lines = valid_extract(folder)
    beginnings = [line["request"]["first_event"] for line in lines]
    assert beginnings == sorted(beginnings)
    assert not any(line["anomalies"] for line in lines)
    for number, conversation in enumerate(all_conversations, 1):
        found = [as_ofcap_reads(line) for line in lines if line["conn"] == number]
        assert found == list(as_h11_reads(conversation))
