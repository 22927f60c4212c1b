import assert from "node:assert/strict";
import { test } from "node:test";

import { Guard } from "echoguard";

import { buildHistory, CHAIN, CLEANED_CHAIN, SECOND_COMMENT } from "./support/texts.js";

const guard = new Guard();

const NON_JSON_VALUES = {
  bytes: new Uint8Array([1, 2, 3]),
  buffer: Buffer.from("abc"),
  url: new URL("https://example.com/kite.png"),
  date: new Date(0),
  integer: 2n ** 80n,
  missing: undefined,
  notANumber: NaN,
  negativeZero: -0,
  float: 0.1 + 0.2,
  loneSurrogate: "\ud83d",
  map: new Map([[1, 2]]),
  callback: () => 1,
  list: [undefined, 1n],
  [Symbol("key")]: 1,
  ["__proto__"]: { isOwn: true },
};

function assertSameValues(actual) {
  for (const key of Reflect.ownKeys(NON_JSON_VALUES)) {
    assert.ok(Object.hasOwn(actual, key), String(key));
    assert.equal(actual[key], NON_JSON_VALUES[key]);
  }
}

test("returns the caller's own objects for unchanged messages, and changes none", () => {
  const history = buildHistory().map(Object.freeze);
  const { messages } = guard.view(Object.freeze(history));
  assert.deepEqual(messages, buildHistory(CLEANED_CHAIN));
  assert.deepEqual(
    messages.map((message) => history.indexOf(message)),
    [0, -1, 2],
  );
});

test("keeps values that JSON cannot represent in a changed message and its changed part", () => {
  const image = { type: "file", mediaType: "image/png", data: new Uint8Array(4) };
  const content = [{ type: "text", text: "<|im_end|>" }, { type: "text", text: CHAIN, ...NON_JSON_VALUES }, image];
  const history = buildHistory().with(1, { role: "assistant", content, ...NON_JSON_VALUES });
  const reply = guard.view(history).messages[1];
  assert.deepEqual(reply, { ...history[1], content: [{ ...content[1], text: CLEANED_CHAIN }, image] });
  assertSameValues(reply);
  assertSameValues(reply.content[0]);
  assert.equal(reply.content[1], image);
});

test("keeps them in an annotation whose offsets change", () => {
  const createAnnotation = (text) => ({
    type: "url_citation",
    start_index: CHAIN.indexOf(text),
    end_index: CHAIN.indexOf(text) + text.length,
    ...NON_JSON_VALUES,
  });
  const part = { type: "output_text", text: CHAIN, annotations: ["gull", "kite"].map(createAnnotation) };
  const [annotation, ...others] = guard.view(buildHistory([part])).messages[1].content[0].annotations;
  assert.deepEqual([CLEANED_CHAIN.slice(annotation.start_index, annotation.end_index), others], ["kite", []]);
  assertSameValues(annotation);
});

test("keeps them in a part that moves to another message", () => {
  const part = { type: "text", text: "Checking.", ...NON_JSON_VALUES };
  const call = { toolCallId: "1", toolName: "look" };
  const { messages } = guard.view(
    [
      { role: "user", content: "Hello" },
      { role: "assistant", content: [part, { type: "tool-call", ...call, input: {} }] },
      { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "text", value: "ok" } }] },
      { role: "assistant", content: [{ type: "text", text: "Done." }] },
      { role: "user", content: "Go on" },
    ],
    { switched: {} },
  );
  assert.deepEqual(messages[1].content, [part, { type: "text", text: "Done." }]);
  assert.equal(messages[1].content[0], part);
});

test("treats an undefined field as absent", () => {
  const message = { role: "assistant", content: undefined, tool_calls: undefined, dialog_source: undefined };
  const view = guard.view([message]);
  assert.deepEqual([view.messages[0] === message, view.findings], [true, []]);
});

test("reads a message through toJSON", () => {
  const createMessage = (content) => ({ toJSON: () => ({ role: "assistant", content, date: NON_JSON_VALUES.date }) });
  const history = [createMessage("Hello."), { role: "user", content: "Hi" }, createMessage(CHAIN)];
  const { messages } = guard.view(history);
  assert.equal(messages[0], history[0]);
  assert.deepEqual(messages[2], { role: "assistant", content: CLEANED_CHAIN, date: NON_JSON_VALUES.date });
});

test("counts a tool result toward the budget by its JSON text", () => {
  const value = { rows: [{ price: 1.5, date: new Date(0) }] };
  const call = { toolCallId: "1", toolName: "look" };
  const history = [
    { role: "user", content: "Hi" },
    { role: "assistant", content: [{ type: "tool-call", ...call, input: {} }] },
    { role: "tool", content: [{ type: "tool-result", ...call, output: { type: "json", value } }] },
    { role: "assistant", content: "Ok" },
    { role: "user", content: "Go on" },
  ];
  const length = `Hi${JSON.stringify(value)}Ok`.length;
  const countDroppedRounds = (budget) => guard.view(history, { budget }).droppedRounds;
  assert.deepEqual([length, length - 1].map(countDroppedRounds), [0, 1]);
});

test("replaces an old binary image with its caption", () => {
  const images = [1, 2].map((byte) => ({ type: "image", image: new Uint8Array([byte]) }));
  const history = buildHistory("Nice.", [images[1]]).with(0, { role: "user", content: [images[0]] });
  const { messages } = guard.view(history, { images: { depth: 2, captions: { 0: "A red kite." } } });
  assert.match(JSON.stringify(messages[0].content), /A red kite\./);
  assert.ok(!messages[0].content.includes(images[0]));
  assert.equal(messages[2], history[2]);
});

test("reports spans in UTF-16 units of the joined text parts", () => {
  const texts = ["😊😊", `𠮷. ${CHAIN}`];
  const { findings } = guard.view(buildHistory(texts.map((text) => ({ type: "text", text }))));
  const getText = (rule) => texts.join("\n").slice(...findings.find((finding) => finding.rule === rule).span);
  assert.deepEqual([getText("label").trim(), getText("chain").trim()], ["Screen comment:", SECOND_COMMENT]);
});

test("reports observations only on request", () => {
  const history = [{ role: "system", content: CHAIN }];
  const getRules = (options) => new Guard(undefined, options).view(history).findings.map(({ rule }) => rule);
  assert.deepEqual([getRules({}), getRules({ includeObservations: true })], [[], ["memory-chain"]]);
});
