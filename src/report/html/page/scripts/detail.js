// The detail pane: one transaction, the two sides of its replay, or two transactions side by side.
import { report } from "./data.js";
import { byId, copyButton, el, fill, separated } from "./dom.js";
import { formatDuration, grouped, methodLabel } from "./format.js";
import { pathLabel } from "./labels.js";
import { messageSection } from "./message.js";
import { pairedExchange } from "./paired_exchange.js";
import { link, linkToHere, route } from "./route.js";
import { chosenEntry, selection } from "./selection.js";
import { statusBadges } from "./steps.js";
import { conversationSection } from "./stream_messages.js";
import { followLink, richText } from "./tokens.js";

const LONGEST_TITLE = 400;
const MOST_SECRETS = 50;

let detailKey;
let detailEntry;

function closeLink() {
  return link("a.button.quiet", { t: "", beside: "" }, "Close");
}

function detailHeader(entry, sideNames) {
  const title = el(
    "div.row.title",
    el("span.hint", `#${entry.index}`),
    statusBadges(entry),
    methodLabel(entry.method),
    pathLabel(entry.target.slice(0, LONGEST_TITLE)),
    copyButton("Copy link", linkToHere),
    closeLink(),
  );
  const sides =
    sideNames &&
    el(
      "div.line.sides",
      sideNames.map((name) => el("div.cell", name)),
    );
  return el("header", title, sides);
}

// The nearest earlier transaction with the same method, host and target.
function earlierRepeat(entry) {
  const isRepeat = (other) =>
    other.index < entry.index &&
    other.target === entry.target &&
    other.method === entry.method &&
    other.endpoint?.host === entry.endpoint?.host;
  return report.entries.findLast(isRepeat);
}

function transactionFacts(entry) {
  const { line } = entry;
  const repeat = !entry.replay && !route.beside && line.request && earlierRepeat(entry);
  const facts = [
    entry.host && el("b.origin", line.scheme && `${line.scheme}://`, entry.host),
    line.time.replace("T", " ").replace(/\d{3}Z$/, " UTC"),
    line.response && formatDuration(entry.elapsed),
    entry.isUnfinished && "never ended",
    link(
      "a",
      {
        view: "list",
        q: `conn:${line.conn}${report.captures.size > 1 ? ` capture:"${line.capture}"` : ""}`,
      },
      `connection ${line.conn}`,
    ),
    `request ${line.seq}`,
    line.stream && `stream ${line.stream}`,
    line.closed_by && `then closed by the ${line.closed_by}`,
    report.captures.size > 1 && line.capture,
    !line.exact && "rebuilt, not from the wire",
    entry.endpoint &&
      link("a", { view: "endpoints", endpoint: entry.endpoint.name, t: "" }, "Schema"),
    repeat && link("a", { beside: repeat.index }, `Compare with #${repeat.index}`),
    route.beside && link("a", { beside: "" }, "Stop comparing"),
  ];
  return el("p.hint", separated(facts.filter(Boolean), " · "));
}

function anomalyNotes(lines, sideNames) {
  return lines.map((line, side) =>
    line?.anomalies.map(({ kind, detail }) =>
      el(
        "p.note.warn",
        el("span", sideNames && [sideNames[side], ": "], el("b", kind), " ", richText(detail)),
      ),
    ),
  );
}

function redactionSection({ redactions }) {
  const describe = ({ placeholder: value, where, at, rule }) =>
    el("div.cell", followLink({ value }), ` ${where} ${at ?? ""}`, el("span.tag", rule));
  const more = redactions.length - MOST_SECRETS;
  return (
    redactions.length > 0 &&
    el(
      "section.message.redactions",
      el("h3", "Redacted"),
      el("div.listing", redactions.slice(0, MOST_SECRETS).map(describe)),
      more > 0 && el("p.about.hint", `And ${grouped(more)} more.`),
    )
  );
}

function sidesOf(entry) {
  if (entry.replay) {
    const named = (side, name) => (name === side.toLowerCase() ? side : `${side}: ${name}`);
    const names = [named("Old", report.replay.old), named("New", report.replay.new)];
    return { lines: entry.lines, names };
  }
  const other = report.byIndex.get(Number(route.beside));
  if (!other) return { lines: entry.lines };
  return {
    lines: [other.line, entry.line],
    names: [`#${other.index}`, `#${entry.index}`],
  };
}

function describeEntry(entry, { lines, names }) {
  // With two sides, the answers are what is being compared.
  const roles = names ? ["response", "request"] : ["request", "response"];
  const about = el("div.about", transactionFacts(entry), anomalyNotes(lines, names));
  if (entry.replay) return [detailHeader(entry, names), about, pairedExchange(entry)];
  return [
    detailHeader(entry, names),
    about,
    conversationSection(lines),
    el(
      "div.messages",
      roles.map((role) => messageSection(lines, role, entry.index)),
    ),
    !names && redactionSection(entry.line),
  ];
}

export function showDetail() {
  const pane = byId("detail");
  pane.hidden = byId("divider").hidden = !route.t;
  const { t, beside, follow, variable } = route;
  const key = JSON.stringify([t, beside, follow, variable, selection.highlight?.source]);
  if (key === detailKey) return;
  detailKey = key;

  const entry = chosenEntry();
  const sides = entry && sidesOf(entry);
  const hadFocus = pane.contains(document.activeElement);
  pane.classList.toggle("paired", Boolean(sides?.names));
  fill(
    pane,
    entry
      ? describeEntry(entry, sides)
      : el("p.empty", `This report has no transaction ${route.t}. `, closeLink()),
  );
  if (hadFocus) pane.focus({ preventScroll: true });
  if (entry === detailEntry) return;
  detailEntry = entry;
  pane.scrollTop = 0;
  const notable = pane.querySelector(".line.wanted");
  if (notable?.getBoundingClientRect().bottom > innerHeight)
    notable.scrollIntoView({ block: "center" });
}
