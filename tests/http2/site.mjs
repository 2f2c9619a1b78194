// Usage: site.mjs PORT VERSION [faulty] [CERTIFICATE KEY]
// One site in Node's HTTP/1.1 or HTTP/2. `site.mjs PORT visit` is a client for it.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import http2 from "node:http2";
import https from "node:https";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

const [port, version, ...rest] = process.argv.slice(2);
const faulty = rest[0] === "faulty" && rest.shift();
const sessions = new Set();
const waiting = [];
const logins = [];

function json(response, value, status = 200) {
  response.writeHead(status, { "Content-Type": "application/json", "X-Site": "1" });
  response.end(JSON.stringify(value));
}

const routes = {
  "/": (request, response) => {
    response.writeHead(200, { "Content-Type": "text/html" });
    response.end(`<link rel=icon href="data:,"><script>
      fetch("/login", {method: "POST", body: '{"password": "correct-horse-7"}'})
        .then(() => fetch("/credits")).then((answer) => answer.text())
        .then((credits) => (document.title = credits))</script>`);
  },
  "/login": (request, response) => {
    const id = randomBytes(16).toString("hex");
    sessions.add(id);
    response.setHeader("Set-Cookie", ["theme=dark", `sid=${id}`]);
    // It stays open, so a client uses the cookie of an answer that has not ended.
    response.writeHead(200, { "Content-Type": "application/json" });
    response.write('{"ok": true}');
    logins.push(response);
  },
  "/credits": (request, response) => {
    logins.pop()?.end();
    const id = /^theme=dark; sid=(\w+)$/.exec(request.headers.cookie)?.[1];
    json(response, { credits: faulty ? 9600 : 9700 }, sessions.has(id) ? 200 : 401);
  },
  "/wait": (request, response) => waiting.push(response),
  "/wake": (request, response) => {
    const wake = () => {
      if (!waiting.length) return setTimeout(wake, 5);
      json(waiting.pop(), { woken: true });
      json(response, {});
    };
    wake();
  },
  "/upload": (request, response, body) => json(response, [body.length, request.trailers.sum]),
  "/events": (request, response) => {
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    response.write("data: 1\n\n");
  },
  "/packed": (request, response) => {
    response.writeHead(200, { "Content-Encoding": "gzip", Trailer: "took" });
    response.addTrailers({ took: "3" });
    response.end(gzipSync("packed"));
  },
};

async function answer(request, response) {
  const body = await text(request);
  (routes[request.url] ?? (() => json(response, {}, 404)))(request, response, body);
}

async function visit() {
  const session = http2.connect(`http://127.0.0.1:${port}`);
  const post = (path, headers, options) =>
    session.request({ ":method": "POST", ":path": path, ...headers }, options);
  const get = (path, headers) => session.request({ ":path": path, ...headers });
  const login = post("/login").end('{"password": "correct-horse-7"}');
  const [{ "set-cookie": cookie }] = await once(login.resume(), "response");
  const events = get("/events");
  await once(events, "data");
  await text(get("/credits", { cookie }));
  await Promise.all([text(get("/wait")), text(get("/wake"))]);
  const upload = post("/upload", { expect: "100-continue" }, { waitForTrailers: true });
  upload.on("continue", () => upload.end("x".repeat(200000)));
  upload.on("wantTrailers", () => upload.sendTrailers({ sum: "7" }));
  await text(upload);
  await text(get("/packed", { te: "trailers" }));
  events.close(http2.constants.NGHTTP2_CANCEL);
  session.close();
}

if (version === "visit") {
  await visit();
} else {
  const keys = rest.length && { cert: readFileSync(rest[0]), key: readFileSync(rest[1]) };
  const create = {
    1: keys ? https.createServer : http.createServer,
    2: keys ? http2.createSecureServer : http2.createServer,
  }[version];
  create(keys || {}, answer).listen(port, "127.0.0.1");
}
