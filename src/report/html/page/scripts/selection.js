// The entries that pass the filters, in the chosen order.
import { mediaType } from "./cells.js";
import { report } from "./data.js";
import { MENUS, route } from "./route.js";
import { parseSearch } from "./search.js";
import { FollowedValue } from "./places.js";

const SORT_KEYS = new Map([
  ["index", (entry) => entry.index],
  ["status", (entry) => entry.status ?? Infinity],
  ["method", (entry) => entry.method],
  ["target", (entry) => `${entry.endpoint?.host ?? ""}${entry.target}`],
  ["type", (entry) => mediaType(entry.line.response)],
  ["size", (entry) => entry.size ?? -1],
  ["time", (entry) => entry.wait],
  ["start", (entry) => entry.start],
]);

export const selection = { key: null, entries: [], highlight: null, faults: [], followed: null };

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
  const menus = MENUS.filter((name) => route[name]);
  const query = [...menus.map((name) => `${name}:${route[name]}`), route.q].join(" ");
  const key = JSON.stringify([query, route.in, route.follow, route.variable, route.sort]);
  if (key === selection.key) return;

  if (route.follow !== selection.followed?.value || route.variable !== selection.followed.variable)
    selection.followed = route.follow ? new FollowedValue(route.follow, route.variable) : null;
  const { matches, highlight, faults } = parseSearch(query);
  const passes = (entry) =>
    (!route.in || entry.endpoint?.name === route.in) &&
    matches(entry) &&
    (!selection.followed || selection.followed.passesThrough(entry));
  const entries = sortEntries(report.entries.filter(passes), route.sort);
  Object.assign(selection, { key, entries, highlight, faults });
}

export function chosenEntry() {
  return report.byIndex.get(Number(route.t));
}
