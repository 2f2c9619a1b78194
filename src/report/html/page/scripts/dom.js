// Every element is made here, and every string becomes a text node: captured text stays text.

// Control characters, and those that reorder or hide their neighbours.
const UNSEEN = /(?![\t\n])[\p{Cc}\p{Cs}\p{Co}\p{Zl}\p{Zp}\p{Bidi_Control}\u200b\ufeff]/gu;

export function visible(text) {
  return text.replace(UNSEEN, (character) => {
    if (character === "\r") return "\\r";
    const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return character.split("").map(escape).join("");
  });
}

export function byId(id) {
  return document.getElementById(id);
}

// Children may be nested in arrays. Those that are null, undefined or false are left out.
export function append(parent, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child === null || child === undefined || child === false) continue;
    parent.append(child instanceof Node ? child : visible(String(child)));
  }
  return parent;
}

export function fill(parent, ...children) {
  parent.replaceChildren();
  return append(parent, children);
}

function populate(node, classes, children) {
  if (classes.length) node.setAttribute("class", classes.join(" "));
  const hasAttributes = children[0]?.constructor === Object;
  for (const [name, value] of Object.entries(hasAttributes ? children[0] : {})) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, visible(String(value)));
  }
  return append(node, children.slice(hasAttributes ? 1 : 0));
}

// el("td.number", {title: "…", onclick: f}, children…); the attributes are optional.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populate(document.createElement(tag), classes, children);
}

export function svg(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  return populate(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, children);
}

export function separated(items, separator = ", ") {
  return items.map((item, position) => [position > 0 && separator, item]);
}

const TABLE_BATCH = 200;

// A table whose rows are made in batches, so that its length costs nothing until it is read.
export function table(headings, items, cellsOf) {
  const body = el("tbody");
  const more = el("button.more", { onclick: grow });
  function grow() {
    const shown = body.childElementCount;
    for (const item of items.slice(shown, shown + TABLE_BATCH)) {
      append(
        body,
        el(
          "tr",
          cellsOf(item).map((cell, column) => el("td", { "data-heading": headings[column] }, cell)),
        ),
      );
    }
    more.hidden = body.childElementCount === items.length;
    fill(more, `Show more of the ${items.length - body.childElementCount} rows left`);
  }
  grow();
  const head = el(
    "thead",
    el(
      "tr",
      headings.map((heading) => el("th", heading)),
    ),
  );
  return el("div.table", el("table", head, body), more);
}

// Lets a table of wordy cells put them one under another in a narrow pane.
export function stackable(drawnTable) {
  drawnTable.classList.add("stackable");
  return drawnTable;
}

const MOST_NAMED = 3;

// The first few items, and the rest behind a click.
export function fewOf(items, noun, draw, most = MOST_NAMED) {
  const drawn = (some) => some.map((item) => el("div", draw(item)));
  const shown = items.length <= most + Math.min(most, 1) ? items.length : most;
  const left = items.length - shown;
  if (!left) return drawn(items);
  const label = `${left} ${shown ? "more " : ""}${noun}${left === 1 ? "" : "s"}`;
  const details = el("details", el("summary", label));
  details.firstChild.addEventListener("click", () => append(details, drawn(items.slice(shown))), {
    once: true,
  });
  return [drawn(items.slice(0, shown)), details];
}

// A page that is served over plain HTTP has no navigator.clipboard.
async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!isCopied) throw new Error("not copied");
}

export function copyButton(label, textToCopy) {
  const button = el("button.quiet", label);
  button.addEventListener("click", async () => {
    try {
      await copyText(textToCopy());
      fill(button, "Copied");
    } catch {
      fill(button, "The browser refused");
    }
    setTimeout(() => fill(button, label), 1500);
  });
  return button;
}
