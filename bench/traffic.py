"""Made-up traffic of a game's sessions, as JSON or as web pages, and pcaps of it."""

import gzip
import hashlib
import json
import re
import struct
from pathlib import Path
from typing import BinaryIO, Callable

SERVER_PORT = 80
CONNECTIONS = 16
PCAP_HEADER = struct.pack("<I2H4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 101)
SYN, ACK, FIN = 0x02, 0x10, 0x01

# Gives the request and the answer of a transaction, from its number and the count of secrets.
Exchange = Callable[[int, int], tuple[bytes, bytes]]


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


def answer(headers: str, body: bytes) -> bytes:
    return ("HTTP/1.1 200 OK\r\nServer: kickoff\r\nDate: Tue, 14 Nov 2023 22:13:20 GMT\r\n"
            f"{headers}Content-Length: {len(body)}\r\n\r\n").encode() + body


JSON_TEMPLATE = '{"sid":"%s",' + re.sub(r'"id":\d', '"id":1%011d', items_json(0)[1:])


def json_exchange(number: int, secrets: int, compressed: bool = False) -> tuple[bytes, bytes]:
    """Each answer issues a session id, and each request sends the one before back."""
    body = (JSON_TEMPLATE % (token(number % secrets), *range(number * 7, number * 7 + 7))).encode()
    request = (
        f"GET /ut/game/kickoff14/squad/{number}?count=7 HTTP/1.1\r\nHost: game.test\r\n"
        "User-Agent: kickoff-client/14\r\nAccept: application/json\r\n"
        f"X-UT-SID: {token(max(number - 1, 0) % secrets)}\r\n\r\n"
    )
    coding = "Content-Encoding: gzip\r\n" if compressed else ""
    return request.encode(), answer(f"Content-Type: application/json\r\n{coding}",
                                    gzip.compress(body, 6, mtime=0) if compressed else body)


def gzip_exchange(number: int, secrets: int) -> tuple[bytes, bytes]:
    return json_exchange(number, secrets, compressed=True)


PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Squad {number} | Harbour Town</title>
  <link rel="stylesheet" href="/static/css/site.css?v=14">
  <script>window.settings = {{"locale": "en", "pageSize": 20, "live": true}};</script>
</head>
<body>
  <nav class="top"><a href="/">Home</a> <a href="/market">Market</a> <a href="/help">Help</a></nav>
  <h1>Squad {number}</h1>
  <p>These are the players of your squad. Choose one to see his form &amp; his price, or to put
  him on the market. A sale ends after an hour, and the highest bid wins.</p>
  <table id="itemList" class="table striped">
{rows}  </table>
  <form method="post" action="/squad/{number}/rename">
    <input type="hidden" name="csrf_token" value="{token}">
    <label for="title">Name</label> <input id="title" name="title" value="Squad {number}">
    <button type="submit" class="button primary">Save</button>
  </form>
  <footer>&copy; Harbour Town. <a href="https://game.test/terms">Terms of use</a></footer>
</body>
</html>
"""
PAGE_ROW = """    <tr class="player">
      <td><a href="/players/{id}?tab=form">Player {row} of Harbour Town</a></td>
      <td class="position">CB</td><td class="number">{rating}</td>
      <td><img src="/static/img/flags/{row}.png" alt="Flag" width="16"> 1,500.50</td>
    </tr>
"""


def html_exchange(number: int, secrets: int) -> tuple[bytes, bytes]:
    """A page of 6 KB with a form's token. A session has both that and a cookie."""
    session = number % max(secrets // 2, 1) * 2
    rows = "".join(PAGE_ROW.format(id=number * 20 + row, row=row, rating=60 + row)
                   for row in range(20))
    request = (
        f"GET /squad/{number} HTTP/1.1\r\nHost: game.test\r\n"
        "User-Agent: Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0\r\n"
        "Accept: text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8\r\n"
        f"Referer: http://game.test/squad/{max(number - 1, 0)}\r\n"
        f"Cookie: sessionid={token(session)}\r\n\r\n"
    )
    page = PAGE.format(number=number, rows=rows, token=token(session + 1))
    return request.encode(), answer("Content-Type: text/html; charset=utf-8\r\n", page.encode())


def write_pcap(path: Path, transactions: int, secrets: int, exchange: Exchange = json_exchange,
               straggler: bool = False) -> None:
    """A straggler is one more request, which comes first and is never answered."""
    with path.open("wb") as file:
        file.write(PCAP_HEADER)
        if straggler:
            Connection(file, 39999, 0).send(0, b"GET /wait HTTP/1.1\r\nHost: game.test\r\n\r\n", 0)
        connections = [Connection(file, 40000 + n, 0) for n in range(CONNECTIONS)]
        for number in range(transactions):
            for sender, message in enumerate(exchange(number, secrets)):
                connections[number % CONNECTIONS].send(sender, message, number * 100 + sender * 50)
        for connection in connections:
            connection.send(0, b"", transactions * 100, FIN | ACK)
            connection.send(1, b"", transactions * 100, FIN | ACK)
