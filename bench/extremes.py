"""Many connections, one huge body, and a gzip bomb: once each, for time and memory."""

import gzip
import json
import resource
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

from bench import evidence, servers
from bench.process import Usage, free_port, run
from bench.settings import OFCAP, Settings, check
from bench.table import MEMORY_HEADINGS, memory_cells, print_table

MIB = 1 << 20
CONNECTIONS = 5_000
REQUEST = b"GET / HTTP/1.1\r\nHost: game.test\r\n\r\n"


def carry(sender: socket.socket, receiver: socket.socket, data: bytes) -> None:
    """In pieces that the kernel's buffers hold, so that one thread can be both ends."""
    for start in range(0, len(data), 32_768):
        piece = data[start:start + 32_768]
        sender.sendall(piece)
        check(receiver.recv(len(piece), socket.MSG_WAITALL) == piece, "the traffic was changed")


def record(folder: Path, connections: int, headers: str, body: list[bytes]) -> Usage:
    """Each connection has one exchange, and all stay open until the last has had it."""
    head = f"HTTP/1.1 200 OK\r\n{headers}Content-Length: {sum(map(len, body))}\r\n\r\n".encode()
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as origin, \
            servers.recorder(folder, port, origin.getsockname()[1]) as usage, ExitStack() as stack:
        for _ in range(connections):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            server = stack.enter_context(origin.accept()[0])
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            carry(client, server, REQUEST)
            for part in head, *body:
                carry(server, client, part)
    return usage


def extract(folder: Path) -> tuple[Usage, Path]:
    usage = run([OFCAP, "extract", "--dir", folder / "captures"])
    return usage, folder / "captures" / "sanitized" / "transactions.jsonl"


def many_connections(folder: Path) -> Usage:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    usage = record(folder, CONNECTIONS, "", [b"x" * 1000])
    answered = evidence.answered_requests(servers.recorded_capture(folder))
    check(answered == CONNECTIONS, f"the corpus holds {answered} of {CONNECTIONS} answers")
    return usage


def huge_body(folder: Path) -> Usage:
    text = b"Sixteen of text "
    record(folder, 1, "", [text * (MIB // len(text))] * 1024)
    usage, corpus = extract(folder)
    kept = corpus.read_bytes().count(text) * len(text)
    check(kept == 1024 * MIB, f"the corpus holds {kept} bytes of the body")
    return usage


def gzip_bomb(folder: Path) -> Usage:
    record(folder, 1, "Content-Encoding: gzip\r\n", [gzip.compress(bytes(8 * MIB))] * 1024)
    usage, corpus = extract(folder)
    kinds = [anomaly["kind"] for anomaly in json.loads(corpus.read_bytes())["anomalies"]]
    check(kinds == ["body-withheld"], f"the bomb's anomalies are {kinds}")
    return usage


def measure(settings: Settings) -> bool:
    usages = []
    for case in many_connections, huge_body, gzip_bomb:
        usages.append(case(settings.folder))
        shutil.rmtree(settings.folder / "captures")
    connections, body, bomb = usages
    print_table(["", "seconds", *MEMORY_HEADINGS], [
        [name, f"{usage.seconds:.2f}", *memory_cells([usage])]
        for name, usage in [(f"record, {CONNECTIONS:,} open connections", connections),
                            ("extract, a 1 GiB body", body), ("extract, an 8 GiB gzip bomb", bomb)]
    ])
    within = connections.resident_mib < 64 and bomb.seconds < 5 and bomb.resident_mib < 1024
    print("Connections under 64 MiB, and the bomb under 5 seconds and 1 GiB:",
          "met" if within else "NOT MET")
    return within
