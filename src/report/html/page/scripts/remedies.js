// What to copy: the command that shows a difference again, and the texts that let it pass.
import { report } from "./data.js";
import { copyButton, el } from "./dom.js";

const MOST_OPEN_LINES = 10;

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

function rerunRemedy({ rerun, discovery }) {
  const hint = report.replay.needs_secrets
    ? "just this; add your --secret"
    : "just this, as you mend it";
  if (rerun) return remedy("Rerun", hint, true, snippet("rerun", rerun));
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
      "A replay cannot restart its hosts, so it reruns no single step and reads no ",
      el("code", "accepted.ini"),
      ". ",
      el("code", "ofcap check"),
      " does both.",
    )
  );
}
