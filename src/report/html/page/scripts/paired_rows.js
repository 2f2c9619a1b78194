// Draws the rows that paired_rows.c wrote. A long part shows its start and whatever is notable.
import { withInvisibles } from "./difference.js";
import { el, fill } from "./dom.js";
import { counted, groupBy, grouped } from "./format.js";
import {
  explainMark,
  explainUnmarked,
  markTagText,
  toneOfMark,
  TONES_WORST_FIRST,
} from "./invariants.js";
import { withPlaces } from "./places.js";
import { selection } from "./selection.js";
import { richText } from "./tokens.js";

const SHOWN_WHOLE = 80;
const SHOWN_FIRST = 8;
const SHOWN_AROUND = 3;
const MOST_SHOWN_PLACES = 100;
const SHOWN_PER_CLICK = 1000;
const DEEPEST_PAIRED_INDENT = 16;
export const NOTABLE_TONES = ["different", "unstable", "accepted"];

const cellsOfRow = (row) => [row.old, row.new === undefined ? row.old : row.new];
const textOfCell = (cell) =>
  cell
    ?.slice(1)
    .map(([text]) => text)
    .join("") ?? "";

export class PairedListing {
  // `part` is one of an entry's {where, marks, rows}.
  constructor(entry, part) {
    Object.assign(this, { entry, part, rows: part.rows });
    this.isRequest = part.where.startsWith("request");
    this.element = el("div.pairs");
    this.shown = new Uint8Array(this.rows.length);
    this.shown.fill(1, 0, this.rows.length > SHOWN_WHOLE ? SHOWN_FIRST : SHOWN_WHOLE);
    this.showAround((row) => NOTABLE_TONES.includes(this.toneOfRow(row)));
    const isSought = (text) =>
      selection.highlight?.test(text) ||
      (selection.followed && text.includes(selection.followed.value));
    if (selection.highlight || selection.followed)
      this.showAround((row) => cellsOfRow(row).map(textOfCell).some(isSought));
    this.places = this.findPlaces();
    this.drawn = new Map();
    this.draw();
  }

  // For each row and side, the values there that can be followed.
  findPlaces() {
    const where = this.part.where.replace(/^messages\.\d+$/, "$&.body");
    const cellOf = ({ at }) => ({
      kind: where === "request.path" ? "start" : "text",
      at,
      name: at,
      start: 0,
      text: "",
    });
    const rows = this.rows.map((row) => ({ cells: [cellOf(row), cellOf(row)] }));
    return withPlaces(rows, this.entry.lines, where).map(({ cells }) =>
      cells.map((cell) => cell.places),
    );
  }

  toneOfRow({ marks = [], around, new: unequal }) {
    const inherited = unequal !== undefined && around !== undefined ? [around] : [];
    const tones = [...marks, ...inherited].map((number) => toneOfMark(this.entry, number));
    return TONES_WORST_FIRST.find((tone) => tones.includes(tone)) ?? "unmarked";
  }

  showAround(isNotable) {
    let found = 0;
    for (let at = 0; at < this.rows.length && found < MOST_SHOWN_PLACES; at++) {
      if (!isNotable(this.rows[at])) continue;
      this.shown.fill(1, Math.max(0, at - SHOWN_AROUND), at + SHOWN_AROUND + 1);
      found++;
    }
  }

  drawPiece([text, style, number], places, isUnpaired) {
    const draw = (rest) => (style === "hex" ? rest : richText(rest, places));
    if (number === undefined) return el(`span.${style}`, draw(text));
    const tone = toneOfMark(this.entry, number);
    const content = NOTABLE_TONES.includes(tone)
      ? withInvisibles(text, { draw, isUnpaired })
      : draw(text);
    return el(`span.${style}.spot.${tone}`, content);
  }

  drawCell(cell, side, position) {
    if (!cell) return el("div.half.lacking");
    const [depth, ...pieces] = cell;
    const places = this.places[position][side];
    const isUnpaired = cellsOfRow(this.rows[position]).includes(null);
    const half = el(
      `div.half.${side ? "new" : "old"}`,
      pieces.map((piece) => this.drawPiece(piece, places, isUnpaired)),
    );
    half.style.setProperty("--depth", Math.min(depth, DEEPEST_PAIRED_INDENT));
    return half;
  }

  // One button for the marks that read alike.
  drawTags(numbers, onclick) {
    const own = numbers.filter((number) => this.entry.replay.marks[number].continues === undefined);
    return [...groupBy(own, (number) => markTagText(this.entry, number))].map(([text, [first]]) =>
      el(
        `button.mark-tag.${toneOfMark(this.entry, first)}`,
        { onclick, "aria-expanded": "false" },
        text,
      ),
    );
  }

  explainRow({ marks = [], around, new: unequal }) {
    const isCovered =
      around !== undefined &&
      (unequal !== undefined || this.entry.replay.marks[around].kind !== "different");
    const numbers = marks.length || !isCovered ? marks : [around];
    if (numbers.length) return numbers.map((number) => explainMark(this.entry, number));
    return explainUnmarked(this.entry, unequal === undefined);
  }

  toggleExplanation(node, row, open = !node.querySelector(".explanations")) {
    node.querySelector(".explanations")?.remove();
    if (open) node.append(el("div.explanations", this.explainRow(row)));
    for (const tag of node.querySelectorAll(".mark-tag")) tag.ariaExpanded = String(open);
  }

  drawRow(position) {
    const row = this.rows[position];
    if (row.left_out)
      return el("p.left-out", `${counted(row.left_out, "line")} left out, to keep the page quick`);
    const cells = cellsOfRow(row);
    const halves = cells.map((cell, side) => this.drawCell(cell, side, position));
    const shape = row.new === undefined ? "equal" : "unequal";
    const node = el(`div.pair.${shape}.${this.toneOfRow(row)}`, halves);
    const toggle = () => this.toggleExplanation(node, row);
    halves[cells[1] ? 1 : 0].append(
      ...this.drawTags(row.marks ?? [], toggle),
      ...(row.note ? [el("span.row-note", row.note)] : []),
    );
    if (!this.isRequest) {
      node.addEventListener("click", ({ target }) => {
        if (!target.closest("a, button, .explanations") && getSelection().isCollapsed) toggle();
      });
    }
    return node;
  }

  drawGap(start, end) {
    const count = Math.min(end - start, SHOWN_PER_CLICK);
    const onclick = () => {
      this.shown.fill(1, start, start + count);
      this.draw();
      this.element.closest("#detail").focus({ preventScroll: true });
    };
    const rest = count < end - start ? ` of ${grouped(end - start)}` : "";
    return el("button.gap", { onclick }, `Show ${counted(count, "more line")}${rest}`);
  }

  // The marks that are on all of the part.
  drawOwnMarks() {
    const { marks } = this.part;
    if (!marks.length) return false;
    this.ownMarks ??= el(
      "div.pair.of-part",
      el(
        "div",
        this.drawTags(marks, () => this.toggleExplanation(this.ownMarks, this.part)),
      ),
    );
    return this.ownMarks;
  }

  draw() {
    const drawn = [this.drawOwnMarks()];
    for (let position = 0; position < this.rows.length;) {
      if (this.shown[position]) {
        if (!this.drawn.has(position)) this.drawn.set(position, this.drawRow(position));
        drawn.push(this.drawn.get(position++));
        continue;
      }
      const next = this.shown.indexOf(1, position);
      drawn.push(this.drawGap(position, next < 0 ? this.rows.length : next));
      position = next < 0 ? this.rows.length : next;
    }
    fill(this.element, drawn);
  }

  // Goes to the mark and explains it, if it is in this part.
  reveal(number) {
    const position = this.rows.findIndex(({ marks }) => marks?.includes(number));
    if (position < 0 && !this.part.marks.includes(number)) return false;
    this.showAround((row) => row === this.rows[position]);
    this.draw();
    const node = this.drawn.get(position) ?? this.ownMarks;
    this.toggleExplanation(node, this.rows[position] ?? this.part, true);
    const details = node.closest("details");
    if (details) details.open = true;
    node.scrollIntoView({ block: "center" });
    node.querySelector(".mark-tag")?.focus({ preventScroll: true });
    return true;
  }
}
