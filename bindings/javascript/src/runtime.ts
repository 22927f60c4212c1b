// The WebAssembly instance, and the transfer of text to and from its memory. `rust/lib.rs` documents the exports.

import { SlotTable } from "./slots.js";
import { WASM_BASE64 } from "./wasm-binary.js";

interface Exports {
  memory: WebAssembly.Memory;
  reserve_request(byteCount: number): number;
  reserve_chunk(byteCount: number): number;
  get_output(): number;
  handle_request(): number;
  start_turn(turnSlot: number, grantSlot: number, isImplicit: boolean): void;
  push_chunk(turnSlot: number, byteCount: number): number;
  end_round_at_tool(turnSlot: number): number;
  retry_round(turnSlot: number): void;
  should_cancel(turnSlot: number): number;
  is_stopped(turnSlot: number): number;
  finish_turn(turnSlot: number, endingIndex: number): number;
}

/** The maximum length of a chunk or a request in UTF-16 units. It leaves room for copies in 4 GiB of memory. */
const MAX_INPUT_LENGTH = 2 ** 27;
/** Up to this many UTF-16 units, a loop encodes a chunk faster than a call of `TextEncoder`. */
const MAX_SHORT_CHUNK_LENGTH = 64;
const MAX_BYTES_PER_UNIT = 3;
const UNCHANGED = -1;

export const guardSlots = new SlotTable(8);
export const grantSlots = new SlotTable(32);
export const turnSlots = new SlotTable(32);

const encoder = new TextEncoder();
// By default the decoder removes a leading U+FEFF.
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

let compiledModule: WebAssembly.Module | undefined;
let instance: Exports | undefined;
/** The chunk buffer. Its length becomes 0 when the memory grows. */
let chunkBytes = new Uint8Array();

function compileModule(): WebAssembly.Module {
  const binary = atob(WASM_BASE64);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new WebAssembly.Module(bytes);
}

function getExports(): Exports {
  return (instance ??= new WebAssembly.Instance((compiledModule ??= compileModule())).exports as unknown as Exports);
}

/** A trap leaves the memory inconsistent, so the instance is replaced and each handle recreates its object. */
function discardInstance(cause: unknown): Error {
  instance = undefined;
  chunkBytes = new Uint8Array();
  for (const table of [guardSlots, grantSlots, turnSlots]) table.evictAll();
  return new Error(`echoguard's WebAssembly module failed: ${String(cause)}`, { cause });
}

function checkLength(name: string, text: string): void {
  if (text.length > MAX_INPUT_LENGTH) {
    throw new RangeError(`${name} has ${text.length} UTF-16 units; the limit is ${MAX_INPUT_LENGTH}`);
  }
}

export function callExport<Result>(call: (exports: Exports) => Result): Result {
  try {
    return call(getExports());
  } catch (error) {
    throw discardInstance(error);
  }
}

function readOutput(exports: Exports, byteCount: number): string {
  if (byteCount === 0) return "";
  return decoder.decode(new Uint8Array(exports.memory.buffer, exports.get_output() >>> 0, byteCount));
}

/** Calls an export that returns the length of its output, and returns that output. */
export function callForText(call: (exports: Exports) => number): string {
  return callExport((exports) => readOutput(exports, call(exports)));
}

/** Sends a `Request` of `rust/request.rs`. Throws a `TypeError` if the guard refuses it. */
export function sendRequest(json: string): unknown {
  checkLength("the request's JSON", json);
  const bytes = encoder.encode(json);
  const output = callForText((exports) => {
    const address = exports.reserve_request(bytes.length) >>> 0;
    new Uint8Array(exports.memory.buffer).set(bytes, address);
    return exports.handle_request();
  });
  const reply = JSON.parse(output) as { Ok: unknown } | { Err: string };
  if ("Err" in reply) throw new TypeError(reply.Err);
  return reply.Ok;
}

function reserveChunk(chunk: string): void {
  checkLength("`chunk`", chunk);
  const capacity = MAX_BYTES_PER_UNIT * Math.max(chunk.length, MAX_SHORT_CHUNK_LENGTH);
  chunkBytes = callExport((exports) => {
    const address = exports.reserve_chunk(capacity) >>> 0;
    return new Uint8Array(exports.memory.buffer, address, capacity);
  });
}

function pushBytes(turnSlot: number, byteCount: number, chunk: string): string {
  try {
    const exports = getExports();
    const outputByteCount = exports.push_chunk(turnSlot, byteCount);
    return outputByteCount === UNCHANGED ? chunk : readOutput(exports, outputByteCount);
  } catch (error) {
    throw discardInstance(error);
  }
}

/** Returns the text that `chunk` releases. `chunk` must have no unpaired surrogate. */
export function pushChunk(turnSlot: number, chunk: string): string {
  if (chunk.length * MAX_BYTES_PER_UNIT > chunkBytes.length) reserveChunk(chunk);
  return pushBytes(turnSlot, encoder.encodeInto(chunk, chunkBytes).written, chunk);
}

/** Like `pushChunk`, without an allocation. Returns `undefined` for a chunk that is long or has a surrogate. */
export function pushShortChunk(turnSlot: number, chunk: string): string | undefined {
  const length = chunk.length;
  if (length > MAX_SHORT_CHUNK_LENGTH) return undefined;
  if (chunkBytes.length === 0) reserveChunk(chunk);
  const bytes = chunkBytes;
  let byteCount = 0;
  for (let index = 0; index < length; index++) {
    const unit = chunk.charCodeAt(index);
    if (unit < 0x80) {
      bytes[byteCount++] = unit;
      continue;
    }
    if (unit < 0x800) {
      bytes[byteCount++] = 0xc0 | (unit >> 6);
    } else {
      if ((unit & 0xf800) === 0xd800) return undefined;
      bytes[byteCount++] = 0xe0 | (unit >> 12);
      bytes[byteCount++] = 0x80 | ((unit >> 6) & 0x3f);
    }
    bytes[byteCount++] = 0x80 | (unit & 0x3f);
  }
  return pushBytes(turnSlot, byteCount, chunk);
}
