"""A small service for hosts that ofcap starts. Usage: app.py PORT STATE [FAULT]"""

import hashlib
import json
import os
import secrets
import sys
import time
from datetime import date, datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler, HTTPServer

PORT, FAULT = int(sys.argv[1]), sys.argv[3:]
STATE = "/tmp/ofcap-00000000" if "elsewhere" in FAULT else sys.argv[2]
TOKEN = secrets.token_hex(16)
FOUNDED = 1_700_000_000


def answer(path, headers, body):
    now = datetime.now(timezone.utc)
    if path == "/login":
        is_right = json.loads(body)["password"] == "quiet-lantern-52"
        return is_right and {"token": TOKEN, "folder": f"{STATE}/files", "port": PORT}
    asked = json.loads(body)
    is_right = (headers["Authorization"] == f"Bearer {TOKEN}" and asked["in"] == f"{STATE}/files/a"
                and abs(asked["at"] - time.time()) < 5)
    signature = {"signed": f"Ann\u00a0\u00a0{now:%H:%M}\u00a0",
                 "sha1": hashlib.sha1(f"{now:%H:%M}".encode()).hexdigest()}
    return is_right and {
        **(signature if "by" in asked else {}),
        "american": f"{now:%b}. {now.day}, {now:%Y, %-I:%M} {'a.m.' if now.hour < 12 else 'p.m.'}",
        "numeric": f"Last modified: {now:%Y/%m/%d %H:%M}",
        "recent": "2 minutes ago",
        "founded": f"{(time.time() - FOUNDED) // 86400:.0f} days ago",
        "due": str(date.today() + timedelta(days=14 - ("early" in FAULT) + ("late" in FAULT))),
        "since": f"{now - timedelta(days=7):%Y-%m-%dT%H:%M:%SZ}",
        "file": f"report-{now:%Y%m%d}-{secrets.token_hex(4)}.csv",
        "footer": f"Copyright {now.year}",
        "born": "1990-01-01"}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"]))
        if "crash" in FAULT and self.path == "/report":
            print("cannot go on with", TOKEN, "or quiet-lantern-52", flush=True)
            os._exit(7)
        found = answer(self.path, self.headers, asked)
        body = json.dumps(found).encode()
        self.send_response(200 if found else 403)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer(("127.0.0.1", PORT), Handler).serve_forever()
