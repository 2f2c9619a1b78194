// The endpoints, and what the chosen one takes and gives.
import { report } from "./data.js";
import { byId, el, fill } from "./dom.js";
import { counted, formatDuration, grouped, statusBadge, toneOf } from "./format.js";
import { endpointLabel } from "./labels.js";
import { go, link, NO_FILTERS, route, transactionLink } from "./route.js";
import { messageShape } from "./schema.js";
import { asOption, Scroller } from "./scroller.js";
import { linkTable } from "./state.js";
import { changeTable } from "./state_changes.js";

const ENDPOINT_ROW_HEIGHT = 28;

let endpointRows;
let endpointShown;

export function listedEndpoints() {
  const wanted = route.find.toLowerCase();
  return report.shapes.endpoints.filter(({ name }) => name.toLowerCase().includes(wanted));
}

export function chosenEndpoint() {
  return report.endpoints.get(route.endpoint) ?? listedEndpoints()[0];
}

function endpointRow(endpoint, position) {
  const tones = new Set(endpoint.responses.map(({ status }) => toneOf(status)));
  const title = endpoint.responses.map(({ status }) => status ?? "no answer").join(", ");
  const row = link("a.row", { endpoint: endpoint.name }, [
    endpointLabel(endpoint.name),
    el(
      "span.dots",
      { title },
      [...tones].map((tone) => el(`span.dot.${tone}`)),
    ),
    el("span.hint", grouped(endpoint.samples)),
  ]);
  return asOption(row, byId("endpoint-rows"), `endpoint-${position}`, endpoint === endpointShown);
}

function timing(calls) {
  const answered = calls.filter((entry) => !entry.isUnfinished);
  const times = Float64Array.from(answered, (entry) => entry.elapsed).sort();
  if (times.length < 2) return times.length > 0 && ` · ${formatDuration(times[0])}`;
  return ` · median ${formatDuration(times[times.length >> 1])}, slowest ${formatDuration(times.at(-1))}`;
}

function responseShape({ status, samples, first_index, response }) {
  const evidence = el(
    "span.hint",
    `${counted(samples, "sample")}, first in `,
    transactionLink(first_index),
  );
  return [
    el("h3", "Response ", statusBadge(status), " ", evidence),
    response && messageShape(response),
  ];
}

function kindShape({ from, kind, samples, first_index, message }) {
  const evidence = el(
    "span.hint",
    `${counted(samples, "sample")}, first in `,
    transactionLink(first_index),
  );
  return [el("h3", `Message from the ${from}: ${kind} `, evidence), messageShape(message)];
}

function stateOf({ name }) {
  const { links, changes } = report.shapes;
  const takes = links.flatMap((one) => {
    const own = one.endpoints.find(({ endpoint }) => endpoint === name);
    if (!own) return [];
    const isOwn = ({ index }) => report.byIndex.get(index)?.endpoint?.name === name;
    const cases = one.cases.filter(isOwn);
    return {
      ...one,
      endpoints: [own],
      samples: own.samples,
      cases: cases.length ? cases : one.cases,
    };
  });
  const gives = links.filter(({ from }) => from.endpoint === name);
  const changed = changes.filter(({ endpoint }) => endpoint === name);
  return [
    takes.length > 0 && [el("h3", "State that it takes"), linkTable(takes)],
    gives.length > 0 && [el("h3", "State that it gives"), linkTable(gives)],
    changed.length > 0 && [el("h3", "Same request, another answer"), changeTable(changed)],
  ];
}

function describeEndpoint(endpoint) {
  const calls = { ...NO_FILTERS, view: "list", in: endpoint.name, t: endpoint.first_index };
  const entries = report.entries.filter((entry) => entry.endpoint === endpoint);
  const unfinished = entries.filter((entry) => entry.isUnfinished).length;
  return [
    el("h2.endpoint", endpointLabel(endpoint.name)),
    el(
      "p.hint",
      link("a", calls, counted(endpoint.samples, "transaction")),
      !endpoint.host && entries[0]?.host && ` to ${entries[0].host}`,
      timing(entries),
      unfinished > 0 && ` · ${grouped(unfinished)} never ended`,
      endpoint.sent_as && ` · sent as ${endpoint.sent_as}, with X-HTTP-Method-Override`,
    ),
    el("h3", "Request"),
    messageShape(endpoint.request),
    endpoint.responses.map(responseShape),
    endpoint.messages.map(kindShape),
    stateOf(endpoint),
  ];
}

export function showEndpoints() {
  if (!endpointRows) {
    endpointRows = new Scroller(byId("endpoint-rows"), ENDPOINT_ROW_HEIGHT, endpointRow);
    byId("endpoint-search").addEventListener("input", ({ target }) =>
      go({ find: target.value }, { replace: true }),
    );
  }
  if (byId("endpoint-search").value !== route.find) byId("endpoint-search").value = route.find;
  const [endpoints, chosen] = [listedEndpoints(), chosenEndpoint()];
  if (chosen !== endpointShown) {
    endpointShown = chosen;
    fill(byId("endpoint"), chosen && describeEndpoint(chosen)).scrollTop = 0;
  }
  endpointRows.show(endpoints, "No endpoint matches.");
  endpointRows.reveal(endpoints.indexOf(chosen));
}
