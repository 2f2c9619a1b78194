// Numbers, times and the small labels that every view shows alike.
import { el } from "./dom.js";

const GROUPED = new Intl.NumberFormat("en");

export function grouped(number) {
  return GROUPED.format(number);
}

export function counted(count, noun, nouns = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : nouns}`;
}

export function formatSize(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 2 ** 20) return `${(bytes / 2 ** 10).toFixed(1)} KiB`;
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

export function formatDuration(ms) {
  if (ms < 10) return `${ms.toFixed(1)} ms`;
  if (ms < 1000) return `${ms.toFixed(0)} ms`;
  if (ms < 120_000) return `${(ms / 1000).toFixed(2)} s`;
  if (ms < 7_200_000) return `${(ms / 60_000).toFixed(1)} min`;
  if (ms < 172_800_000) return `${(ms / 3_600_000).toFixed(1)} h`;
  return `${(ms / 86_400_000).toFixed(0)} days`;
}

// A gRPC call's status is a name.
export function toneOf(status) {
  if (typeof status === "string") return status === "OK" ? "good" : "warn";
  if (!status || status >= 500) return "bad";
  if (status >= 400) return "warn";
  return status >= 200 && status < 300 ? "good" : "plain";
}

export function statusBadge(status) {
  return el(`span.status.${toneOf(status)}`, status ?? "none");
}

export function methodLabel(method) {
  return el("span.method", { "data-method": method }, method);
}

export function clamp(value, least, most) {
  return Math.max(least, Math.min(value, most));
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}
