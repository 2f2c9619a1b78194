// What `explore` adds to the page of differences.
import { report } from "./data.js";
import { el } from "./dom.js";
import { counted, groupBy, grouped, statusBadge } from "./format.js";
import { firstOf, operationLabel } from "./steps.js";

const FIRST_COVERED = 60;

// The worst first. Each has its tone and its words.
const AGREEMENTS = new Map([
  ["different", ["bad", "differ"]],
  ["unconfirmed", ["warn", "may differ"]],
  ["unexplored", ["plain", "not explored"]],
  ["accepted", ["accepted", "differ, as accepted"]],
  ["unknown", ["doubt", "not compared"]],
  ["same", ["good", "agree"]],
]);

function coverageByAgreement() {
  const { coverage } = report.replay.exploration;
  return groupBy(coverage, ({ variations, hosts }) =>
    variations || hosts === "different" ? hosts : "unexplored",
  );
}

export function coverageShares() {
  const groups = coverageByAgreement();
  return [...AGREEMENTS]
    .map(([name, [tone, words]]) => {
      const count = groups.get(name)?.length ?? 0;
      return { tone, count, words: count === 1 ? words.replace(/^(differ|agree)/, "$1s") : words };
    })
    .reverse();
}

export function explorationSummary() {
  const { variations, seed, variations_waiting, recordings_waiting } = report.replay.exploration;
  return [
    `${counted(variations, "variation")} asked, with --seed ${seed}.`,
    variations_waiting > 0 && ` More --seconds would reach ${grouped(variations_waiting)} more.`,
    recordings_waiting > 0 && ` No time was left for ${counted(recordings_waiting, "recording")}.`,
  ];
}

export function coveragePicture() {
  const groups = coverageByAgreement();
  const rows = [...AGREEMENTS].flatMap(([name, look]) =>
    (groups.get(name) ?? []).map((row) => ({ ...row, look })),
  );
  const most = Math.max(1, ...rows.map((row) => row.variations));
  const statuses = (name, all) =>
    el(
      `span.${name}`,
      all.map((status) => [statusBadge(status || null), " "]),
    );
  const draw = ({ operation, variations, recorded, found, obstacle, look: [tone, words] }) =>
    el(
      "div.coverage-row",
      operationLabel(operation),
      el(`span.operation-state.${tone}`, words),
      el(
        "span.asked",
        el(
          "span.asked-bar",
          el(`span.${tone}`, { style: { width: `${(100 * variations) / most}%` } }),
        ),
        grouped(variations),
      ),
      statuses("recorded", recorded),
      obstacle && !variations
        ? el("span.hint", obstacle)
        : statuses(
            "found",
            found.filter((status) => !recorded.includes(status)),
          ),
    );
  const headings = ["Operation", "The hosts", "Asked", "Recorded", "Newly found"];
  return el(
    "div.coverage",
    el(
      "div.coverage-row.headings",
      headings.map((heading) => el("span", heading)),
    ),
    firstOf(rows, FIRST_COVERED, draw),
  );
}

export function oldFailure({ operation, variation, failure }) {
  return el(
    "p",
    operationLabel(operation),
    `: ${variation ?? "as it was recorded"}; it ${failure}.`,
  );
}
