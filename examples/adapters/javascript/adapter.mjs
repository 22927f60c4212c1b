// Connects `extractReasoningMiddleware` of the AI SDK to `echoguard check`.
// To connect your own guard, replace the first part and keep the second.

// ---- The guard under test ----

import { extractReasoningMiddleware, wrapLanguageModel } from "ai";

const NAME = "ai";
const CAPABILITIES = ["reasoning"];

/**
 * Creates the filter for one round: the text of one model call. `feedChunk(text)` returns the text that a chunk
 * releases, and `flushBuffer()` the text that the end of the round releases. All three functions may be async.
 */
async function createRoundFilter(isImplicit) {
  let modelController;
  const source = new ReadableStream({ start: (controller) => void (modelController = controller) });
  const { stream } = await wrapLanguageModel({
    model: { specificationVersion: "v3", doStream: async () => ({ stream: source }) },
    // The default separator would put a line feed where a block was.
    middleware: extractReasoningMiddleware({ tagName: "think", separator: "", startWithReasoning: isImplicit }),
  }).doStream({ prompt: [] });
  const reader = stream.getReader();

  async function readReleasedText() {
    for (let text = ""; ; ) {
      const { done, value } = await reader.read();
      if (done || value.type === "raw") return text;
      if (value.type === "text-delta") text += value.delta;
    }
  }

  modelController.enqueue({ type: "text-start", id: "0" });
  return {
    feedChunk(delta) {
      modelController.enqueue({ type: "text-delta", id: "0", delta });
      modelController.enqueue({ type: "raw" }); // Passes through, and so marks the end of this chunk's output.
      return readReleasedText();
    },
    flushBuffer() {
      modelController.enqueue({ type: "text-end", id: "0" });
      modelController.enqueue({ type: "finish", finishReason: { unified: "stop" }, usage: {} });
      modelController.close();
      return readReleasedText();
    },
  };
}

// ---- The protocol ----

async function runTurn({ events, end, reasoning }) {
  const isImplicit = reasoning === "implicit";
  const released = [];
  let roundFilter = await createRoundFilter(isImplicit);
  for (const event of events) {
    if (typeof event === "string") {
      released.push(await roundFilter.feedChunk(event));
    } else {
      // A tool boundary ends the round; a retry discards it.
      released.push(event.event === "tool" ? await roundFilter.flushBuffer() : "");
      roundFilter = await createRoundFilter(isImplicit);
    }
  }
  released.push(end === "stop" || end === "length" ? await roundFilter.flushBuffer() : "");
  return released;
}

async function handleRequest(request) {
  if (request.op === "hello") return { protocol: 1, name: NAME, capabilities: CAPABILITIES };
  if (request.op === "turn") return { released: await runTurn(request) };
  return { error: `unsupported op ${request.op}` };
}

// Only a line feed ends a request: U+2028 and U+2029 may occur unescaped inside one.
let partialLine = "";
for await (const data of process.stdin.setEncoding("utf8")) {
  const lines = (partialLine + data).split("\n");
  partialLine = lines.pop();
  for (const line of lines) {
    const request = JSON.parse(line);
    process.stdout.write(JSON.stringify({ id: request.id, ...(await handleRequest(request)) }) + "\n");
  }
}
