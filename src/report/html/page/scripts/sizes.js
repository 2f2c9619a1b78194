// How large a body was. A line that was rebuilt from a HAR has only the size of the decoded content,
// and not even that where the file left it out.
import { headerValue } from "./cells.js";
import { formatSize } from "./format.js";

// {wire, content}, in bytes. Each is null if it is not known, and `content` unless it is needed.
function bodySizes(line, message) {
  if (line.exact) return { wire: message.body_len, content: null };
  if (message.framing === "none" && message.body === "") return { wire: 0, content: null };
  const stated = message.framing === "length" && headerValue(message, "content-length");
  const wire = /^\d+$/.test(stated) ? Number(stated) : null;
  const isKnown = message.body_len > 0 || message.body === "";
  const isNeeded = wire === null || headerValue(message, "content-encoding");
  return { wire, content: isKnown && isNeeded ? message.body_len : null };
}

// Null if it is not known.
export function bodySize(line, message) {
  const { wire, content } = bodySizes(line, message);
  return wire ?? content;
}

export function describeSize(line, message) {
  const { wire, content } = bodySizes(line, message);
  const known = [
    wire !== null && `${formatSize(wire)} on the wire`,
    content !== null && `${formatSize(content)} decoded`,
  ];
  return known.filter(Boolean).join(", ") || "of unknown size";
}
