// Checks the arguments of callers that have no type checker.

export function describeValue(value: unknown): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, 40));
  if (typeof value === "object" && value !== null) return value.constructor?.name ?? "an object";
  return typeof value === "function" ? "a function" : String(value);
}

export function createTypeError(name: string, expected: string, value: unknown): TypeError {
  return new TypeError(`\`${name}\` must be ${expected}, not ${describeValue(value)}`);
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (!choices.includes(value)) throw createTypeError(name, `one of ${choices.map(describeValue).join(", ")}`, value);
}

export function checkOptions(options: unknown, knownKeys: readonly string[]): void {
  if (!isRecord(options)) throw createTypeError("options", "an object", options);
  for (const key in options) {
    if (!knownKeys.includes(key)) throw new TypeError(`unknown option \`${key}\`; expected ${knownKeys.join(", ")}`);
  }
}
