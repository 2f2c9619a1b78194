// What the page shows is one record, kept in the address so that any state can be linked to.
import { el } from "./dom.js";

const ROUTE_FIELDS = "view t beside q method status is in follow words sort endpoint".split(" ");

export const NO_FILTERS = { q: "", method: "", status: "", is: "", in: "", follow: "", words: "" };

// Each field is a string, and empty when it is not set.
export const route = {};

let showRoute;

function addressOf(fields) {
  const pairs = ROUTE_FIELDS.filter((name) => fields[name]).map((name) => [name, fields[name]]);
  return `#${new URLSearchParams(pairs)}`;
}

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const name of ROUTE_FIELDS) route[name] = fields.get(name) ?? "";
  showRoute();
}

export function startRouting(show) {
  showRoute = show;
  addEventListener("hashchange", readAddress);
  readAddress();
}

// `replace` is for small steps, such as typing, that the Back button should not retrace.
export function go(changes, { replace = false } = {}) {
  for (const [name, value] of Object.entries(changes)) route[name] = String(value);
  showRoute();
  if (replace) history.replaceState(null, "", addressOf(route));
  else history.pushState(null, "", addressOf(route));
}

// A real link, which can be copied or opened in a tab. A plain click changes only `changes`.
export function link(selector, changes, ...children) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  }
  return el(selector, { href: addressOf({ ...route, ...changes }), onclick }, children);
}

export function transactionLink(index, label = `#${index}`) {
  return link("a", { t: index, beside: "" }, label);
}

export function linkToTransaction(index) {
  return new URL(addressOf({ t: index }), location.href).href;
}
