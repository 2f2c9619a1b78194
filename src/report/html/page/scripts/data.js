// The embedded data, read once. page.c writes it.
import { headerValue } from "./cells.js";
import { asUtf8 } from "./charset.js";
import { Clock } from "./clock.js";
import { byId } from "./dom.js";
import { bodySize } from "./sizes.js";
import { joinVerdict } from "./verdict.js";

// An entry is one transaction. Its `lines` are corpus lines: one, or in a replay the old side's
// and the new side's, which may be null. `line` is the first.
export const report = { entries: [], byIndex: new Map(), captures: new Map() };

export function targetOf(request) {
  return request.query === null ? request.path : `${request.path}?${request.query}`;
}

// A body that the corpus line does not hold is `bytes`, a character for each, or was `left_out`.
function lineOf(side) {
  for (const role of ["request", "response"]) {
    if (side?.[role]) Object.assign(side.line[role], side[role]);
  }
  if (side?.grpc_status) side.line.response.grpc_status = side.grpc_status;
  for (const [position, aside] of Object.entries(side?.messages ?? {}))
    Object.assign(side.line.messages[position], aside);
  return side && Object.assign(side.line, { values: side.values });
}

// Captures count time each from its own start, and the monotonic clock is the finer one.
function startOf({ capture, time, t_ms }) {
  report.origin ??= Date.parse(time);
  if (!report.captures.has(capture))
    report.captures.set(capture, Date.parse(time) - report.origin - t_ms);
  return report.captures.get(capture) + t_ms;
}

// In a replay the bytes stay apart, since two spellings of one text are a difference.
function decodeHead(message) {
  for (const field of ["path", "query", "reason"]) message[field] &&= asUtf8(message[field]);
  for (const pair of [...message.headers, ...message.trailers]) pair[1] = asUtf8(pair[1]);
}

function makeEntry(record) {
  const lines = record.sides.map(lineOf);
  const [line] = lines;
  const { request, response } = line;
  if (!record.replay) [request, ...line.interim, response].filter(Boolean).forEach(decodeHead);
  const elapsed = Math.max(0, line.elapsed_ms ?? 0);
  const isUnfinished = Boolean(request) && !response?.complete;
  return {
    index: record.index,
    line,
    lines,
    messages: lines
      .flatMap((one) => (one ? [one.request, ...one.interim, one.response] : []))
      .filter(Boolean),
    endpoint: report.endpoints.get(record.endpoint),
    replay: record.replay,
    method: request?.method ?? "",
    target: request ? targetOf(request) : "(no request)",
    status: response?.grpc_status ?? response?.status ?? null,
    host:
      /^\w+:\/\/(?:[^/@]*@)?([^/]*)/.exec(request?.path)?.[1] ??
      headerValue(request, "host") ??
      line.upstream ??
      "",
    size: response && bodySize(line, response),
    start: startOf(line),
    elapsed,
    isUnfinished,
    // An answer that never ended took longer than any other.
    wait: isUnfinished ? Infinity : elapsed,
  };
}

// The longest folder that most of the paths are in, such as /api/v2.
function sharedPrefix(paths) {
  const counts = new Map();
  for (const path of paths) {
    for (const slash of path.slice(0, 200).matchAll(/(?<=.)\//g)) {
      const prefix = path.slice(0, slash.index);
      counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
    }
  }
  const shared = [...counts].filter(([, count]) => count > Math.max(1, paths.length / 2));
  return shared.reduce(
    (longest, [prefix]) => (prefix.length > longest.length ? prefix : longest),
    "",
  );
}

export function loadReport() {
  const { source, shapes, replay, link_values } = JSON.parse(byId("summary").textContent);
  Object.assign(report, { source, shapes });
  if (replay) report.replay = joinVerdict(replay);
  link_values.forEach((cases, position) => Object.assign(shapes.links[position], { cases }));
  for (const response of shapes.endpoints.flatMap((endpoint) => endpoint.responses))
    response.status = response.grpc_status ?? response.status;
  report.endpoints = new Map(shapes.endpoints.map((endpoint) => [endpoint.name, endpoint]));
  for (const block of document.querySelectorAll("script.transactions")) {
    for (const record of JSON.parse(block.textContent)) report.entries.push(makeEntry(record));
  }
  const earliest = report.entries.reduce((least, entry) => Math.min(least, entry.start), 0);
  report.origin += earliest;
  for (const entry of report.entries) {
    entry.start -= earliest;
    report.byIndex.set(entry.index, entry);
  }
  const firstCalls = shapes.endpoints.map(({ first_index }) => report.byIndex.get(first_index));
  report.prefixes = [
    sharedPrefix(shapes.endpoints.map(({ path }) => path)),
    sharedPrefix(firstCalls.map((entry) => entry?.line.request?.path ?? "")),
  ];
  report.clock = new Clock(report.entries, true);
}
