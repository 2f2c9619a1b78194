// One difference in words, and its two values.
import { el } from "./dom.js";
import { placeLabel } from "./labels.js";

// Spaces of other kinds, and characters without width.
const UNUSUAL = /((?![ \t\r\n])[\p{Cc}\p{Cf}\p{Z}\p{Default_Ignorable_Code_Point}])/u;
// Also tabs and line breaks, and a plain space where it is doubled or stands at an end.
const INVISIBLE = new RegExp(
  `(${UNUSUAL.source.slice(1, -1)}|${/[\t\r\n]|(?<=^"?| ) | (?= |"?$)/.source})`,
  "u",
);
const LONGEST_SPELT_OUT = 80;
const INVISIBLE_NAMES = new Map([
  [" ", "␣"],
  ["\t", "\\t"],
  ["\r", "\\r"],
  ["\n", "\\n"],
]);

function invisibleBadge(character) {
  const code = `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  const badge = el("span.invisible", { title: code }, INVISIBLE_NAMES.get(character) ?? code);
  return [badge, character === "\n" && "\n"];
}

// `draw` is given the text between them. The layout of a long text is left as it is, and so is that
// of one with nothing to be mistaken for.
export function withInvisibles(text, { draw = (rest) => rest, isUnpaired = false } = {}) {
  const keepsLayout = text.trim() && (isUnpaired || text.length > LONGEST_SPELT_OUT);
  return text
    .split(keepsLayout ? UNUSUAL : INVISIBLE)
    .map((piece, position) => (position % 2 ? invisibleBadge(piece) : draw(piece)));
}

// Every second piece has changed. The spaces of the others are left as they are.
function valuePieces(pieces, isUnpaired) {
  if (pieces === null) return el("i.hint", "nothing");
  if (!pieces.some(Boolean)) return el("i.hint", "empty");
  if (pieces.length === 1) return withInvisibles(pieces[0], { isUnpaired });
  return pieces.map((piece, position) =>
    position % 2 ? el("span.changed-part", withInvisibles(piece)) : piece,
  );
}

export function differenceValues(difference) {
  if (difference.old === null && difference.new === null) return false;
  const names = difference.list === "drift" ? ["Recorded", "Old, now"] : ["Old", "New"];
  return el(
    "dl.values",
    ["old", "new"].map((side, position) => [
      el("dt", names[position]),
      el(`dd.${side}-value`, valuePieces(difference[side], !difference.old || !difference.new)),
    ]),
    difference.hint && [el("dt"), el("dd.unseen", `Hard to see: ${difference.hint}.`)],
  );
}

export function differencePlace({ cookie, attribute, where, at }) {
  if (where === "response") return el("span.place-name", el("span.hint", "the answer"));
  if (!cookie) return placeLabel({ where, at });
  return el(
    "span.place-name",
    el("span.hint", "cookie "),
    el("code", cookie),
    attribute && [el("span.hint", ", attribute "), el("code", attribute)],
  );
}

export function differenceTitle(difference) {
  return [differencePlace(difference), ` ${difference.phrase}`];
}

export function differenceNote({ note }) {
  return note && el("p.difference-note", note);
}
