"""A player's visit: log in, open a pack, auction one item and discard another.

Usage: python3 visit.py [PORT]
"""

import argparse
import gzip
import json
import os
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlencode

GAME = "/ut/game/kickoff14"


class Client:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.headers = {"User-Agent": "kickoff-client/14", "Accept-Encoding": "gzip"}

    def call(self, method: str, target: str, body: object = None, status: int = 200) -> Any:
        """Sends a string as a form and any other body as JSON; returns the answer's JSON."""
        headers, content = dict(self.headers), None
        if isinstance(body, str):
            headers["Content-Type"], content = "application/x-www-form-urlencoded", body
        elif body is not None:
            headers["Content-Type"], content = "application/json", json.dumps(body)
        self.connection.request(method, target, content, headers)
        response = self.connection.getresponse()
        answer = response.read()
        print(response.status, method, target, flush=True)
        if response.status != status:
            raise SystemExit(f"expected status {status}")
        if cookie := response.getheader("Set-Cookie"):
            self.headers["Cookie"] = cookie.partition(";")[0]
        if response.getheader("Content-Encoding") == "gzip":
            answer = gzip.decompress(answer)
        return json.loads(answer)


def log_in(client: Client) -> None:
    account = {"personaName": "harbourmaster", "password": "correct-horse-42"}
    client.headers["X-UT-SID"] = client.call("POST", "/ut/auth", account)["sid"]
    # The game itself is played on a second connection.
    client.connection.close()
    form = urlencode({"answer": "blue-heron-1987"})
    validation = client.call("POST", f"{GAME}/phishing/validate", form)
    client.headers["X-UT-PHISHING-TOKEN"] = validation["token"]


def play(client: Client) -> None:
    client.call("GET", f"{GAME}/usermassinfo")
    client.call("GET", f"{GAME}/user/credits")
    pack = client.call("POST", f"{GAME}/purchased/items", {"packId": 1})
    keeper, defender, striker = (item["id"] for item in pack["itemList"])
    moves = [{"id": str(item), "pile": "trade"} for item in (defender, striker)]
    client.call("PUT", f"{GAME}/item", {"itemData": moves})
    offer = {"itemData": {"id": striker}, "buyNowPrice": 1500, "duration": 3600}
    auction = client.call("POST", f"{GAME}/auctionhouse", offer)
    client.call("GET", f"{GAME}/trade/status?tradeIds={auction['id']}")
    client.call("GET", f"{GAME}/tradepile")
    client.call("DELETE", f"{GAME}/item/{keeper}")
    client.call("DELETE", f"{GAME}/item/{keeper}", status=478)
    client.call("GET", f"{GAME}/user/credits")


def main() -> None:
    parser = argparse.ArgumentParser(description="Visit the game server on this machine.")
    # `ofcap record -- COMMAND` tells the command where it listens.
    recorder_port = os.environ.get("OFCAP_LISTEN", "8000").rpartition(":")[2]
    parser.add_argument("port", type=int, nargs="?", default=recorder_port)
    client = Client(parser.parse_args().port)
    log_in(client)
    play(client)
    client.connection.close()


if __name__ == "__main__":
    main()
