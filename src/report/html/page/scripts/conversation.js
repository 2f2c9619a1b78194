// A conversation: the client's turns on the left and the server's on the right, for any page.
//
// A turn is {from, type, draw}, where `draw` gives its content when that is first needed. It may have:
//   remark     what is said beside its type
//   facts      texts for its corner, such as its number and time
//   isNotable  whether to show it however late it comes
import { el, fill } from "./dom.js";
import { counted, grouped } from "./format.js";
import { marked } from "./tokens.js";

const FIRST_TURNS = 60;
const MOST_NOTABLE_TURNS = 100;
const TURNS_PER_CLICK = 300;
const FEWEST_TO_FILTER = 8;

const isPing = ({ type }) => type === "ping" || type === "pong";
const TURN_FILTERS = new Map([
  ["All", () => true],
  ["From the client", ({ from }) => from === "client"],
  ["From the server", ({ from }) => from === "server"],
  ["Without pings", (turn) => !isPing(turn)],
]);

function drawTurn({ from, type, remark, facts = [], draw }) {
  const heading = el(
    "header",
    el("b", from === "client" ? "→ client" : "← server"),
    ` ${type}`,
    remark && [" ", el("code", marked(remark))],
    el("span.hint", facts.filter(Boolean).join(" · ")),
  );
  return el(`div.said.${from}`, heading, draw?.());
}

function moreTurns(turns) {
  if (!turns.length) return false;
  const count = Math.min(turns.length, TURNS_PER_CLICK);
  const onclick = () =>
    button.replaceWith(
      ...[...turns.slice(0, count).map(drawTurn), moreTurns(turns.slice(count))].filter(Boolean),
    );
  const rest = count < turns.length ? ` of ${grouped(turns.length)}` : "";
  const button = el("button.more", { onclick }, `Show ${counted(count, "more message")}${rest}`);
  return button;
}

// The first turns, the notable ones and the last, with a button for each run between them.
function drawTurns(turns) {
  const notable = turns.filter((turn) => turn.isNotable).slice(0, MOST_NOTABLE_TURNS);
  const shown = new Set([...turns.slice(0, FIRST_TURNS), ...notable, turns.at(-1)]);
  const drawn = [];
  let hidden = [];
  for (const turn of turns) {
    if (!shown.has(turn)) {
      hidden.push(turn);
      continue;
    }
    drawn.push(moreTurns(hidden), drawTurn(turn));
    hidden = [];
  }
  return drawn;
}

function turnMenu(turns, show) {
  const choices = [...TURN_FILTERS]
    .map(([name, test]) => ({ name, own: turns.filter(test) }))
    .filter(({ own }, position) => !position || (own.length && own.length < turns.length));
  const menu = el(
    "select",
    { "aria-label": "Messages to show", onchange: () => show(choices[menu.selectedIndex].own) },
    choices.map(({ name, own }) => el("option", `${name} (${grouped(own.length)})`)),
  );
  return turns.length >= FEWEST_TO_FILTER && choices.length > 1 && menu;
}

// `ending` says how it ended. With `isPaired`, each turn holds two sides and takes the whole width.
export function conversation(turns, { ending, isPaired } = {}) {
  const list = el("div.turns", drawTurns(turns));
  return el(
    `section.message.conversation${isPaired ? ".two-sided" : ""}`,
    el(
      "h3",
      counted(turns.length, "message"),
      turnMenu(turns, (chosen) => fill(list, drawTurns(chosen))),
    ),
    list,
    ending && el("p.ending.hint", ending),
  );
}
