// The new server: server.py rewritten on Node's http module. It spells its answers its own way
// (JSON spacing, header order, chunk sizes), and is otherwise faithful unless told to regress.
//
// Usage: node rewrite.mjs [--port PORT] [--regression NAME]...

import { randomBytes, randomInt } from "node:crypto";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { gzipSync } from "node:zlib";

import {
  iterate,
  member,
  parameters,
  parseJson,
  unsupportedMethodPage,
  writeJson,
} from "./as_python.mjs";

// The visit shows the first eight. Only requests that it never makes show the rest.
const REGRESSIONS = [
  "dropped-cookie",
  "missing-field",
  "number-as-string",
  "time-format",
  "wrong-id",
  "reordered-list",
  "wrong-amount",
  "changed-status",
  "any-password",
  "optional-token",
  "shared-token",
  "kept-discards",
  "unknown-trade",
  "trailing-slash",
  "broken-json",
  "crash",
  "error-wording",
  "all-or-nothing",
];
const GAME = "/ut/game/kickoff14";
const PASSWORD = "correct-horse-42";
const ANSWER = "blue-heron-1987";
const COOKIE = "FUTWebPhishing";
const LAST_TIME = Date.UTC(10_000, 0);
const PACK_PRICE = 400;
const PACK = [
  { position: "GK", rating: 71, discardValue: 100 },
  { position: "CB", rating: 78, discardValue: 150 },
  { position: "ST", rating: 84, discardValue: 250 },
];

const { values: options } = parseArgs({
  options: { port: { type: "string" }, regression: { type: "string", multiple: true } },
});
const regressions = new Set(options.regression);
for (const name of regressions) {
  if (!REGRESSIONS.includes(name)) {
    console.error(`no regression '${name}'; there are: ${REGRESSIONS.join(", ")}`);
    process.exit(2);
  }
}

const clubs = new Map();
let nextItemId = 100_000_000_000 + randomInt(10 ** 11);
let nextTradeId = 500_000_000_000 + randomInt(10 ** 11);

class Refusal extends Error {
  constructor(status, reason) {
    super(reason);
    this.reply = { status, body: { code: String(status), reason } };
  }
}

// Where the old server hangs up without an answer.
class Overflow extends Error {}

const newToken = () => randomBytes(16).toString("hex");
const isoTime = (milliseconds) => new Date(milliseconds).toISOString().replace(/\.\d+/, "");

function findItem(club, id) {
  const item = club.items.get(String(id));
  if (item) return item;
  const refusal = new Refusal(478, "no such item");
  if (regressions.has("changed-status")) refusal.reply.status = 404;
  throw refusal;
}

function logIn(body) {
  if (member(parseJson(body), "password") !== PASSWORD && !regressions.has("any-password")) {
    throw new Refusal(401, "wrong password");
  }
  const sid = newToken();
  const things = { items: new Map(), discards: new Map(), auctions: new Map() };
  clubs.set(sid, { token: newToken(), credits: 10_000, ...things });
  return { body: { sid, protocol: "http", serverTime: isoTime(Date.now()) } };
}

function validate({ club, body }) {
  if (parameters(body).answer !== ANSWER) throw new Refusal(461, "wrong answer");
  const reply = { body: { code: "200", token: club.token } };
  reply.cookie = `${COOKIE}=${club.token}; Path=/; HttpOnly`;
  if (regressions.has("dropped-cookie")) delete reply.cookie;
  return reply;
}

function describeClub({ club }) {
  const userInfo = { clubName: "Harbour Town", clubAbbr: "HBT", credits: club.credits };
  if (regressions.has("missing-field")) delete userInfo.clubAbbr;
  const packs = [{ packId: 1, price: PACK_PRICE, size: PACK.length }];
  return { body: { userInfo, packs }, compressed: true };
}

function countCredits({ club }) {
  const credits = regressions.has("number-as-string") ? String(club.credits) : club.credits;
  return { body: { credits } };
}

function buyPack({ club }) {
  if (club.credits < PACK_PRICE) throw new Refusal(470, "not enough credits");
  club.credits -= PACK_PRICE;
  const itemList = PACK.map((card) => ({ id: nextItemId++, ...card, pile: "new" }));
  for (const item of itemList) club.items.set(String(item.id), item);
  return { body: { itemList, credits: club.credits } };
}

function moveItems({ club, body }) {
  const moves = iterate(member(parseJson(body), "itemData"));
  const itemOf = (move) => {
    const id = String(member(move, "id"));
    return (regressions.has("kept-discards") && club.discards.get(id)) || findItem(club, id);
  };
  if (regressions.has("all-or-nothing")) moves.forEach((move) => itemOf(move) && member(move, "pile"));
  const itemData = moves.map((move) => {
    const item = itemOf(move);
    item.pile = member(move, "pile");
    return { id: item.id, pile: item.pile, success: true };
  });
  return { body: { itemData } };
}

function discardItem({ club, url }) {
  const item = findItem(club, url.pathname.split("/").pop());
  club.items.delete(String(item.id));
  club.discards.set(String(item.id), item);
  club.credits += regressions.has("wrong-amount") ? item.discardValue / 2 : item.discardValue;
  return { body: { items: [{ id: item.id }], totalCredits: club.credits } };
}

function startAuction({ club, body }) {
  const offer = parseJson(body);
  const buyNowPrice = member(offer, "buyNowPrice");
  const item = findItem(club, member(member(offer, "itemData"), "id"));
  const tradeId = nextTradeId++;
  const auction = { tradeId, tradeState: "active", buyNowPrice, itemData: item };
  club.auctions.set(String(tradeId), auction);
  const duration = member(offer, "duration");
  if (duration === null && regressions.has("crash")) process.exit(1);
  if (!["number", "bigint", "boolean"].includes(typeof duration)) throw new TypeError("duration");
  const end = Date.now() + Number(duration) * 1000;
  if (end >= LAST_TIME) throw new Overflow();
  const endsAt = regressions.has("time-format") ? Math.floor(end / 1000) : isoTime(end);
  return { body: { id: tradeId, endsAt } };
}

function tradeStatus({ club, url }) {
  let wanted = member(parameters(url.search), "tradeIds").split(",");
  if (regressions.has("unknown-trade")) wanted = wanted.filter((id) => club.auctions.has(id));
  const auctionInfo = wanted.map((tradeId) => {
    const auction = club.auctions.get(tradeId);
    if (!auction) throw new Refusal(478, "no such trade");
    if (!regressions.has("wrong-id")) return auction;
    return { ...auction, itemData: { ...auction.itemData, id: auction.itemData.id - 1 } };
  });
  return { body: { auctionInfo } };
}

function tradePile({ club }) {
  const itemData = [...club.items.values()].filter((item) => item.pile === "trade");
  if (regressions.has("reordered-list")) itemData.reverse();
  return { body: { itemData }, chunked: true };
}

const ROUTES = new Map([
  [`POST ${GAME}/phishing/validate`, validate],
  [`GET ${GAME}/usermassinfo`, describeClub],
  [`GET ${GAME}/user/credits`, countCredits],
  [`POST ${GAME}/purchased/items`, buyPack],
  [`PUT ${GAME}/item`, moveItems],
  [`DELETE ${GAME}/item/{id}`, discardItem],
  [`POST ${GAME}/auctionhouse`, startAuction],
  [`GET ${GAME}/trade/status`, tradeStatus],
  [`GET ${GAME}/tradepile`, tradePile],
]);

function checkToken(club, headers) {
  const owners = regressions.has("shared-token") ? [...clubs.values()] : [club];
  const absent = regressions.has("optional-token") ? club.token : undefined;
  const token = headers["x-ut-phishing-token"] ?? absent;
  const cookie = headers.cookie?.match(`(?:^|; )${COOKIE}=([^;]*)`)?.[1] ?? token;
  if (cookie !== token || !owners.some((owner) => owner.token === token)) {
    throw new Refusal(458, "answer the security question");
  }
}

function route(request, body) {
  const url = new URL(request.url, "http://localhost");
  if (regressions.has("trailing-slash")) url.pathname = url.pathname.replace(/\/$/, "");
  const method = request.headers["x-http-method-override"] ?? request.method;
  const endpoint = `${method} ${url.pathname.replace(/\/\d+$/, "/{id}")}`;
  if (endpoint === "POST /ut/auth") return logIn(body);
  const handler = ROUTES.get(endpoint);
  if (!handler) throw new Refusal(404, "no such endpoint");
  const club = clubs.get(request.headers["x-ut-sid"]);
  const reason = regressions.has("error-wording") ? "Please log in." : "expired session";
  if (!club) throw new Refusal(401, reason);
  if (handler !== validate) checkToken(club, request.headers);
  return handler({ club, url, body });
}

function send(request, response, reply) {
  let content = Buffer.from(writeJson(reply.body));
  response.setHeader("Server", "kickoff");
  response.setHeader("Content-Type", "application/json");
  response.setHeader("Connection", response.shouldKeepAlive ? "keep-alive" : "close");
  if (reply.cookie) response.setHeader("Set-Cookie", reply.cookie);
  if (reply.compressed && request.headers["accept-encoding"]?.includes("gzip")) {
    response.setHeader("Content-Encoding", "gzip");
    content = gzipSync(content);
  }
  if (!reply.chunked) response.setHeader("Content-Length", content.length);
  response.writeHead(reply.status ?? 200).end(content);
}

function refuseMethod(request, response) {
  const page = unsupportedMethodPage(request.method);
  const headers = { Server: "kickoff", Connection: "close", "Content-Length": page.length };
  response.writeHead(501, { ...headers, "Content-Type": "text/html;charset=utf-8" }).end(page);
}

function answer(request, response, body) {
  if (!["GET", "POST", "PUT", "DELETE"].includes(request.method)) {
    return refuseMethod(request, response);
  }
  try {
    return send(request, response, route(request, body));
  } catch (error) {
    if (error instanceof Overflow) return request.socket.destroy();
    const status = error instanceof SyntaxError && regressions.has("broken-json") ? 500 : 400;
    return send(request, response, error.reply ?? new Refusal(status, "malformed request").reply);
  }
}

const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
  const pieces = [];
  request.on("data", (piece) => pieces.push(piece));
  request.on("end", () => answer(request, response, Buffer.concat(pieces).toString()));
});
server.listen(Number(options.port ?? 8001), "127.0.0.1", () => {
  console.log(`listening on 127.0.0.1:${server.address().port}`);
});
