"""A notice board and its page. With the argument `wrong`, it miscounts a notice."""

import asyncio
import json
import os
import secrets
import sys
from http import HTTPStatus

import websockets

# The notice is long and random enough for Chromium to fragment it.
PAGE = b"""<!doctype html><script>
const socket = new WebSocket(`ws://${location.host}/board`);
const send = (message) => socket.send(JSON.stringify(message));
const notice = Array.from({ length: 40000 }, () => Math.floor(Math.random() * 1e8)).join(" ");
socket.onopen = () => send({ type: "login", password: location.hash.slice(1) });
socket.onmessage = ({ data }) => {
  const { type, token } = JSON.parse(data);
  if (type === "welcome") send({ type: "post", token, notice });
  else socket.close(1000);
};
socket.onclose = ({ code }) => (document.title = `closed ${code}`);
</script>"""


async def serve_page(path, headers):
    return None if path == "/board" else (HTTPStatus.OK, [("Content-Type", "text/html")], PAGE)


async def converse(socket):
    token = secrets.token_hex(16)
    async for text in socket:
        message = json.loads(text)
        if message.get("password") == "correct-h0rse":
            await socket.send(json.dumps({"type": "welcome", "token": token}))
        elif message.get("token") == token:
            length = len(message["notice"]) + (sys.argv[1] == "wrong")
            await socket.send(['{"type": "posted", ', f'"length": {length}}}'])
        else:
            await socket.close(4401)


async def main():
    async with websockets.serve(converse, "127.0.0.1", int(os.environ["PORT"]),
                                process_request=serve_page):
        await asyncio.Future()


asyncio.run(main())
