// Says of each row of two sides why it is not the same on both. The comparison was made by ofcap;
// this only finds the rows that its differences and masks speak of.
import { HEX_WIDTH } from "./cells.js";

const MOST_SOUGHT = 200;

function areEqual({ cells }) {
  return cells.every(
    (cell) => cell && ["text", "label", "secret"].every((field) => cell[field] === cells[0][field]),
  );
}

// A place and those around it, innermost first: /a/0, /a, "".
function placesAround(at) {
  const places = [at];
  while (places.at(-1).startsWith("/"))
    places.push(places.at(-1).slice(0, places.at(-1).lastIndexOf("/")));
  return places;
}

function comparable(at) {
  const offset = /^offset (\d+)$/.exec(at)?.[1];
  if (offset) return `offset ${offset - (offset % HEX_WIDTH)}`;
  return at.startsWith("/") ? at : at.toLowerCase();
}

function anyPosition(at) {
  return at.replace(/\/\d+(?=\/|$)/g, "/*");
}

// The findings of one sort in one part of a message, by place.
class Findings {
  constructor(findings, where, tone, labelOf) {
    this.all = findings
      .filter((finding) => finding.where === where)
      .map((finding) => ({
        ...finding,
        tone,
        label: labelOf(finding),
        at: comparable(finding.at ?? ""),
      }));
    this.byPlace = new Map(
      this.all.map((mark) => [`${Number(mark.kind === "added")}${mark.at}`, mark]),
    );
    // A finding may lie inside a value, as in JSON that is nested in a string.
    this.inside = new Map(
      this.all.flatMap((mark) =>
        placesAround(mark.at)
          .slice(1)
          .map((at) => [at, mark]),
      ),
    );
  }

  // What was added has its place on the new side, and all else on the old.
  find(side, at) {
    return this.byPlace.get(`${side}${at}`) ?? this.byPlace.get(`${side}${anyPosition(at)}`);
  }

  search(row, placesOf) {
    const [old, fresh] = row.cells.map((cell) => cell && placesOf(comparable(cell.at ?? "")));
    const found = [
      ...(old ?? []).map((at) => this.find(0, at)),
      ...(fresh ?? []).map((at) => this.find(1, at) ?? (!old && this.find(0, at))),
    ].find(Boolean);
    if (found) found.placed = true;
    return found;
  }

  at(row) {
    return this.search(row, (at) => [at]);
  }

  around(row) {
    const inner = this.inside.get(row.cells[0]?.at);
    if (inner) inner.placed = true;
    return inner ?? this.search(row, (at) => placesAround(at).slice(1));
  }
}

// A list that differs begins with the same bracket on both sides, and a mask may have had no work.
function markOfEqual(row, { differences, masks }) {
  if (row.closes) return undefined;
  return (row.end && differences.at(row)) ?? masks.at(row);
}

function markOfUnequal(row, { differences, masks, minor, carried }) {
  const unlabelled = (mark) => mark && { tone: mark.tone };
  const own = differences.at(row) ?? (row.cells.every(Boolean) ? masks.at(row) : undefined);
  return (
    (row.closes ? unlabelled(own) : own) ??
    unlabelled(differences.around(row)) ??
    masks.at(row) ??
    masks.around(row) ??
    minor.at(row) ??
    carried.at(row)
  );
}

// Some places, such as a path in XML, name no row. A difference is then known by its values.
function markByValue(rows, { differences, masks }) {
  const unplaced = ({ all }) => all.filter((mark) => !mark.placed);
  const holds = (cell, value) => !value || `${cell?.label ?? ""}${cell?.text}`.includes(value);
  let unseen;
  for (const mark of unplaced(differences).slice(0, MOST_SOUGHT)) {
    const row = rows.find(
      ({ mark: taken, cells }) =>
        !taken && holds(cells[0], mark.expected) && holds(cells[1], mark.actual),
    );
    if (row) row.mark = mark;
    else unseen = { tone: mark.tone };
  }
  const [mask] = unplaced(masks);
  const rest = unseen ?? (mask && { tone: "masked", label: "masked" });
  for (const row of rows) row.mark ??= rest ?? { tone: "unequal" };
}

export class Marks {
  // `outcome` is an entry's `replay`. Without one, whatever is unequal has simply changed.
  constructor(outcome, substitutions = []) {
    this.outcome = outcome;
    this.substitutions = substitutions;
    this.masksIn = new Map();
  }

  masks(where) {
    if (!this.masksIn.has(where)) {
      this.masksIn.set(
        where,
        new Findings(this.outcome?.masked ?? [], where, "masked", ({ why }) => `masked: ${why}`),
      );
    }
    return this.masksIn.get(where);
  }

  varies(where, at) {
    const masks = this.masks(where);
    masks.anyPositions ??= new Set(masks.all.map((mask) => anyPosition(mask.at)));
    return masks.anyPositions.has(anyPosition(at));
  }

  // Gives the rows, each that is unequal with a `mark` that claims no more than that.
  compare(rows) {
    const mark = { tone: this.outcome ? "unequal" : "changed" };
    for (const row of rows) row.mark = areEqual(row) ? undefined : mark;
    return rows;
  }

  // Gives the rows of `where`, such as "response.body", with their marks.
  apply(rows, where) {
    if (!this.outcome) return this.compare(rows);
    const differences = new Findings(
      this.outcome.differences,
      where,
      "different",
      ({ kind }) => kind,
    );
    const minor = new Findings(this.outcome.minor, where, "minor", ({ kind }) => `minor: ${kind}`);
    const carried = new Findings(
      this.substitutions,
      where,
      "unequal",
      ({ from_index }) => `from #${from_index}`,
    );
    const sorts = { differences, minor, carried, masks: this.masks(where) };
    const unexplained = [];
    for (const row of rows) {
      const equal = areEqual(row);
      row.mark = equal ? markOfEqual(row, sorts) : markOfUnequal(row, sorts);
      if (!equal && !row.mark) unexplained.push(row);
    }
    markByValue(unexplained, sorts);
    return rows;
  }
}
