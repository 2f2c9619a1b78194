// The search box's language, and the filters beside it, as one test of an entry.
import { mediaType } from "./cells.js";
import { targetOf } from "./data.js";
import { toneOf } from "./format.js";

const SEARCH_TERM = /(-(?=\S))?(?:([a-z]+):(?=\S))?(?:"([^"]*)"(?!\S)|(\S+))/g;

export const KINDS = new Map([
  ["different", (entry) => entry.replay?.verdict === "different"],
  ["same", (entry) => entry.replay?.verdict === "same"],
  ["unreached", (entry) => entry.replay?.verdict === "not reached"],
  ["unchecked", (entry) => entry.replay?.verdict === "unchecked"],
  ["accepted", (entry) => entry.replay?.verdict === "accepted"],
  ["minor", (entry) => entry.replay?.minor.length > 0],
  ["masked", (entry) => entry.replay?.masked.length > 0],
  ["error", (entry) => ["bad", "warn"].includes(toneOf(entry.status))],
  ["anomaly", (entry) => entry.lines.some((line) => line?.anomalies.length)],
  ["redacted", (entry) => entry.lines.some((line) => line?.redactions.length)],
  ["left-out", (entry) => entry.messages.some((message) => message.left_out)],
]);

export function literalPattern(text) {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}

// Traffic often escapes what is not ASCII, and the person who searches does not.
function anySpelling(text) {
  return literalPattern(text).replace(/[^\0-\x7f\p{Cs}]/gu, (character) => {
    const units = character.split("").map((unit) => unit.charCodeAt(0).toString(16));
    const escaped = units.map((unit) => `\\\\u${unit.padStart(4, "0")}`).join("");
    return `(?:${character}|${escaped}|${encodeURIComponent(character)})`;
  });
}

function headText(entry) {
  entry.headText ??= entry.messages
    .flatMap((message) => [
      message.method
        ? `${message.method} ${targetOf(message)}`
        : `${message.status} ${message.reason}`,
      ...[...message.headers, ...message.trailers].map((pair) => pair.join(": ")),
    ])
    .join("\n");
  return entry.headText;
}

function bodyText(message) {
  return message.bytes ?? message.body ?? "";
}

const bodyTexts = (entry) =>
  [...entry.messages, ...entry.lines.flatMap((line) => line?.messages ?? [])].map(bodyText);
const anomalyTexts = (entry) =>
  entry.line.anomalies.map(({ kind, detail }) => `${kind}: ${detail}`);

const TEXT_SCOPES = new Map([
  [undefined, (entry) => [headText(entry), ...bodyTexts(entry), ...anomalyTexts(entry)]],
  ["path", (entry) => [entry.target]],
  ["header", (entry) => [headText(entry)]],
  ["body", bodyTexts],
  ["type", (entry) => [mediaType(entry.line.response)]],
]);

function hasStatus(entry, wanted) {
  const own = String(entry.status ?? "none").toLowerCase();
  return own === wanted.toLowerCase() || `${own[0]}xx` === wanted;
}

const FIELD_TESTS = new Map([
  ["method", (entry, value) => entry.method.toLowerCase() === value],
  ["status", hasStatus],
  ["conn", (entry, value) => entry.line.conn === Number(value)],
  ["capture", (entry, value) => entry.line.capture.toLowerCase() === value],
  ["slower", (entry, value) => entry.elapsed > Number(value)],
  ["larger", (entry, value) => entry.size > Number(value)],
  ["is", (entry, value) => KINDS.get(value)?.(entry)],
]);

function parseTerm([whole, minus, field, quoted, bare]) {
  const [negated, value] = [Boolean(minus), quoted ?? bare];
  if (FIELD_TESTS.has(field)) {
    const values = value.toLowerCase().split(",");
    return { negated, test: (entry) => values.some((one) => FIELD_TESTS.get(field)(entry, one)) };
  }
  // What only looks like a filter, such as http://host, is text.
  const known = TEXT_SCOPES.has(field);
  const source = anySpelling(known ? value : whole.slice(negated ? 1 : 0));
  const [pattern, textsOf] = [new RegExp(source, "i"), TEXT_SCOPES.get(known ? field : undefined)];
  return { negated, source, test: (entry) => textsOf(entry).some((text) => pattern.test(text)) };
}

// `highlight` finds the words that were asked for, or is null.
export function parseSearch(query) {
  const terms = [...query.matchAll(SEARCH_TERM)].map(parseTerm);
  const words = terms.filter((term) => term.source && !term.negated).map((term) => term.source);
  return {
    matches: (entry) => terms.every((term) => term.test(entry) !== term.negated),
    highlight: words.length ? new RegExp(`(${words.join("|")})`, "i") : null,
  };
}
