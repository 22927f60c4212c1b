// Prints the time per chunk of `push` and `createMiddleware` as ratios to the AI SDK's `extractReasoningMiddleware`.
// The replies are built like those of the Rust benchmarks: 400 for each kind, in chunks of 1 to 8 characters.

import { readFileSync } from "node:fs";

import { extractReasoningMiddleware, wrapLanguageModel } from "ai";
import { Guard } from "echoguard";
import { createMiddleware } from "echoguard/ai";

import { createRandom } from "../test/support/random.js";

const TEXTS = JSON.parse(readFileSync(new URL("../../../benches/text.json", import.meta.url), "utf8"));
const REPLY_COUNT = 400;
/** Replies are timed in batches, so that a busy machine interrupts only some of the samples. */
const BATCH_SIZE = 20;
const PROMPT = [{ role: "user", content: [{ type: "text", text: TEXTS.questions[0] }] }];

const guard = new Guard();
const peerMiddleware = extractReasoningMiddleware({ tagName: "think" });
const guardMiddleware = createMiddleware(guard);
let outputLength = 0;

function splitIntoChunks(text, getRandomInteger) {
  const characters = [...text];
  const chunks = [];
  while (characters.length > 0) chunks.push(characters.splice(0, 1 + getRandomInteger(8)).join(""));
  return chunks;
}

function generateReplies(kind, hasReasoning) {
  const getRandomInteger = createRandom(1);
  return Array.from({ length: REPLY_COUNT }, (_, index) => {
    const splitText = (texts) => splitIntoChunks(texts[index % texts.length], getRandomInteger);
    const reasoning = hasReasoning ? ["<think>", ...splitText(TEXTS.reasoning), "</think>"] : [];
    const chunks = [...reasoning, ...splitText(TEXTS[kind])];
    const parts = [
      { type: "text-start", id: "0" },
      ...chunks.map((delta) => ({ type: "text-delta", id: "0", delta })),
      { type: "text-end", id: "0" },
      { type: "finish", finishReason: { unified: "stop" }, usage: {} },
    ];
    return { chunks, parts };
  });
}

/** Returns the function that the peer passes to `new TransformStream`, so that no stream overhead is timed. */
async function capturePeerTransform() {
  const { TransformStream } = globalThis;
  globalThis.TransformStream = function captureTransformer(transformer) {
    return transformer;
  };
  const doStream = async () => ({ stream: { pipeThrough: (transformer) => transformer } });
  const { stream: transformer } = await peerMiddleware.wrapStream({ doStream });
  globalThis.TransformStream = TransformStream;
  return transformer.transform;
}

const PEER_CONTROLLER = { enqueue: (part) => void (outputLength += part.delta?.length ?? 0) };

// Each function below returns the milliseconds for `replies`.

async function timePeerTransform(replies) {
  const transforms = [];
  while (transforms.length < replies.length) transforms.push(await capturePeerTransform());
  const startTime = performance.now();
  replies.forEach(({ parts }, index) => {
    const transform = transforms[index];
    for (const part of parts) transform(part, PEER_CONTROLLER);
  });
  return performance.now() - startTime;
}

function pushChunks(turn, chunks) {
  for (const chunk of chunks) outputLength += turn.push(chunk).length;
}

function timePush(replies) {
  const turns = replies.map(() => guard.startTurn());
  const startTime = performance.now();
  replies.forEach(({ chunks }, index) => pushChunks(turns[index], chunks));
  const duration = performance.now() - startTime;
  for (const turn of turns) turn.finish("stop");
  return duration;
}

function timeWholeTurn(replies) {
  const startTime = performance.now();
  for (const { chunks } of replies) {
    const turn = guard.startTurn();
    pushChunks(turn, chunks);
    outputLength += turn.finish("stop").released.length;
  }
  return performance.now() - startTime;
}

async function timeMiddleware(middleware, replies) {
  const startTime = performance.now();
  for (const { parts } of replies) {
    let index = 0;
    const pull = (controller) => (index < parts.length ? controller.enqueue(parts[index++]) : controller.close());
    const model = { specificationVersion: "v3", doStream: async () => ({ stream: new ReadableStream({ pull }) }) };
    const { stream } = await wrapLanguageModel({ model, middleware }).doStream({ prompt: PROMPT });
    const reader = stream.getReader();
    for (let result; !(result = await reader.read()).done;) outputLength += result.value.delta?.length ?? 0;
  }
  return performance.now() - startTime;
}

/** Runs `timers` alternately, and returns the nanoseconds per chunk of each from its fastest run of each batch. */
async function measureTimers(replies, repetitionCount, timers) {
  const minimums = timers.map(() => Array(REPLY_COUNT / BATCH_SIZE).fill(Infinity));
  for (let repetition = 0; repetition < repetitionCount; repetition++) {
    for (const [timerIndex, timer] of timers.entries()) {
      const durations = minimums[timerIndex];
      for (let batch = 0; batch < durations.length; batch++) {
        const duration = await timer(replies.slice(batch * BATCH_SIZE, (batch + 1) * BATCH_SIZE));
        durations[batch] = Math.min(durations[batch], duration);
      }
    }
  }
  const chunkCount = replies.reduce((sum, { chunks }) => sum + chunks.length, 0);
  return minimums.map((durations) => (durations.reduce((sum, duration) => sum + duration) * 1e6) / chunkCount);
}

function formatRatio(duration, peerDuration) {
  return `${(duration / peerDuration).toFixed(2)} (${duration.toFixed(0)} / ${peerDuration.toFixed(0)} ns)`;
}

const rows = {};
for (const kind of ["english", "chinese", "markdown"]) {
  for (const hasReasoning of [false, true]) {
    const replies = generateReplies(kind, hasReasoning);
    const [push, wholeTurn, transform] = await measureTimers(replies, 20, [timePush, timeWholeTurn, timePeerTransform]);
    const middlewareTimers = [guardMiddleware, peerMiddleware].map((one) => timeMiddleware.bind(undefined, one));
    rows[kind + (hasReasoning ? " + reasoning" : "")] = {
      "push (target 0.5)": formatRatio(push, transform),
      "push with startTurn and finish": formatRatio(wholeTurn, transform),
      "createMiddleware (target 1.0)": formatRatio(...(await measureTimers(replies, 5, middlewareTimers))),
    };
  }
}
console.table(rows);
console.log(`Node.js ${process.version}; ${outputLength} UTF-16 units of output`);
