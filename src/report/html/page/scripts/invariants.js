// What the comparison made of one value, and why.
import { report } from "./data.js";
import { withInvisibles } from "./difference.js";
import { el } from "./dom.js";
import { counted } from "./format.js";

const MASK_MEANINGS = new Map([
  ["clock", "It is a time, and keeps its distance from the exchange."],
  ["address", "Each host gives its own address or folder."],
  ["id", "Each host has its own id for it, and uses that throughout."],
  ["renumbered", "It is a counter, whose first difference has been reported."],
  ["secret", "It is a secret that varies."],
  ["volatile", "It varies on the old server too."],
  ["length varies", "How many there are varies on the old server too."],
  ["unordered", "The order varies on the old server too, or a rule says so."],
  ["heartbeat", "It is a message that comes with time."],
  ["follows the body", "It is a digest of a body whose bytes differ."],
  ["ignored", "Your ignore rule covers it."],
  ["cut short", "The recording does not hold all of it."],
  ["withheld", "The recording does not hold it."],
  ["not recorded", "The client left before it could come."],
  ["baseline out of date", "The baseline no longer fits the corpus. Learn it again."],
]);

// What each tone of a mark is called on its tag, and said in full.
const TONE_WORDS = {
  different: ["", "Differs."],
  unstable: ["unstable: ", "Differs, but not in every run of the new server."],
  accepted: ["accepted: ", "Differs, as accepted.ini allows."],
  aside: ["set aside: ", "Differs, but this verdict is about other steps or places."],
  minor: ["minor: ", "A minor difference, which fails only with --strict."],
  unchecked: ["unchecked: ", "Unchecked: another value would pass too."],
  masked: ["masked: ", "Masked: it differs, and that is allowed."],
  kept: ["equal: ", "Equal this time, though it may vary."],
};
export const TONES_WORST_FIRST = Object.keys(TONE_WORDS);

const MOST_LISTED_DIFFERENCES = 1000;

// A difference may have been accepted, or not repeated, since it was marked.
export function toneOfMark(entry, number) {
  const { kind, continues = number } = entry.replay.marks[number];
  if (kind !== "different") return kind;
  const own = report.replay.differencesAt.get(entry.index) ?? [];
  const list = own.find(({ mark, list }) => mark === continues && list !== "drift")?.list;
  if (list) return list === "failing" ? "different" : list;
  return own.length >= MOST_LISTED_DIFFERENCES ? "different" : "aside";
}

export function markTagText(entry, number) {
  const { label } = entry.replay.marks[number];
  return `${TONE_WORDS[toneOfMark(entry, number)][0]}${label ?? "may vary"}`;
}

function constantWords({ samples }) {
  if (samples < 2) return "constant: the recording is the only sample";
  return `constant: the same in all ${counted(samples, "sample")}`;
}

function sampleList({ samples, secret, invariant }) {
  if (secret) return el("span.hint", "Not shown, since it is a secret.");
  if (!samples) return invariant && el("span.hint", "None were kept.");
  const item = (text, position) =>
    el(
      "li",
      el("span.hint", position ? `run ${position}` : "recording"),
      text === null ? el("i.hint", "nothing") : el("code", withInvisibles(text)),
    );
  return el("ol.samples", samples.map(item));
}

function explanation(tone, words, invariant, samples) {
  return el(
    `div.explanation.${tone}`,
    el("p", words),
    el(
      "dl.facts",
      invariant && [el("dt", "Invariant"), el("dd.invariant", invariant)],
      samples && [el("dt", "Samples"), el("dd", samples)],
    ),
  );
}

export function explainMark(entry, number) {
  const mark = entry.replay.marks[number];
  const tone = toneOfMark(entry, number);
  const isConstant = mark.kind === "different" && mark.constant;
  return explanation(
    tone,
    [el("b", TONE_WORDS[tone][1]), " ", MASK_MEANINGS.get(mark.label)],
    mark.invariant ?? (isConstant && constantWords(entry.replay)),
    sampleList(mark),
  );
}

// Of a row of the answer that has no mark.
export function explainUnmarked(entry, isEqual) {
  if (!entry.replay.compared)
    return explanation(
      "aside",
      "Not compared: beyond their statuses, these answers are unrelated.",
    );
  if (isEqual) return explanation("kept", el("b", "Equal."), constantWords(entry.replay));
  return explanation(
    "aside",
    "No difference: what is written differently here means the same, or follows from the rest.",
  );
}

export function maskMeaning(why) {
  return MASK_MEANINGS.get(why);
}
