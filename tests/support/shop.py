"""A shop for the tests of the daily loop. `changes` are what its rewrite does otherwise."""

import secrets
import uuid

from support.stage import NEW, reply

PASSWORD = "quiet-lantern-52"


def shop(changes):
    """`changes` maps "GET /items" and the like to a function from the right answer to another."""
    def make(host):
        token, form, items = secrets.token_hex(16), secrets.token_hex(8), {}

        def right(name, request):
            if name == "POST /login":
                return {"token": token}
            if request.headers["Authorization"] != f"Bearer {token}":
                return reply({"error": "log in"}, 401)
            if name == "GET /form":
                return {"ticket": form}
            if name == "POST /items" and form.encode() in request.body:
                id = str(uuid.uuid4())
                items[id] = {"id": id, "name": "flour", "price": 9700}
                return {"id": id}
            if name == "GET /items/{id}":
                return items.get(request.target[7:]) or reply({"error": "no such item"}, 404)
            return {"news": "none", "size": 2} if request.method == "GET" else reply("", 400)

        def answer(request):
            path = "/items/{id}" if request.target.startswith("/items/") else request.target
            name = f"{request.method} {path}"
            found = right(name, request)
            change = changes.get(name, changes.get("*")) if host == NEW else None
            return change(found) if change else found
        return answer
    return make


def visit(client):
    bearer = {"Authorization": "Bearer " + client("/login", {"password": PASSWORD})["token"]}
    client("/news", headers=bearer)
    ticket = client("/form", headers=bearer)["ticket"]
    id = client("/items", {"ticket": ticket}, bearer)["id"]
    client(f"/items/{id}", headers=bearer)
    client("/about", headers=bearer)


def with_members(**members):
    return lambda answer: answer | members if isinstance(answer, dict) else answer


def with_status(status):
    return lambda answer: reply(answer if isinstance(answer, dict) else "", status)
