"""A running `ofcap replay --follow`, and a small bank for it to shadow."""

import json
import secrets
import signal
import subprocess
import tempfile
import uuid
from pathlib import Path

from support.program import OFCAP, ofcap
from support.recorder import PATIENCE, wait_until
from support.stage import reply, result_of

PASSWORD = "quiet-lantern-52"


def to_flags(hosts):
    return [word for host in hosts for word in ("--to", getattr(host, "port", host))]


def follow(folder, *hosts, flags=()):
    """Shadows a capture that has ended."""
    return result_of(ofcap("replay", "--follow", "--json", "--dir", folder, *to_flags(hosts),
                           *flags, status=None))


class Follower:
    """Runs once entered. Its streams go to files, which `output` and `errors` read."""

    def __init__(self, folder, *hosts, flags=("--json",), env=None):
        self._environment = env
        self._command = [OFCAP, "replay", "--follow", "--dir", folder, *to_flags(hosts), *flags]

    def __enter__(self):
        self._files = [tempfile.NamedTemporaryFile() for _ in range(2)]
        self.process = subprocess.Popen(list(map(str, self._command)), stdout=self._files[0],
                                        stderr=self._files[1], env=self._environment)
        return self

    def __exit__(self, failure, *_):
        self.process.kill()
        self.process.wait()
        if failure:
            print(self.output, self.errors)
        for file in self._files:
            file.close()

    output = property(lambda self: Path(self._files[0].name).read_text())
    errors = property(lambda self: Path(self._files[1].name).read_text())

    def wait_for(self, text):
        wait_until(lambda: text in self.output + self.errors, repr(text))

    def result(self, patience=PATIENCE):
        status = self.process.wait(patience)
        return result_of(subprocess.CompletedProcess([], status, self.output, self.errors))

    def stop(self, signal_number=signal.SIGINT):
        self.process.send_signal(signal_number)
        return self.result()


class Bank:
    """An answer for a Server. With a `fee` it is a faulty rewrite."""

    def __init__(self, fee=0):
        self.fee, self.balances = fee, {}

    def __call__(self, request):
        if request.target == "/login":
            self.balances[token := secrets.token_hex(16)] = 0
            return {"token": token}
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.balances:
            return reply({"error": "who?"}, 401)
        if request.target == "/deposit":
            self.balances[token] += json.loads(request.body)["amount"] - self.fee
            return {"done": True}
        if request.target == "/statement":
            return reply({"id": str(uuid.uuid4()), "node": f"bank-node-{secrets.token_hex(4)}",
                          "balance": self.balances[token],
                          "holds": {"1001": 5, "1002": 7},
                          "note": f"made in {secrets.randbelow(10**9) + 10**9} ns"},
                         headers={"X-Trace": secrets.token_hex(6)})
        return {"balance": self.balances[token]}


def log_in(client, user="ann"):
    """Gives the header that the client then sends."""
    token = client("/login", {"user": user, "password": PASSWORD})["token"]
    return {"Authorization": f"Bearer {token}"}
