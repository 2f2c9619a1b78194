// The detail pane of a verdict: a step's differences, and then both sides as ofcap aligned them.
import { blameNote } from "./causes.js";
import { decodedBody } from "./charset.js";
import { report } from "./data.js";
import {
  differenceNote,
  differencePlace,
  differenceTitle,
  differenceValues,
} from "./difference.js";
import { el, fill } from "./dom.js";
import { counted, formatSize, groupBy } from "./format.js";
import { toneOfMark } from "./invariants.js";
import { placeLabel } from "./labels.js";
import { bodyImage, saveBody } from "./message.js";
import { NOTABLE_TONES, PairedListing } from "./paired_rows.js";
import { remedies } from "./remedies.js";
import { go, transactionLink } from "./route.js";
import { firstOf } from "./steps.js";

const FIRST_DIFFERENCES = 5;
const FIRST_PAIRED_MESSAGES = 40;
const FIRST_CARRIED = 8;
const MOST_OPEN_HEADERS = 8;

const LIST_TAGS = {
  drift: ["warn", "drift"],
  unstable: ["warn", "unstable"],
  accepted: ["accepted", "accepted"],
};

// Of the step in the pane.
let pairedListings = [];

export function showMark(index, number) {
  if (pairedListings[0]?.entry.index !== index || !pairedListings[0].element.isConnected)
    go({ t: index, beside: "" });
  pairedListings.some((listing) => listing.reveal(number));
}

function drawPart(entry, part) {
  pairedListings.push(new PairedListing(entry, part));
  return pairedListings.at(-1).element;
}

function stepNote({ index, replay: { verdict, follows, response, compared } }, differences) {
  const say = (tone, ...words) => el(`p.note.${tone}`, el("span", words));
  if (!response.length) return say("plain", `Step ${index} was not kept for this page.`);
  if (follows > 0)
    return say(
      "warn",
      "Not reached. It follows from ",
      transactionLink(follows),
      ": mend that first.",
    );
  if (verdict === "not reached" && !differences.length) return say("warn", "Not reached.");
  if (verdict === "unchecked") return say("warn", "Not all of this answer could be compared.");
  if (verdict === "same")
    return say("good", "The same on both sides, leaving aside what is masked.");
  return verdict === "different" && !compared && say("plain", "Only the statuses were compared.");
}

function stepDifference(difference) {
  const { index, list, cause, mark } = difference;
  const [tone, tag] = LIST_TAGS[list] ?? ["bad", `cause ${cause.number}`];
  const offers = !difference.likely_cause && remedies(difference);
  return el(
    `div.finding.${tone}`,
    el(
      "h4",
      el("span", differenceTitle(difference), el(`span.tag.${tone}`, tag)),
      mark !== undefined &&
        el("button.quiet", { onclick: () => showMark(index, mark) }, "Show below"),
    ),
    differenceNote(difference),
    list === "unstable" && mark === undefined && el("p.hint", "In another run than the one below."),
    differenceValues(difference),
    offers && el("details.offers", el("summary", "What to do about it"), offers),
  );
}

function minorList(minor) {
  const item = (one) =>
    el(
      "div.finding.warn",
      el("h4", el("span", differencePlace(one), el("span.tag.warn", one.kind))),
      differenceValues(one),
    );
  const summary = el("summary", counted(minor.length, "minor difference"));
  return minor.length > 0 && el("details.minor-findings", summary, minor.map(item));
}

function stepFindings(entry) {
  const differences = report.replay.differencesAt.get(entry.index) ?? [];
  const lists = [...groupBy(differences, ({ list }) => list).values()];
  return el(
    "div.findings",
    stepNote(entry, differences),
    lists.map((own) => [blameNote(own), firstOf(own, FIRST_DIFFERENCES, stepDifference)]),
    minorList(entry.replay.minor),
  );
}

function writtenBody(message) {
  const notice = message?.left_out && `This body of ${formatSize(message.left_out)} is left out.`;
  return el("pre.half", notice || (decodedBody(message)?.text ?? message?.body ?? message?.bytes));
}

function bodyTools(entry, role, shown) {
  const messages = entry.lines.map((line) => line?.[role]);
  const aligned = shown.firstChild;
  const onchange = ({ target }) =>
    fill(shown, target.checked ? el("div.pair.written", messages.map(writtenBody)) : aligned);
  const saving = (name, side) =>
    (messages[side]?.body || messages[side]?.bytes) &&
    el(
      "button.quiet",
      { onclick: () => saveBody(messages[side], `${entry.index}-${name}-${role}`) },
      `Save ${name}`,
    );
  return el(
    "div.tools",
    el("label", el("input", { type: "checkbox", onchange }), " As written"),
    ["old", "new"].map(saving).filter(Boolean),
  );
}

function isNotablePart(entry, part) {
  const marks = [part, ...part.rows].flatMap((row) => row.marks ?? []);
  return marks.some((number) => NOTABLE_TONES.includes(toneOfMark(entry, number)));
}

// Many headers that agree would push a body that differs out of sight.
function isInTheWay(entry, part) {
  return (
    part.where === "response.headers" &&
    part.rows.length > MOST_OPEN_HEADERS &&
    !isNotablePart(entry, part) &&
    entry.replay.response.some(
      (other) => other.where === "response.body" && isNotablePart(entry, other),
    )
  );
}

function pairedPart(entry, part) {
  const [role, name] = [part.where.split(".")[0], part.where.split(".").at(-1)];
  if (name === "status" || name === "path") return drawPart(entry, part);
  const shown = el("div", drawPart(entry, part));
  const images = name === "body" ? entry.lines.map((line) => bodyImage(line?.[role])) : [];
  return el(
    `details.paired-part.${name}`,
    { open: !isInTheWay(entry, part) && "" },
    el("summary", name, isInTheWay(entry, part) && el("span.hint", ": no difference")),
    name === "body" && bodyTools(entry, role, shown),
    images.some(Boolean) &&
      el(
        "div.pair",
        images.map((image) => el("div.half", image)),
      ),
    shown,
  );
}

function carriedNote({ index }) {
  const carried = report.replay.substitutionsAt.get(index);
  const item = (one) =>
    el("span.listed", placeLabel(one), " from ", transactionLink(one.from_index));
  return (
    carried &&
    el("p.carried", "The new server's own values: ", firstOf(carried, FIRST_CARRIED, item))
  );
}

// Every message with a mark that matters is drawn, however late it comes.
function pairedMessages(entry) {
  const { messages } = entry.replay;
  const draw = (part) => el("div.paired-message", drawPart(entry, part));
  const runs = [[]];
  messages.forEach((part, position) => {
    if (position >= FIRST_PAIRED_MESSAGES && !isNotablePart(entry, part)) runs.at(-1).push(part);
    else runs.push([part], []);
  });
  return (
    messages.length > 0 &&
    el(
      "section.paired-section.messages-of-both",
      el("h3", "Messages"),
      runs.map((run) => firstOf(run, 0, draw)),
    )
  );
}

export function pairedExchange(entry) {
  const section = (role, title, ...before) =>
    entry.replay[role].length > 0 &&
    el(
      `section.paired-section.${role}`,
      el("h3", title),
      before,
      entry.replay[role].map((part) => pairedPart(entry, part)),
    );
  pairedListings = [];
  return [
    stepFindings(entry),
    section("response", ["Response", el("span.hint", "Click a line to see what it was held to.")]),
    pairedMessages(entry),
    section("request", "Request, as it was sent", carriedNote(entry)),
  ];
}
