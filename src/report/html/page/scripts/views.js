// The frame of the page: its tabs, its theme, and which view is shown.
import { report } from "./data.js";
import { showDetail } from "./detail.js";
import { showDifferences } from "./differences.js";
import { byId, el, fill } from "./dom.js";
import { showEndpoints } from "./endpoints.js";
import { showFilters } from "./filters.js";
import { clamp, grouped } from "./format.js";
import { showList } from "./list.js";
import { go, route } from "./route.js";
import { updateSelection } from "./selection.js";
import { showState } from "./state.js";
import { switchTheme } from "./theme.js";
import { showTimeline } from "./timeline.js";

const NARROWEST_PANE = 320;
const DIVIDER_STEP = 40;

const VIEWS = new Map([
  [
    "differences",
    {
      label: "Differences",
      show: showDifferences,
      count: () => report.replay.drift.causes.length + report.replay.failing.causes.length,
    },
  ],
  [
    "list",
    { label: "Transactions", show: showList, filtered: true, count: () => report.entries.length },
  ],
  ["timeline", { label: "Timeline", show: showTimeline, filtered: true }],
  ["endpoints", { label: "Endpoints", show: showEndpoints, count: () => report.endpoints.size }],
  ["state", { label: "State", show: showState, count: () => report.shapes.links.length }],
]);

export function viewNames() {
  return [...VIEWS.keys()].slice(report.replay ? 0 : 1);
}

export function currentView() {
  return viewNames().includes(route.view) ? route.view : viewNames()[0];
}

function setUpDivider(divider) {
  const resizeTo = (width) => {
    byId("detail").style.width = `${clamp(width, NARROWEST_PANE, innerWidth - NARROWEST_PANE)}px`;
  };
  divider.addEventListener("pointerdown", (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener("pointermove", (event) => {
    if (divider.hasPointerCapture(event.pointerId)) resizeTo(innerWidth - event.clientX);
  });
  divider.addEventListener("keydown", ({ key }) => {
    const by = { ArrowLeft: DIVIDER_STEP, ArrowRight: -DIVIDER_STEP }[key];
    if (by) resizeTo(byId("detail").offsetWidth + by);
  });
}

export function goToView(name) {
  // Beside these views the pane would only be in the way.
  const closing = VIEWS.get(name).filtered ? {} : { t: "", beside: "" };
  go({ view: name, ...closing });
}

function tab(name) {
  const { label, count } = VIEWS.get(name);
  const onclick = () => goToView(name);
  return el(
    "button",
    { id: `tab-${name}`, onclick },
    label,
    count && el("span.hint", ` ${grouped(count())}`),
  );
}

export function setUpFrame() {
  document.title = `${report.source} · ofcap`;
  document.body.classList.toggle("replay", Boolean(report.replay));
  fill(byId("source"), report.source);
  fill(byId("tabs"), viewNames().map(tab));
  byId("theme").addEventListener("click", switchTheme);
  byId("help").addEventListener("click", () => byId("keys").showModal());
  setUpDivider(byId("divider"));
}

export function showPage() {
  const current = currentView();
  const { show, filtered } = VIEWS.get(current);
  for (const name of viewNames()) {
    byId(`view-${name}`).hidden = name !== current;
    byId(`tab-${name}`).ariaCurrent = String(name === current);
  }
  byId("filters").hidden = !filtered;
  updateSelection();
  if (filtered) showFilters();
  showDetail();
  show();
}
