// A transaction's WebSocket or gRPC messages as the turns of conversation.js: of one, or of two side
// by side.
import { alignInOrder } from "./align.js";
import { bodyRows } from "./cells.js";
import { conversation } from "./conversation.js";
import { formatDuration, formatSize } from "./format.js";
import { listing } from "./listing.js";
import { markChanges } from "./marks.js";
import { withPlaces } from "./places.js";
import { selection } from "./selection.js";
import { percentDecoded } from "./spelling.js";

const JSON_BEHIND_PREFIX = /^([^[{]{1,63})([[{].*)$/s;
// RFC 6455, section 7.4.1.
const CLOSE_MEANINGS = {
  1000: "normal",
  1001: "going away",
  1002: "protocol error",
  1003: "unacceptable data",
  1007: "inconsistent data",
  1008: "policy violation",
  1009: "too big",
  1010: "missing extension",
  1011: "server error",
};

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
  if (message.code !== undefined) {
    const remark = [message.code, CLOSE_MEANINGS[message.code]].join(" ").trim();
    return { remark, body: message.reason };
  }
  if (message.bytes !== undefined) return { bytes: message.bytes };
  if (message.body === null) return { remark: "withheld" };
  const [, prefix, rest] = JSON_BEHIND_PREFIX.exec(message.body) ?? [];
  return prefix && isJson(rest) ? { remark: prefix, body: rest } : { body: message.body };
}

// A row is a message from each side.
function pairMessages(lines) {
  const sides = lines.map((line) =>
    (line?.messages ?? []).map((message, position) => ({ ...message, position, line })),
  );
  return alignInOrder(sides, ({ from, type }) => `${from} ${type}`);
}

function headingCell(message, remark) {
  return message && { kind: "start", text: [message.type, remark].filter(Boolean).join(" ") };
}

function drawMessages(pair, parts) {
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
  const { rows } = bodyRows(lines, "request");
  const heading = { cells: pair.map((message, side) => headingCell(message, parts[side]?.remark)) };
  markChanges([heading]);
  return [
    pair.length > 1 && heading.isChanged && listing([heading]),
    rows.length > 0 && listing(markChanges(withPlaces(rows, lines, "body"))),
  ];
}

function isWanted(message) {
  if (!message) return false;
  const { followed, highlight } = selection;
  const places = message.line.values[`messages.${message.position}.body`] ?? [];
  return (
    places.some((place) => followed?.includes(place)) ||
    highlight?.test(message.reason ?? message.bytes ?? message.body ?? "")
  );
}

function turnOf(pair) {
  const first = pair.find(Boolean);
  const parts = () => pair.map((message) => message && splitMessage(message));
  return {
    from: first.from,
    type: first.type,
    isNotable: pair.some(isWanted),
    // These wait until the turn is drawn, since a conversation may have very many.
    get remark() {
      return splitMessage(first).remark;
    },
    get facts() {
      const delay = formatDuration(first.t_ms - first.line.t_ms);
      return [
        `message ${first.position}`,
        first.bytes && formatSize(first.bytes.length),
        `+${delay}`,
      ];
    },
    draw: () => drawMessages(pair, parts()),
  };
}

function endingOf({ response, closed_by, closed_at, t_ms }) {
  if (response?.grpc_status) {
    const fields = [...response.trailers, ...response.headers];
    const [, reason] = fields.find(([name]) => name.toLowerCase() === "grpc-message") ?? [];
    return `Ended with ${response.grpc_status}${reason ? `: ${percentDecoded(reason)}` : ""}`;
  }
  if (!closed_by) return "No end was recorded";
  return `Closed by the ${closed_by}${closed_at ? ` after ${formatDuration(closed_at.t_ms - t_ms)}` : ""}`;
}

export function conversationSection(lines) {
  const turns = pairMessages(lines).map((pair) => turnOf(pair));
  const isPaired = lines.length > 1;
  return (
    turns.length > 0 && conversation(turns, { isPaired, ending: !isPaired && endingOf(lines[0]) })
  );
}
