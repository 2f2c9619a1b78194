// The keyboard. index.html lists the keys for the reader.
import { report } from "./data.js";
import { byId } from "./dom.js";
import { chosenEndpoint, listedEndpoints } from "./endpoints.js";
import { clamp } from "./format.js";
import { go, NO_FILTERS, route } from "./route.js";
import { KINDS } from "./search.js";
import { chosenEntry, selection } from "./selection.js";
import { entriesToMend } from "./steps.js";
import { switchTheme } from "./theme.js";
import { fitTimeline, panTimeline, zoomTimeline } from "./timeline.js";
import { currentView, goToView, viewNames } from "./views.js";

const PAGE_STEP = 20;
const PIXELS_PER_STEP = 40;
const SHARE_PER_PAGE = 0.85;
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

// The filters count only in the views that show them.
function entriesInView() {
  return byId("filters").hidden ? report.entries : selection.entries;
}

function step(by) {
  if (currentView() !== "endpoints")
    return chooseEntry(stepThrough(entriesInView(), chosenEntry(), by));
  const endpoint = stepThrough(listedEndpoints(), chosenEndpoint(), by);
  if (endpoint) go({ endpoint: endpoint.name }, { replace: true });
}

function stepToFinding(direction) {
  const findings = report.replay && new Set(entriesToMend());
  const goesByCause = currentView() === "differences";
  const inOrder = goesByCause ? [...findings] : entriesInView();
  const entries = direction > 0 ? inOrder : [...inOrder].reverse();
  const ahead = entries.slice(entries.indexOf(chosenEntry()) + 1);
  chooseEntry(ahead.find(findings ? (entry) => findings.has(entry) : KINDS.get("error")));
}

function focusList() {
  document.querySelector(".view:not([hidden]) .scroller")?.focus();
}

// What is being read, as against the list that chooses it.
function readingPane() {
  return route.t
    ? byId("detail")
    : document.querySelector(".view.sheet:not([hidden]), .view:not([hidden]) .sheet");
}

// `by` is in steps of a list.
function scrollPane(pane, by) {
  const page = pane.clientHeight * SHARE_PER_PAGE;
  const pixels = Math.abs(by) === PAGE_STEP ? Math.sign(by) * page : by * PIXELS_PER_STEP;
  pane.scrollTop = clamp(pane.scrollTop + pixels, 0, pane.scrollHeight);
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

function scrollingAction({ key, shiftKey, target }) {
  const own = target.closest("#detail, .sheet");
  const pane = own ?? readingPane();
  if (key === " " && pane && !target.matches("button, summary, input"))
    return () => scrollPane(pane, shiftKey ? -PAGE_STEP : PAGE_STEP);
  const by = SCROLLING_STEPS.get(key);
  if (!by || target.matches("#divider")) return undefined;
  const hasList = !byId(`view-${currentView()}`).matches(".sheet");
  return hasList && !own ? () => step(by) : () => scrollPane(pane, by);
}

function actionFor(event) {
  const { key, target } = event;
  if (target.matches("input[type=search]")) return actionWhileTyping(key);
  if (target.matches("select")) return undefined;
  if (LETTER_STEPS.has(key)) return () => step(LETTER_STEPS.get(key));
  if (key === "Enter" && target.matches("body, .scroller")) return () => readingPane()?.focus();
  const view = /^[1-9]$/.test(key) && viewNames()[key - 1];
  if (view) return () => goToView(view);
  const inTimeline = currentView() === "timeline" && !target.closest("#detail, #divider");
  return scrollingAction(event) ?? ACTIONS.get(key) ?? (inTimeline && TIMELINE_ACTIONS.get(key));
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
