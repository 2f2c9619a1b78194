// Draws the rows of cells.js. Containers fold, and a long listing shows its start and whatever is
// notable, with buttons for the rest.
import { el, fill } from "./dom.js";
import { counted, grouped } from "./format.js";
import { selection } from "./selection.js";
import { richText, richValue } from "./tokens.js";
import { standsAlone } from "./places.js";

const FIRST_ROWS = 150;
const CONTEXT_ROWS = 3;
const MOST_NOTABLE = 100;
const ROWS_PER_CLICK = 1000;
const DEEPEST_INDENT = 24;
const SHORTEST_CONTRASTED = 24;
const IN_WORD = /[\w\u0080-\uffff-]/;

function holdsWanted(cell) {
  if (!cell) return false;
  const { followed, highlight } = selection;
  return followed?.inCell(cell) || highlight?.test((cell.label ?? "") + cell.text);
}

// Two long values, each with a mark on the words in which it differs from the other.
function contrasted(cells) {
  const [a, b] = cells.map((cell) => cell?.text ?? "");
  const shortest = Math.min(a.length, b?.length ?? 0);
  if (shortest < SHORTEST_CONTRASTED || a === b || cells[0].kind === "hex") return [];
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head > 0 && IN_WORD.test(a[head - 1])) head--;
  while (tail < shortest - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  while (tail > 0 && IN_WORD.test(a.at(-tail))) tail--;
  return cells.map(({ text, places }) => [
    richText(text.slice(0, head), places),
    el("span.contrast", richText(text.slice(head, text.length - tail), places)),
    richText(text.slice(text.length - tail), places),
  ]);
}

// A key may be an id.
function richLabel({ label, name, places = [] }) {
  const keys = places.filter((place) => standsAlone(place) || place.value === name);
  return richText(label, keys);
}

function drawCell(cell, value, foldButton, summary) {
  if (!cell) return el("div.cell.absent");
  const depth = Math.min(cell.depth ?? 0, DEEPEST_INDENT);
  const escaped = cell.kind === "string" && cell.text.length !== cell.value.length + 2;
  return el(
    "div.cell",
    { style: { paddingLeft: `${depth * 2 + 4}ch` }, title: cell.at?.startsWith("/") && cell.at },
    foldButton,
    cell.label && el("span.label", cell.kind === "hex" ? cell.label : richLabel(cell)),
    el(
      `span.${cell.kind}`,
      { title: escaped && cell.value.slice(0, 500) },
      value ?? richValue(cell),
    ),
    summary,
    cell.tail,
  );
}

class Listing {
  constructor(rows) {
    this.rows = rows;
    this.folded = new Set();
    this.shown = new Uint8Array(rows.length).fill(1, 0, FIRST_ROWS).fill(1, -1);
    this.element = el("div.listing");
    this.showAround((row) => (row.wanted = row.cells.some(holdsWanted)));
    this.draw();
  }

  showAround(isNotable) {
    let found = 0;
    for (let position = 0; position < this.rows.length && found < MOST_NOTABLE; position++) {
      if (!isNotable(this.rows[position])) continue;
      this.shown.fill(1, Math.max(0, position - CONTEXT_ROWS), position + CONTEXT_ROWS + 1);
      found++;
    }
  }

  foldButton(position) {
    const folded = this.folded.has(position);
    const onclick = () => {
      if (!this.folded.delete(position)) this.folded.add(position);
      this.draw();
      this.element.querySelector(`[data-row="${position}"]`).focus({ preventScroll: true });
    };
    const label = folded ? "Unfold" : "Fold";
    return el("button.fold", {
      onclick,
      "aria-expanded": String(!folded),
      "aria-label": label,
      "data-row": position,
    });
  }

  drawRow(position) {
    const { cells, end, isChanged, wanted } = this.rows[position];
    const summary = (side) => {
      const { text, tail } = this.rows[end].cells[side];
      return [el("span.hint", ` ${counted(end - position - 1, "line")} `), text, tail];
    };
    const values = isChanged ? contrasted(cells) : [];
    const drawn = cells.map((cell, side) =>
      drawCell(
        cell,
        values[side],
        cell && end && this.foldButton(position),
        cell && this.folded.has(position) && summary(side),
      ),
    );
    return el(`div.line.${isChanged ? "changed" : "equal"}${wanted ? ".wanted" : ""}`, drawn);
  }

  drawGap(start, end) {
    const count = Math.min(end - start, ROWS_PER_CLICK);
    const onclick = () => {
      this.shown.fill(1, start, start + count);
      this.draw();
    };
    const rest = count < end - start ? ` of ${grouped(end - start)}` : "";
    return el("button.more", { onclick }, `Show ${counted(count, "more line")}${rest}`);
  }

  draw() {
    const drawn = [];
    for (let position = 0; position < this.rows.length;) {
      if (this.shown[position]) {
        drawn.push(this.drawRow(position));
        position = (this.folded.has(position) ? this.rows[position].end : position) + 1;
      } else {
        const next = this.shown.indexOf(1, position);
        drawn.push(this.drawGap(position, next));
        position = next;
      }
    }
    fill(this.element, drawn);
  }
}

// A row may carry `isChanged`, from marks.js.
export function listing(rows) {
  return new Listing(rows).element;
}
