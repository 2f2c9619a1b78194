// The search box, the menus beside it, and the notes of what else narrows the list.
import { report } from "./data.js";
import { append, byId, el, fill } from "./dom.js";
import { counted, groupBy, grouped } from "./format.js";
import { go, link, MENUS, route, transactionLink } from "./route.js";
import { KINDS } from "./search.js";
import { selection } from "./selection.js";

const MOST_CHOICES = 100;

function addChoices(menu, groups) {
  const choices = [...groups].filter(([value, entries]) => value && entries.length);
  const option = ([value, entries]) =>
    el("option", { value }, `${value} (${grouped(entries.length)})`);
  append(byId(menu), choices.slice(0, MOST_CHOICES).map(option));
}

export function setUpFilters() {
  const { entries } = report;
  const sortedGroups = (keyOf) =>
    [...groupBy(entries, keyOf)].sort(([a], [b]) => a.localeCompare(b));
  const hosts = sortedGroups((entry) => entry.endpoint?.host ?? "");
  addChoices("host", hosts);
  byId("host").hidden = hosts.length < 2;
  addChoices(
    "method",
    sortedGroups((entry) => entry.method),
  );
  addChoices(
    "status",
    sortedGroups((entry) => String(entry.status ?? "none")),
  );
  addChoices(
    "is",
    [...KINDS].map(([kind, test]) => [kind, entries.filter(test)]),
  );
  for (const menu of MENUS) {
    byId(menu).addEventListener("change", () => go({ [menu]: byId(menu).value }));
  }
  byId("search").addEventListener("input", () =>
    go({ q: byId("search").value }, { replace: true }),
  );
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
}

function narrowingNote(field, ...children) {
  return el("p.note", el("span", children), link("a.button", { [field]: "" }, "Stop"));
}

function followedSummary(followed) {
  const having = (field) => report.entries.filter((entry) => followed.places(entry)[field]);
  const count = (role) => report.entries.filter((entry) => followed.places(entry)[role].length);
  const [[giver], [first]] = [having("issued"), having("first")];
  if (!first) return " is nowhere in this report.";
  const sender = followed.places(first).first === "request" ? "client" : "server";
  return [
    giver ? " comes from the server, in " : ` comes first from the ${sender}, in `,
    transactionLink((giver ?? first).index),
    `. It is in ${counted(count("request").length, "request")}`,
    ` and ${counted(count("response").length, "response")}. `,
    followed.sharesItsValue && link("a", { variable: "" }, "Add other things with this id"),
  ];
}

function faultNote({ text, fault }) {
  return el(
    "p.note.warn",
    { role: "alert" },
    el("span", el("code", text), " is not understood. ", fault),
  );
}

export function showFilters() {
  if (byId("search").value !== route.q) byId("search").value = route.q;
  for (const menu of MENUS) byId(menu).value = route[menu];
  byId("search").ariaInvalid = String(selection.faults.length > 0);
  const [shown, total] = [selection.entries.length, report.entries.length];
  fill(byId("count"), shown < total && `${grouped(shown)} of `, counted(total, "transaction"));
  fill(
    byId("narrowing"),
    selection.faults.map(faultNote),
    selection.followed &&
      narrowingNote("follow", el("code", route.follow), followedSummary(selection.followed)),
    route.in && narrowingNote("in", "Only ", el("code", route.in)),
  );
}
