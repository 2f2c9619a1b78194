// JSON as the rows of cells.js. Two sides are paired by key, and list items by content.
import { alignByName, alignInOrder } from "./align.js";
import { parseJson, pointerTo } from "./json.js";

const BRACKETS = { object: "{}", array: "[]" };

// A record gives an offset in bytes; the tree has them in UTF-16 units.
function redactedNumbers(text, records) {
  const placeholders = new Map();
  if (!records.length) return placeholders;
  const bytes = new TextEncoder().encode(text);
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let [offset, units] = [0, 0];
  for (const record of records) {
    units += decoder.decode(bytes.subarray(offset, record.offset)).length;
    offset = record.offset;
    placeholders.set(units, record.placeholder);
  }
  return placeholders;
}

// Tells the items of two arrays apart.
function signature(node) {
  if (!node.children) return node.raw;
  const parts = node.children.map((child) => `${child.key?.raw ?? ""}${signature(child)}`);
  return `(${node.kind === "object" ? parts.sort() : parts})`;
}

// Keys that hold a digit and are on one side only may be each host's own id for one thing.
function alignMembers(lists) {
  const keys = lists.map((members) => new Set(members.map(({ node }) => node.step)));
  const isOwnId = (key) => /\d/.test(key) && !keys.every((own) => own.has(key));
  return alignByName(lists, ({ node }) => (isOwnId(node.step) ? null : node.step));
}

// Each side is {node, at, name, tail, secrets}, or undefined where the value is absent.
function childSides(sides) {
  const lists = sides.map((side) =>
    (side?.node.children ?? []).map((node) => ({
      node,
      at: pointerTo(side.at, node.step),
      name: node.key?.text ?? side.name,
      secrets: side.secrets,
    })),
  );
  const pairs =
    sides.find(Boolean).node.kind === "object"
      ? alignMembers(lists)
      : alignInOrder(lists, (side) => signature(side.node));
  sides.forEach((_, side) => {
    const present = pairs.map((pair) => pair[side]).filter(Boolean);
    for (const child of present.slice(0, -1)) child.tail = ",";
  });
  return pairs;
}

function jsonCell({ node, at, name, tail, secrets }, depth) {
  const label = node.key ? `${node.key.raw}: ` : "";
  const cell = { at, name, label, tail, depth, kind: node.kind };
  if (node.children) return { ...cell, text: BRACKETS[node.kind] };
  return { ...cell, text: node.raw, value: node.text, secret: secrets.get(node.start) };
}

function addJsonRows(rows, sides, depth) {
  const nodes = sides.filter(Boolean).map((side) => side.node);
  const cells = sides.map((side) => side && jsonCell(side, depth));
  if (!nodes.some((node) => node.children?.length)) {
    rows.push({ cells });
  } else if (nodes.some((node) => node.kind !== nodes[0].kind)) {
    addJsonRows(rows, [sides[0], undefined], depth);
    addJsonRows(rows, [undefined, sides[1]], depth);
  } else {
    const opening = {
      cells: cells.map((cell) => cell && { ...cell, text: cell.text[0], tail: "" }),
    };
    rows.push(opening);
    for (const pair of childSides(sides)) addJsonRows(rows, pair, depth + 1);
    opening.end = rows.length;
    const closers = cells.map((cell) => cell && { ...cell, text: cell.text[1], label: "" });
    rows.push({ cells: closers, closes: true });
  }
}

// Null unless each text that is not empty is JSON. `records` has each side's redacted numbers.
export function jsonRows(texts, records) {
  const sides = texts.map((text, side) => {
    const node = parseJson(text);
    return node ? { node, at: "", secrets: redactedNumbers(text, records[side]) } : undefined;
  });
  if (texts.some((text, side) => text && !sides[side])) return null;
  const rows = [];
  addJsonRows(rows, sides, 0);
  return rows;
}
