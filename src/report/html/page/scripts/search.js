// The search box's language, and the filters beside it, as one test of an entry.
import { mediaType } from "./cells.js";
import { decodedBody } from "./charset.js";
import { report, targetOf } from "./data.js";
import { toneOf } from "./format.js";
import { Sought, unescaped } from "./spelling.js";

const SEARCH_TERM = /(-(?=\S))?(?:([A-Za-z]+):)?(?:"([^"]*)"(?!\S)|(\S*))/g;
const MOST_SUGGESTED = 12;

export const KINDS = new Map([
  ["different", (entry) => entry.replay?.verdict === "different"],
  ["same", (entry) => entry.replay?.verdict === "same"],
  ["unreached", (entry) => entry.replay?.verdict === "not reached"],
  ["unchecked", (entry) => entry.replay?.verdict === "unchecked"],
  ["accepted", (entry) => entry.replay?.verdict === "accepted"],
  ["minor", (entry) => entry.replay?.minor.length > 0],
  ["masked", (entry) => entry.replay?.marks.some(({ kind }) => /masked|unchecked/.test(kind))],
  ["error", (entry) => ["bad", "warn"].includes(toneOf(entry.status))],
  ["unfinished", (entry) => entry.isUnfinished],
  ["conversation", (entry) => entry.line.messages.length > 0],
  ["anomaly", (entry) => entry.lines.some((line) => line?.anomalies.length)],
  ["redacted", (entry) => entry.lines.some((line) => line?.redactions.length)],
  ["left-out", (entry) => entry.messages.some((message) => message.left_out)],
]);

function headText(message) {
  return [
    message.method
      ? `${message.method} ${targetOf(message)}`
      : `${message.status} ${message.reason} ${message.grpc_status ?? ""}`,
    ...[...message.headers, ...message.trailers].map((pair) => pair.join(": ")),
  ].join("\n");
}

function bodyText(message) {
  if (message.code !== undefined) return `${message.code} ${message.reason}`;
  return decodedBody(message)?.text ?? message.bytes ?? message.body ?? "";
}

const TEXT_PARTS = {
  path: (entry) => [entry.target],
  header: (entry) => entry.messages.map(headText),
  body: (entry) =>
    [...entry.messages, ...entry.lines.flatMap((line) => line?.messages ?? [])].map(bodyText),
  type: (entry) => [mediaType(entry.line.response)],
  anomaly: (entry) => entry.line.anomalies.map(({ kind, detail }) => `${kind}: ${detail}`),
};
const ALL_TEXT = ["header", "body", "anomaly"];

// Each as written, and unescaped where that differs. They are kept for the next key.
function textsOf(entry, part) {
  entry.texts ??= {};
  entry.texts[part] ??= TEXT_PARTS[part](entry).flatMap((text) => [
    ...new Set([text, unescaped(text)]),
  ]);
  return entry.texts[part];
}

const TIME_UNITS = { "": 1, ms: 1, s: 1000, min: 60_000 };
const SIZE_UNITS = { "": 1, b: 1, k: 2 ** 10, kb: 1e3, kib: 2 ** 10, mb: 1e6, mib: 2 ** 20 };

function exceeding(units, quantityOf, wants) {
  function read(value) {
    const [, number, unit] = /^(\d+(?:\.\d+)?)([a-z]*)$/.exec(value) ?? [];
    return Object.hasOwn(units, unit) && ((entry) => quantityOf(entry) > number * units[unit]);
  }
  return { read, wants: () => wants };
}

function within(numberOf, wants) {
  function read(value) {
    const [, least, most = least] = /^(\d+)(?:-(\d+))?$/.exec(value) ?? [];
    const test = (entry) => numberOf(entry) >= Number(least) && numberOf(entry) <= Number(most);
    return Number(least) <= Number(most) && test;
  }
  return { read, wants: () => wants };
}

function oneOf(names) {
  return `one of ${names.slice(0, MOST_SUGGESTED).join(", ")}${names[MOST_SUGGESTED] ? ", …" : ""}`;
}

// A name that is nowhere in the report is most likely mistyped, unless `always` allows it.
function named(namesOf, always = /$^/, wants = undefined) {
  function read(value) {
    const test = (entry) => namesOf(entry).some((name) => name?.toLowerCase() === value);
    return value && (always.test(value) || report.entries.some(test)) && test;
  }
  const present = () => [...new Set(report.entries.map((entry) => namesOf(entry)[0]))];
  return { read, wants: () => wants ?? oneOf(present().filter(Boolean)) };
}

function statusNames({ status }) {
  return [String(status ?? "none"), status >= 100 ? `${String(status)[0]}xx` : undefined];
}

// `read` gives the test for one value, or false; `wants` says what it would take.
const FILTERS = new Map([
  ["method", named((entry) => [entry.method], /^(?:get|head|post|put|patch|delete|options)$/)],
  ["status", named(statusNames, /^(?:\d(?:\d\d|xx)|none)$/, "a status such as 404, 5xx or none")],
  ["host", named((entry) => [entry.endpoint?.host ?? entry.host, entry.host])],
  ["capture", named((entry) => [entry.line.capture])],
  ["conn", within((entry) => entry.line.conn, "a connection's number, such as 2 or 2-5")],
  ["index", within((entry) => entry.index, "a transaction's number, such as 8 or 8-12")],
  ["slower", exceeding(TIME_UNITS, (entry) => entry.wait, "a time such as 250, 250ms or 2s")],
  ["larger", exceeding(SIZE_UNITS, (entry) => entry.size ?? 0, "a size such as 4096 or 2MiB")],
  [
    "is",
    { read: (value) => KINDS.get(value), wants: () => `one of ${[...KINDS.keys()].join(", ")}` },
  ],
]);

function filterTerm(field, value) {
  const { read, wants } = FILTERS.get(field);
  const whole = read(value);
  const tests = whole ? [whole] : value.split(",").map(read);
  if (!tests.every(Boolean)) return { fault: `${field}: takes ${wants()}.` };
  return { test: (entry) => tests.some((test) => test(entry)) };
}

function textTerm(parts, word) {
  const { pattern } = new Sought([word]);
  const inPart = (entry, part) => textsOf(entry, part).some((text) => pattern.test(text));
  return { word, test: (entry) => parts.some((part) => inPart(entry, part)) };
}

// What only looks like a filter, such as mailto:a, is text, if the report holds that text.
function textOrSlip(field, word) {
  const term = textTerm(ALL_TEXT, word);
  const isOpen = word.startsWith('"') && !word.includes('"', 1);
  const isSlip = isOpen || (field && !word.includes("://"));
  if (!isSlip || report.entries.some(term.test)) return term;
  const fields = [...FILTERS.keys(), ...Object.keys(TEXT_PARTS)].sort().join(", ");
  return {
    fault: isOpen ? "The quote is not closed." : `There is no filter ${field}:, only ${fields}.`,
  };
}

function parseTerm([whole, minus = "", name, quoted, bare]) {
  const value = quoted ?? bare;
  // "Host: a" is a header that was pasted.
  const field = value ? name?.toLowerCase() : name;
  if (FILTERS.has(field)) return filterTerm(field, value.toLowerCase());
  if (!Object.hasOwn(TEXT_PARTS, field))
    return textOrSlip(name, name ? whole.slice(minus.length) : value);
  return value
    ? textTerm([field], value)
    : { fault: `${field}: takes a text, with no space before it.` };
}

// `highlight` is a Sought for the words that were asked for, or null. A bad term is among the
// `faults`, and then nothing matches, so that no list passes for the one that was meant.
export function parseSearch(query) {
  const terms = [...query.matchAll(SEARCH_TERM)]
    .filter(([whole]) => whole)
    .map((match) => ({ ...parseTerm(match), text: match[0], negated: Boolean(match[1]) }));
  const faults = terms.filter((term) => term.fault);
  const words = terms.filter((term) => term.word && !term.negated).map((term) => term.word);
  const passes = (entry) => terms.every((term) => Boolean(term.test(entry)) !== term.negated);
  return {
    matches: (entry) => !faults.length && passes(entry),
    highlight: words.length ? new Sought(words) : null,
    faults,
  };
}
