// One lane for each connection, and one bar for each transaction.
import { Clock } from "./clock.js";
import { report } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { clamp, counted, formatDuration, groupBy, toneOf } from "./format.js";
import { link } from "./route.js";
import { Scroller } from "./scroller.js";
import { chosenEntry, selection } from "./selection.js";

const LANE_HEIGHT = 34;
const THINNEST_BAR = 4;
const LABELLED_BAR = 22;
const LABELLED_PAUSE = 44;
const TICK_SPACING = 170;
const DRAG_THRESHOLD = 4;
const NARROWEST_SPAN_MS = 0.5;
const TONES_BY_WEIGHT = ["good", "plain", "warn", "bad"];

// `left` and `span` are the fractions of the recording that are in sight.
const timeline = {
  left: 0,
  span: 1,
  width: 0,
  lanes: [],
  entries: null,
  clock: null,
  scroller: null,
};

function pixelOf(fraction) {
  return ((fraction - timeline.left) / timeline.span) * timeline.width;
}

function box(from, to) {
  const [left, right] = [from, to].map((x) =>
    clamp(x, -THINNEST_BAR, timeline.width + THINNEST_BAR),
  );
  return { left: `${left}px`, width: `${right - left}px` };
}

function entryTone(entry) {
  if (!entry.replay) return toneOf(entry.status);
  return { same: "good", different: "bad" }[entry.replay.verdict] ?? "warn";
}

// Of the bars that begin within a few pixels, the gravest stands for all.
function barsOf(entries) {
  const chosen = chosenEntry();
  const weight = (entry) =>
    entry === chosen ? Infinity : TONES_BY_WEIGHT.indexOf(entryTone(entry));
  const bars = [];
  for (const entry of entries) {
    const from = pixelOf(timeline.clock.fraction(entry.start));
    const to = Math.max(
      pixelOf(timeline.clock.fraction(entry.start + entry.elapsed)),
      from + THINNEST_BAR,
    );
    if (to < 0 || from > timeline.width + THINNEST_BAR) continue;
    const last = bars.at(-1);
    if (!last || from - last.from >= THINNEST_BAR) {
      bars.push({ entry, from, to, count: 1 });
      continue;
    }
    Object.assign(last, { count: last.count + 1, to: Math.max(last.to, to) });
    if (weight(entry) > weight(last.entry)) last.entry = entry;
  }
  return bars;
}

function drawBar({ entry, from, to, count }) {
  const label = to - from >= LABELLED_BAR && [
    el("b", entry.index),
    ` ${entry.target.split("?")[0].split("/").at(-1)}`,
  ];
  const selector = `a.bar.${entryTone(entry)}${entry === chosenEntry() ? ".chosen" : ""}`;
  const bar = link(selector, { t: entry.index, beside: "" }, label);
  const others = count > 1 ? `\nand ${counted(count - 1, "other")}: zoom in` : "";
  const outcome = `${entry.status ?? "no answer"}, ${entry.isUnfinished ? "never ended" : formatDuration(entry.elapsed)}`;
  Object.assign(bar.style, box(from, to));
  return Object.assign(bar, {
    title: `#${entry.index} ${entry.method} ${entry.target}\n${outcome}${others}`,
    tabIndex: -1,
    draggable: false,
  });
}

function drawLane(entries) {
  const [first, last] = [entries[0], entries.at(-1)];
  const { capture, conn } = first.line;
  const ends = [first.start, last.start + last.elapsed].map((ms) =>
    pixelOf(timeline.clock.fraction(ms)),
  );
  const closer = last.line.closed_by ? `, closed by the ${last.line.closed_by}` : "";
  const title = `${capture}, connection ${conn}${closer}`;
  return el(
    "div.lane",
    el(
      "span.lane-name",
      { title },
      el("b", conn),
      el("span.hint", report.captures.size > 1 ? capture : counted(entries.length, "request")),
    ),
    el("div.track", el("span.lifetime", { style: box(...ends) }), barsOf(entries).map(drawBar)),
  );
}

// The time since the start; after an hour, UTC.
function formatOffset(ms, step) {
  const decimals = (unit) => clamp(-Math.floor(Math.log10(step / unit)), 0, 6);
  if (ms < 1000) return `${ms.toFixed(decimals(1))} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(decimals(1000))} s`;
  if (ms < 3_600_000)
    return `${Math.floor(ms / 60_000)} min ${((ms % 60_000) / 1000).toFixed(decimals(1000))} s`;
  const moment = new Date(report.origin + ms).toISOString();
  return step < 1000 ? moment.slice(11, 23) : moment.slice(0, 19).replace("T", " ");
}

function drawTicks() {
  const { clock, left, span, width } = timeline;
  const rough = (clock.length * span * TICK_SPACING) / width;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => power * times >= rough);
  const ticks = [];
  for (let x = 0; x < width;) {
    const exact = clock.timeAt(left + (x / width) * span);
    const round = Math.ceil(exact / step) * step;
    // The round time may fall in a shortened pause.
    const ms = Math.abs(clock.timeAt(clock.fraction(round)) - round) < step / 100 ? round : exact;
    const at = Math.max(x, pixelOf(clock.fraction(ms)));
    const label = at < width - TICK_SPACING / 2 && formatOffset(ms, step);
    ticks.push(el("span.tick", { style: { left: `${at}px` } }, label));
    x = at + TICK_SPACING * 0.75;
  }
  return ticks;
}

function drawPauses() {
  return timeline.pauses.flatMap((pause) => {
    const [from, to] = [pixelOf(pause.from), pixelOf(pause.to)];
    if (to < 0 || from > timeline.width || to - from < THINNEST_BAR) return [];
    const length = formatDuration(pause.ms);
    return el(
      "span.pause",
      { style: box(from, to), title: `A pause of ${length}` },
      to - from >= LABELLED_PAUSE && length,
    );
  });
}

function drawTimeline() {
  timeline.width = byId("axis").clientWidth - THINNEST_BAR;
  if (timeline.width <= 0) return;
  fill(byId("axis"), drawPauses(), drawTicks());
  timeline.scroller.show(timeline.lanes, "No transaction matches. Esc clears the filters.");
}

// `by` is a share of what is in sight.
export function panTimeline(by) {
  timeline.left = clamp(timeline.left + by * timeline.span, 0, 1 - timeline.span);
  drawTimeline();
}

// The point `around`, a share of what is in sight, stays where it is.
export function zoomTimeline(factor, around = shareOfChosen()) {
  const narrowest = Math.min(1, NARROWEST_SPAN_MS / timeline.clock.length);
  const span = clamp(timeline.span / factor, narrowest, 1);
  timeline.left += (timeline.span - span) * around;
  timeline.span = span;
  panTimeline(0);
}

// Shows all that passes the filters, and no more.
export function fitTimeline() {
  const { clock, entries } = timeline;
  const from = entries.reduce((least, { start }) => Math.min(least, clock.fraction(start)), 1);
  const ends = entries.map(({ start, elapsed }) => clock.fraction(start + elapsed));
  const to = ends.reduce((most, end) => Math.max(most, end), 0);
  Object.assign(timeline, entries.length ? { left: from, span: to - from } : { left: 0, span: 1 });
  zoomTimeline(1, 0);
}

function shareOfChosen() {
  const entry = chosenEntry();
  return entry ? (timeline.clock.fraction(entry.start) - timeline.left) / timeline.span : 0.5;
}

function onWheel(event) {
  if (event.ctrlKey || event.metaKey) {
    const x = event.clientX - byId("axis").getBoundingClientRect().left;
    zoomTimeline(2 ** (-event.deltaY / 200), x / timeline.width);
  } else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
    panTimeline(event.deltaX / timeline.width);
  } else {
    return;
  }
  event.preventDefault();
}

function panByDragging(lanes) {
  let lastX = 0;
  lanes.addEventListener("pointerdown", (event) => (lastX = event.clientX));
  lanes.addEventListener("pointermove", (event) => {
    const dragging = lanes.hasPointerCapture(event.pointerId);
    if (event.buttons !== 1 || (!dragging && Math.abs(event.clientX - lastX) < DRAG_THRESHOLD))
      return;
    lanes.setPointerCapture(event.pointerId);
    panTimeline((lastX - event.clientX) / timeline.width);
    lastX = event.clientX;
  });
}

function useClock(clock) {
  Object.assign(timeline, { clock, pauses: clock.pauses() });
}

function setUpTimeline() {
  timeline.scroller = new Scroller(byId("lanes"), LANE_HEIGHT, drawLane);
  useClock(report.clock);
  byId("squeeze").addEventListener("change", (event) => {
    useClock(new Clock(report.entries, event.target.checked));
    fitTimeline();
  });
  byId("zoom-in").addEventListener("click", () => zoomTimeline(2));
  byId("zoom-out").addEventListener("click", () => zoomTimeline(1 / 2));
  byId("zoom-fit").addEventListener("click", fitTimeline);
  byId("lanes").addEventListener("wheel", onWheel, { passive: false });
  panByDragging(byId("lanes"));
  new ResizeObserver(drawTimeline).observe(byId("axis"));
}

// HTTP/2's streams run side by side, so their connection takes as many lanes as it needs.
function withoutOverlaps(entries) {
  if (!entries.some(({ line }) => line.stream)) return [entries];
  const lanes = [];
  for (const entry of entries) {
    const free = lanes.find((lane) => lane.at(-1).start + lane.at(-1).elapsed <= entry.start);
    if (free) free.push(entry);
    else lanes.push([entry]);
  }
  return lanes;
}

export function showTimeline() {
  if (!timeline.scroller) setUpTimeline();
  if (timeline.entries !== selection.entries) {
    const inOrder = [...selection.entries].sort((a, b) => a.start - b.start);
    timeline.lanes = [...groupBy(inOrder, ({ line }) => `${line.conn} ${line.capture}`).values()];
    timeline.lanes = timeline.lanes.flatMap(withoutOverlaps);
    timeline.entries = selection.entries;
    fitTimeline();
  }
  const share = shareOfChosen();
  panTimeline(share < 0 || share > 1 ? share - 0.5 : 0);
  const lane = timeline.lanes.findIndex((entries) => entries.includes(chosenEntry()));
  if (lane >= 0) timeline.scroller.reveal(lane);
}
