// Captured text for reading: placeholders and ids can be clicked, and searched words are marked.
import { el, separated } from "./dom.js";
import { grouped } from "./format.js";
import { link, NO_FILTERS, route } from "./route.js";
import { literalPattern } from "./search.js";
import { selection } from "./selection.js";
import { standsAlone } from "./places.js";

const PLACEHOLDER = /__REDACTED_\d+__/;
const ID_START = /(?:(?<![A-Za-z0-9]|\d\.)|(?<=%[0-9A-Fa-f]{2}))/.source;
const ID_END = /(?![A-Za-z0-9]|\.\d)/.source;

const LONGEST_SHOWN = 4000;

export function marked(text) {
  if (!selection.highlight) return text;
  const pieces = text.split(selection.highlight);
  return pieces.map((piece, position) => (position % 2 ? el("mark", piece) : piece));
}

export function following({ value, words = [] }) {
  return { ...NO_FILTERS, follow: value, words: words.join(".") };
}

// `place` is {value, words}, as in places.js.
export function followLink(place, text = place.value) {
  const view = route.view === "timeline" ? route.view : "list";
  const secret = PLACEHOLDER.test(place.value);
  const followed = selection.followed?.includes(place);
  const selector = `a.token${secret ? ".secret" : ""}${followed ? ".followed" : ""}`;
  const anchor = link(selector, { ...following(place), view, sort: "" }, marked(text));
  anchor.title = `${secret ? `A secret, ${place.value}. ` : ""}Show everywhere that it travels`;
  return anchor;
}

function withTokens(text, places) {
  const here = places.filter(({ value }) => text.includes(value) && !PLACEHOLDER.test(value));
  const byValue = new Map(here.map((place) => [place.value, place]));
  const ids = [...byValue.keys()].sort((a, b) => b.length - a.length).map(literalPattern);
  const id = ids.length ? `|${ID_START}(?:${ids.join("|")})${ID_END}` : "";
  const pieces = text.split(new RegExp(`(${PLACEHOLDER.source}${id})`));
  return pieces.map((piece, position) =>
    position % 2 ? followLink(byValue.get(piece) ?? { value: piece }) : marked(piece),
  );
}

// Placeholders can be clicked in any text, and other values if they are among `places`.
export function richText(text, places = []) {
  if (text.length <= LONGEST_SHOWN) return withTokens(text, places);
  const rest = el("span");
  const onclick = () => rest.replaceWith(el("span", marked(text.slice(LONGEST_SHOWN))));
  const label = `Show ${grouped(text.length - LONGEST_SHOWN)} more characters`;
  rest.append(el("button.more", { onclick }, label));
  return [withTokens(text.slice(0, LONGEST_SHOWN), places), rest];
}

// Two parameters of a path may be equal, so each is looked for in its own segment of the template.
function richStartLine({ text, places = [], template = "" }) {
  const [, method, path, rest] = /^(\S+ )(\/[^? ]*)(.*)$/s.exec(text) ?? [];
  if (!path) return richText(text);
  const steps = template.split("/");
  const inSegment = (position) => places.filter(({ at }) => steps[position]?.includes(`{${at}}`));
  const segments = path.split("/").map((own, position) => richText(own, inSegment(position)));
  return [marked(method), separated(segments, "/"), richText(rest, places.filter(standsAlone))];
}

// The value of a cell of cells.js.
export function richValue(cell) {
  if (cell.secret) return followLink({ value: cell.secret }, cell.text);
  if (cell.kind === "hex") return marked(cell.text);
  if (cell.kind === "start") return richStartLine(cell);
  const isEscaped = cell.kind === "string" && cell.text !== `"${cell.value}"`;
  const whole = isEscaped && cell.places?.find(({ value }) => value === cell.value);
  if (whole) return ['"', followLink(whole, cell.text.slice(1, -1)), '"'];
  return richText(cell.text, cell.places);
}
