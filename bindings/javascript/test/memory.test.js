// No test here yields to the event loop, so a finalizer could not make one pass.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Guard } from "echoguard";

import { callExport } from "../dist/runtime.js";
import { buildHistory, CHAIN, SHOWN_CHAIN } from "./support/texts.js";

/** A leak of 8 bytes in each of a million iterations exceeds this. */
const MAX_GROWTH_BYTES = 2 ** 21;

const guard = new Guard();
const history = [{ role: "user", content: "Hi" }];

function measureMemory() {
  globalThis.gc();
  return callExport((exports) => exports.memory.buffer.byteLength) + process.memoryUsage().heapUsed;
}

function createProfile(index) {
  return { format: 1, name: `profile ${index}`, markers: [`marker ${String.fromCharCode(97 + (index % 26))}`] };
}

function runFinishedTurn() {
  const turn = guard.startTurn();
  turn.push("Hi <thi");
  turn.finish("stop");
}

for (const [name, iterationCount, runIteration] of [
  ["finished turns", 1e6, runFinishedTurn],
  ["abandoned turns", 1e6, () => guard.startTurn().push("Hi <thi")],
  ["views whose turn never starts", 1e6, () => guard.view(history)],
  ["guards with one profile", 1e4, () => new Guard().startTurn()],
  ["guards with distinct profiles", 100, (index) => new Guard(createProfile(index))],
]) {
  test(`does not grow over ${iterationCount} ${name}`, () => {
    for (let index = -100; index < 0; index++) runIteration(index + iterationCount + 100);
    const initialBytes = measureMemory();
    for (let index = 0; index < iterationCount; index++) runIteration(index);
    const growthBytes = measureMemory() - initialBytes;
    assert.ok(growthBytes < MAX_GROWTH_BYTES, `grew by ${growthBytes} bytes`);
  });
}

function evictAllObjects() {
  for (let index = 0; index < 20; index++) new Guard(createProfile(index));
  for (let index = 0; index < 1000; index++) guard.view(history).startTurn();
}

function causeTrap() {
  assert.throws(() => callExport((exports) => exports.retry_round(1e6)), /WebAssembly module failed/);
}

for (const discardObjects of [evictAllObjects, causeTrap]) {
  test(`resumes a turn and a view after ${discardObjects.name}`, () => {
    const messages = buildHistory();
    const view = guard.view(messages, { quote: [1] });
    const turn = guard.startTurn();
    turn.push("One.");
    turn.tool();
    turn.push("Two.");
    turn.retry();
    const shown = turn.push(`${CHAIN.slice(0, -8)}\ud83d`);
    messages.length = 0;
    discardObjects();
    assert.equal(shown + turn.push("\ude0a lunch."), SHOWN_CHAIN);
    assert.deepEqual(turn.finish().saved, ["One.", SHOWN_CHAIN]);
    const grantedTurn = view.startTurn();
    assert.equal(grantedTurn.push(CHAIN) + grantedTurn.finish().released, CHAIN);
  });
}

test("keeps many concurrent turns apart", () => {
  const turns = Array.from({ length: 5000 }, () => guard.view(history).startTurn());
  for (const chunk of ["<think>", "plan", "</think>"]) for (const turn of turns) turn.push(chunk);
  turns.forEach((turn, index) => turn.push(`Reply ${index}`));
  turns.forEach((turn, index) => assert.deepEqual(turn.finish().saved, [`Reply ${index}`]));
});
