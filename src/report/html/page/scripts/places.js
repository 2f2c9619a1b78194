// Everywhere that one value stands. page_values.c lists the places, and says which variable each is.
// A place is {value, at}, and may have `variable`, `issued`, `start` and `end`.
import { findUnescaped, unescaped } from "./spelling.js";

const SHORT_VALUE = 6;

// Whether the value can be picked out of any text.
export function standsAlone({ value, variable }) {
  return !variable && value.length >= SHORT_VALUE;
}

// Those that stand in a line of markup, each with its `range` in that line.
function placesInLine(located, { start, text }) {
  return located
    .filter((place) => place.start >= start && place.end <= start + text.length)
    .map((place) => ({ ...place, range: { from: place.start - start, to: place.end - start } }));
}

// Gives each cell its `places`, from parts such as "response.body". A line of text has no name to
// go by, so it gets all that stand alone.
export function withPlaces(rows, lines, ...wheres) {
  lines.forEach((line, side) => {
    const places = wheres.flatMap((where) => line?.values[where] ?? []);
    const alone = [...new Map(places.filter(standsAlone).map((one) => [one.value, one])).values()];
    const located = places.filter(({ end }) => end);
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
      else cell.places = located.length ? [...placesInLine(located, cell), ...alone] : alone;
    }
  });
  return rows;
}

// Not 700123 in 1700123, nor in 0.700123.
function standsWhole(text, from, to) {
  const [before, after] = [text.slice(Math.max(0, from - 2), from), text.slice(to, to + 2)];
  return !/(?:[a-z\d]|\d\.)$/i.test(before) && !/^(?:[a-z\d]|\.\d)/i.test(after);
}

function wholeRanges(text, place) {
  const value = unescaped(place.value).replaceAll("+", " ");
  const ranges = [];
  for (let from = text.indexOf(value); from >= 0; from = text.indexOf(value, from + value.length)) {
    const to = from + value.length;
    if (standsWhole(text, from, to)) ranges.push({ from, to, place });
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
  const find = (plain) => {
    const spaced = plain.replaceAll("+", " ");
    return others.flatMap((place) => wholeRanges(spaced, place));
  };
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
    Object.assign(this, { value, variable, known: new Map(), hasNamesakes: false });
  }

  includes({ value, variable }) {
    if (value !== this.value) return false;
    return !variable || !this.variable || variable === Number(this.variable);
  }

  // Outside JSON several cells may have one name, as two cookies do.
  inCell({ places = [], kind, text }) {
    const own = places.filter((place) => this.includes(place));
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
        this.hasNamesakes ||= !this.includes(place);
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
