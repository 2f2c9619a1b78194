"""A server that says what it was started with. Its arguments are ways to misbehave."""

import json
import os
import resource
import signal
import socket
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Handler(BaseHTTPRequestHandler):
    early_answers = 3 if "warming" in sys.argv else 0

    def do_GET(self):
        if self.path == "/crash":
            print("fatal: out of dice", flush=True)
            os._exit(3)
        warm = not Handler.early_answers
        Handler.early_answers -= not warm
        right_host = self.headers["Host"] == f"{shown}:{port}"
        self.send_response(200 if self.path != "/health" or (warm and right_host) else 503)
        self.end_headers()
        facts = {
            "pid": os.getpid(),
            "port": port,
            "state": os.environ.get("STATE"),
            "folder": os.getcwd(),
            "warm": warm,
            "descriptors": resource.getrlimit(resource.RLIMIT_NOFILE)[0],
        }
        self.wfile.write(json.dumps(facts).encode())


if "stubborn" in sys.argv:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
port, address, shown = int(os.environ["PORT"]), "127.0.0.1", "127.0.0.1"
if "ipv6" in sys.argv:
    HTTPServer.address_family, address, shown = socket.AF_INET6, "::1", "[::1]"
HTTPServer((address, port), Handler).serve_forever()
