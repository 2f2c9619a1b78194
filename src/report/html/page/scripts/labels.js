// How endpoints and places are named, in every view.
import { report } from "./data.js";
import { el } from "./dom.js";
import { methodLabel } from "./format.js";
import { link } from "./route.js";
import { marked } from "./tokens.js";

// The host, and the folder that most paths share, are dimmed, and the first to be cut when room is
// short.
export function pathLabel(path, host = "") {
  const folder = report.prefixes.find((prefix) => prefix && path.startsWith(`${prefix}/`)) ?? "";
  const shared = path.startsWith("/") ? host + folder : "";
  return el(
    "span.path",
    { title: shared + path.slice(folder.length) },
    shared && el(host ? "span.prefix.host" : "span.prefix", marked(shared)),
    el("span.rest", marked(path.slice(folder.length))),
  );
}

export function endpointLabel(name) {
  const space = name.indexOf(" ");
  const host = report.endpoints.get(name)?.host ?? "";
  const path = name.slice(space + 1 + host.length);
  return [methodLabel(name.slice(0, space)), " ", pathLabel(path, host)];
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
    at && [" ", el("code", { title: at }, at.replace(/^\/html\/.*(?=(?:\/[^/]*){2}$)/, "…"))],
  );
}
