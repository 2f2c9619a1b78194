// JSON as it was written. JSON.parse would round big integers, respell numbers, drop duplicate
// keys and move the numeric ones.

const MAX_JSON_DEPTH = 512;
const JSON_SPACE = /[ \t\r\n]*/y;
const JSON_WORD = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const STRING_STOP = /["\\]/g;

class JsonReader {
  constructor(text) {
    this.text = text;
    this.at = text.startsWith("\ufeff") ? 1 : 0;
  }

  peek() {
    JSON_SPACE.lastIndex = this.at;
    JSON_SPACE.test(this.text);
    this.at = JSON_SPACE.lastIndex;
    return this.text[this.at];
  }

  take(mark) {
    const found = this.peek() === mark;
    if (found) this.at++;
    return found;
  }

  expect(mark) {
    if (!this.take(mark)) throw new SyntaxError(`no ${mark}`);
  }

  string() {
    this.expect('"');
    const start = this.at - 1;
    STRING_STOP.lastIndex = this.at;
    while (STRING_STOP.exec(this.text)?.[0] === "\\") STRING_STOP.lastIndex++;
    this.at = STRING_STOP.lastIndex;
    const raw = this.text.slice(start, Math.max(start, this.at));
    return { kind: "string", start, raw, text: JSON.parse(raw) };
  }

  word() {
    const start = this.at;
    JSON_WORD.lastIndex = start;
    const raw = JSON_WORD.exec(this.text)?.[0];
    if (!raw) throw new SyntaxError("no value");
    this.at += raw.length;
    return { kind: /^[tfn]/.test(raw) ? "literal" : "number", start, raw, text: raw };
  }

  container(kind, closer, depth) {
    const children = [];
    if (this.take(closer)) return { kind, children };
    do {
      const key = kind === "object" ? this.string() : null;
      if (key) this.expect(":");
      const child = this.value(depth + 1);
      child.key = key;
      child.step = key ? key.text : String(children.length);
      children.push(child);
    } while (this.take(","));
    this.expect(closer);
    return { kind, children };
  }

  value(depth) {
    if (depth > MAX_JSON_DEPTH) throw new SyntaxError("too deep");
    if (this.take("{")) return this.container("object", "}", depth);
    if (this.take("[")) return this.container("array", "]", depth);
    return this.peek() === '"' ? this.string() : this.word();
  }
}

// A tree of {kind, key, step} with either `children` or `start`, `raw` and `text`; or null.
export function parseJson(text) {
  const reader = new JsonReader(text);
  try {
    const root = reader.value(0);
    return reader.peek() === undefined ? root : null;
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
}

export function pointerTo(parent, step) {
  return `${parent}/${step.replaceAll("~", "~0").replaceAll("/", "~1")}`;
}
