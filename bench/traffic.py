"""Made-up traffic: JSON bodies of about 1 KB, and a pcap of a game's sessions."""

import hashlib
import json
import struct
from pathlib import Path
from typing import BinaryIO

SERVER_PORT = 80
CONNECTIONS = 16
SYN, ACK, FIN = 0x02, 0x10, 0x01


def token(number: int) -> str:
    return hashlib.sha256(b"%d" % number).hexdigest()[:32]


def items_json(first_id: int) -> str:
    items = [
        {"id": first_id + n, "name": f"Player {n} of Harbour Town", "rating": 60 + n,
         "position": "CB", "tradeable": n % 2 == 0, "price": 1500.5, "stats": [71, 64, 80, 55]}
        for n in range(7)
    ]
    return json.dumps({"itemList": items, "credits": 9700, "page": 1}, separators=(",", ":"))


class Connection:
    """Writes one TCP connection's packets, as raw IPv4 without checksums."""

    def __init__(self, file: BinaryIO, client_port: int, time_us: int) -> None:
        self.file = file
        self.ports = (client_port, SERVER_PORT)
        self.sequence = [1000, 5000]
        for sender, flags in (0, SYN), (1, SYN | ACK), (0, ACK):
            self.send(sender, b"", time_us, flags)

    def send(self, sender: int, data: bytes, time_us: int, flags: int = ACK) -> None:
        receiver, size = 1 - sender, 40 + len(data)
        self.file.write(
            struct.pack("<4I", 1_700_000_000 + time_us // 10**6, time_us % 10**6, size, size)
            + struct.pack(">BxH4xBB2x2I", 0x45, size, 64, 6, 0x7F000001, 0x7F000001)
            + struct.pack(">2H2I2BH4x", self.ports[sender], self.ports[receiver],
                          self.sequence[sender], self.sequence[receiver], 0x50, flags, 65535)
            + data
        )
        self.sequence[sender] += len(data) + bool(flags & (SYN | FIN))


def exchange(number: int, secrets: int, body_template: str) -> tuple[bytes, bytes]:
    """Each answer issues a session id, and each request sends the one before back."""
    body = body_template % ((token(number % secrets), *range(number * 7, number * 7 + 7)))
    request = (
        f"GET /ut/game/kickoff14/squad/{number}?count=7 HTTP/1.1\r\nHost: game.test\r\n"
        "User-Agent: kickoff-client/14\r\nAccept: application/json\r\n"
        f"X-UT-SID: {token(max(number - 1, 0) % secrets)}\r\n\r\n"
    )
    head = (
        "HTTP/1.1 200 OK\r\nServer: kickoff\r\nDate: Tue, 14 Nov 2023 22:13:20 GMT\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return request.encode(), (head + body).encode()


def write_pcap(path: Path, transactions: int, secrets: int, straggler: bool = False) -> None:
    """A straggler is one more request, which comes first and is never answered."""
    body_template = '{"sid":"%s",' + items_json(0)[1:]
    for number in range(7):
        body_template = body_template.replace(f'"id":{number},', '"id":1%011d,')
    with path.open("wb") as file:
        file.write(struct.pack("<I2H4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101))
        if straggler:
            Connection(file, 39999, 0).send(0, b"GET /wait HTTP/1.1\r\nHost: game.test\r\n\r\n", 0)
        connections = [Connection(file, 40000 + n, 0) for n in range(CONNECTIONS)]
        for number in range(transactions):
            for sender, message in enumerate(exchange(number, secrets, body_template)):
                connections[number % CONNECTIONS].send(sender, message, number * 100 + sender * 50)
        for connection in connections:
            connection.send(0, b"", transactions * 100, FIN | ACK)
            connection.send(1, b"", transactions * 100, FIN | ACK)
