// A verdict's first page: why it fails, what to mend, how far the rewrite has come, and what was
// let through.
import { causeCards } from "./causes.js";
import { report } from "./data.js";
import { differencePlace, differenceValues } from "./difference.js";
import { byId, el, fill } from "./dom.js";
import { coveragePicture, oldFailure } from "./exploration.js";
import { counted, groupBy, grouped } from "./format.js";
import { headline } from "./headline.js";
import { explainMark, maskMeaning } from "./invariants.js";
import { placeLabel } from "./labels.js";
import { showMark } from "./paired_exchange.js";
import { progressPicture } from "./progress.js";
import { replayRemediesNote } from "./remedies.js";
import { route } from "./route.js";
import { firstOf, operationLabel, stepLinks } from "./steps.js";

const FIRST_LISTED = 20;

function verdictSection(name, title, hint, ...content) {
  return el(
    `section.verdict-section.${name}`,
    el("h2", title),
    hint && el("p.hint", hint),
    content,
  );
}

// It is open if it is a reason for failing.
function foldedList(name, title, hint, items, draw) {
  const open = report.replay.failures.includes(name) && "";
  const summary = el(
    "summary",
    el("b", title),
    el("span.tally", grouped(items.length)),
    el("span.hint", hint),
  );
  return (
    items.length > 0 &&
    el(`details.folded-list.${name.replace(" ", "-")}-list`, { open }, summary, draw(items))
  );
}

const eachOf = (draw) => (items) => firstOf(items, FIRST_LISTED, draw);

function openable(summary, content) {
  return el("details.list-item", el("summary", summary), el("div.item-detail", content));
}

function maskItem(mask) {
  const { index, mark, why, count, operation } = mask;
  const summary = [
    el("span", placeLabel(mask), operation && [el("span.hint", " in "), operationLabel(operation)]),
    el("span.why", why),
    el("span.hint", counted(count, "time")),
  ];
  if (mark === undefined) return openable(summary, el("p", maskMeaning(why)));
  return openable(summary, [
    explainMark(report.byIndex.get(index), mark),
    el("button", { onclick: () => showMark(index, mark) }, `Show it in #${index}`),
  ]);
}

// Those of one kind at one place, in any operation.
function minorItem(differences) {
  const [first] = differences;
  const count = differences.reduce((sum, one) => sum + one.count, 0);
  const row = (one) =>
    el(
      "div",
      el("p", operationLabel(one.operation), " ", one.index > 0 && stepLinks([one.index])),
      differenceValues(one),
    );
  return openable(
    [differencePlace(first), el("span.why", first.kind), el("span.hint", counted(count, "time"))],
    firstOf(differences, FIRST_LISTED, row),
  );
}

function letThrough() {
  const { unstable, accepted, minor, unchecked, masked, exploration } = report.replay;
  const minorGroups = [
    ...groupBy(minor.differences, (one) => `${one.where} ${one.at} ${one.kind}`).values(),
  ];
  const unused = [...report.replay.unused_rules, ...report.replay.unused_entries];
  const lists = [
    foldedList(
      "unstable",
      "Unstable",
      "The new server did these in some runs only.",
      unstable.causes,
      () => causeCards("unstable"),
    ),
    foldedList(
      "old failures",
      "The old server failed",
      "It was started again.",
      exploration?.old_failures ?? [],
      eachOf(oldFailure),
    ),
    foldedList("accepted", "Accepted", "accepted.ini holds these.", accepted.causes, () =>
      causeCards("accepted"),
    ),
    foldedList(
      "minor",
      "Minor",
      "How an answer is spelt or travels.",
      minorGroups,
      eachOf(minorItem),
    ),
    foldedList(
      "unchecked",
      "Unchecked",
      "Another value would pass here too.",
      unchecked,
      eachOf(maskItem),
    ),
    foldedList(
      "masked",
      "Masked",
      "These differ, within what was learnt.",
      masked,
      eachOf(maskItem),
    ),
    foldedList(
      "unused",
      "Never fired",
      "Rules and entries that you can delete.",
      unused,
      eachOf((text) => el("p", el("code", text))),
    ),
  ].filter(Boolean);
  return lists.length > 0 && verdictSection("the-rest", "What else was found", null, lists);
}

function toMend() {
  const { drift, failing, exploration } = report.replay;
  const hasDrifted = drift.causes.length > 0;
  const order = exploration
    ? "The worst comes first."
    : "The earliest comes first, since later ones may follow from it.";
  return [
    hasDrifted &&
      verdictSection(
        "to-mend",
        "First, mend the set-up",
        "Until then, agreement between the two servers proves little.",
        causeCards("drift"),
      ),
    failing.causes.length > 0 &&
      verdictSection(
        "to-mend",
        hasDrifted ? "Then, where the new server differs" : "What to mend",
        [
          failing.causes.length > 1 && `${order} `,
          "Press ",
          el("kbd", "n"),
          " to step through both answers side by side.",
        ],
        causeCards("failing"),
        replayRemediesNote(),
      ),
  ];
}

function markChosenCauses(view) {
  for (const card of view.querySelectorAll(".cause")) {
    const isChosen = Boolean(route.t) && card.dataset.steps.split(" ").includes(route.t);
    card.classList.toggle("chosen", isChosen);
  }
  // The pane has narrowed the view, and may have been reached by a key.
  if (view.querySelector(".cause.chosen:focus-within, .square:focus")) return;
  // As much of the card as fits, from its title on.
  for (const part of [".cause.chosen", ".cause.chosen h3"])
    view.querySelector(part)?.scrollIntoView({ block: "nearest" });
}

export function showDifferences() {
  const view = byId("view-differences");
  if (!view.hasChildNodes()) {
    const progress = report.replay.exploration
      ? verdictSection(
          "covered",
          "Coverage",
          "How many variations each operation was asked, and the old server's statuses.",
          coveragePicture(),
        )
      : report.entries.length > 0 &&
        verdictSection("progress-made", "Progress by operation", null, progressPicture());
    fill(view, el("div.verdict-page", headline(), toMend(), progress, letThrough()));
  }
  markChosenCauses(view);
}
