// What `explore` adds to the page of differences.
import { report } from "./data.js";
import { el, table } from "./dom.js";
import { counted, grouped } from "./format.js";

const AGREEMENTS = new Map([
  ["same", ["good", "agree"]],
  ["accepted", ["good", "differ, as accepted"]],
  ["unconfirmed", ["warn", "may differ"]],
  ["different", ["bad", "differ"]],
]);

export const isExploration = () => "coverage" in report.replay;

export function explorationSummary() {
  const { variations, seed, variations_waiting, unconfirmed } = report.replay;
  const waiting = variations_waiting ? ` No time for ${grouped(variations_waiting)} more.` : "";
  const doubts = unconfirmed ? ` ${counted(unconfirmed, "suspected cause")} unconfirmed.` : "";
  return `${counted(variations, "variation")} asked, with seed ${seed}.${waiting}${doubts}`;
}

// What was wrong with the request, if the difference is an example's.
export function variationNote(index) {
  const { differences, unstable = [] } = report.replay;
  const variation = [...differences, ...unstable].find((one) => one.index === index)?.variation;
  return variation && el("div.variation", variation);
}

function agreementCell({ hosts, variations, obstacle }) {
  if (!variations) return el("span.hint", `not explored${obstacle ? `: ${obstacle}` : ""}`);
  const [tone, words] = AGREEMENTS.get(hosts) ?? [];
  return words && el(`span.tag.${tone}`, words);
}

export function coverageSection() {
  const statuses = (all) => all.map((status) => status || "none").join(" ");
  const cells = (row) => [
    el("code", row.operation),
    grouped(row.variations),
    statuses(row.recorded),
    statuses(row.found),
    agreementCell(row),
  ];
  const heads = ["Operation", "Asked", "Recorded", "Found now", "The hosts"];
  return [el("h2", "Coverage"), el("div.coverage", table(heads, report.replay.coverage, cells))];
}
