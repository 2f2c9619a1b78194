#!/usr/bin/env python3
"""Adds a note for each POST, and answers with all of them. --db is a file or a PostgreSQL URL."""

import argparse
import json
import os
import sqlite3
import subprocess
from http.server import BaseHTTPRequestHandler, HTTPServer

ADD, LIST = "INSERT INTO notes VALUES ('added')", "SELECT text FROM notes"


def add_and_list(database):
    if database.startswith("postgresql:"):
        command = ["psql", "-qAtX", "-c", ADD, "-c", LIST, database]
        return subprocess.check_output(command, text=True).split()
    with sqlite3.connect(database) as connection:
        connection.execute(ADD)
        return [text for text, in connection.execute(LIST)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_known = sent["password"] == "open-sesame-1"
        notes = add_and_list(flags.db) if is_known else []
        self.send_response(200 if is_known else 403)
        self.end_headers()
        self.wfile.write(json.dumps(notes[1:] if os.environ.get("FAULTY") else notes).encode())


parser = argparse.ArgumentParser()
parser.add_argument("--port", type=int)
parser.add_argument("--db")
flags = parser.parse_args()
HTTPServer(("127.0.0.1", flags.port), Handler).serve_forever()
