// What to copy: the command that shows a difference again, and the texts that let it pass.
import { report } from "./data.js";
import { copyButton, el } from "./dom.js";

const MOST_OPEN_LINES = 10;
const MOST_INDEX_RANGES = 200;

function snippet(kind, text) {
  return el(
    `div.snippet.${kind}`,
    el("pre", text.trimEnd()),
    copyButton("Copy", () => text),
  );
}

function remedy(title, hint, open, ...content) {
  const summary = el("summary", el("b", title), " ", el("span.hint", hint));
  return el("details.remedy", { open: open && "" }, summary, content);
}

// A replay does not know which steps this one needs, so it sends all that it sent before it.
function replayUpTo(last) {
  const ranges = [];
  const sent = [...report.byIndex.keys()].filter((index) => index <= last);
  for (const index of sent.sort((a, b) => a - b)) {
    if (ranges.at(-1)?.to === index - 1) ranges.at(-1).to = index;
    else ranges.push({ from: index, to: index });
  }
  const words = ranges.map(({ from, to }) => (from === to ? from : `${from}-${to}`));
  return (
    words.length > 0 &&
    words.length <= MOST_INDEX_RANGES &&
    `${report.replay.replay_command} --index ${words.join(",")}`
  );
}

function rerunRemedy({ rerun, discovery, index, steps }) {
  const { replay_command, needs_secrets } = report.replay;
  const command = replay_command ? replayUpTo(index ?? steps[0]) : rerun;
  const extent = replay_command ? "up to this step, once you have reset the servers" : "just this";
  const advice = needs_secrets ? "; add your --secret" : rerun ? ", as you mend it" : "";
  if (command) return remedy("Rerun", extent + advice, true, snippet("rerun", command));
  if (!discovery?.command) return false;
  return remedy(
    "Rerun",
    "these requests with curl, against a server on $PORT",
    true,
    snippet("rerun", discovery.command),
    el("p.hint", "It takes passwords from the variables of ", el("code", "secrets.env"), "."),
    discovery.saved_as
      ? el("p.hint", "It is saved as the recording ", el("code", discovery.saved_as), ".")
      : el("p.hint", "With ", el("code", "--save NAME"), ", it becomes a recording to check."),
  );
}

function acceptRemedy({ entry, rerun, unwritten, blocked = [] }, open) {
  const when = unwritten ? "until you write it" : "if you meant it; any other value still fails";
  return (
    entry &&
    remedy(
      "Accept",
      when,
      open,
      el("p.hint", "Add this to ", el("code", "accepted.ini"), ", and give the reason:"),
      snippet("entry", entry),
      rerun && [el("p.hint", "Or let ofcap write it:"), snippet("accept", `${rerun} --accept`)],
      blocked.length > 0 &&
        !unwritten &&
        el("p.hint", "The steps that it blocks are then judged by themselves."),
    )
  );
}

function forgiveRemedy({ rule, entry, unwritten }, open) {
  if (entry && !rule && !unwritten) return el("p.hint.no-rule", "No rule can forgive this.");
  return (
    rule &&
    remedy(
      "Forgive",
      "if it is noise; this loosens the check",
      open,
      el("p.hint", "Add this to ", el("code", "ofcap.ini"), ":"),
      snippet("rule", rule),
    )
  );
}

// `offer` is a cause or a difference. Of the two that let it pass, `mayOpen` shows the safer one,
// unless that is long.
export function remedies(offer, mayOpen = false) {
  const open = mayOpen && (offer.entry ?? offer.rule ?? "").split("\n").length <= MOST_OPEN_LINES;
  const all = [
    rerunRemedy(offer),
    acceptRemedy(offer, open),
    forgiveRemedy(offer, open && !offer.entry),
  ].filter(Boolean);
  return all.length > 0 && el("div.remedies", all);
}

export function replayRemediesNote() {
  return (
    !report.replay.is_check &&
    !report.replay.is_shadow &&
    el(
      "p.hint",
      "A replay cannot restart its hosts, so it reruns no step by itself and reads no ",
      el("code", "accepted.ini"),
      ". ",
      el("code", "ofcap check"),
      " does both.",
    )
  );
}
