"""A small service of notes with owners, whose rewrite has the faults that a test names."""

import json
import secrets

from support.stage import NEW, reply

PASSWORDS = {"ann": "plum-Walrus-77", "bob": "fig-Ocelot-31"}
LONGEST_TITLE = 40


class Notes:
    def __init__(self, faults):
        self.faults, self.users, self.notes, self.deleted = faults, {}, {}, {}

    def refuse(self, status, why):
        return reply({"error": why.upper() if "wording" in self.faults else why}, status)

    def __call__(self, request):
        try:
            return self.route(request, *request.target.partition("?")[0].split("/")[1:])
        except (KeyError, TypeError, ValueError, AttributeError):
            return self.refuse(400, "bad request")

    def route(self, request, kind, *rest):
        if (request.method, kind, rest) == ("POST", "login", ()):
            given = json.loads(request.body)
            if PASSWORDS.get(given["user"], False) != given["password"]:
                return self.refuse(401, "wrong password")
            self.users[token := secrets.token_hex(16)] = given["user"]
            return {"token": token}
        user = self.users.get(request.headers.get("Authorization", "").removeprefix("Bearer "))
        if not user and not ("anonymous" in self.faults and request.method == "DELETE" and rest):
            return self.refuse(401, "log in")
        if kind != "notes" or len(rest) > 1:
            return self.refuse(404, "no such route")
        return self.one(request, user, *rest) if rest else self.all(request, user)

    def all(self, request, user):
        if request.method == "GET":
            return [note["title"] for note in self.notes.values() if note["owner"] == user]
        if request.method != "POST":
            return self.refuse(405, "not allowed")
        title = json.loads(request.body)["title"]
        note = {"id": secrets.token_hex(6) + "1a", "owner": user, "title": title}
        if not 0 < len(title.strip()) <= LONGEST_TITLE + ("off by one" in self.faults):
            if "keeps refused" in self.faults and not title:
                self.notes[note["id"]] = note
            return self.refuse(422, "bad title")
        self.notes[note["id"]] = note
        return reply(note, 201)

    def one(self, request, user, key):
        note = self.notes.get(key) or ("undead" in self.faults and self.deleted.get(key))
        if not note:
            return self.refuse(404, "no such note")
        if user and note["owner"] != user and "any owner" not in self.faults:
            return self.refuse(403, "not yours")
        if request.method == "DELETE":
            self.deleted[key] = self.notes.pop(key, note)
            return {}
        return note if request.method == "GET" else self.refuse(405, "not allowed")


def with_faults(*faults):
    return lambda host: Notes(faults if host == NEW else ())


def log_in(client, user):
    token = client("/login", {"user": user, "password": PASSWORDS[user]})["token"]
    return {"Authorization": f"Bearer {token}"}


def visit(client, user="ann"):
    headers = log_in(client, user)
    note = client("/notes", {"title": "Tides"}, headers)
    client("/notes", None, headers)
    client(f"/notes/{note['id']}", None, headers)
    client(f"/notes/{note['id']}", None, headers, "DELETE")


def bobs_visit(client):
    client("/notes", None, log_in(client, "bob"))
