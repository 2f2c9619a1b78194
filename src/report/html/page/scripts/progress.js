// How far the rewrite has come: a bar for the operations, and a square for each of their steps.
import { report } from "./data.js";
import { el } from "./dom.js";
import { groupBy, grouped } from "./format.js";
import { link } from "./route.js";
import { firstOf, operationLabel } from "./steps.js";

const FIRST_OPERATIONS = 60;
const FIRST_SQUARES = 60;

// The worst first. Each has its tone, and its words after a count.
const OPERATION_STATES = new Map([
  ["differs", ["bad", "differ"]],
  ["not written yet", ["warn", "not written yet"]],
  ["not reached", ["plain", "not reached"]],
  ["unchecked", ["doubt", "unchecked"]],
  ["agrees", ["good", "agree"]],
]);
const STEP_TONES = new Map([
  ["same", "good"],
  ["accepted", "accepted"],
  ["different", "bad"],
  ["not reached", "plain"],
  ["unchecked", "doubt"],
]);

// Each share is {tone, words, count}.
export function shareBar(shares) {
  const present = shares.filter(({ count }) => count > 0);
  const legend = ({ tone, words, count }) =>
    el("span", el(`span.square.${tone}`), ` ${grouped(count)} ${words}`);
  return el(
    "div.shares",
    el(
      "div.share-bar",
      { "aria-hidden": "true" },
      present.map(({ tone, count }) => el(`span.${tone}`, { style: { flexGrow: count } })),
    ),
    present.length > 0 && el("p.legend", el("span", "Operations:"), present.map(legend)),
  );
}

export function operationShares() {
  const byState = groupBy(report.replay.operations, ({ state }) => state);
  const share = ([state, [tone, words]]) => {
    const count = byState.get(state)?.length ?? 0;
    return { tone, count, words: count === 1 ? state : words };
  };
  return [...OPERATION_STATES].map(share).reverse();
}

function stepSquare({ index, replay }) {
  const square = link(`a.square.${STEP_TONES.get(replay.verdict)}`, { t: index, beside: "" });
  square.title = square.ariaLabel = `#${index}: ${replay.verdict}`;
  return square;
}

export function progressPicture() {
  const steps = groupBy(report.entries, (entry) => entry.replay.operation);
  const byState = groupBy(report.replay.operations, ({ state }) => state);
  const worstFirst = [...OPERATION_STATES.keys()].flatMap((state) => byState.get(state) ?? []);
  const row = ({ name, state }) =>
    el(
      "div.progress-row",
      operationLabel(name),
      el(`span.operation-state.${OPERATION_STATES.get(state)[0]}`, state),
      el("span.squares", firstOf(steps.get(name), FIRST_SQUARES, stepSquare)),
    );
  const verdicts = groupBy(report.entries, (entry) => entry.replay.verdict);
  const legend = [...STEP_TONES].map(
    ([verdict, tone]) =>
      verdicts.has(verdict) &&
      el("span", el(`span.square.${tone}`), ` ${grouped(verdicts.get(verdict).length)} ${verdict}`),
  );
  return [
    el("p.legend", el("span", "Steps:"), legend),
    el("div.progress-picture", firstOf(worstFirst, FIRST_OPERATIONS, row)),
  ];
}
