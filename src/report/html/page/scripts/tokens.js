// Captured text for reading: placeholders and ids can be clicked, and searched words are marked.
import { el, separated } from "./dom.js";
import { grouped } from "./format.js";
import { link, NO_FILTERS, route } from "./route.js";
import { selection } from "./selection.js";
import { namesAnId, PLACEHOLDER } from "./trail.js";

const UUID = "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}";
const LONG_ID = `(?:${UUID}|[0-9a-f]{16,128}|\\d{6,40})`;
const ID_START = "(?:(?<![a-z0-9]|\\d\\.)|(?<=%2c))";
const ID_END = "(?![a-z0-9]|\\.\\d)";
const TOKEN = `${PLACEHOLDER.source}|${ID_START}${LONG_ID}${ID_END}`;
const IN_TEXT = new RegExp(`(${TOKEN})`, "i");

const LONGEST_ID = 200;
const LONGEST_SHOWN = 4000;

export function marked(text) {
  if (!selection.highlight) return text;
  const pieces = text.split(selection.highlight);
  return pieces.map((piece, position) => (position % 2 ? el("mark", piece) : piece));
}

export function followLink(value, text = value) {
  const view = route.view === "timeline" ? route.view : "list";
  const secret = PLACEHOLDER.test(value);
  const selector = `a.token${secret ? ".secret" : ""}${value === route.follow ? ".followed" : ""}`;
  const anchor = link(selector, { ...NO_FILTERS, follow: value, view, sort: "" }, marked(text));
  anchor.title = `${secret ? `A secret, ${value}. ` : ""}Show everywhere that it travels`;
  return anchor;
}

function withTokens(text) {
  const pieces = text.split(IN_TEXT);
  return pieces.map((piece, position) => (position % 2 ? followLink(piece) : marked(piece)));
}

export function richText(text) {
  if (text.length <= LONGEST_SHOWN) return withTokens(text);
  const rest = el("span");
  const onclick = () => rest.replaceWith(el("span", marked(text.slice(LONGEST_SHOWN))));
  const label = `Show ${grouped(text.length - LONGEST_SHOWN)} more characters`;
  rest.append(el("button.more", { onclick }, label));
  return [withTokens(text.slice(0, LONGEST_SHOWN)), rest];
}

// A segment that the endpoint's `template` has as a parameter is an id, whatever it looks like.
function richStartLine({ text, template = "" }) {
  const [, method, path, rest] = /^(\S+ )(\/[^? ]*)(.*)$/s.exec(text) ?? [];
  if (!path) return richText(text);
  const steps = template.split("/");
  const segment = (own, position) =>
    /^\{\w+\}$/.test(steps[position]) && /^[\w-]+$/.test(own) ? followLink(own) : richText(own);
  return [marked(method), separated(path.split("/").map(segment), "/"), richText(rest)];
}

// The value of a cell of cells.js.
export function richValue(cell) {
  if (cell.secret) return followLink(cell.secret, cell.text);
  if (cell.kind === "hex") return marked(cell.text);
  if (cell.kind === "start") return richStartLine(cell);
  const value = cell.value ?? cell.text;
  const quote = cell.kind === "string" ? '"' : "";
  const isId =
    ["string", "number", "text"].includes(cell.kind) &&
    namesAnId(cell.name) &&
    value.length <= LONGEST_ID &&
    cell.text === quote + value + quote &&
    !PLACEHOLDER.test(value);
  if (!isId) return richText(cell.text);
  return [
    quote,
    separated(
      value.split(",").map((id) => id && followLink(id)),
      ",",
    ),
    quote,
  ];
}
