// Everywhere that one value stands. page_values.c lists the places, and says which variable each is.
// A place is {value, at}, and may have `variable`, `issued`, `start` and `end`.
import { lastWhere } from "./clock.js";
import { groupBy } from "./format.js";
import { findUnescaped, unescaped } from "./spelling.js";

const SHORT_VALUE = 6;
const ALNUM_WORD = /[A-Za-z\d]+/g;

// Whether the value can be picked out of any text.
export function standsAlone({ value, variable }) {
  return !variable && value.length >= SHORT_VALUE;
}

// Those that stand in a line of markup, each with its `range` in that line.
function placesInLine(located, { start, text }) {
  const before = (offset) => lastWhere(located, (place) => place.start < offset) + 1;
  return located
    .slice(before(start), before(start + text.length))
    .map((place) => ({ ...place, range: { from: place.start - start, to: place.end - start } }));
}

// Gives each cell its `places`, from parts such as "response.body". A line of text has no name to
// go by, so it gets all that stand alone, and as `located` the others that stand in it.
export function withPlaces(rows, lines, ...wheres) {
  lines.forEach((line, side) => {
    const places = wheres.flatMap((where) => line?.values[where] ?? []);
    const alone = [...new Map(places.filter(standsAlone).map((one) => [one.value, one])).values()];
    const located = places.filter(({ end }) => end).sort((a, b) => a.start - b.start);
    const byAt = new Map();
    for (const place of places) {
      // A cell of XML knows only its element's name.
      for (const at of new Set([place.at, place.at.replace(/^\/(?:.*\/)?/s, "")])) {
        if (!byAt.has(at)) byAt.set(at, []);
        byAt.get(at).push(place);
      }
    }
    for (const cell of rows.map((row) => row.cells[side]).filter(Boolean)) {
      if (cell.kind === "start") cell.places = places;
      else if (cell.kind !== "text" || cell.name !== undefined) cell.places = byAt.get(cell.at);
      else Object.assign(cell, { places: alone, located: placesInLine(located, cell) });
    }
  });
  return rows;
}

// Not 700123 in 1700123, nor in 0.700123.
function standsWhole(text, from, to) {
  const [before, after] = [text.slice(Math.max(0, from - 2), from), text.slice(to, to + 2)];
  return !/(?:[a-z\d]|\d\.)$/i.test(before) && !/^(?:[a-z\d]|\.\d)/i.test(after);
}

// The value as it is looked for, and its longest word.
function probeOf(place) {
  if (!place.probe) {
    const value = unescaped(place.value).replaceAll("+", " ");
    const [word] = [...value.matchAll(ALNUM_WORD)].sort((a, b) => b[0].length - a[0].length);
    place.probe = { value, word: word?.[0], offset: word?.index };
  }
  return place.probe;
}

// A page may have thousands of ids on one line, so its words are listed once.
function wholeRanges(text, places) {
  const words = groupBy(text.matchAll(ALNUM_WORD), ([word]) => word);
  const ranges = [];
  for (const place of places) {
    const { value, word, offset } = probeOf(place);
    const starts = word
      ? words.get(word)?.map(({ index }) => index - offset)
      : [text.indexOf(value)];
    for (const from of starts ?? []) {
      const to = from + value.length;
      if (from >= 0 && text.startsWith(value, from) && standsWhole(text, from, to))
        ranges.push({ from, to, place });
    }
  }
  return ranges;
}

// Where a text spells those places' values, under any escaping, as {from, to, place}.
export function rangesOfPlaces(text, places) {
  if (!places.length) return [];
  const located = places
    .filter(({ range, value }) => range && unescaped(text.slice(range.from, range.to)) === value)
    .map((place) => ({ ...place.range, place }));
  const others = places.filter(({ range }) => !range);
  const find = (plain) => wholeRanges(plain.replaceAll("+", " "), others);
  return [...located, ...findUnescaped(text, find)];
}

// A message goes with the request or the response, by its sender.
function roleAt(line, [part, position]) {
  if (part === "messages")
    return line.messages[position].from === "client" ? "request" : "response";
  return part === "interim" ? "response" : part;
}

// Of a place deep in markup, the last steps say enough.
function labelOf(part, at) {
  if (part === "query") return `?${at}`;
  if (at.startsWith("/html/")) return at.split("/").slice(-2).join("/");
  return part === "path" ? part : at || part;
}

export class FollowedValue {
  // `variable` is as the address has it. Without one, the text is followed whatever it stands for.
  constructor(value, variable) {
    Object.assign(this, { value, variable, known: new Map(), sharesItsValue: false });
  }

  includes({ value, variable }) {
    if (value !== this.value) return false;
    return !variable || !this.variable || variable === Number(this.variable);
  }

  // Outside JSON several cells may have one name, as two cookies do.
  inCell({ places = [], located = [], kind, text }) {
    const pick = (some) => some.filter((place) => this.includes(place));
    // All lines of a text share one list.
    if (places !== this.picked?.from) this.picked = { from: places, own: pick(places) };
    const own = [...pick(located), ...this.picked.own];
    return (kind === "text" ? rangesOfPlaces(text, own) : own).length > 0;
  }

  // {request, response}: the names of the places in each, on either side of a replay. `first` is the
  // role of the first place, and `issued` says that an answer gave the value here.
  places(entry) {
    if (this.known.has(entry)) return this.known.get(entry);
    const found = { request: [], response: [] };
    const parts = entry.lines.flatMap((line) =>
      Object.entries(line?.values ?? {}).map((part) => [line, ...part]),
    );
    for (const [line, where, places] of parts) {
      const steps = where.split(".");
      const role = roleAt(line, steps);
      for (const place of places.filter(({ value }) => value === this.value && found[role])) {
        this.sharesItsValue ||= !this.includes(place);
        if (!this.includes(place)) continue;
        found[role].push(labelOf(steps.at(-1), place.at));
        found.first ??= role;
        found.issued ||= place.issued;
      }
    }
    for (const role of ["request", "response"]) found[role] = [...new Set(found[role])];
    this.known.set(entry, found);
    return found;
  }

  passesThrough(entry) {
    return Boolean(this.places(entry).first);
  }
}
