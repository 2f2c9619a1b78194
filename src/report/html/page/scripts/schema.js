// What one kind of message was seen to hold, as a table of fields.
import { el, fewOf, separated, table } from "./dom.js";
import { counted, grouped } from "./format.js";
import { richText } from "./tokens.js";

const PARAMETER_GROUPS = [
  ["path", "Path"],
  ["query", "Query"],
  ["headers", "Headers"],
  ["cookies", "Cookies"],
];

const MOST_INLINE_VALUES = 6;
const LONGEST_INLINE_VALUE = 12;

function addFields(fields, name, schema, depth) {
  fields.push({ name, schema, depth });
  for (const field of schema.fields) addFields(fields, el("code", field.name), field, depth + 1);
  if (schema.items) addFields(fields, el("i", "each item"), schema.items, depth + 1);
  if (schema.map) addFields(fields, el("i", "under each id"), schema.map, depth + 1);
}

function typeCell(schema) {
  const count = (type) =>
    schema.types.length > 1 && el("span.hint", ` ×${grouped(schema.type_samples[type])}`);
  const name = (type) => (type === "object" && schema.map ? "map" : type);
  return [
    separated(
      schema.types.map((type) => el("span.type", name(type), count(type))),
      " | ",
    ),
    [schema.format, schema.secret && "secret", schema.repeated && "repeats"].map(
      (note) => note && [" ", el("span.tag", note)],
    ),
  ];
}

function seenValue({ value, cut, samples }, isOneOfSeveral) {
  return [
    value ? el("code", richText(value), cut && "…") : el("i", "empty"),
    isOneOfSeveral && samples > 1 && el("span.hint", ` ×${grouped(samples)}`),
  ];
}

function valuesCell({ enum: choices, minimum, maximum, values, more_values }) {
  const ranked = values.toSorted((a, b) => b.samples - a.samples);
  const draw = (one) => seenValue(one, values.length > 1);
  if (choices) return [el("span.hint", "one of "), separated(ranked.map(draw))];
  const isShort = ({ value }) => value.length <= LONGEST_INLINE_VALUE;
  if (values.length <= MOST_INLINE_VALUES && values.every(isShort))
    return separated(ranked.map(draw));
  const range = minimum !== maximum && [
    el("code", minimum),
    el("span.hint", " to "),
    el("code", maximum),
  ];
  return [
    range,
    fewOf(ranked, "value", draw, range ? 0 : undefined),
    more_values && el("div.hint", `There are more than these ${values.length}.`),
  ];
}

function seenCell({ optional, seen, of, samples }) {
  if (optional) return el("span.optional", `${grouped(seen)} of ${grouped(of)}, optional`);
  return el(
    "span.hint",
    of === undefined ? grouped(samples) : `${grouped(seen)} of ${grouped(of)}`,
  );
}

function fieldTable(title, fields) {
  const cells = ({ name, schema, depth }) => [
    el("div", { style: { paddingLeft: `${Math.min(depth, 10) * 2}ch` } }, name),
    typeCell(schema),
    seenCell(schema),
    valuesCell(schema),
  ];
  return el("div.schema", table([title, "Type", "Seen", "Values"], fields, cells));
}

function parameterTable(title, parameters) {
  const fields = [];
  for (const parameter of parameters) addFields(fields, el("code", parameter.name), parameter, 0);
  return fields.length > 0 && fieldTable(title, fields);
}

function bodyTable({ media_type, format, samples, schema }) {
  const title = `Body: ${media_type || format}`;
  if (!schema) return el("p.hint", `${title}, ${counted(samples, "sample")}`);
  if (schema.fields.length && schema.types.length === 1)
    return parameterTable(title, schema.fields);
  const fields = [];
  addFields(fields, el("i", "body"), schema, 0);
  return fieldTable(title, fields);
}

export function messageShape(message) {
  const [path, query, ...head] = PARAMETER_GROUPS.map(([group, title]) =>
    parameterTable(title, message[group]),
  );
  const names = `${counted(message.headers.length, "header")}${message.cookies.length ? ` and ${counted(message.cookies.length, "cookie")}` : ""}`;
  return [
    path,
    query,
    message.bodies.map(bodyTable),
    message.unread_bodies > 0 &&
      el("p.hint", `${counted(message.unread_bodies, "body", "bodies")} could not be read.`),
    head.some(Boolean) && el("details", el("summary", names), head),
  ];
}
