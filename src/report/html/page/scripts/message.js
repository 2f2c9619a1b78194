// A request or a response in the detail pane: of one transaction, or of two side by side.
import {
  bodyRows,
  bytesOf,
  headerRows,
  headerValue,
  hexRows,
  mediaType,
  parameterRows,
  textRows,
} from "./cells.js";
import { byteArray, decodedBody, withDecodedBody } from "./charset.js";
import { report, targetOf } from "./data.js";
import { copyButton, el, fill } from "./dom.js";
import { counted, formatSize } from "./format.js";
import { listing } from "./listing.js";
import { markChanges } from "./marks.js";
import { withPlaces } from "./places.js";
import { describeSize } from "./sizes.js";

// No SVG: it is a document, and captured text stays text.
const IMAGE_TYPES = /^image\/(?:png|jpeg|gif|webp|avif|bmp|x-icon)$/;

// A part that the reader has closed or opened stays so from one transaction to the next.
const partIsOpen = new Map();

function part(name, summary, open, ...content) {
  const details = el(
    "details.part",
    { open: (partIsOpen.get(name) ?? open) && "" },
    el("summary", summary),
    content,
  );
  details.firstChild.addEventListener("click", () => partIsOpen.set(name, !details.open));
  return details;
}

function startRows(messages, role, template) {
  const textOf = (message) =>
    role === "request"
      ? [message.method, targetOf(message), message.version].join(" ")
      : [
          message.version,
          message.status ?? "(no status line)",
          message.grpc_status ? `(gRPC ${message.grpc_status})` : message.reason,
        ].join(" ");
  const cellOf = (message) => ({
    kind: "start",
    template,
    text: message ? textOf(message) : `(no ${role})`,
  });
  return [{ cells: messages.map(cellOf) }];
}

function pairsPart(lines, messages, role, field) {
  const where = `${role}.${field}`;
  const rows = headerRows(messages.map((message) => message?.[field] ?? []));
  markChanges(withPlaces(rows, lines, where));
  const summary = counted(rows.length, field.slice(0, -1));
  return rows.length > 0 && part(where, summary, true, listing(rows));
}

function queryPart(lines) {
  const rows = parameterRows(lines.map((line) => line?.request?.query ?? ""));
  withPlaces(rows, lines, "request.query");
  const summary = `${counted(rows.length, "parameter")}, decoded`;
  return rows.length > 0 && part("query", summary, true, listing(markChanges(rows)));
}

function bodyNotice(line, role, index) {
  const message = line?.[role];
  if (message?.left_out) {
    const command = el("code", `ofcap show ${index} --body ${role}`);
    const text = `This body of ${formatSize(message.left_out)} is left out, to keep the page quick. `;
    return el("p.note.warn", el("span", text, index !== null && ["To read it: ", command]));
  }
  return (
    message?.body === null &&
    message.bytes === undefined &&
    el(
      "p.note.warn",
      `This body, ${describeSize(line, message)}, is not in the recording. The anomaly says why.`,
    )
  );
}

function bodyFacts(line, message) {
  return [
    mediaType(message),
    decodedBody(message)?.charset,
    describeSize(line, message),
    headerValue(message, "content-encoding"),
    message.version !== "HTTP/2" &&
      { chunked: "chunked", close: "ends at the close" }[message.framing],
  ]
    .filter(Boolean)
    .join(" · ");
}

export function saveBody(message, name) {
  const content = message.bytes ? byteArray(message.bytes) : message.body;
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function bodyImage(message) {
  if (!message?.bytes || !IMAGE_TYPES.test(mediaType(message))) return false;
  return el("img", {
    src: `data:${mediaType(message)};base64,${btoa(message.bytes)}`,
    alt: "The body, as an image",
  });
}

function bodyPart(sent, role, index) {
  // A replay's differences are placed by the bytes.
  const lines = report.replay ? sent : sent.map((line) => withDecodedBody(line, role));
  const messages = lines.map((line) => line?.[role]);
  const where = `${role}.body`;
  const notices = lines.map((line) => bodyNotice(line, role, lines.length === 1 ? index : null));
  const { form, rows } = bodyRows(lines, role);
  if (!rows.length) return notices;

  const shown = el("div", listing(markChanges(withPlaces(rows, lines, where))));
  const [asWritten, asHex] = [0, 1].map(() => el("input", { type: "checkbox", onchange: redraw }));
  function redraw() {
    const written = () => textRows(messages.map((message) => message?.body ?? ""));
    const other = asHex.checked
      ? hexRows(sent.map((line) => bytesOf(line?.[role])))
      : asWritten.checked && withPlaces(written(), lines, where);
    fill(shown, listing(other ? markChanges(other) : rows));
  }
  const line = sent.findLast((one) => one?.[role]);
  const tools = el(
    "div.tools",
    ["JSON", "form", "XML"].includes(form) && el("label", asWritten, " As written"),
    lines.some((one, side) => one !== sent[side]) && el("label", asHex, " Hex"),
    lines.length === 1 && form !== "binary" && copyButton("Copy", () => messages[0].body),
    lines.length === 1 &&
      el("button.quiet", { onclick: () => saveBody(line[role], `${index}-${role}`) }, "Save"),
  );
  const summary = ["Body ", el("span.hint", bodyFacts(line, line[role]))];
  return part(where, summary, true, tools, notices, messages.map(bodyImage), shown);
}

function interimParts(lines) {
  const length = Math.max(...lines.map((line) => line?.interim.length ?? 0));
  return Array.from({ length }, (_, position) => {
    const messages = lines.map((line) => line?.interim[position]);
    const role = `interim.${position}`;
    return [
      listing(markChanges(startRows(messages, "interim response"))),
      pairsPart(lines, messages, role, "headers"),
    ];
  });
}

// `index` is the transaction's INDEX.
export function messageSection(lines, role, index) {
  const messages = lines.map((line) => line?.[role]);
  const template = report.byIndex.get(index).endpoint?.path;
  const cut = messages.some((message) => message && !message.complete);
  return el(
    `section.message.${role}`,
    el("h3", role === "request" ? "Request" : "Response", cut && el("span.tag.warn", "cut short")),
    role === "response" && interimParts(lines),
    listing(
      markChanges(
        withPlaces(startRows(messages, role, template), lines, `${role}.path`, `${role}.query`),
      ),
    ),
    role === "request" && queryPart(lines),
    pairsPart(lines, messages, role, "headers"),
    bodyPart(lines, role, index),
    pairsPart(lines, messages, role, "trailers"),
  );
}
