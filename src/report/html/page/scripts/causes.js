// A card for each cause: what is wrong, where, whose fault it is, and what to do.
import { report } from "./data.js";
import {
  differenceNote,
  differencePlace,
  differenceTitle,
  differenceValues,
} from "./difference.js";
import { el } from "./dom.js";
import { counted, groupBy } from "./format.js";
import { remedies } from "./remedies.js";
import { firstOf, operationLabel, requestLink, stepLinks } from "./steps.js";

const FIRST_CAUSES = 30;
const FIRST_PLACES = 3;
const FIRST_NAMES = 5;
const LONGEST_SEQUENCE_BODY = 160;

const LIST_TONES = { drift: "warn", failing: "bad", unstable: "warn", accepted: "accepted" };
const SEVERITY_WORDS = {
  allows: "The rewrite allows what the old server refuses",
  fails: "The rewrite fails, or gives no answer",
};

export const lacksSecret = (cause) =>
  cause.list === "failing" && cause.all.some((one) => one.likely_cause);

function sentAndAnswered({ sent, answered }, open) {
  return (
    sent &&
    el(
      "details.as-sent",
      { open: open && "" },
      el("summary", "The request as it was sent"),
      el("pre.sent", sent),
      el("p.hint", "The answer:"),
      el("pre.answered", answered ?? "(none)"),
    )
  );
}

export function blameNote(differences) {
  const explained = differences.find((one) => one.sent);
  const likely = explained?.likely_cause;
  const isDrift = differences[0].list === "drift";
  if (!isDrift && !likely) return false;
  const old = report.replay.is_check ? "old server" : "reference";
  return el(
    "div.blame",
    el("b", isDrift ? "Not the rewrite's fault. " : "Probably not the rewrite's fault. "),
    isDrift && `The ${old} itself answers otherwise than it did in the recording. `,
    likely ? `The likeliest cause is ${likely}.` : "This may follow from an earlier drift.",
    explained && sentAndAnswered(explained, Boolean(likely)),
  );
}

function driftedTooNote(cause) {
  const hasDrifted = (index) =>
    report.replay.differencesAt.get(index).some(({ list }) => list === "drift");
  return (
    cause.list === "failing" &&
    cause.steps.some(hasDrifted) &&
    el("div.blame", "The old server drifted here too, so this may not be the rewrite's fault.")
  );
}

function sequenceOf({ discovery, steps: [last] }) {
  const first = last - discovery.requests.length + 1;
  const item = ({ body, messages }, position) =>
    el(
      position === discovery.varied ? "li.varied" : "li",
      requestLink(first + position),
      [body, ...messages]
        .filter(Boolean)
        .map((text) =>
          el(
            "code.sequence-body",
            text.slice(0, LONGEST_SEQUENCE_BODY),
            text.length > LONGEST_SEQUENCE_BODY && "…",
          ),
        ),
    );
  return el("ol.sequence", discovery.requests.map(item));
}

function causeTitle(cause) {
  const [first] = cause.places;
  if (cause.unwritten) return [operationLabel(first.operation), " is not written yet"];
  if (!cause.discovery) return differenceTitle(first);
  const { requests, varied, variation } = cause.discovery;
  const entry = report.byIndex.get(first.index - requests.length + 1 + varied);
  return [
    operationLabel(entry.replay.operation),
    ": ",
    el("span.variation", variation ?? "as it was recorded"),
  ];
}

// What else is wrong with an answer of another status mostly follows from that.
function causePlaces({ places, discovery, unwritten }) {
  if (unwritten) return false;
  const draw = (difference, position) =>
    el(
      "div.cause-place",
      (position > 0 || discovery) && el("h4", differenceTitle(difference)),
      differenceNote(difference),
      differenceValues(difference),
    );
  return firstOf(places, places[0].at === null ? 1 : FIRST_PLACES, draw);
}

function causeFacts(cause) {
  const { steps, blocked, elsewhere, discovery, examples = [] } = cause;
  const operations = discovery?.seen_in ?? [...groupBy(cause.all, (one) => one.operation).keys()];
  const some = (items, draw) =>
    firstOf(items, FIRST_NAMES, (item) => el("span.listed", draw(item)));
  // A shadow lists only the first few, and counts the rest.
  const total = cause.all.reduce((sum, one) => sum + one.count, 0);
  const shown = Math.min(cause.all.length, cause.places.length * steps.length);
  const seen = discovery?.seen ?? (total > shown && total);
  const facts = [
    steps.length > 1 && [`In ${counted(steps.length, "step")}`, stepLinks(steps)],
    seen > 1 && ["Seen", counted(seen, "time")],
    (operations.length > 1 || !steps.length) && [
      `In ${counted(operations.length, "operation")}`,
      some(operations, operationLabel),
    ],
    elsewhere.length > 0 && ["Also at", some(elsewhere, differencePlace)],
    blocked.length > 0 && [`Blocks ${counted(blocked.length, "step")}`, stepLinks(blocked)],
    examples.length > 0 && [
      "More examples",
      firstOf(examples, FIRST_PLACES, (one) => el("div", stepLinks(one.steps), causeTitle(one))),
    ],
    discovery?.host_ended && ["The rewrite", discovery.host_ended],
  ].filter(Boolean);
  return (
    facts.length > 0 &&
    el(
      "dl.facts",
      facts.map(([name, value]) => [el("dt", name), el("dd", value)]),
    )
  );
}

function causeCard(cause) {
  const tone = cause.unwritten || lacksSecret(cause) ? "warn" : LIST_TONES[cause.list];
  const offer = lacksSecret(cause) ? { rerun: cause.rerun, steps: cause.steps } : cause;
  const severity = SEVERITY_WORDS[cause.discovery?.severity];
  return el(
    `article.cause.${tone}`,
    { "data-steps": cause.steps.join(" ") },
    el("span.cause-number", cause.number),
    el(
      "div.cause-body",
      el("h3", causeTitle(cause)),
      severity && el("p.severity", severity),
      cause.discovery ? sequenceOf(cause) : el("p.first-seen", requestLink(cause.places[0].index)),
      causePlaces(cause),
      blameNote(cause.all),
      driftedTooNote(cause),
      causeFacts(cause),
    ),
    remedies(offer, cause.number === 1),
  );
}

export function causeCards(list) {
  return el(`div.causes.${list}`, firstOf(report.replay[list].causes, FIRST_CAUSES, causeCard));
}
