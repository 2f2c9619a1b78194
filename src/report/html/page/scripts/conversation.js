// A transaction's WebSocket or gRPC messages, as a conversation: of one, or of two side by side.
import { alignInOrder } from "./align.js";
import { bodyRows } from "./cells.js";
import { el } from "./dom.js";
import { counted, formatDuration, formatSize, grouped } from "./format.js";
import { listing } from "./listing.js";
import { withPlaces } from "./places.js";
import { selection } from "./selection.js";

const FIRST_MESSAGES = 60;
const MOST_NOTABLE_MESSAGES = 100;
const MESSAGES_PER_CLICK = 300;
const JSON_BEHIND_PREFIX = /^([^[{]{1,63})([[{].*)$/s;

function isJson(text) {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

// What is said beside a message's type, and the rest as a body.
function splitMessage(message) {
  if (message.left_out) return { remark: `${formatSize(message.left_out)}, left out` };
  if (message.code !== undefined) return { remark: String(message.code), body: message.reason };
  if (message.bytes !== undefined) return { bytes: message.bytes };
  if (message.body === null) return { remark: "withheld" };
  const [, prefix, rest] = JSON_BEHIND_PREFIX.exec(message.body) ?? [];
  return prefix && isJson(rest) ? { remark: prefix, body: rest } : { body: message.body };
}

// A row is a message from each side. In a replay, each knows which recorded one it stands for.
function pairMessages(lines) {
  const sides = lines.map((line) =>
    (line?.messages ?? []).map((message, position) => ({ ...message, position, line })),
  );
  if (sides.length === 1) return sides[0].map((message) => [message]);
  if (!lines.some((line) => line?.counterparts))
    return alignInOrder(sides, ({ from, type }) => `${from} ${type}`);
  const rows = new Map();
  sides.forEach((messages, side) => {
    let [latest, extra] = [0, 0];
    for (const message of messages) {
      const number = message.line.counterparts[message.position];
      [latest, extra] = number ? [number, 0] : [latest, extra + 1];
      message.where = number ? `messages.${number - 1}` : "messages";
      const key = number || `${side} ${message.position}`;
      if (!rows.has(key)) rows.set(key, { latest, extra, pair: [undefined, undefined] });
      rows.get(key).pair[side] = message;
    }
  });
  const inOrder = (a, b) => a.latest - b.latest || a.extra - b.extra;
  return [...rows.values()].sort(inOrder).map(({ pair }) => pair);
}

function whereOf(pair) {
  const { where, position } = pair.find(Boolean);
  return where ?? `messages.${position}`;
}

function headingCell(message, remark) {
  if (!message) return undefined;
  const words = [message.from === "client" ? "→" : "←", message.from, message.type, remark];
  return { kind: "start", text: words.filter(Boolean).join(" ") };
}

function drawMessages(pair, marks) {
  const where = whereOf(pair);
  const parts = pair.map((message) => message && splitMessage(message));
  // Each as a line whose request it is, with its own secret numbers and its own values.
  const lines = pair.map((message, side) => {
    if (!message) return undefined;
    const own = `messages.${message.position}.body`;
    const skipped = parts[side].body ? parts[side].remark?.length : 0;
    const redactions = message.line.redactions
      .filter((record) => record.where === own)
      .map((record) => ({
        ...record,
        where: "request.body",
        offset: record.offset - (skipped ?? 0),
      }));
    const values = { body: message.line.values[own] };
    return { request: { headers: [], ...parts[side] }, redactions, values };
  });
  const { rows } = bodyRows(lines, "request", (at) => marks.varies(`${where}.body`, at));
  const heading = { cells: pair.map((message, side) => headingCell(message, parts[side]?.remark)) };
  marks.compare([heading]);
  const fault = marks.outcome?.differences.find((difference) => difference.where === where);
  if (fault && (where !== "messages" || !pair[0]))
    heading.mark = { tone: "different", label: fault.kind };
  const { from, t_ms, line } = pair.find(Boolean);
  return el(
    `div.said.${from}`,
    el("span.hint", `${where.split(".")[1] ?? "+"} · ${formatDuration(t_ms - line.t_ms)}`),
    listing([heading]),
    rows.length > 0 && listing(marks.apply(withPlaces(rows, lines, "body"), `${where}.body`)),
  );
}

function notableRows(rows, marks) {
  const differing = new Set(
    marks.outcome?.differences.map(({ where }) => where.replace(/\.body$/, "")),
  );
  const isSought = (message) => message?.body && selection.highlight?.test(message.body);
  const notable = rows.filter((pair) => differing.has(whereOf(pair)) || pair.some(isSought));
  return notable.slice(0, MOST_NOTABLE_MESSAGES);
}

function moreMessages(rows, marks) {
  if (!rows.length) return false;
  const count = Math.min(rows.length, MESSAGES_PER_CLICK);
  const onclick = () =>
    button.replaceWith(
      el(
        "div",
        rows.slice(0, count).map((pair) => drawMessages(pair, marks)),
        moreMessages(rows.slice(count), marks),
      ),
    );
  const rest = count < rows.length ? ` of ${grouped(rows.length)}` : "";
  const button = el("button.more", { onclick }, `Show ${counted(count, "more message")}${rest}`);
  return button;
}

export function conversationSection(lines, marks) {
  const rows = pairMessages(lines);
  const shown = new Set([...rows.slice(0, FIRST_MESSAGES), ...notableRows(rows, marks)]);
  const drawn = [];
  let hidden = [];
  for (const pair of rows) {
    if (!shown.has(pair)) {
      hidden.push(pair);
      continue;
    }
    drawn.push(moreMessages(hidden, marks), drawMessages(pair, marks));
    hidden = [];
  }
  return (
    rows.length > 0 &&
    el(
      "section.message.conversation",
      el("h3", counted(rows.length, "message")),
      drawn,
      moreMessages(hidden, marks),
    )
  );
}
