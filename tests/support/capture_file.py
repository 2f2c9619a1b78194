"""A writer and reader of docs/capture-format.md that share nothing with the product.

    with CaptureWriter(folder / "raw" / "visit.ofcap") as capture:
        connection = capture.open()
        capture.data(connection, CLIENT, b"GET / HTTP/1.1\\r\\n\\r\\n")
"""

import struct
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from xxhash import xxh3_64_intdigest as checksum

CLIENT, SERVER = 0, 1
PADDING, OPEN, DATA, FIN, RESET, CONNECT_FAILED, GAP, CLOSE, NOTE, END = range(10)
FLAG_LOSS, FLAG_CONTINUED = 1, 2
MISSING_UNKNOWN = 2**64 - 1

MAGIC = b"\x89OFCAP\r\n"
SYNC = b"\xf5OFB"
HEADER = struct.Struct("<8sIIQQI20x")
BLOCK = struct.Struct("<4sIQQ")
RECORD = struct.Struct("<BBxxIQQQ")
HEADER_SIZE = 128
BLOCK_HEAD_SIZE = 32
RECORDS_MAX = 2**20 - BLOCK_HEAD_SIZE
START_US = 1_700_000_000_000_000


def _checked(fields, seed=0):
    return fields + struct.pack("<Q", checksum(fields, seed))


def _texts(*texts):
    encoded = [(text or "").encode() for text in texts]
    return b"".join(struct.pack("<I", len(text)) + text for text in encoded)


class CaptureWriter:
    """Each event comes `step_us` after the one before; assign to `time_us` to move the clock."""

    def __init__(self, path, start_us=START_US, step_us=1000, flags=0, version=1, capture_id=7):
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.touch(0o600)
        self.time_us = 0
        self._step_us = step_us
        self._id = capture_id
        self._file = self.path.open("wb", buffering=0)
        self._file.write(2 * _checked(HEADER.pack(MAGIC, version, flags, capture_id, start_us, 1)))
        self._records = bytearray()
        self._first_event = self._next_event = 1
        self._offsets = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.finish()

    def record(self, kind, connection=0, direction=CLIENT, body=b""):
        """Add a record of any type, and return its event number."""
        if len(self._records) + RECORD.size + len(body) > RECORDS_MAX:
            self.flush()
        offset = self._offsets.get(connection, [0, 0])[direction] if kind != CLOSE else 0
        self._records += RECORD.pack(kind, direction, len(body), connection, self.time_us, offset)
        self._records += body
        self.time_us += self._step_us
        self._next_event += 1
        return self._next_event - 1

    def open(self, client="127.0.0.1:50000", listen="127.0.0.1:8080", upstream="127.0.0.1:8081",
             scheme="http", exact=True):
        connection = len(self._offsets) + 1
        self._offsets[connection] = [0, 0]
        body = bytes([exact]) + _texts(client, listen, upstream, scheme)
        self.record(OPEN, connection, body=body)
        return connection

    def data(self, connection, direction, data):
        most = RECORDS_MAX - RECORD.size
        for start in range(0, len(data), most):
            piece = data[start:start + most]
            self.record(DATA, connection, direction, piece)
            self._offsets[connection][direction] += len(piece)

    def gap(self, connection, direction, missing=None):
        size = MISSING_UNKNOWN if missing is None else missing
        self.record(GAP, connection, direction, struct.pack("<Q", size))
        self._offsets[connection][direction] += missing or 0

    def fin(self, connection, direction):
        self.record(FIN, connection, direction)

    def reset(self, connection, direction):
        self.record(RESET, connection, direction)

    def connect_failed(self, connection, reason="connection refused"):
        self.record(CONNECT_FAILED, connection, SERVER, reason.encode())

    def note(self, connection, direction, kind, detail):
        self.record(NOTE, connection, direction, _texts(kind, detail))

    def close(self, connection):
        self.record(CLOSE, connection, body=struct.pack("<QQ", *self._offsets[connection]))

    def conversation(self, *exchanges, **endpoints):
        """A whole connection of (request, response) pairs, which the client then closes."""
        connection = self.open(**endpoints)
        for request, response in exchanges:
            self.data(connection, CLIENT, request)
            self.data(connection, SERVER, response or b"")
        self.fin(connection, CLIENT)
        self.fin(connection, SERVER)
        self.close(connection)
        return connection

    def flush(self):
        """End the current block. Returns the file's size."""
        if self._records:
            records = bytes(self._records)
            head = BLOCK.pack(SYNC, len(records), self._first_event, checksum(records, self._id))
            self._file.write(_checked(head, self._id) + records)
        self.drop()
        return self._file.tell()

    def drop(self):
        """Lose the events since the last flush, as a full disk would."""
        self._records.clear()
        self._first_event = self._next_event

    def finish(self, end=True):
        """Without `end`, the capture is left as a kill would leave it."""
        if self._file.closed:
            return
        if end:
            self.record(END)
        self.flush()
        self._file.close()


def write_capture(folder, *connections, name="visit", **options):
    """Write DIR/raw/NAME.ofcap. Each connection is a list of (request, response) pairs."""
    with CaptureWriter(Path(folder) / "raw" / f"{name}.ofcap", **options) as capture:
        for exchanges in connections:
            capture.conversation(*exchanges)
    return capture.path


@dataclass
class Event:
    number: int
    kind: int
    direction: int
    connection: int
    time_us: int
    offset: int
    body: bytes

    def texts(self):
        """The text fields of an OPEN or a NOTE."""
        rest, texts = self.body[self.kind == OPEN:], []
        while rest:
            end = 4 + int.from_bytes(rest[:4], "little")
            texts.append(rest[4:end].decode())
            rest = rest[end:]
        return texts


@dataclass
class Capture:
    start_us: int = 0
    flags: int = 0
    parts: list = field(default_factory=list)
    events: list = field(default_factory=list)

    @property
    def ended(self):
        return bool(self.events) and self.events[-1].kind == END

    def of_kind(self, kind):
        return [event for event in self.events if event.kind == kind]

    def streams(self):
        """{connection: (the client's bytes, the server's bytes)}; fails if any are missing."""
        streams = defaultdict(lambda: (bytearray(), bytearray()))
        for event in self.events:
            if event.kind == END:
                continue
            stream = streams[event.connection][event.direction]
            if event.kind in (DATA, FIN, RESET):
                assert event.offset == len(stream), f"a gap before event {event.number}"
            if event.kind == DATA:
                stream += event.body
        return {number: (bytes(pair[0]), bytes(pair[1])) for number, pair in streams.items()}


def _read_events(content, capture_id):
    at = HEADER_SIZE
    while at + BLOCK_HEAD_SIZE <= len(content):
        sync, length, number, expected = BLOCK.unpack_from(content, at)
        assert sync == SYNC and length <= RECORDS_MAX
        assert content[at:at + BLOCK_HEAD_SIZE] == _checked(content[at:at + BLOCK.size], capture_id)
        at += BLOCK_HEAD_SIZE
        end = at + length
        if end > len(content):
            return
        assert checksum(content[at:end], capture_id) == expected
        while at < end:
            kind, direction, size, *fields = RECORD.unpack_from(content, at)
            at += RECORD.size + size
            if kind != PADDING:
                yield Event(number, kind, direction, *fields, content[at - size:at])
                number += 1


def read_capture(path):
    """Read every part. An unfinished last block is left out, and damage fails an assertion."""
    capture = Capture()
    first = path = Path(path)
    while True:
        content = path.read_bytes()
        magic, version, flags, capture_id, capture.start_us, part = HEADER.unpack_from(content)
        assert (magic, version, part) == (MAGIC, 1, len(capture.parts) + 1)
        assert content[:HEADER_SIZE] == 2 * _checked(content[:HEADER.size])
        capture.flags = flags
        capture.parts.append(path)
        capture.events += _read_events(content, capture_id)
        if not flags & FLAG_CONTINUED:
            return capture
        path = first.with_name(f"{first.stem}.part{part + 1:04}.ofcap")
