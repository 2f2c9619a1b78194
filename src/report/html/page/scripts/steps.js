// How a step of a verdict is named and linked to, and lists that open in full.
import { report } from "./data.js";
import { el, separated } from "./dom.js";
import { grouped, methodLabel, statusBadge } from "./format.js";
import { transactionLink } from "./route.js";

const FIRST_STEPS = 12;
const LONGEST_STEP_TARGET = 120;

// The first few, and a button for all the rest.
export function firstOf(items, count, draw) {
  if (items.length <= count + 1) return items.map(draw);
  const onclick = () => {
    const rest = el(
      "div.rest-of-list",
      items.slice(count).map((item, at) => draw(item, count + at)),
    );
    button.replaceWith(rest);
    rest.querySelector("a, button, summary")?.focus({ preventScroll: true });
  };
  const button = el("button.show-all", { onclick }, `Show all ${grouped(items.length)}`);
  return [items.slice(0, count).map(draw), button];
}

export function stepLinks(indexes) {
  const draw = (index) => [report.byIndex.has(index) ? transactionLink(index) : `#${index}`, " "];
  return el("span.step-links", firstOf(indexes, FIRST_STEPS, draw));
}

function statusOfLine(line) {
  return line?.response?.grpc_status ?? line?.response?.status ?? null;
}

// One, or in a verdict both if they differ.
export function statusesOf(entry) {
  return [...new Set(entry.replay ? entry.lines.map(statusOfLine) : [entry.status])];
}

export function statusBadges(entry) {
  const statuses = statusesOf(entry);
  const title = statuses.map((status) => status ?? "none").join(", and in the new server ");
  return el("span.statuses", { title }, separated(statuses.map(statusBadge), el("span.hint", "→")));
}

export function operationLabel(name) {
  const space = name.indexOf(" ");
  return el("span.operation", methodLabel(name.slice(0, space)), " ", name.slice(space + 1));
}

export function requestLink(index) {
  const entry = report.byIndex.get(index);
  if (!entry) return false;
  const target = entry.target.slice(0, LONGEST_STEP_TARGET);
  // Where one target serves many calls, the operation's name ends with which this is.
  const call = entry.replay.operation?.split(" ").slice(2).join(" ");
  const anchor = transactionLink(index, [
    el("span.hint", `#${index} `),
    operationLabel(`${entry.method} ${target}${target === entry.target ? "" : "…"}`),
    call && !target.includes(call) && [" ", el("code.call", call)],
  ]);
  anchor.classList.add("request-link");
  return [anchor, entry.replay.response.length > 0 && [" ", statusBadges(entry)]];
}

// The steps that have something to look at, in the order in which to mend them.
export function entriesToMend() {
  const causes = ["drift", "failing", "unstable"].flatMap((list) => report.replay[list].causes);
  const steps = causes.flatMap((cause) => [cause, ...cause.examples].flatMap((own) => own.steps));
  return steps.map((index) => report.byIndex.get(index));
}
