// Everywhere that one value stands. page_values.c lists the places; this only picks among them.

const SHORT_VALUE = 6;

// Whether the value can be picked out of any text.
export function standsAlone({ value, words }) {
  return !words && value.length >= SHORT_VALUE;
}

// A line's places in one part, such as "response.body", each as {value, at, words}.
function placesIn(line, where) {
  return (line?.values[where] ?? []).map(([value, at, words]) => ({ value, at, words }));
}

// Gives each cell its `places`. A line of text has no name to go by, so it gets all that stand
// alone.
export function withPlaces(rows, lines, ...wheres) {
  lines.forEach((line, side) => {
    const places = wheres.flatMap((where) => placesIn(line, where));
    const alone = places.filter(standsAlone);
    const byAt = new Map();
    for (const place of places) {
      // A cell of XML knows only its element's name.
      for (const at of new Set([place.at, place.at.replace(/^\/(?:.*\/)?/s, "")])) {
        if (!byAt.has(at)) byAt.set(at, []);
        byAt.get(at).push(place);
      }
    }
    for (const cell of rows.map((row) => row.cells[side]).filter(Boolean)) {
      const isLine = cell.kind === "text" && cell.name === undefined;
      cell.places = cell.kind === "start" ? places : isLine ? alone : byAt.get(cell.at);
    }
  });
  return rows;
}

// A message goes with the request or the response, by its sender.
function roleAt(line, [part, position]) {
  if (part === "messages") return line.messages[position].from === "client" ? "request" : "response";
  return part === "interim" ? "response" : part;
}

function labelOf(part, at) {
  if (part === "query") return `?${at}`;
  return part === "path" ? part : at || part;
}

export class FollowedValue {
  // `words` is as the address has them, such as "3.7"; without any, the value is followed anywhere.
  constructor(value, words) {
    Object.assign(this, { value, words, numbers: words.split(".").map(Number) });
    this.known = new Map();
  }

  includes({ value, words }) {
    if (value !== this.value) return false;
    return !words || !this.words || words.some((word) => this.numbers.includes(word));
  }

  // Outside JSON several cells may have one name, as two cookies do.
  inCell({ places = [], kind, text }) {
    if (kind === "text" && !text.includes(this.value)) return false;
    return places.some((place) => this.includes(place));
  }

  // {request, response}: the names of the places in each, on either side of a replay.
  places(entry) {
    if (this.known.has(entry)) return this.known.get(entry);
    const found = { request: new Set(), response: new Set() };
    const parts = entry.lines.flatMap((line) =>
      Object.entries(line?.values ?? {}).map((part) => [line, ...part]),
    );
    for (const [line, where, places] of parts) {
      const steps = where.split(".");
      const labels = found[roleAt(line, steps)];
      for (const [value, at, words] of places) {
        if (this.includes({ value, words })) labels?.add(labelOf(steps.at(-1), at));
      }
    }
    this.known.set(entry, { request: [...found.request], response: [...found.response] });
    return this.known.get(entry);
  }

  passesThrough(entry) {
    const { request, response } = this.places(entry);
    return request.length + response.length > 0;
  }
}
