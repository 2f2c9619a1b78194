// Everywhere that one value stands: a placeholder, or an id.
import { bodyRows, headerRows, numberRecords, parameterRows } from "./cells.js";
import { report } from "./data.js";
import { bodyText, headText, literalPattern } from "./search.js";

export const PLACEHOLDER = /__REDACTED_\d+__/;

// A shorter value, such as 3, could be anything, so it counts only where an id is expected.
const DISTINCT_LENGTH = 6;
const SHORT_EDGES = [/(?<=^|[\s":,=[/>]|%2[Cc])/.source, /(?=$|[\s",;&\]}/<?%]|\.\D)/.source];
const LONG_EDGES = [
  /(?:(?<![A-Za-z0-9]|\d\.)|(?<=%[0-9A-Fa-f]{2}))/.source,
  /(?![A-Za-z0-9]|\.\d)/.source,
];
const ID_NAME = /(?:^|[^a-zA-Z])(?:[gu]u)?ids?$/i;
const CAMEL_ID_NAME = /[a-z](?:Id|ID|Uuid|Guid)s?$/;

// By its look, or because a state link passes through that name.
export function namesAnId(name) {
  if (name === undefined) return false;
  return ID_NAME.test(name) || CAMEL_ID_NAME.test(name) || report.linkedNames.has(name);
}

export class Trail {
  constructor(value) {
    this.value = value;
    const spellings = new Set([
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
    ]);
    const any = `(?:${[...spellings].map(literalPattern).join("|")})`;
    const [before, after] = value.length < DISTINCT_LENGTH ? SHORT_EDGES : LONG_EDGES;
    this.pattern = new RegExp(PLACEHOLDER.test(value) ? any : before + any + after);
    this.known = new Map();
  }

  inCell(cell) {
    if (cell.secret) return cell.secret === this.value;
    if (this.pattern.test(cell.label ?? "") && this.value.length >= DISTINCT_LENGTH) return true;
    const expected = this.value.length >= DISTINCT_LENGTH || namesAnId(cell.name);
    return expected && this.pattern.test(cell.value ?? cell.text);
  }

  inRows(rows, where) {
    const cells = rows.map((row) => row.cells[0]).filter((cell) => this.inCell(cell));
    return [...new Set(cells.map((cell) => cell.at || where))];
  }

  inHead(message) {
    return [
      this.pattern.test(message.path ?? "") ? ["path"] : [],
      this.inRows(parameterRows([message.query ?? ""]), "query").map((name) => `?${name}`),
      this.inCell({ text: message.reason ?? "" }) ? ["reason"] : [],
      this.inRows(headerRows([[...message.headers, ...message.trailers]]), "headers"),
    ].flat();
  }

  inBody(line, role) {
    const text = bodyText(line[role]);
    const asNumber = numberRecords(line, role).some((record) => record.placeholder === this.value);
    if (!asNumber && !this.pattern.test(text)) return [];
    if (line[role].bytes) return this.inCell({ text }) ? ["body"] : [];
    return this.inRows(bodyRows([line], role).rows, "body");
  }

  // {request, response}: the names of the places in each, on either side of a replay.
  places(entry) {
    if (this.known.has(entry)) return this.known.get(entry);
    const inAHead = this.pattern.test(headText(entry));
    const find = (line, role) => {
      const heads = role === "response" ? [...line.interim, line.response] : [line.request];
      return [
        ...(inAHead ? heads.filter(Boolean).flatMap((message) => this.inHead(message)) : []),
        ...(line[role] ? this.inBody(line, role) : []),
      ];
    };
    const lines = entry.lines.filter(Boolean);
    const inRole = (role) => [...new Set(lines.flatMap((line) => find(line, role)))];
    this.known.set(entry, { request: inRole("request"), response: inRole("response") });
    return this.known.get(entry);
  }

  passesThrough(entry) {
    const { request, response } = this.places(entry);
    return request.length + response.length > 0;
  }
}
