// The server side of the adapter protocol. It imports no Node.js module, so that browsers can load the package.

import { checkOptions, createTypeError, isRecord } from "../arguments.js";
import { sendRequest } from "../runtime.js";
import { formatJson, parseJson } from "./json.js";
import { handleTurn, handleView, type TurnRequest, type ViewRequest } from "./operations.js";
import type { AdapterGuard } from "./types.js";

const PROTOCOL_VERSION = 1;

export interface AdapterOptions {
  /** The guard's name in reports. */
  name?: string | undefined;
  /** The parts of the spec to check. The default is all of them. */
  capabilities?: readonly string[] | undefined;
}

interface Hello {
  protocol: number;
  name: string;
  capabilities: readonly string[];
}

function createHello({ name = "javascript", capabilities }: AdapterOptions): Hello {
  const knownCapabilities = sendRequest('"getCapabilities"') as string[];
  // `check` ignores an unknown capability, so a misspelled one would skip its cases.
  if (
    capabilities &&
    !(Array.isArray(capabilities) && capabilities.every((one) => knownCapabilities.includes(one as string)))
  ) {
    throw new TypeError(
      `\`capabilities\` must be an array of ${knownCapabilities.join(", ")}, not ${JSON.stringify(capabilities)}`,
    );
  }
  return { protocol: PROTOCOL_VERSION, name, capabilities: capabilities ?? knownCapabilities };
}

async function handleLine(guard: AdapterGuard, hello: Hello, line: string): Promise<string> {
  let requestId: unknown = null;
  try {
    const request = parseJson(line);
    if (!isRecord(request)) throw createTypeError("request", "an object", request);
    const { id = null, op, ...fields } = request;
    requestId = id;
    if (op === "hello") return formatJson({ id, ...hello });
    if (op === "turn") return formatJson({ id, ...(await handleTurn(guard, fields as unknown as TurnRequest)) });
    if (op === "view") return formatJson({ id, ...(await handleView(guard, fields as unknown as ViewRequest)) });
    throw createTypeError("op", '"hello", "view" or "turn"', op);
  } catch (error) {
    return formatJson({ id: requestId, error: String(error) });
  }
}

/** Only a line feed ends a line: U+2028 and a carriage return may occur inside a request. */
async function* readLines(input: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let partialLine = "";
  for await (const bytes of input) {
    const lines = decoder.decode(bytes, { stream: true }).split("\n");
    lines[0] = partialLine + (lines[0] ?? "");
    partialLine = lines.pop() ?? "";
    yield* lines;
  }
  yield partialLine;
}

/**
 * Answers the requests of `echoguard check` on standard input with `guard`, until the input ends. Node.js only.
 * An exception in `guard` becomes an error reply.
 */
export async function serveAdapter(guard: AdapterGuard, options: AdapterOptions = {}): Promise<void> {
  if (typeof guard?.view !== "function" && typeof guard?.startTurn !== "function") {
    throw createTypeError("guard", "an object with a `view` or `startTurn` method", guard);
  }
  checkOptions(options, ["name", "capabilities"]);
  const hello = createHello(options);
  const { stdin, stdout } = globalThis.process;
  for await (const line of readLines(stdin)) {
    if (line.trim() === "") continue;
    const isFlushed = stdout.write(`${await handleLine(guard, hello, line)}\n`);
    if (!isFlushed) await new Promise((resolve) => stdout.once("drain", resolve));
  }
}
