// State: which answer feeds which later request, and which requests change an answer.
import { report } from "./data.js";
import { byId, el, fill, separated, stackable, table } from "./dom.js";
import { counted, grouped } from "./format.js";
import { stateGraph } from "./graph.js";
import { endpointLink, placeLabel } from "./labels.js";
import { link, transactionLink } from "./route.js";
import { followLink } from "./tokens.js";

const MOST_NAMED = 3;
const MANY_ENDPOINTS = 20;

function fewOf(items, noun, draw) {
  const drawn = () => items.map((item) => el("div", draw(item)));
  if (items.length <= MOST_NAMED) return drawn();
  const details = el("details", el("summary", counted(items.length, noun)));
  details.addEventListener("toggle", () => details.append(el("div", drawn())), { once: true });
  return details;
}

export function linkTable(links) {
  return stackable(
    table(["Given by", "Sent as", "Example"], links, (one) => [
      [el("div", endpointLink(one.from.endpoint)), placeLabel(one.from)],
      [
        fewOf(one.endpoints, "endpoint", ({ endpoint }) => endpointLink(endpoint)),
        placeLabel(one.to),
      ],
      [
        el("div", el("code", followLink(one.followed, one.example))),
        el(
          "span.hint",
          one.from_index ? [transactionLink(one.from_index), " to "] : "first in ",
          transactionLink(one.index),
          `, ${counted(one.samples, "use")}`,
        ),
      ],
    ]),
  );
}

function changedField({ at, before, after }) {
  const value = (text) => (text === null ? el("i", "absent") : el("code", text));
  return [el("code", at), " ", value(before), el("span.hint", " → "), value(after)];
}

export function changeTable(changes) {
  const examples = changes.flatMap(({ endpoint, examples }) =>
    examples.map((example) => ({ endpoint, ...example })),
  );
  const between = ({ endpoint, count, indexes }) => [
    endpointLink(endpoint),
    el(
      "span.hint",
      count > 1 && ` ×${grouped(count)}`,
      " ",
      separated(indexes.map((index) => transactionLink(index))),
    ),
  ];
  return stackable(
    table(["Request", "What changed", "In between"], examples, (example) => [
      [
        el("div", endpointLink(example.endpoint)),
        link(
          "a",
          { t: example.index, beside: example.from_index },
          `Compare #${example.from_index} and #${example.index}`,
        ),
      ],
      fewOf(example.fields, "field", changedField),
      example.between.length
        ? fewOf(example.between, "endpoint", between)
        : el("span.hint", "nothing"),
    ]),
  );
}

// A session's token reaches every endpoint, and its wire can crowd out the rest.
function graphWithSwitch(links) {
  const isCommon = ({ endpoints }) =>
    endpoints.length > Math.max(MOST_NAMED, report.endpoints.size / 2);
  const rare = links.filter((one) => !isCommon(one));
  const hide = el("input", { type: "checkbox" });
  const graph = el("div");
  const draw = () => fill(graph, stateGraph(hide.checked ? rare : links));
  hide.addEventListener("change", draw);
  hide.checked = rare.length > 0 && report.endpoints.size > MANY_ENDPOINTS;
  const helps = rare.length > 0 && rare.length < links.length;
  return [helps && el("div.tools", el("label", hide, " Hide what most endpoints send")), draw()];
}

export function showState() {
  const view = byId("view-state");
  if (view.hasChildNodes()) return;
  const { links, changes } = report.shapes;
  const legend =
    "A wire starts where a response gives a value, and points to each request that sends it back. Click one to follow the value.";
  fill(
    view,
    el("h2", "Which answer feeds which request"),
    el(
      "p.hint",
      links.length ? legend : "No request sends back a value that an earlier response gave.",
    ),
    links.length > 0 && [graphWithSwitch(links), linkTable(links)],
    el("h2", "Same request, another answer"),
    changes.length
      ? changeTable(changes)
      : el("p.hint", "No request was repeated with another answer."),
  );
}
