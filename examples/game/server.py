"""The old server: a small stateful game API. Each login starts a new club.

Usage: python3 server.py [--port PORT]
"""

import argparse
import gzip
import itertools
import json
import re
import secrets
import threading
from dataclasses import dataclass, field
from datetime import datetime, timedelta, timezone
from http.cookies import SimpleCookie
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Callable
from urllib.parse import parse_qsl, urlsplit

Json = dict[str, Any]

GAME = "/ut/game/kickoff14"
PASSWORD = "correct-horse-42"
ANSWER = "blue-heron-1987"
COOKIE = "FUTWebPhishing"
PACK_PRICE = 400
PACK = [("GK", 71, 100), ("CB", 78, 150), ("ST", 84, 250)]

# Ids differ from run to run, as a database's do.
item_ids = itertools.count(100_000_000_000 + secrets.randbelow(10**11))
trade_ids = itertools.count(500_000_000_000 + secrets.randbelow(10**11))
clubs: dict[str, "Club"] = {}
state_lock = threading.Lock()


@dataclass
class Club:
    token: str = field(default_factory=lambda: secrets.token_hex(16))
    credits: int = 10_000
    items: dict[str, Json] = field(default_factory=dict)
    auctions: dict[str, Json] = field(default_factory=dict)

    def item(self, item_id: object) -> Json:
        if str(item_id) not in self.items:
            raise Refusal(478, "no such item")
        return self.items[str(item_id)]


@dataclass
class Call:
    club: Club
    path_id: str
    query: dict[str, str]
    body: bytes


@dataclass
class Reply:
    body: Json
    status: int = 200
    cookie: str = ""
    compressed: bool = False
    chunked: bool = False


class Refusal(Exception):
    def __init__(self, status: int, reason: str) -> None:
        self.reply = Reply({"code": str(status), "reason": reason}, status)


def clock(seconds_ahead: int = 0) -> str:
    moment = datetime.now(timezone.utc) + timedelta(seconds=seconds_ahead)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def log_in(body: bytes) -> Reply:
    if json.loads(body)["password"] != PASSWORD:
        raise Refusal(401, "wrong password")
    sid = secrets.token_hex(16)
    clubs[sid] = Club()
    return Reply({"sid": sid, "protocol": "http", "serverTime": clock()})


def validate(call: Call) -> Reply:
    if dict(parse_qsl(call.body.decode())).get("answer") != ANSWER:
        raise Refusal(461, "wrong answer")
    token = call.club.token
    return Reply({"code": "200", "token": token}, cookie=f"{COOKIE}={token}; Path=/; HttpOnly")


def describe_club(call: Call) -> Reply:
    user = {"clubName": "Harbour Town", "clubAbbr": "HBT", "credits": call.club.credits}
    packs = [{"packId": 1, "price": PACK_PRICE, "size": len(PACK)}]
    return Reply({"userInfo": user, "packs": packs}, compressed=True)


def count_credits(call: Call) -> Reply:
    return Reply({"credits": call.club.credits})


def buy_pack(call: Call) -> Reply:
    if call.club.credits < PACK_PRICE:
        raise Refusal(470, "not enough credits")
    call.club.credits -= PACK_PRICE
    items = [
        {"id": next(item_ids), "position": position, "rating": rating, "discardValue": value,
         "pile": "new"}
        for position, rating, value in PACK
    ]
    call.club.items.update((str(item["id"]), item) for item in items)
    return Reply({"itemList": items, "credits": call.club.credits})


def move_items(call: Call) -> Reply:
    moved = []
    for move in json.loads(call.body)["itemData"]:
        item = call.club.item(move["id"])
        item["pile"] = move["pile"]
        moved.append({"id": item["id"], "pile": item["pile"], "success": True})
    return Reply({"itemData": moved})


def discard_item(call: Call) -> Reply:
    item = call.club.item(call.path_id)
    del call.club.items[call.path_id]
    call.club.credits += item["discardValue"]
    return Reply({"items": [{"id": item["id"]}], "totalCredits": call.club.credits})


def start_auction(call: Call) -> Reply:
    offer = json.loads(call.body)
    trade_id = next(trade_ids)
    call.club.auctions[str(trade_id)] = {
        "tradeId": trade_id,
        "tradeState": "active",
        "buyNowPrice": offer["buyNowPrice"],
        "itemData": call.club.item(offer["itemData"]["id"]),
    }
    return Reply({"id": trade_id, "endsAt": clock(offer["duration"])})


def trade_status(call: Call) -> Reply:
    auctions = call.club.auctions
    wanted = call.query["tradeIds"].split(",")
    if any(trade_id not in auctions for trade_id in wanted):
        raise Refusal(478, "no such trade")
    return Reply({"auctionInfo": [auctions[trade_id] for trade_id in wanted]})


def trade_pile(call: Call) -> Reply:
    pile = [item for item in call.club.items.values() if item["pile"] == "trade"]
    return Reply({"itemData": pile}, chunked=True)


ROUTES: dict[str, Callable[[Call], Reply]] = {
    f"POST {GAME}/phishing/validate": validate,
    f"GET {GAME}/usermassinfo": describe_club,
    f"GET {GAME}/user/credits": count_credits,
    f"POST {GAME}/purchased/items": buy_pack,
    f"PUT {GAME}/item": move_items,
    f"DELETE {GAME}/item/{{id}}": discard_item,
    f"POST {GAME}/auctionhouse": start_auction,
    f"GET {GAME}/trade/status": trade_status,
    f"GET {GAME}/tradepile": trade_pile,
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def version_string(self) -> str:
        return "kickoff"

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def answer(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with state_lock:
            try:
                reply = self.route(body)
            except Refusal as refusal:
                reply = refusal.reply
            except (KeyError, TypeError, ValueError):
                reply = Refusal(400, "malformed request").reply
            content = json.dumps(reply.body).encode()
        self.send_reply(reply, content)

    do_GET = do_POST = do_PUT = do_DELETE = answer

    def route(self, body: bytes) -> Reply:
        url = urlsplit(self.path)
        method = self.headers.get("X-HTTP-Method-Override", self.command)
        endpoint = f"{method} {re.sub(r'/[0-9]+$', '/{id}', url.path)}"
        if endpoint == "POST /ut/auth":
            return log_in(body)
        if endpoint not in ROUTES:
            raise Refusal(404, "no such endpoint")
        club = clubs.get(self.headers.get("X-UT-SID", ""))
        if club is None:
            raise Refusal(401, "expired session")
        if ROUTES[endpoint] is not validate:
            self.check_token(club)
        path_id = url.path.rpartition("/")[2]
        return ROUTES[endpoint](Call(club, path_id, dict(parse_qsl(url.query)), body))

    def check_token(self, club: Club) -> None:
        cookies: Any = SimpleCookie(self.headers.get("Cookie", ""))
        stale_cookie = COOKIE in cookies and cookies[COOKIE].value != club.token
        if self.headers.get("X-UT-PHISHING-TOKEN") != club.token or stale_cookie:
            raise Refusal(458, "answer the security question")

    def send_reply(self, reply: Reply, content: bytes) -> None:
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Connection", "close" if self.close_connection else "keep-alive")
        if reply.cookie:
            self.send_header("Set-Cookie", reply.cookie)
        if reply.compressed and "gzip" in self.headers.get("Accept-Encoding", ""):
            self.send_header("Content-Encoding", "gzip")
            content = gzip.compress(content, mtime=0)
        if reply.chunked:
            self.send_header("Transfer-Encoding", "chunked")
            chunks = [content[start:start + 64] for start in range(0, len(content), 64)]
            content = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in [*chunks, b""])
        else:
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


def main() -> None:
    parser = argparse.ArgumentParser(description="The old game server.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes any free port")
    with ThreadingHTTPServer(("127.0.0.1", parser.parse_args().port), Handler) as server:
        print(f"listening on 127.0.0.1:{server.server_port}", flush=True)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            pass


if __name__ == "__main__":
    main()
