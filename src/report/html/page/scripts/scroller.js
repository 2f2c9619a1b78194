// A list of equal rows, of which only those in sight are in the document.
import { el, fill } from "./dom.js";

const SPARE_ROWS = 8;

export class Scroller {
  constructor(viewport, rowHeight, makeRow) {
    Object.assign(this, { viewport, rowHeight, makeRow, items: [], rows: new Map() });
    this.space = el("div.space");
    this.notice = el("p.empty", { hidden: "" });
    fill(viewport, this.space, this.notice);
    viewport.addEventListener("scroll", () => this.draw());
    new ResizeObserver(() => this.draw()).observe(viewport);
  }

  // Makes every row afresh.
  show(items, whenEmpty) {
    if (this.space.contains(document.activeElement)) this.viewport.focus({ preventScroll: true });
    this.items = items;
    this.rows.clear();
    this.space.replaceChildren();
    this.space.style.height = `${items.length * this.rowHeight}px`;
    this.notice.hidden = items.length > 0;
    fill(this.notice, whenEmpty);
    this.draw();
  }

  draw() {
    const top = Math.floor(this.viewport.scrollTop / this.rowHeight);
    const first = Math.max(0, top - SPARE_ROWS);
    const end = Math.min(this.items.length, top + this.pageLength() + SPARE_ROWS);
    for (const [position, row] of this.rows) {
      if (position >= first && position < end) continue;
      row.remove();
      this.rows.delete(position);
    }
    for (let position = end - 1; position >= first; position--) {
      if (this.rows.has(position)) continue;
      const row = this.makeRow(this.items[position], position);
      row.style.top = `${position * this.rowHeight}px`;
      row.style.height = `${this.rowHeight}px`;
      this.space.insertBefore(row, this.rows.get(position + 1) ?? null);
      this.rows.set(position, row);
    }
  }

  pageLength() {
    return Math.max(1, Math.floor(this.viewport.clientHeight / this.rowHeight));
  }

  reveal(position) {
    const { viewport, rowHeight } = this;
    const top = Math.max(0, position) * rowHeight;
    const leastTop = top + rowHeight - viewport.clientHeight;
    viewport.scrollTop = Math.min(top, Math.max(viewport.scrollTop, leastTop));
    this.draw();
  }
}

// Makes a row a choice in its list box. The box has the focus, and names the chosen row.
export function asOption(row, viewport, id, chosen) {
  Object.assign(row, { id, tabIndex: -1, role: "option", ariaSelected: String(chosen) });
  if (chosen) viewport.setAttribute("aria-activedescendant", id);
  return row;
}
