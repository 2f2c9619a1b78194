// The entries that pass the filters, in the chosen order.
import { mediaType } from "./cells.js";
import { report } from "./data.js";
import { route } from "./route.js";
import { parseSearch } from "./search.js";
import { FollowedValue } from "./places.js";

const SORT_KEYS = new Map([
  ["index", (entry) => entry.index],
  ["status", (entry) => entry.status ?? Infinity],
  ["method", (entry) => entry.method],
  ["target", (entry) => entry.target],
  ["type", (entry) => mediaType(entry.line.response)],
  ["size", (entry) => entry.size],
  ["time", (entry) => entry.elapsed],
  ["start", (entry) => entry.start],
]);

export const selection = { key: null, entries: [], highlight: null, followed: null };

function sortEntries(entries, order) {
  const keyOf = SORT_KEYS.get(order.replace(/^-/, ""));
  if (!keyOf) return entries;
  const sign = order.startsWith("-") ? -1 : 1;
  return entries
    .map((entry) => ({ entry, key: keyOf(entry) }))
    .sort((a, b) => sign * ((a.key > b.key) - (a.key < b.key)))
    .map(({ entry }) => entry);
}

export function updateSelection() {
  const menus = ["method", "status", "is"].filter((name) => route[name]);
  const query = [...menus.map((name) => `${name}:${route[name]}`), route.q].join(" ");
  const key = JSON.stringify([query, route.in, route.follow, route.words, route.sort]);
  if (key === selection.key) return;

  if (route.follow !== selection.followed?.value || route.words !== selection.followed.words) {
    selection.followed = route.follow ? new FollowedValue(route.follow, route.words) : null;
  }
  const { matches, highlight } = parseSearch(query);
  const passes = (entry) =>
    (!route.in || entry.endpoint?.name === route.in) &&
    matches(entry) &&
    (!selection.followed || selection.followed.passesThrough(entry));
  const entries = sortEntries(report.entries.filter(passes), route.sort);
  Object.assign(selection, { key, entries, highlight });
}

export function chosenEntry() {
  return report.byIndex.get(Number(route.t));
}
