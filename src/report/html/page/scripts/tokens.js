// Captured text for reading: placeholders and ids can be clicked, and searched words are marked.
import { el, separated } from "./dom.js";
import { grouped } from "./format.js";
import { rangesOfPlaces, standsAlone } from "./places.js";
import { link, NO_FILTERS, route } from "./route.js";
import { selection } from "./selection.js";
import { withoutClashes } from "./spelling.js";

const PLACEHOLDER = /__REDACTED_\d+__/;

const LONGEST_SHOWN = 4000;
const SHOWN_AROUND_WANTED = 300;

// The text from `from` to `to`, with the ranges in it drawn by `drawRange` and the rest by `drawRest`.
function inPieces(text, ranges, drawRange, drawRest, from = 0, to = text.length) {
  const pieces = [];
  for (const range of ranges) {
    if (range.from < from || range.to > to) continue;
    pieces.push(drawRest(from, range.from), drawRange(range));
    from = range.to;
  }
  return [...pieces, drawRest(from, to)];
}

export function marked(text) {
  if (!selection.highlight || !text) return text;
  return inPieces(
    text,
    selection.highlight.rangesIn(text),
    ({ from, to }) => el("mark", text.slice(from, to)),
    (from, to) => text.slice(from, to),
  );
}

export function following({ value, variable = "" }) {
  return { ...NO_FILTERS, follow: value, variable };
}

// `place` is as in places.js.
export function followLink(place, text = place.value) {
  const view = route.view === "timeline" ? route.view : "list";
  const secret = PLACEHOLDER.test(place.value);
  const followed = selection.followed?.includes(place);
  const selector = `a.token${secret ? ".secret" : ""}${followed ? ".followed" : ""}`;
  const anchor = link(selector, { ...following(place), view, sort: "" }, marked(text));
  anchor.title = `${secret ? `A secret, ${place.value}. ` : ""}Show everywhere that it travels`;
  return anchor;
}

// Of values that overlap, the one that is followed is drawn, or else the longest.
function tokensIn(text, places) {
  const secrets = Array.from(text.matchAll(new RegExp(PLACEHOLDER, "g")), (match) => ({
    from: match.index,
    to: match.index + match[0].length,
    place: { value: match[0] },
  }));
  const weight = ({ from, to, place }) =>
    selection.followed?.includes(place) ? text.length + 1 : to - from;
  const ids = rangesOfPlaces(text, places)
    .filter(({ place }) => !PLACEHOLDER.test(place.value))
    .sort((a, b) => weight(b) - weight(a));
  return withoutClashes([...secrets, ...ids], text.length);
}

// Of a long text: its start, and the surroundings of the first thing that is followed or sought.
function excerptsOf(text, tokens) {
  const wanted =
    tokens.find(({ place }) => selection.followed?.includes(place)) ??
    selection.highlight?.rangesIn(text)[0];
  const tokenAcross = (at) => tokens.find(({ from, to }) => from < at && at < to);
  const excerpt = (from, to) => ({
    from: tokenAcross(from)?.from ?? from,
    to: Math.min(text.length, tokenAcross(to)?.to ?? to),
  });
  const end = Math.max(LONGEST_SHOWN, wanted ? wanted.to + SHOWN_AROUND_WANTED : 0);
  const [start, around] = [
    excerpt(0, LONGEST_SHOWN),
    wanted && excerpt(wanted.from - SHOWN_AROUND_WANTED, end),
  ];
  return around?.from > start.to ? [start, around] : [excerpt(0, end)];
}

// Placeholders can be clicked in any text, and other values if they are among `places`.
export function richText(text, places = []) {
  const tokens = tokensIn(text, places);
  const drawToken = ({ from, to, place }) => followLink(place, text.slice(from, to));
  const drawPlain = (from, to) => marked(text.slice(from, to));
  const draw = ({ from, to }) => inPieces(text, tokens, drawToken, drawPlain, from, to);
  if (text.length <= LONGEST_SHOWN) return draw({});
  function drawGap(from, to) {
    const onclick = () => button.replaceWith(el("span", draw({ from, to })));
    const button = el("button.more", { onclick }, `Show ${grouped(to - from)} more characters`);
    return from < to && button;
  }
  return inPieces(text, excerptsOf(text, tokens), draw, drawGap);
}

// Two parameters of a path may be equal, so each is looked for in its own segment of the template.
function richStartLine({ text, places = [], template = "" }) {
  const [, method, path, rest] = /^(\S+ (?:\w+:\/\/[^/? ]*)?)(\/[^? ]*)(.*)$/s.exec(text) ?? [];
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
  return richText(
    cell.text,
    cell.located?.length ? [...cell.located, ...cell.places] : cell.places,
  );
}
