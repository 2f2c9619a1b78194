// Text as a person reads it, whatever escapes it was sent in: JSON's, a URL's or HTML's, one inside
// another. What is found in it is given as ranges of the text as written.
import { lastWhere } from "./clock.js";

const MOST_ESCAPE_LAYERS = 3;
const ANY_ESCAPE =
  /%[c-f][\da-f](?:%[89ab][\da-f]){1,3}|%[\da-f]{2}|\\u[\da-f]{4}|\\["'\\/nrt]|&#?\w{1,8};/gi;
const CONTROL_ESCAPES = { n: "\n", r: "\r", t: "\t" };

// From U+00A0 on.
const LATIN1_ENTITIES = `nbsp iexcl cent pound curren yen brvbar sect uml copy ordf laquo not shy
  reg macr deg plusmn sup2 sup3 acute micro para middot cedil sup1 ordm raquo frac14 frac12 frac34
  iquest Agrave Aacute Acirc Atilde Auml Aring AElig Ccedil Egrave Eacute Ecirc Euml Igrave Iacute
  Icirc Iuml ETH Ntilde Ograve Oacute Ocirc Otilde Ouml times Oslash Ugrave Uacute Ucirc Uuml Yacute
  THORN szlig agrave aacute acirc atilde auml aring aelig ccedil egrave eacute ecirc euml igrave
  iacute icirc iuml eth ntilde ograve oacute ocirc otilde ouml divide oslash ugrave uacute ucirc
  uuml yacute thorn yuml`;
const ENTITIES = new Map([
  ...LATIN1_ENTITIES.split(/\s+/).map((name, at) => [name, String.fromCharCode(0xa0 + at)]),
  ...Object.entries({ amp: "&", lt: "<", gt: ">", quot: '"', apos: "'", nbsp: " ", euro: "€" }),
  ...Object.entries({ ndash: "–", mdash: "—", hellip: "…", bull: "•", trade: "™" }),
  ...Object.entries({ lsquo: "‘", rsquo: "’", ldquo: "“", rdquo: "”", lsaquo: "‹", rsaquo: "›" }),
]);

// Bytes that are not UTF-8 are taken for Latin-1.
export function percentDecoded(text) {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run.replace(/%(..)/g, (_, digits) => String.fromCharCode(parseInt(digits, 16)));
    }
  });
}

function meaningOf(escape) {
  if (escape[0] === "%") return percentDecoded(escape);
  if (escape.length === 2) return CONTROL_ESCAPES[escape[1]] ?? escape[1];
  if (escape[0] === "\\") return String.fromCharCode(parseInt(escape.slice(2), 16));
  if (escape[1] !== "#") return ENTITIES.get(escape.slice(1, -1)) ?? escape;
  const code = Number(`0${escape.slice(2, -1)}`);
  return code <= 0x10ffff ? String.fromCodePoint(code) : escape;
}

// With `layers`, adds to it a list for each pass of where its escapes stood, before and after.
export function unescaped(text, layers) {
  for (let pass = 0; pass < MOST_ESCAPE_LAYERS; pass++) {
    const edits = [];
    let saved = 0;
    const plainer = text.replace(ANY_ESCAPE, (escape, at) => {
      const meant = meaningOf(escape);
      const from = at - saved;
      if (layers) edits.push({ from, to: from + meant.length, at, end: at + escape.length });
      saved += escape.length - meant.length;
      return meant;
    });
    if (!saved) break;
    layers?.push(edits);
    text = plainer;
  }
  return text;
}

function offsetAsWritten(layers, offset) {
  return layers.reduceRight((inner, edits) => {
    const edit = edits[lastWhere(edits, ({ from }) => from <= inner)];
    if (!edit) return inner;
    return inner < edit.to ? edit.at : edit.end + inner - edit.to;
  }, offset);
}

// `find` gets the unescaped text, and gives a list of {from, to} with whatever else it likes.
export function findUnescaped(text, find) {
  const layers = [];
  return find(unescaped(text, layers)).map((range) => ({
    ...range,
    from: offsetAsWritten(layers, range.from),
    to: offsetAsWritten(layers, range.to),
  }));
}

// In the text's order. Of two that overlap, the one that is listed first stays.
export function withoutClashes(ranges, length) {
  if (ranges.length < 2) return ranges;
  const taken = new Uint8Array(length);
  const isFree = ({ from, to }) => !taken.subarray(from, to).includes(1) && taken.fill(1, from, to);
  return ranges.filter(isFree).sort((a, b) => a.from - b.from);
}

// Words that a search asks for, in any letter case, as written or unescaped.
export class Sought {
  constructor(words) {
    // A form writes a space as a plus.
    const patternOf = (word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replace(/ /g, "[ +]");
    this.source = words.map(patternOf).join("|");
    this.pattern = new RegExp(this.source, "i");
  }

  test(text) {
    return this.pattern.test(text) || this.pattern.test(unescaped(text));
  }

  rangesIn(text) {
    const find = (within) =>
      Array.from(within.matchAll(new RegExp(this.pattern, "gi")), ({ index, 0: { length } }) => ({
        from: index,
        to: index + length,
      }));
    return withoutClashes([...findUnescaped(text, find), ...find(text)], text.length);
  }
}
