// What the old server's language does with a wrong request, where JavaScript would do otherwise.
// No recording shows any of it; `ofcap explore` does.

const LONG_INTEGER = /"(?:[^"\\]|\\.)*"|(?<![\d.eE+-])(-?\d{16,})(?![\d.eE])/g;
const MARK = "\u0000integer ";

// Python keeps every digit of an integer.
export function parseJson(text) {
  const marked = text.replace(LONG_INTEGER, (all, digits) =>
    digits ? JSON.stringify(MARK + digits) : all,
  );
  return JSON.parse(marked, (_, value) =>
    typeof value === "string" && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

export function writeJson(body) {
  const marked = JSON.stringify(body, (_, value) =>
    typeof value === "bigint" ? MARK + value : value,
  );
  return marked.replace(/"\\u0000integer (-?\d+)"/g, "$1");
}

const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

// A missing member is an error, and not `undefined`.
export function member(object, name) {
  if (!isObject(object) || !Object.hasOwn(object, name)) throw new TypeError(`no ${name}`);
  return object[name];
}

// A loop over an object takes its keys.
export const iterate = (value) => (isObject(value) ? Object.keys(value) : [...value]);

// An empty parameter is none, and of two the last wins.
export const parameters = (text) =>
  Object.fromEntries([...new URLSearchParams(text)].filter(([, value]) => value));

export const unsupportedMethodPage = (method) => `<!DOCTYPE HTML>
<html lang="en">
    <head>
        <meta charset="utf-8">
        <title>Error response</title>
    </head>
    <body>
        <h1>Error response</h1>
        <p>Error code: 501</p>
        <p>Message: Unsupported method ('${method}').</p>
        <p>Error code explanation: 501 - Server does not support this operation.</p>
    </body>
</html>
`;
