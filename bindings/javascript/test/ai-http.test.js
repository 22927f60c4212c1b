// The real `ai` package and its OpenAI-compatible provider, against a loopback server.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { json as readJson } from "node:stream/consumers";
import { test } from "node:test";

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { generateText, jsonSchema, streamText, wrapLanguageModel } from "ai";
import { Guard } from "echoguard";
import { createMiddleware } from "echoguard/ai";

import { startServer } from "./support/server.js";
import { buildHistory, CHAIN, CLEANED_CHAIN, collectStream, SHOWN_CHAIN, STOP_PROFILE } from "./support/texts.js";

const SNAPSHOTS = new URL("../../../snapshots/", import.meta.url);

function readSnapshot(path) {
  return readFileSync(new URL(path, SNAPSHOTS), "utf8");
}

function formatEvent(delta, finishReason = null, fields = {}) {
  return `data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason: finishReason }], ...fields })}\n\n`;
}

/** Returns a guarded model whose server calls `writeResponse`, with the request bodies and outcomes so far. */
async function createModel(context, writeResponse, { profile, ...options } = {}) {
  const [requests, outcomes] = [[], []];
  const baseURL = await startServer(context, async (request, response) => {
    const body = await readJson(request);
    requests.push(body);
    response.setHeader("content-type", body.stream ? "text/event-stream" : "application/json");
    writeResponse(response, body);
  });
  const middleware = createMiddleware(new Guard(profile), {
    onFinish: (outcome) => outcomes.push(outcome),
    ...options,
  });
  const model = wrapLanguageModel({ model: createOpenAICompatible({ name: "test", baseURL })("test"), middleware });
  return { model, requests, outcomes };
}

function writeWholeReply(response, content, finishReason = "stop") {
  response.end(JSON.stringify({ choices: [{ message: { role: "assistant", content }, finish_reason: finishReason }] }));
}

const recordingNames = readdirSync(new URL("recordings/", SNAPSHOTS))
  .filter((name) => name.endsWith(".sse"))
  .map((name) => name.slice(0, -".sse".length));
assert.ok(recordingNames.length > 0);

for (const name of recordingNames) {
  test(`shows the text in the snapshot of ${name}, streamed and whole`, async (context) => {
    const recording = readSnapshot(`recordings/${name}.sse`);
    const choices = Array.from(recording.matchAll(/^data: (\{.*)/gm), ([, json]) => JSON.parse(json).choices[0]);
    const text = choices.map(({ delta }) => delta.content ?? "").join("");
    const { model, requests, outcomes } = await createModel(context, (response, { stream }) =>
      stream ? response.end(recording) : writeWholeReply(response, text, choices.at(-1).finish_reason),
    );
    const snapshot = readSnapshot(`${name}.snap`);
    const expectedText = JSON.parse(snapshot.match(/^shown: (.*)/m)[1]);
    const expectedStatus = snapshot.match(/^status: (.*)/m)[1].toLowerCase();
    const { messages } = JSON.parse(readSnapshot(`recordings/${name}.request.json`));
    const settings = { model, messages, allowSystemInMessages: true };

    assert.equal((await collectStream(streamText(settings).textStream)).join(""), expectedText);
    assert.equal((await generateText(settings)).text, expectedText);
    assert.deepEqual(
      outcomes.map(({ status }) => status),
      [expectedStatus, expectedStatus],
    );
    for (const request of requests) {
      assert.equal(request.messages.length, messages.length);
      assert.doesNotMatch(
        JSON.stringify(request.messages.filter(({ role }) => role === "assistant")),
        /Screen comment/,
      );
    }
  });
}

test("sends binary images and the cleaned history, and leaves the caller's messages unchanged", async (context) => {
  const views = [];
  const { model, requests } = await createModel(context, (response) => writeWholeReply(response, CHAIN), {
    viewOptions: () => ({ summary: { text: "They met.", rounds: 0 } }),
    onView: (view) => views.push(view),
  });
  const image = { type: "image", image: new Uint8Array([1, 2, 3]), mediaType: "image/png" };
  const messages = buildHistory(CHAIN, [{ type: "text", text: "Look" }, image]);
  const storedMessages = structuredClone(messages);
  assert.equal((await generateText({ model, messages })).text, SHOWN_CHAIN);
  assert.deepEqual(messages, storedMessages);
  assert.equal(requests[0].messages[1].content, CLEANED_CHAIN);
  assert.match(JSON.stringify(requests[0].messages[2]), /They met\./);
  assert.match(JSON.stringify(requests[0].messages[2]), /data:image\/png;base64,AQID/);
  assert.ok(views[0].findings.some(({ rule }) => rule === "chain"));
});

test("sends a message that the view adds", async (context) => {
  const viewOptions = { switched: { probes: ["get_state"] } };
  const { model, requests } = await createModel(context, (response) => writeWholeReply(response, "Ok"), {
    viewOptions,
  });
  const call = { toolCallId: "1", toolName: "look" };
  const messages = buildHistory([
    { type: "text", text: "Checking." },
    { type: "tool-call", ...call, input: {} },
  ]);
  messages[2] = { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: "ok" } }] };
  await generateText({ model, messages });
  assert.equal(requests[0].messages[2].role, "user");
  assert.match(requests[0].messages[2].content, /get_state/);
});

test("lets a requested quote through", async (context) => {
  const { model, requests } = await createModel(context, (response) =>
    response.end(formatEvent({ content: CHAIN }, "stop")),
  );
  const result = streamText({ model, messages: buildHistory(CHAIN, "Please repeat your last reply.") });
  assert.deepEqual([await result.text, requests[0].messages[1].content], [CHAIN, CHAIN]);
});

test("releases held text before a tool call, and passes the call and usage through", async (context) => {
  const call = { index: 0, id: "1", type: "function", function: { name: "look", arguments: '{"at":"<think>"}' } };
  const usage = { prompt_tokens: 3, completion_tokens: 4 };
  const events = formatEvent({ content: "a <thi" }) + formatEvent({ tool_calls: [call] }, "tool_calls", { usage });
  const { model, outcomes } = await createModel(context, (response) => response.end(events));
  const result = streamText({ model, prompt: "Hi", tools: { look: { inputSchema: jsonSchema({ type: "object" }) } } });
  const parts = await collectStream(result.fullStream);
  const textParts = parts.slice(
    0,
    parts.findIndex(({ type }) => type === "tool-input-start"),
  );
  assert.equal(textParts.map((part) => part.text ?? "").join(""), "a <thi");
  assert.deepEqual((await result.toolCalls)[0].input, { at: "<think>" });
  assert.deepEqual([(await result.usage).totalTokens, outcomes[0].saved], [7, ["a <thi"]]);
});

test("closes the response at a stop pattern", { timeout: 20_000 }, async (context) => {
  let closeEvent;
  const writeResponse = (response) => {
    closeEvent = once(response, "close");
    response.write(formatEvent({ content: "Hi.\nUser: hello" }));
  };
  const { model, outcomes } = await createModel(context, writeResponse, { profile: STOP_PROFILE });
  const result = streamText({ model, prompt: "Hi" });
  assert.deepEqual([await result.text, await result.finishReason, outcomes[0].status], ["Hi.\n", "stop", "cut"]);
  await closeEvent;
});

test("reads past a loop that is only reported", async (context) => {
  const texts = ["The tide is coming in again. ".repeat(10), "Done."];
  const events = formatEvent({ content: texts[0] }) + formatEvent({ content: texts[1] }, "stop");
  const { model, outcomes } = await createModel(context, (response) => response.end(events));
  assert.equal(await streamText({ model, prompt: "Hi" }).text, texts.join(""));
  assert.deepEqual(
    outcomes[0].findings.map(({ rule }) => rule),
    ["loop"],
  );
});

for (const [name, expectedStatus, interruptResponse] of [
  ["an abort", "cancelled", (_, abortController) => abortController.abort()],
  ["a lost connection", "failed", (response) => response.destroy()],
  ["an end without a finish reason", "failed", (response) => response.end()],
  ["an error event", "failed", (response) => response.end('data: {"error":{"message":"overloaded"}}\n\n')],
]) {
  test(`releases no held text after ${name}`, { timeout: 20_000 }, async (context) => {
    let openResponse, onFinish;
    const outcome = new Promise((resolve) => (onFinish = resolve));
    const writeResponse = (response) => (openResponse = response).write(formatEvent({ content: "a <thi" }));
    const { model } = await createModel(context, writeResponse, { onFinish });
    const abortController = new AbortController();
    const { textStream } = streamText({ model, prompt: "Hi", abortSignal: abortController.signal, onError() {} });
    const shown = [];
    const readText = async () => {
      for await (const text of textStream) if (shown.push(text) === 1) interruptResponse(openResponse, abortController);
    };
    await Promise.allSettled([readText()]);
    assert.deepEqual([shown, (await outcome).status], [["a "], expectedStatus]);
  });
}
