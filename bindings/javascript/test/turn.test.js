import assert from "node:assert/strict";
import { test } from "node:test";

import { Guard } from "echoguard";

import { createRandom } from "./support/random.js";
import { buildHistory, CHAIN, collectStream, SECOND_COMMENT, SHOWN_CHAIN, STOP_PROFILE } from "./support/texts.js";

const guard = new Guard();

function runTurn(chunks, ending = "stop", turn = guard.startTurn()) {
  const released = chunks.map((chunk) => turn.push(chunk));
  const outcome = turn.finish(ending);
  return { ...outcome, pieces: [...released, outcome.released], shown: released.join("") + outcome.released };
}

test("cuts a chain after its first comment", () => {
  const { shown, saved, status } = runTurn([CHAIN], "stop", guard.view(buildHistory()).startTurn());
  assert.deepEqual({ shown, saved, status }, { shown: SHOWN_CHAIN, saved: [SHOWN_CHAIN], status: "cut" });
});

for (const [ending, released, status] of [
  ["stop", "<thi", "complete"],
  ["length", "<thi", "truncated"],
  ["cancel", "", "cancelled"],
  ["error", "", "failed"],
]) {
  test(`releases ${JSON.stringify(released)} of held text at the ending ${ending}`, () => {
    const result = runTurn(["a <thi"], ending);
    assert.deepEqual([result.pieces, result.status], [["a ", released], status]);
  });
}

test("gives the same text and UTF-16 spans at every pair of splits", () => {
  const block = "<think>😊 plan</think>";
  const text = `${block}😊𠮷 ${CHAIN}`;
  for (let first = 0; first <= text.length; first++) {
    for (let second = first; second <= Math.min(text.length, 32); second++) {
      const result = runTurn([text.slice(0, first), text.slice(first, second), text.slice(second)]);
      assert.equal(result.shown, `😊𠮷 ${SHOWN_CHAIN}`);
      assert.ok(result.pieces.every((piece) => piece.isWellFormed()));
      assert.deepEqual(
        result.findings.map(({ span }) => text.slice(...span)),
        [block, SECOND_COMMENT],
      );
    }
  }
});

test("replaces each unpaired surrogate with U+FFFD under every chunking", () => {
  const getRandomInteger = createRandom(1);
  const createChunk = () => Array.from({ length: getRandomInteger(4) }, () => "a\ud83d\ude0a"[getRandomInteger(3)]);
  for (let iteration = 0; iteration < 2000; iteration++) {
    const chunks = Array.from({ length: 4 }, () => createChunk().join(""));
    assert.equal(runTurn(chunks).shown, chunks.join("").toWellFormed());
  }
});

test("ends a pending surrogate with its round", () => {
  const turn = guard.startTurn();
  assert.deepEqual([turn.push("a\ud83d"), turn.tool(), turn.push("b\ud83d")], ["a", "\ufffd", "b"]);
  turn.retry();
  const { saved, findings } = runTurn(["<think>x</think>c"], "stop", turn);
  assert.deepEqual(saved, ["a\ufffd", "c"]);
  assert.deepEqual(findings, [{ rule: "reasoning", span: [4, 20] }]);
  assert.equal(runTurn(["a\ud83d"], "cancel").shown, "a");
});

test("encodes every UTF-16 unit, in short and in long chunks", () => {
  const turn = new Guard(null, { enabled: false }).startTurn();
  const chunks = Array.from({ length: 0x10000 }, (_, unit) => `${String.fromCharCode(unit)}.`);
  chunks.push("好".repeat(64), "好".repeat(65));
  assert.ok(runTurn(chunks, "stop", turn).saved[0] === chunks.join("").toWellFormed());
});

test("keeps U+FEFF at the start of released text", () => {
  assert.deepEqual(runTurn(["\ufeffa <thi", "s"]).pieces, ["\ufeffa ", "<this", ""]);
});

test("accepts a chunk that grows the memory, and small ones after it", () => {
  const text = Array.from({ length: 1e6 }, (_, index) => `w${index}`).join(" ");
  assert.ok(runTurn(["a ", text, " b"]).shown === `a ${text} b`);
});

test("starts inside reasoning if that is implicit", () => {
  assert.equal(runTurn(["plan</think>Hi"], "stop", guard.startTurn({ reasoning: "implicit" })).shown, "Hi");
});

test("applies the grant of the history, by wording or by index", () => {
  const turns = [
    guard.view(buildHistory(CHAIN, "Please repeat your last reply.")).startTurn(),
    guard.view(buildHistory(), { quote: [1] }).startTurn(),
    guard.startTurn({ messages: buildHistory(), quote: [1] }),
  ];
  for (const turn of turns) assert.equal(runTurn([CHAIN], "stop", turn).shown, CHAIN);
});

test("changes no text when it is disabled", () => {
  assert.equal(runTurn([CHAIN], "stop", new Guard(null, { enabled: false }).startTurn()).shown, CHAIN);
});

test("signals a cancel for a loop, and a stop only for a pattern", () => {
  const turn = new Guard(`\ufeff${JSON.stringify(STOP_PROFILE)}`).startTurn();
  assert.deepEqual([turn.shouldCancel, turn.isStopped], [false, false]);
  turn.push("The tide is coming in again. ".repeat(10));
  assert.deepEqual([turn.shouldCancel, turn.isStopped], [true, false]);
  turn.push("\nUser: hi");
  assert.deepEqual([turn.shouldCancel, turn.isStopped], [true, true]);
  assert.equal(turn.finish().findings.at(-1).name, "user-turn");
});

test("filters a TransformStream, and releases held text at its end", async () => {
  const outcomes = [];
  const transform = guard.startTurn().createTransformStream({ onFinish: (outcome) => outcomes.push(outcome.saved) });
  const source = ReadableStream.from(["<think>x</think>", "a\ud83d", "\ude0a <thi"]);
  assert.equal((await collectStream(source.pipeThrough(transform))).join(""), "a😊 <thi");
  assert.deepEqual(outcomes, [["a😊 <thi"]]);
});

test("releases nothing from a TransformStream whose source fails", async () => {
  const turn = guard.startTurn();
  const { readable, writable } = turn.createTransformStream();
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  void writer.write("a <thi");
  assert.equal((await reader.read()).value, "a ");
  await writer.abort(new Error("connection lost"));
  await assert.rejects(reader.read(), /connection lost/);
  assert.deepEqual(turn.finish("error").saved, ["a "]);
});

test("cancels the source of a TransformStream at a stop pattern", async () => {
  let source;
  const cancellation = new Promise((cancel) => {
    source = new ReadableStream({ start: (controller) => controller.enqueue("Hi.\nUser: hello"), cancel });
  });
  const transform = new Guard(STOP_PROFILE).startTurn().createTransformStream();
  assert.deepEqual(await collectStream(source.pipeThrough(transform)), ["Hi.\n"]);
  await cancellation;
});
