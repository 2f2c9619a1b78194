// Text that is not UTF-8. The page holds such a body as bytes, a character for each.
import { headerValue, mediaType } from "./cells.js";

const SNIFFED_BYTES = 1024;
const BYTE_ORDER_MARKS = { "\xff\xfe": "UTF-16LE", "\xfe\xff": "UTF-16BE" };
const DECLARED_CHARSET = /<(?:meta\b[^>]*charset|\?xml\b[^>]*encoding)\s*=\s*["']?([\w-]+)/i;
const TEXT_TYPES = /^text\/|[/+](?:json|xml)$|script$|urlencoded$/;
const BINARY_BYTE = /(?![\t\n\f\r\x80-\x9f])\p{Cc}/u;
const LEAST_ASCII_SHARE = 0.7;

export function byteArray(bytes) {
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
}

// A head's text comes as a character for each byte, and may well be UTF-8.
export function asUtf8(bytes) {
  if (!/[\xc2-\xf4][\x80-\xbf]/.test(bytes)) return bytes;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(byteArray(bytes));
  } catch {
    return bytes;
  }
}

function statedCharset(message, bytes) {
  const inHeader = /;\s*charset\s*=\s*"?([\w-]+)/i.exec(headerValue(message, "content-type") ?? "");
  const name =
    BYTE_ORDER_MARKS[bytes.slice(0, 2)] ??
    (inHeader ?? DECLARED_CHARSET.exec(bytes.slice(0, SNIFFED_BYTES)))?.[1];
  try {
    return name && { name, encoding: new TextDecoder(name).encoding };
  } catch {
    return undefined;
  }
}

function guessedCharset(message, bytes) {
  const type = mediaType(message);
  const isText = type
    ? TEXT_TYPES.test(type)
    : bytes.replace(/[^ -~\s]/g, "").length >= bytes.length * LEAST_ASCII_SHARE;
  if (!isText) return undefined;
  // UTF-8 that was cut inside a character is still UTF-8.
  const whole = bytes.replace(/[\xc2-\xf4][\x80-\xbf]{0,2}$/, "");
  if (asUtf8(whole) !== whole) return { name: "UTF-8", encoding: "utf-8" };
  return { name: "Latin-1, by guess", encoding: "windows-1252" };
}

function decodeBody(message) {
  // Some charsets write text in bytes that happen to be UTF-8 too.
  const bytes = message.bytes ?? message.body;
  const stated = bytes && statedCharset(message, bytes);
  const isDisguised = () =>
    /^(?:utf-16|iso-2022)/.test(stated?.encoding) && BINARY_BYTE.test(bytes);
  if (!message.bytes && !isDisguised()) return null;
  const { name, encoding } = stated ?? guessedCharset(message, bytes) ?? {};
  if (!name) return null;
  const array = message.bytes ? byteArray(bytes) : new TextEncoder().encode(bytes);
  const textUpTo = (end) => new TextDecoder(encoding).decode(array.subarray(0, end));
  const text = textUpTo(array.length);
  return BINARY_BYTE.test(text) ? null : { charset: name, text, textUpTo };
}

// {charset, text}, or null if the body is UTF-8 or binary.
export function decodedBody(message) {
  if (!message?.headers) return null;
  if (message.decoded === undefined) message.decoded = decodeBody(message);
  return message.decoded;
}

// The line as it would be had that body been sent in UTF-8.
export function withDecodedBody(line, role) {
  const decoded = decodedBody(line?.[role]);
  if (!decoded) return line;
  const moved = (record) =>
    record.where === `${role}.body` && record.spelling === "json-number"
      ? { ...record, offset: new TextEncoder().encode(decoded.textUpTo(record.offset)).length }
      : record;
  return {
    ...line,
    [role]: { ...line[role], body: decoded.text, bytes: undefined },
    redactions: line.redactions.map(moved),
  };
}
