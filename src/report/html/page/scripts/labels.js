// How endpoints and places are named, in every view.
import { report } from "./data.js";
import { el } from "./dom.js";
import { methodLabel } from "./format.js";
import { link } from "./route.js";
import { marked } from "./tokens.js";

// The folder that most paths share is dimmed, and is the first to be cut when room is short.
export function pathLabel(path) {
  const shared = path.startsWith(`${report.prefix}/`) ? report.prefix : "";
  return el(
    "span.path",
    { title: path },
    shared && el("span.prefix", marked(shared)),
    el("span.rest", marked(path.slice(shared.length))),
  );
}

export function endpointLabel(name) {
  const space = name.indexOf(" ");
  return [methodLabel(name.slice(0, space)), " ", pathLabel(name.slice(space + 1))];
}

export function endpointLink(name) {
  if (!report.endpoints.has(name)) return el("span.endpoint", endpointLabel(name));
  return link("a.endpoint", { view: "endpoints", endpoint: name, t: "" }, endpointLabel(name));
}

const PLACE_WORDS = new Map([
  ["headers", "header"],
  ["cookies", "cookie"],
  ["trailers", "trailer"],
]);

// "header X-UT-SID", "body /credits", "status".
export function placeLabel({ where, at }) {
  const part = where.split(".").at(-1);
  return el(
    "span.place-name",
    el("span.hint", (at && PLACE_WORDS.get(part)) || part),
    at && [" ", el("code", at)],
  );
}
