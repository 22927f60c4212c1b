// JSON in which an integer that a `number` would round is a `BigInt`, as the protocol requires. In Node.js 20,
// `JSON.parse` has no access to the source text.

const MARKER = `echoguard-${Math.random().toString(36).slice(2)}:`;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MARKED_INTEGER = new RegExp(`"${MARKER}(-?\\d+)"`, "g");

export function parseJson(json: string): unknown {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  const markInteger = (token: string) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${MARKER}${token}"` : token;
  return JSON.parse(json.replace(STRING_OR_NUMBER, markInteger), (_, value: unknown) =>
    typeof value === "string" && value.startsWith(MARKER) ? BigInt(value.slice(MARKER.length)) : value,
  );
}

export function formatJson(value: object): string {
  const markInteger = (_: string, field: unknown) => (typeof field === "bigint" ? `${MARKER}${field}` : field);
  return JSON.stringify(value, markInteger).replace(MARKED_INTEGER, "$1");
}
