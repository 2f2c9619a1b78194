// What the page shows is one record, kept in the address so that any state can be linked to.
import { el } from "./dom.js";

export const MENUS = ["host", "method", "status", "is"];
const FILTER_FIELDS = ["q", ...MENUS, "in", "follow", "variable"];
const ROUTE_FIELDS = ["view", "t", "beside", ...FILTER_FIELDS, "sort", "endpoint", "find"];
const ADDRESS_RETRY_MS = 1000;

export const NO_FILTERS = Object.fromEntries(FILTER_FIELDS.map((name) => [name, ""]));

// Each field is a string, and empty when it is not set.
export const route = {};

let showRoute;
let addressRetry;

function addressOf(fields) {
  const pairs = ROUTE_FIELDS.filter((name) => fields[name]).map((name) => [name, fields[name]]);
  return `#${new URLSearchParams(pairs)}`;
}

function readAddress() {
  clearTimeout(addressRetry);
  const fields = new URLSearchParams(location.hash.slice(1));
  for (const name of ROUTE_FIELDS) route[name] = fields.get(name) ?? "";
  showRoute();
}

export function startRouting(show) {
  showRoute = show;
  addEventListener("hashchange", readAddress);
  readAddress();
}

// Browsers refuse more than a few changes a second, as when a key is held down.
function writeAddress(replace) {
  clearTimeout(addressRetry);
  try {
    history[replace ? "replaceState" : "pushState"](null, "", addressOf(route));
  } catch {
    addressRetry = setTimeout(() => writeAddress(replace), ADDRESS_RETRY_MS);
  }
}

// `replace` is for small steps, such as typing, that the Back button should not retrace.
export function go(changes, { replace = false } = {}) {
  for (const [name, value] of Object.entries(changes)) route[name] = String(value);
  showRoute();
  writeAddress(replace);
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

export function linkToHere() {
  return new URL(addressOf(route), location.href).href;
}
