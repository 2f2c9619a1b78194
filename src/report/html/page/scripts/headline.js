// Whether the verdict passes, and why. The reasons are those that set the exit status.
import { lacksSecret } from "./causes.js";
import { report } from "./data.js";
import { el } from "./dom.js";
import { coverageShares, explorationSummary } from "./exploration.js";
import { counted, grouped } from "./format.js";
import { operationShares, shareBar } from "./progress.js";

function differencesReason({ failing: { causes } }) {
  if (causes.some(lacksSecret)) return "A secret is missing, so the new server could not be judged";
  const unwritten = causes.filter((cause) => cause.unwritten).length;
  const others = causes.length - unwritten;
  return [
    others > 0 && `The new server differs: ${counted(others, "cause")} to mend`,
    unwritten > 0 && `${counted(unwritten, "operation is", "operations are")} not written yet`,
  ]
    .filter(Boolean)
    .join("; ");
}

const strictly = (count, noun) => `--strict fails on ${counted(count, noun)}`;

const FAILURE_REASONS = {
  drift: ({ is_check }) =>
    `The ${is_check ? "old server" : "reference"} no longer follows the recording`,
  differences: differencesReason,
  damage: () => "A capture is damaged, so not all of it was checked",
  "no answer": () => "The recording holds no answer to compare with",
  unstable: ({ unstable }) => strictly(unstable.differences.length, "unstable difference"),
  minor: ({ minor }) => strictly(minor.differences.length, "minor difference"),
  unconfirmed: ({ exploration }) => strictly(exploration.unconfirmed, "unconfirmed cause"),
  "old failures": ({ exploration }) =>
    `${strictly(exploration.old_failures.length, "failure")} of the old server`,
};

function passingReason({ exploration, is_idle, accepted, unstable }) {
  if (exploration && !exploration.has_new)
    return "Only the old server was asked: there is no [host new]";
  if (is_idle) return "This shard has nothing to check";
  if (exploration || unstable.differences.length) return "No difference was confirmed";
  const but = accepted.differences.length > 0 ? ", but for what is accepted" : "";
  return `The new server answers as the old one does${but}`;
}

// What would fail with --strict, and is more than spelling.
function doubts({ failures, unstable, exploration }) {
  const all = [
    ["unstable", unstable.differences.length, "difference", "did not repeat"],
    ["unconfirmed", exploration?.unconfirmed, "suspected cause", "could not be confirmed in time"],
  ];
  return all
    .filter(([name, count]) => count > 0 && !failures.includes(name))
    .map(([, count, noun, words]) => el("p.caution", `${counted(count, noun)} ${words}.`));
}

function extent({ exploration, values_checked, values_unchecked, skipped, operations }) {
  const { transactions } = report.replay;
  const kept =
    transactions > report.entries.length ? `; this page has ${grouped(report.entries.length)}` : "";
  const steps = `${counted(transactions, "step")} of ${counted(operations.length, "operation")}${kept}.`;
  return [
    exploration ? explorationSummary() : steps,
    ` ${counted(values_checked, "value was", "values were")} checked, and ${grouped(values_unchecked)} not.`,
    skipped > 0 && ` [replay] skipped ${counted(skipped, "transaction")}.`,
  ];
}

export function headline() {
  const verdict = report.replay;
  const passes = verdict.failures.length === 0;
  const [first = passingReason(verdict), ...others] = verdict.failures.map((name) =>
    FAILURE_REASONS[name](verdict),
  );
  return el(
    `header.headline.${passes ? "good" : "bad"}`,
    el(
      "p.result",
      el("b", passes ? "Passed" : "Failed"),
      el("span.hint", `${verdict.new} against ${verdict.old} · exit status ${passes ? 0 : 1}`),
    ),
    el("h2.verdict", first),
    others.map((reason) => el("p.reason", `${reason}.`)),
    doubts(verdict),
    el("p.extent.hint", extent(verdict)),
    shareBar(verdict.exploration ? coverageShares() : operationShares()),
  );
}
