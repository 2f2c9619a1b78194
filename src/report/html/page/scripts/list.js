// The list of transactions.
import { mediaType } from "./cells.js";
import { report } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { counted, formatDuration, formatSize, methodLabel, toneOf } from "./format.js";
import { pathLabel } from "./labels.js";
import { link, route } from "./route.js";
import { asOption, Scroller } from "./scroller.js";
import { chosenEntry, selection } from "./selection.js";
import { describeSize } from "./sizes.js";
import { statusBadges, statusesOf } from "./steps.js";

const LIST_ROW_HEIGHT = 28;
const LONGEST_TARGET = 400;
const MOST_PLACES = 4;
// In pixels, of a status badge.
const STATUS_LETTER = 7.4;
const STATUS_PADDING = 12;
const STATUS_ARROW = 20;
const COLUMNS = [
  ["index", "#"],
  ["status", "Status"],
  ["method", "Method"],
  ["target", "Target"],
  ["type", "Type"],
  ["size", "Size"],
  ["time", "Time"],
  ["start", "Waterfall"],
];

let transactionRows;

function heading([name, label]) {
  const order = route.sort || "index";
  const arrow = route.sort === name ? " ↑" : route.sort === `-${name}` ? " ↓" : "";
  const text = name === "start" && selection.followed ? "Where it stands" : label;
  return link(`a.column-${name}`, { sort: order === name ? `-${name}` : name }, text + arrow);
}

function waterfall(entry) {
  const { clock } = report;
  const [from, to] = [entry.start, entry.start + entry.elapsed].map((ms) => clock.fraction(ms));
  const style = { left: `${from * 100}%`, width: `${(to - from) * 100}%` };
  return el("span.track", el(`span.bar.${toneOf(entry.status)}`, { style }));
}

function followedPlaces(entry) {
  const places = selection.followed.places(entry);
  return [
    ["request", "sends"],
    ["response", "gets"],
  ].map(
    ([role, verb]) =>
      places[role].length > 0 &&
      el(
        `span.place.${role}`,
        { title: places[role].join("\n") },
        el("b", verb),
        " ",
        places[role].slice(0, MOST_PLACES).join(", "),
      ),
  );
}

function rowTags(entry) {
  const verdict = entry.replay?.verdict;
  const overridden = entry.endpoint?.sent_as && entry.endpoint.method !== entry.method;
  const anomaly = entry.lines.flatMap((line) => line?.anomalies ?? [])[0];
  return [
    verdict === "different" && el("span.tag.bad", verdict),
    ["not reached", "unchecked", "accepted"].includes(verdict) && el("span.tag.warn", verdict),
    overridden &&
      el("span.tag", { title: "X-HTTP-Method-Override" }, `as ${entry.endpoint.method}`),
    entry.line.messages.length > 0 &&
      el("span.tag", counted(entry.line.messages.length, "message")),
    anomaly && el("span.tag.warn", { title: anomaly.detail }, anomaly.kind),
  ];
}

function sizeCell({ line, size }) {
  const title = line.response && describeSize(line, line.response);
  return el(
    "span.column-size",
    { title },
    line.response && (size === null ? "?" : formatSize(size)),
  );
}

function transactionRow(entry, position) {
  const { response } = entry.line;
  const target = pathLabel(entry.target.slice(0, LONGEST_TARGET), entry.endpoint?.host);
  const row = link("a.row", { t: entry.index, beside: "" }, [
    el("span.column-index", entry.index),
    el("span.column-status", statusBadges(entry)),
    el("span.column-method", methodLabel(entry.method)),
    el("span.column-target", target, rowTags(entry)),
    el("span.column-type", mediaType(response).replace(/^.*\//, "")),
    sizeCell(entry),
    el(
      "span.column-time",
      entry.isUnfinished ? "no end" : response && formatDuration(entry.elapsed),
    ),
    el("span.column-start", selection.followed ? followedPlaces(entry) : waterfall(entry)),
  ]);
  Object.assign(row, { ariaPosInSet: position + 1, ariaSetSize: selection.entries.length });
  return asOption(row, byId("rows"), `row-${entry.index}`, entry === chosenEntry());
}

// gRPC's statuses are long names. Rows come and go, so they cannot set the width.
function fitStatusColumn() {
  const widthOf = (entry) =>
    statusesOf(entry).reduce(
      (sum, status) => sum + `${status}`.length * STATUS_LETTER + STATUS_PADDING + STATUS_ARROW,
      -STATUS_ARROW,
    );
  const widest = report.entries.reduce((most, entry) => Math.max(most, widthOf(entry)), 0);
  byId("view-list").style.setProperty("--status-width", `min(${Math.ceil(widest)}px, 40cqw)`);
}

export function showList() {
  if (!transactionRows) fitStatusColumn();
  transactionRows ??= new Scroller(byId("rows"), LIST_ROW_HEIGHT, transactionRow);
  const isNewList = transactionRows.items !== selection.entries;
  byId("view-list").classList.toggle("following", Boolean(selection.followed));
  const focused = [...byId("columns").children].indexOf(document.activeElement);
  fill(byId("columns"), COLUMNS.map(heading)).children[focused]?.focus();
  transactionRows.show(selection.entries, "No transaction matches. Esc clears the filters.");
  const position = selection.entries.indexOf(chosenEntry());
  if (position >= 0 || isNewList) transactionRows.reveal(position);
}
