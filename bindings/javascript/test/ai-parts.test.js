// Sequences of parts that the OpenAI-compatible provider does not produce.

import assert from "node:assert/strict";
import { test } from "node:test";

import { wrapLanguageModel } from "ai";
import { Guard } from "echoguard";
import { createMiddleware } from "echoguard/ai";

import { collectStream, SECOND_COMMENT, SHOWN_CHAIN } from "./support/texts.js";

const FINISH = { type: "finish", finishReason: { unified: "stop" } };
const CALL = { type: "tool-call", toolCallId: "1", toolName: "look", input: "{}" };
const REASONING = { type: "reasoning-start", id: "r" };
const ERROR = { type: "error", error: "invalid chunk" };
const RAW = { type: "raw" };

const createStart = (id) => ({ type: "text-start", id });
const createDelta = (id, delta) => ({ type: "text-delta", id, delta });
const createEnd = (id) => ({ type: "text-end", id });

function createBlock(id, ...deltas) {
  return [createStart(id), ...deltas.map((delta) => createDelta(id, delta)), createEnd(id)];
}

function wrapModel(model, options) {
  return wrapLanguageModel({ model, middleware: createMiddleware(new Guard(), options) });
}

async function openStream(stream, options) {
  return (await wrapModel({ doStream: async () => ({ stream }) }, options).doStream({ prompt: [] })).stream;
}

const signedDelta = { ...createDelta("a", "<think>"), providerMetadata: { test: { signature: "s" } } };

for (const [name, parts, expectedParts, options] of [
  [
    "releases held text inside its block",
    [...createBlock("a", "a <thi"), FINISH],
    [...createBlock("a", "a ", "<thi"), FINISH],
  ],
  [
    "does so across a raw part",
    [...createBlock("a", "<thi"), RAW, FINISH],
    [createStart("a"), RAW, createDelta("a", "<thi"), createEnd("a"), FINISH],
  ],
  [
    "opens a block for held text whose own is closed",
    [...createBlock("a", "<thi"), REASONING, FINISH],
    [...createBlock("a"), REASONING, ...createBlock("echoguard-released", "<thi"), FINISH],
  ],
  [
    "finds a chain across blocks",
    [...createBlock("a", SHOWN_CHAIN), ...createBlock("b", SECOND_COMMENT), FINISH],
    [...createBlock("a", SHOWN_CHAIN), ...createBlock("b"), FINISH],
  ],
  [
    "starts a new round after a tool call",
    [...createBlock("a", SHOWN_CHAIN), CALL, ...createBlock("b", SECOND_COMMENT), FINISH],
    [...createBlock("a", SHOWN_CHAIN), CALL, ...createBlock("b", SECOND_COMMENT), FINISH],
  ],
  [
    "opens implicit reasoning only once",
    [...createBlock("a", "plan</think>One."), CALL, ...createBlock("b", "Two."), FINISH],
    [...createBlock("a", "One."), CALL, ...createBlock("b", "Two."), FINISH],
    { reasoning: "implicit" },
  ],
  [
    "keeps the metadata of a dropped delta",
    [createStart("a"), signedDelta, createDelta("a", "x</think>"), createEnd("a"), FINISH],
    [createStart("a"), { ...signedDelta, delta: "" }, createEnd("a"), FINISH],
  ],
  [
    "loses no text if the response recovers from an error",
    [createStart("a"), ERROR, createDelta("a", "<thi"), createEnd("a"), FINISH],
    [createStart("a"), ERROR, createDelta("a", "<thi"), createEnd("a"), FINISH],
  ],
  [
    "releases nothing at a tool call after an error",
    [createStart("a"), createDelta("a", "<thi"), ERROR, createEnd("a"), CALL, FINISH],
    [createStart("a"), ERROR, createEnd("a"), CALL, FINISH],
  ],
  ["releases held text of a closed block without finish", createBlock("a", "<thi"), createBlock("a", "<thi")],
  ["releases no held text of an open block without finish", createBlock("a", "<thi").slice(0, 2), [createStart("a")]],
]) {
  test(name, async () => {
    assert.deepEqual(await collectStream(await openStream(ReadableStream.from(parts), options)), expectedParts);
  });
}

for (const [finishReason, expectedStatus] of [
  [{ unified: "length" }, "truncated"],
  [{ unified: "content-filter" }, "failed"],
  [{ unified: "other", raw: "pause_turn" }, "complete"],
  [{ unified: "other" }, "failed"],
]) {
  test(`has the status ${expectedStatus} after ${JSON.stringify(finishReason)}`, async () => {
    const statuses = [];
    const source = ReadableStream.from([{ type: "finish", finishReason }]);
    await collectStream(await openStream(source, { onFinish: ({ status }) => statuses.push(status) }));
    assert.deepEqual(statuses, [expectedStatus]);
  });
}

test("cancels the source and reports one outcome when the reader cancels during a read", async () => {
  const [statuses, reasons] = [[], []];
  const source = new ReadableStream({
    start: (controller) => controller.enqueue(createDelta("a", "a <thi")),
    cancel: (reason) => void reasons.push(reason),
  });
  const reader = (await openStream(source, { onFinish: ({ status }) => statuses.push(status) })).getReader();
  assert.equal((await reader.read()).value.delta, "a ");
  const pendingRead = reader.read();
  await reader.cancel("closed");
  assert.deepEqual([(await pendingRead).done, statuses, reasons], [true, ["cancelled"], ["closed"]]);
});

test("fails the stream with an exception of onFinish", async () => {
  const onFinish = () => Promise.reject(new Error("database is down"));
  await assert.rejects(
    collectStream(await openStream(ReadableStream.from([FINISH]), { onFinish })),
    /database is down/,
  );
});

test("filters the text parts of a whole response, and no others", async () => {
  const createText = (text) => ({ type: "text", text });
  const reasoning = { type: "reasoning", text: "<think>" };
  const content = [reasoning, createText("<think>x</think>"), createText("a <thi"), CALL, CALL, createText("b <thi")];
  const outcomes = [];
  const doGenerate = async () => ({ content, finishReason: FINISH.finishReason });
  const result = await wrapModel({ doGenerate }, { onFinish: ({ saved }) => outcomes.push(saved) }).doGenerate({
    prompt: [],
  });
  assert.deepEqual(result.content, content.toSpliced(1, 1));
  assert.deepEqual(outcomes, [["a <thi", "b <thi"]]);
});
