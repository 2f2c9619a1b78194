"""A real `ofcap serve`, and a small bank to record for it."""

import json
import secrets
import shutil
import time
from email.utils import formatdate

from support.program import OFCAP, extract
from support.recorder import Recorder
from support.stage import Client, Server, reply

PASSWORD = "plum-Walrus-77"


class Serving(Recorder):
    """Listening once entered. Leaving stops it, and checks that it exits with `status`."""

    def __init__(self, folder, *arguments, listen=0, status=0, **options):
        super().__init__(folder, None, status=status, **options)
        self._command = [OFCAP, "serve", "--dir", folder, "--listen", listen, *arguments]

    def _await_announcement(self):
        self.port = int(self.wait_for(r"Serving .* on https?://\S+:(\d+)\b.*\n")[1])


def record(folder, answer, visit, name="visit"):
    """Records `visit(client)` against a server that gives `answer(request)`, and extracts."""
    with Server(answer) as server, Recorder(folder, server.port, name=name) as recorder:
        visit(client := Client(recorder.port))
        client.close()
    extract(folder)
    return folder


def corpus_alone(folder):
    """A folder with what a clone has."""
    shutil.copytree(folder / "sanitized", folder / "clone" / "sanitized")
    return folder / "clone"


class Bank:
    """Each login has a balance. It says 501 to what is not among `paths`, if they are given."""

    def __init__(self, first_id=1001, paths=None):
        self.balances, self.receipts, self.next_id, self.paths = {}, {}, first_id, paths

    def __call__(self, request):
        path = request.target.partition("?")[0]
        if self.paths is not None and path.split("/")[1] not in self.paths:
            return reply("not yet", 501)
        return reply(*self.answer(request, path), {"Date": formatdate(usegmt=True)})

    def answer(self, request, path):
        asked = json.loads(request.body or "{}")
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if path == "/login" and asked["password"] == PASSWORD:
            self.balances[token := secrets.token_hex(16)] = 100
            return {"token": token, "expires": int(time.time()) + 3600}, 200
        if token not in self.balances:
            return {"error": "who are you?"}, 401
        if path == "/refresh":
            self.balances[renewed := secrets.token_hex(16)] = self.balances[token]
            return {"token": renewed}, 200
        if path == "/deposits":
            self.balances[token] += asked["amount"]
            self.receipts[number := self.next_id] = asked["amount"]
            self.next_id += 1
            return {"id": number}, 201
        if path.startswith("/receipts/"):
            number = int(path.rpartition("/")[2])
            return {"depositId": number, "amount": self.receipts[number]}, 200
        return {"balance": self.balances[token]}, 200


class Customer(Client):
    headers = {}

    def __call__(self, target, body=None, headers=None, method=None):
        return super().__call__(target, body, self.headers | (headers or {}), method)

    def use(self, answer):
        self.token = answer["token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}
        return self

    def log_in(self, password=PASSWORD):
        return self.use(self("/login", {"user": "ann", "password": password}))

    def balance(self):
        return self("/balance")["balance"]

    def deposit(self, amount):
        return self("/deposits", {"amount": amount, "currency": "EUR"})


def bank_visit(client):
    customer = Customer(client.port).log_in()
    assert customer.balance() == 100
    number = customer.deposit(50)["id"]
    assert customer.balance() == 150
    assert customer(f"/receipts/{number}") == {"depositId": number, "amount": 50}
    customer.use(customer("/refresh", {}))
    customer.deposit(25)
    assert customer.balance() == 175
    customer.close()
    return customer.token
