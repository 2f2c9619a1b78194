// State: which answer feeds which later request, and which requests change an answer.
import { report } from "./data.js";
import { byId, el, fewOf, fill, stackable, table } from "./dom.js";
import { counted } from "./format.js";
import { stateGraph } from "./graph.js";
import { endpointLink, placeLabel } from "./labels.js";
import { transactionLink } from "./route.js";
import { changeTable } from "./state_changes.js";
import { followLink } from "./tokens.js";

const FEW_ENDPOINTS = 3;
const MANY_ENDPOINTS = 20;
const LONGEST_LINK_VALUE = 60;

function linkCase(one) {
  const isLong = one.value.length > LONGEST_LINK_VALUE;
  const text = isLong ? `${one.value.slice(0, LONGEST_LINK_VALUE)}…` : one.value;
  const ends = [transactionLink(one.from_index), " to ", transactionLink(one.index)];
  return [el("code", followLink(one, text)), " ", el("span.hint.ends", ends)];
}

export function linkTable(links) {
  return stackable(
    table(["Given by", "Sent as", "Values"], links, (one) => [
      [el("div", endpointLink(one.from.endpoint)), placeLabel(one.from)],
      [
        fewOf(one.endpoints, "endpoint", ({ endpoint }) => endpointLink(endpoint), 2),
        placeLabel(one.to),
        el("span.hint", `, ${counted(one.samples, "use")}`),
      ],
      fewOf(one.cases, "value", linkCase),
    ]),
  );
}

// A session's token reaches every endpoint, and its wire can crowd out the rest.
function graphWithSwitch(links) {
  const isCommon = ({ endpoints }) =>
    endpoints.length > Math.max(FEW_ENDPOINTS, report.endpoints.size / 2);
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
  const feeding = [
    el("h2", "Which answer feeds which request"),
    el(
      "p.hint",
      links.length ? legend : "No request sends back a value that an earlier response gave.",
    ),
    links.length > 0 && graphWithSwitch(links),
  ];
  const tables = [
    el("h2", "Same request, another answer"),
    changes.length
      ? changeTable(changes)
      : el("p.hint", "No request was repeated with another answer."),
    links.length > 0 && [el("h2", "Values that are sent back"), linkTable(links)],
  ];
  fill(view, el("div.state", el("section", feeding), el("section", tables)));
}
