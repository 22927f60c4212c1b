// Converts the caller's values to JSON for the guard, and applies the guard's edits to the caller's values, so that
// whatever JSON cannot represent survives in an edited message.

import { isRecord } from "./arguments.js";

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** serde_json parses 127 levels, of which a request uses two. */
const MAX_DEPTH = 125;
/** The levels of arrays that hold the messages and their parts. */
const MESSAGE_ARRAY_LEVELS = 2;

/** The guard passes this key through like any unknown one, so it identifies an object that was edited or moved. */
const ID_KEY = `echoguard-${Math.random().toString(36).slice(2)}`;

function isBinary(value: unknown): boolean {
  return ArrayBuffer.isView(value) || value instanceof ArrayBuffer;
}

function applyToJson(value: unknown): unknown {
  return isRecord(value) && typeof value.toJSON === "function" ? (value.toJSON as () => unknown)() : value;
}

function setField(object: object, key: string, value: unknown): void {
  // An assignment to `__proto__` would set the prototype.
  if (key !== "__proto__") (object as Record<string, unknown>)[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

function getField(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? (object as Record<string, unknown>)[key] : undefined;
}

function hasIdKey(value: unknown): boolean {
  return isRecord(value) && ID_KEY in value;
}

function isEqual(left: unknown, right: unknown): boolean {
  if (typeof left !== "object" || typeof right !== "object" || !left || !right) return left === right;
  const entries = Object.entries(left);
  return (
    Array.isArray(left) === Array.isArray(right) &&
    entries.length === Object.keys(right).length &&
    entries.every(([key, value]) => isEqual(value, getField(right, key)))
  );
}

/** A caller's value with the JSON that the guard received for it. */
interface Source {
  original: unknown;
  encoded: unknown;
}

export class Snapshot {
  /** The value as `JSON.stringify` reads it, except that binary data and non-finite numbers are strings, and a `BigInt` is a number. */
  readonly json: Json;
  readonly #name: string;
  readonly #sources: Source[] = [];
  #binaryCount = 0;

  /** `name` is the argument's name in errors. `hasIds` must be true if `restoreValue` will be called. */
  constructor(name: string, value: unknown, hasIds = false) {
    this.#name = name;
    this.json = this.#encodeValue(value, 1, hasIds ? MESSAGE_ARRAY_LEVELS : 0) ?? null;
  }

  /**
   * The elements of the next `idLevels` levels of arrays get an id, and so do those of an array that such an element
   * holds directly, like annotations. Deeper arrays are a tool's data, where an id would count toward `budget`.
   */
  #encodeValue(original: unknown, depth: number, idLevels: number, hasId = false): Json | undefined {
    if (isBinary(original)) return `[binary ${this.#binaryCount++}]`;
    const value = applyToJson(original);
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "boolean" || value === null) return value;
    if (typeof value === "number" || typeof value === "bigint") {
      // As `null`, an option such as `budget: NaN` would be ignored.
      return Number.isFinite(Number(value)) ? Number(value) : String(Number(value));
    }
    if (typeof value !== "object") return undefined;
    if (depth > MAX_DEPTH) {
      throw new TypeError(`\`${this.#name}\` is circular or nested more than ${MAX_DEPTH} levels deep`);
    }
    if (Array.isArray(value)) {
      return Array.from(value, (element) => this.#encodeValue(element, depth + 1, idLevels - 1, idLevels > 0) ?? null);
    }
    const encoded: Record<string, Json> = {};
    for (const [key, field] of Object.entries(value)) {
      const fieldIdLevels = hasId && Array.isArray(field) ? Math.max(idLevels, 1) : idLevels;
      const encodedField = this.#encodeValue(field, depth + 1, fieldIdLevels);
      if (encodedField !== undefined) setField(encoded, key.toWellFormed(), encodedField);
    }
    if (hasId) encoded[ID_KEY] = this.#sources.push({ original, encoded }) - 1;
    return encoded;
  }

  /** Converts a value from the guard. Its unchanged descendants are the caller's own values. */
  restoreValue(edited: unknown, sourceByKey?: Source): unknown {
    const source = (isRecord(edited) ? this.#sources[edited[ID_KEY] as number] : undefined) ?? sourceByKey;
    if (source && isEqual(edited, source.encoded)) return source.original;
    if (Array.isArray(edited)) return this.#restoreElements(edited, source);
    return isRecord(edited) ? this.#restoreFields(edited, source) : edited;
  }

  /** An element without an id is matched by its JSON, or else by its index if no element was added or removed. */
  #restoreElements(edited: unknown[], source: Source | undefined): unknown[] {
    const [originals, encoded] = Array.isArray(source?.encoded)
      ? [applyToJson(source.original) as unknown[], source.encoded]
      : [[], []];
    const sources = encoded.map((element: unknown, index) => ({ original: originals[index], encoded: element }));
    if (sources.length === edited.length) {
      return edited.map((element, index) =>
        this.restoreValue(element, hasIdKey(encoded[index]) ? undefined : sources[index]),
      );
    }
    const sourcesByJson = new Map(sources.map((element) => [JSON.stringify(element.encoded), element]));
    return edited.map((element) => this.restoreValue(element, sourcesByJson.get(JSON.stringify(element))));
  }

  #restoreFields(edited: Record<string, unknown>, source: Source | undefined): object {
    const [original, encoded] = isRecord(source?.encoded)
      ? [applyToJson(source.original) as object, source.encoded]
      : [{}, {}];
    const restored = { ...original };
    for (const key of Object.keys(encoded)) if (!Object.hasOwn(edited, key)) Reflect.deleteProperty(restored, key);
    for (const [key, field] of Object.entries(edited)) {
      const fieldSource = { original: getField(original, key), encoded: getField(encoded, key) };
      if (key === ID_KEY || isEqual(field, fieldSource.encoded)) continue;
      setField(restored, key, this.restoreValue(field, fieldSource));
    }
    return restored;
  }
}
