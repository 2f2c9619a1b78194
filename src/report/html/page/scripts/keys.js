// The keyboard. index.html lists the keys for the reader.
import { report } from "./data.js";
import { byId } from "./dom.js";
import { chosenEndpoint, listedEndpoints } from "./endpoints.js";
import { clamp } from "./format.js";
import { go, NO_FILTERS, route } from "./route.js";
import { KINDS } from "./search.js";
import { chosenEntry, selection } from "./selection.js";
import { fitTimeline, panTimeline, zoomTimeline } from "./timeline.js";
import { currentView, switchTheme, viewNames } from "./views.js";

const PAGE_STEP = 20;
const LETTER_STEPS = new Map([
  ["j", 1],
  ["k", -1],
]);
const SCROLLING_STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
  ["PageDown", PAGE_STEP],
  ["PageUp", -PAGE_STEP],
  ["End", Infinity],
  ["Home", -Infinity],
]);

function stepThrough(items, current, by) {
  return items[clamp(items.indexOf(current) + by, 0, items.length - 1)];
}

function chooseEntry(entry) {
  if (entry) go({ t: entry.index, beside: "" }, { replace: true });
}

function step(by) {
  if (currentView() !== "endpoints")
    return chooseEntry(stepThrough(selection.entries, chosenEntry(), by));
  const endpoint = stepThrough(listedEndpoints(), chosenEndpoint(), by);
  if (endpoint) go({ endpoint: endpoint.name }, { replace: true });
}

function stepToFinding(direction) {
  const entries = direction > 0 ? selection.entries : [...selection.entries].reverse();
  const ahead = entries.slice(entries.indexOf(chosenEntry()) + 1);
  chooseEntry(ahead.find(KINDS.get(report.replay ? "different" : "error")));
}

function focusList() {
  document.querySelector(".view:not([hidden]) .scroller")?.focus();
}

function focusSearch() {
  if (!["list", "timeline", "endpoints"].includes(currentView())) go({ view: "list" });
  const box = byId(currentView() === "endpoints" ? "endpoint-search" : "search");
  box.focus();
  box.select();
}

function backOut() {
  go(route.t ? { t: "", beside: "" } : NO_FILTERS);
  focusList();
}

const ACTIONS = new Map([
  ["/", focusSearch],
  ["?", () => byId("keys").showModal()],
  ["t", () => switchTheme()],
  ["n", () => stepToFinding(1)],
  ["p", () => stepToFinding(-1)],
  ["Escape", backOut],
]);

const TIMELINE_ACTIONS = new Map([
  ["+", () => zoomTimeline(2)],
  ["=", () => zoomTimeline(2)],
  ["-", () => zoomTimeline(1 / 2)],
  ["0", fitTimeline],
  ["ArrowLeft", () => panTimeline(-1 / 4)],
  ["ArrowRight", () => panTimeline(1 / 4)],
]);

function actionWhileTyping(key) {
  if (key === "Escape") return focusList;
  if (key !== "Enter" && key !== "ArrowDown") return undefined;
  return () => {
    step(-Infinity);
    focusList();
  };
}

function actionFor({ key, target }) {
  if (target.matches("input[type=search]")) return actionWhileTyping(key);
  if (target.matches("select")) return undefined;
  const inList = target === document.body || !target.closest("#detail, #divider, .sheet");
  const scrolls = !inList || ["state", "differences"].includes(currentView());
  const by = LETTER_STEPS.get(key) ?? (scrolls ? undefined : SCROLLING_STEPS.get(key));
  if (by) return () => step(by);
  if (key === "Enter" && target.matches("body, .scroller")) return () => byId("detail").focus();
  const view = /^[1-9]$/.test(key) && viewNames()[key - 1];
  if (view) return () => go({ view });
  return (
    ACTIONS.get(key) ?? (currentView() === "timeline" && !scrolls && TIMELINE_ACTIONS.get(key))
  );
}

export function setUpKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || byId("keys").open)
      return;
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
}
