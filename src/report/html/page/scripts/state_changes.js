// The requests that were repeated and got another answer, with the writes that came between.
import { report } from "./data.js";
import { el, fewOf, separated, stackable, table } from "./dom.js";
import { counted, grouped } from "./format.js";
import { endpointLink } from "./labels.js";
import { link, NO_FILTERS, transactionLink } from "./route.js";
import { richText } from "./tokens.js";

const MOST_WRITES_NAMED = 6;

function changedField({ at, before, after }) {
  const value = (text) => (text === null ? el("i", "absent") : el("code", richText(text)));
  // Of a body that is not JSON or XML, only that it changed is known.
  const isKnown = before !== null || after !== null;
  return [
    el("code.hint", at || "body"),
    isKnown && [" ", value(before), el("span.hint", " → "), value(after)],
  ];
}

function sharedSegments(a, b) {
  const [left, right] = [a, b].map((name) => {
    const { host = "", path } = report.endpoints.get(name);
    return (host + path).split("/");
  });
  const firstUnequal = left.findIndex((segment, position) => segment !== right[position]);
  return firstUnequal < 0 ? left.length : firstUnequal;
}

function whatCameBetween({ change, from_index, index, between, between_count }) {
  if (!between_count)
    return el("span.hint", "Nothing. The request itself changes it, or time does.");
  const isAlways = ({ endpoint }) => change.samples > 1 && change.always_between.includes(endpoint);
  const call = (one) => [
    endpointLink(one.endpoint),
    el(
      "span.hint",
      " ",
      separated(one.indexes.map((own) => transactionLink(own))),
      one.count > one.indexes.length && ` and ${grouped(one.count - one.indexes.length)} more`,
    ),
    one.indexes[0] < from_index && el("span.tag", "under way"),
    isAlways(one) && el("span.tag.warn", "every time"),
  ];
  // The likeliest cause comes first: one that always came between, and then the nearest path.
  const nearness = ({ endpoint }) => sharedSegments(endpoint, change.endpoint);
  const ranked = between.toSorted((a, b) => isAlways(b) - isAlways(a) || nearness(b) - nearness(a));
  const [writes, others] = [true, false].map((sort) => ranked.filter((one) => one.writes === sort));
  const all = { ...NO_FILTERS, view: "list", t: "", q: `index:${from_index}-${index}` };
  return [
    writes.length
      ? [fewOf(writes, "write", call, MOST_WRITES_NAMED), fewOf(others, "other request", call, 0)]
      : [el("div.hint", "No write that succeeded."), fewOf(others, "request", call)],
    el("div", link("a", all, `List #${from_index} to #${index}`)),
  ];
}

export function changeTable(changes) {
  const examples = changes.flatMap((change) =>
    change.examples.map((example, position) => ({
      ...example,
      change,
      unlisted: position === change.examples.length - 1 && change.samples - position - 1,
    })),
  );
  return stackable(
    table(["Request", "What changed", "What came between"], examples, (example) => [
      [
        el("div", endpointLink(example.change.endpoint)),
        link(
          "a",
          { t: example.index, beside: example.from_index },
          `Compare #${example.from_index} and #${example.index}`,
        ),
        example.unlisted > 0 && el("span.hint", `, and ${counted(example.unlisted, "later time")}`),
      ],
      fewOf(example.fields, "field", changedField),
      whatCameBetween(example),
    ]),
  );
}
