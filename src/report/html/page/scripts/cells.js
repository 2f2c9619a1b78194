// Each part of a message as rows, for one message or for two side by side.
//
// A row is {cells}, with a cell or undefined for each side; one that opens a JSON container also
// has `end`, the position of the row that closes it. A cell is {kind, text} and may have:
//   at      its place: a JSON Pointer, or the name of a header or parameter
//   name    what the value is called
//   label   the text before the value, and `tail` the text after it
//   depth   the indentation
//   value   what `text` means once unescaped
//   secret  the placeholder of a number that was redacted to 0
//   start   where a line of text begins in its body
//   places  the values there that can be followed; see places.js
import { alignByName, alignInOrder } from "./align.js";
import { jsonRows } from "./json_cells.js";
import { percentDecoded } from "./spelling.js";

const XML_LEAF = /^(<([^\s<>/]+)(?:\s[^<>]*)?>)([^<]*)(<\/[^<>]*>)$/;
export const HEX_WIDTH = 16;

export function headerValue(message, name) {
  return message?.headers.find(([own]) => own.toLowerCase() === name)?.[1];
}

export function mediaType(message) {
  return (headerValue(message, "content-type") ?? "").split(";")[0].trim().toLowerCase();
}

function namedRows(sides) {
  const nameOf = ({ at, text }) =>
    /^set-cookie$/i.test(at) ? `cookie ${text.split("=")[0]}` : at.toLowerCase();
  return alignByName(sides, nameOf).map((cells) => ({ cells }));
}

function namedCell(name, text) {
  return { kind: "text", at: name, name, label: `${name}: `, text };
}

export function headerRows(lists) {
  return namedRows(lists.map((pairs) => pairs.map(([name, value]) => namedCell(name, value))));
}

function parameterCell(pair) {
  const [, name, value] = /^([^=]*)=?(.*)$/s.exec(pair.replaceAll("+", " "));
  return namedCell(percentDecoded(name), percentDecoded(value));
}

export function parameterRows(texts) {
  return namedRows(texts.map((text) => text.split("&").filter(Boolean).map(parameterCell)));
}

function lineCells(whole) {
  let next = 0;
  return (whole ? whole.replace(/\n$/, "").split("\n") : []).map((text, position) => {
    const start = next;
    next += text.length + 1;
    return { kind: "text", at: `line ${position + 1}`, text, start };
  });
}

export function textRows(texts) {
  return alignInOrder(texts.map(lineCells), (cell) => cell.text).map((cells) => ({ cells }));
}

// A line for each tag, or for an element that holds only text.
function xmlCells(text) {
  const pieces = text.split(/(?<=>)\s*(?=<)/).filter(Boolean);
  let depth = 0;
  return pieces.map((piece) => {
    const [, label, name, value, tail] = XML_LEAF.exec(piece.trimEnd()) ?? [];
    if (label) return { kind: "text", at: name, name, label, text: value, tail, depth };
    if (piece.startsWith("</")) depth = Math.max(0, depth - 1);
    const cell = { kind: "text", text: piece.trimEnd(), depth };
    if (/^<[^/?!]/.test(piece) && !/<\/|\/>/.test(piece)) depth++;
    return cell;
  });
}

function xmlRows(texts) {
  return alignInOrder(texts.map(xmlCells), (cell) => cell.label ?? cell.text).map((cells) => ({
    cells,
  }));
}

function hexCell(bytes, offset) {
  const piece = bytes.slice(offset, offset + HEX_WIDTH);
  if (!piece) return undefined;
  const pairs = [...piece].map((byte) => byte.charCodeAt(0).toString(16).padStart(2, "0"));
  const text = `${pairs.join(" ").padEnd(HEX_WIDTH * 3)} ${piece.replace(/[^ -~]/g, ".")}`;
  return {
    kind: "hex",
    at: `offset ${offset}`,
    label: `${offset.toString(16).padStart(6, "0")}  `,
    text,
  };
}

// Each string holds one character for each byte.
export function hexRows(strings) {
  const length = Math.ceil(Math.max(...strings.map((bytes) => bytes.length)) / HEX_WIDTH);
  return Array.from({ length }, (_, row) => ({
    cells: strings.map((bytes) => hexCell(bytes, row * HEX_WIDTH)),
  }));
}

function numberRecords(line, role) {
  return (line?.redactions ?? []).filter(
    (record) => record.where === `${role}.body` && record.spelling === "json-number",
  );
}

export function bytesOf(message) {
  if (message?.bytes !== undefined) return message.bytes;
  const encoded = new TextEncoder().encode(message?.body ?? "");
  return Array.from(encoded, (byte) => String.fromCharCode(byte)).join("");
}

// The bodies of the request or the response of each line, in the form that reads best.
export function bodyRows(lines, role) {
  const messages = lines.map((line) => line?.[role]);
  if (messages.some((message) => message?.bytes)) {
    return { form: "binary", rows: hexRows(messages.map(bytesOf)) };
  }
  const texts = messages.map((message) => message?.body ?? "");
  if (!texts.some(Boolean)) return { form: "empty", rows: [] };
  const rows = jsonRows(
    texts,
    lines.map((line) => numberRecords(line, role)),
  );
  if (rows) return { form: "JSON", rows };
  const allAre = (pattern) =>
    messages.every((message) => !message || pattern.test(mediaType(message)));
  if (allAre(/x-www-form-urlencoded$/)) return { form: "form", rows: parameterRows(texts) };
  if (allAre(/[/+]xml$/)) return { form: "XML", rows: xmlRows(texts) };
  return { form: "text", rows: textRows(texts) };
}
