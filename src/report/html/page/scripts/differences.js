// A replay's first page: what differs, how far the rewrite has come, and what was forgiven.
import { report } from "./data.js";
import { byId, el, fill, separated, stackable, table } from "./dom.js";
import { coverageSection, explorationSummary, isExploration, variationNote } from "./exploration.js";
import { counted, groupBy, grouped } from "./format.js";
import { endpointLink, placeLabel } from "./labels.js";
import { link, NO_FILTERS, transactionLink } from "./route.js";

const VERDICT_TONES = new Map([
  ["same", "good"],
  ["different", "bad"],
  ["not reached", "warn"],
  ["unchecked", "warn"],
  ["accepted", "good"],
]);
const LONGEST_VALUE = 300;
const MOST_INDEXES = 5;

function sideValue(text, selector) {
  if (text === null) return el(selector, el("i.hint", "nothing"));
  return el(selector, text.slice(0, LONGEST_VALUE), text.length > LONGEST_VALUE && "…");
}

function differenceCells(difference, tag = el("span.tag.bad", difference.kind)) {
  const { expected, actual, note } = difference;
  const hasValues = expected !== null || actual !== null;
  return [
    [placeLabel(difference), tag, note && el("div.hint", note)],
    hasValues && sideValue(expected, "code.old-value"),
    hasValues && sideValue(actual, "code.new-value"),
  ];
}

function minorCells(difference) {
  return differenceCells(difference, el("span.tag.warn", `minor: ${difference.kind}`));
}

export function differenceTable(differences) {
  return stackable(table(["Difference", "Old", "New"], differences, (one) => differenceCells(one)));
}

export function minorNote(minor) {
  const kinds = new Set(minor.map(({ where, kind }) => `${where.split(".").at(-1)} ${kind}`));
  return el(
    "p.hint",
    "Minor:",
    [...kinds].map((kind) => [" ", el("span.tag.warn", kind)]),
  );
}

function whereSeen(differences) {
  const indexes = [...new Set(differences.map(({ index }) => index))];
  const names = new Set(indexes.map((index) => report.byIndex.get(index)?.endpoint?.name));
  const [name = differences[0].endpoint ?? ""] = names;
  const count = differences.reduce((sum, one) => sum + (one.count ?? 1), 0);
  return [
    el(
      "div",
      endpointLink(name),
      names.size > 1 && el("span.hint", ` and ${counted(names.size - 1, "other")}`),
    ),
    isExploration() && variationNote(indexes[0]),
    separated(
      indexes
        .filter((index) => index > 0)
        .slice(0, MOST_INDEXES)
        .map((index) => transactionLink(index)),
      " ",
    ),
    count > 1 && el("span.hint", ` · ${counted(count, "time")}`),
  ];
}

function causeTable(differences, cellsOf = differenceCells) {
  const causeOf = ({ cause, where, at, kind, expected, actual }) =>
    cause ?? `${where} ${at} ${kind} ${at === null ? `${expected} ${actual}` : ""}`;
  const causes = [...groupBy(differences, causeOf).values()];
  const cells = (cause) => [whereSeen(cause), ...cellsOf(cause[0])];
  return stackable(table(["Request", "Difference", "Old", "New"], causes, cells));
}

function tally(entries) {
  const groups = groupBy(entries, (entry) => entry.replay.verdict);
  return [...VERDICT_TONES].map(([verdict, tone]) => ({
    verdict,
    tone,
    count: groups.get(verdict)?.length ?? 0,
  }));
}

function progressBar(counts) {
  const piece = ({ tone, count }) =>
    count > 0 && el(`span.${tone}`, { style: { flexGrow: count } });
  return el("div.progress", counts.map(piece));
}

function progressTable() {
  const groups = [
    ...groupBy(
      report.entries.filter((entry) => entry.endpoint),
      (entry) => entry.endpoint.name,
    ),
  ];
  const heads = ["Endpoint", "Same", "Different", "Not reached", "Unchecked", "Accepted", ""];
  return table(heads, groups, ([name, entries]) => {
    const counts = tally(entries);
    const listed = ({ verdict, count }) => {
      const is = verdict === "not reached" ? "unreached" : verdict;
      return count
        ? link("a", { ...NO_FILTERS, view: "list", in: name, is }, grouped(count))
        : el("span.hint", "–");
    };
    return [endpointLink(name), ...counts.map(listed), progressBar(counts)];
  });
}

function headline() {
  const counts = tally(report.entries);
  const { passed, values_checked, values_unchecked, accepted = [] } = report.replay;
  const good = `The new side answers as the old one does${accepted.length > 0 ? ", but for what is accepted" : ""}`;
  const summary = counts
    .filter(({ count }) => count)
    .map(({ verdict, count }) => `${grouped(count)} ${verdict}`);
  return [
    el("h2.verdict", passed ? good : "The new side does not pass"),
    el(
      "p.hint",
      isExploration()
        ? explorationSummary()
        : `${counted(report.entries.length, "transaction")}: ${summary.join(", ")}. Old is ${report.replay.old}; new is ${report.replay.new}.`,
    ),
    el("p.hint", `Values: ${grouped(values_checked)} checked, ${grouped(values_unchecked)} not.`),
    !isExploration() && progressBar(counts),
  ];
}

function blockedNotes() {
  const blocked = groupBy(
    report.entries.filter((entry) => entry.replay.follows),
    (entry) => entry.replay.follows,
  );
  return [...blocked]
    .slice(0, MOST_INDEXES)
    .map(([index, entries]) =>
      el(
        "p.note.warn",
        el(
          "span",
          `${counted(entries.length, "later request")} could not be judged because of `,
          transactionLink(index),
          ".",
        ),
      ),
    );
}

function titledSection(title, items, draw) {
  return items.length > 0 && [el("h2", title), draw(items)];
}

export function showDifferences() {
  const view = byId("view-differences");
  if (view.hasChildNodes()) return;
  const { drift, unstable = [], unchecked, minor, masked, unused_rules } = report.replay;
  const { accepted = [] } = report.replay;
  const maskCells = (mask) => [placeLabel(mask), mask.why, grouped(mask.count)];
  const maskTable = (masks) => table(["Place", "Why", "Times"], masks, maskCells);
  const reached = report.entries.filter((entry) => !entry.replay.follows);
  fill(
    view,
    headline(),
    titledSection("The old server no longer follows the recording", drift, causeTable),
    titledSection(
      "Differences",
      reached.flatMap((entry) => entry.replay.differences),
      causeTable,
    ),
    blockedNotes(),
    titledSection("Unstable: the new side did not repeat these", unstable, causeTable),
    titledSection("Accepted", accepted, causeTable),
    isExploration() ? coverageSection() : [el("h2", "By endpoint"), progressTable()],
    titledSection("Minor differences", minor, () => causeTable(minor, minorCells)),
    titledSection("Unchecked", unchecked, maskTable),
    titledSection("Masked", masked, maskTable),
    titledSection("Rules that never fired", unused_rules, () =>
      unused_rules.map((rule) => el("p", el("code", rule))),
    ),
  );
}
