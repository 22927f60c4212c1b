import assert from "node:assert/strict";
import { test } from "node:test";

import { Guard, serveAdapter } from "echoguard";
import { createMiddleware } from "echoguard/ai";

import { buildHistory, STOP_PROFILE } from "./support/texts.js";

const guard = new Guard();

function createFinishedTurn() {
  const turn = guard.startTurn();
  turn.finish();
  return turn;
}

function createNestedMessage(depth) {
  let data = [];
  for (let level = 1; level < depth; level++) data = [data];
  return { role: "user", content: "Hi", data };
}

const circularMessage = { role: "user", content: "Hi" };
circularMessage.parent = circularMessage;

for (const [name, action, message] of [
  ["a profile that is no object", () => new Guard(7), /`profile` must be an object or JSON text, not 7/],
  ["a profile that is no JSON", () => new Guard("profile.json"), /invalid profile: .* line 1 column 1/],
  ["an unknown profile field", () => new Guard({ ...STOP_PROFILE, marker: [] }), /unknown field `marker`/],
  [
    "an invalid regex",
    () => new Guard({ ...STOP_PROFILE, patterns: [{ name: "open", regex: "(", action: "stop" }] }),
    /open/,
  ],
  ["an unknown guard option", () => new Guard(null, { enable: false }), /unknown option `enable`/],
  ["a string for a boolean", () => new Guard(null, { enabled: "false" }), /`enabled` must be one of true, false/],
  ["a history that is no array", () => guard.view({}), /`messages` must be an array/],
  ["a message without a role", () => guard.view([...buildHistory(), undefined]), /message 3 is not an object/],
  ["a circular message", () => guard.view([circularMessage]), /`messages` is circular/],
  ["a message that nests too deeply", () => guard.view([createNestedMessage(124)]), /more than 125 levels/],
  ["an unknown view option", () => guard.view([], { qoute: [] }), /unknown option `qoute`/],
  ["a negative budget", () => guard.view([], { budget: -1 }), /budget: invalid value/],
  ["a budget that is NaN", () => guard.view([], { budget: NaN }), /budget: invalid type/],
  ["a quote of a user message", () => guard.view(buildHistory(), { quote: [0] }), /not an assistant message/],
  ["an unknown reasoning mode", () => guard.startTurn({ reasoning: "on" }), /`reasoning` must be one of/],
  ["a chunk that is no string", () => guard.startTurn().push(new Uint8Array(1)), /a string, not Uint8Array/],
  ["an unknown ending", () => guard.startTurn().finish("done"), /`ending` must be one of .* not "done"/],
  ["a push after finish", () => createFinishedTurn().push("a"), /the turn has finished/],
  ["a second finish", () => createFinishedTurn().finish(), /the turn has finished/],
  ["a middleware without a guard", () => createMiddleware(), /`guard` must be a Guard/],
  ["an adapter without a guard", () => serveAdapter({}), /`guard` must be an object with/],
  ["an unknown capability", () => serveAdapter(guard, { capabilities: ["veiw"] }), /veiw/],
]) {
  test(`throws a TypeError for ${name}, and keeps working`, async () => {
    const turn = guard.startTurn();
    turn.push("<think>a");
    await assert.rejects(async () => action(), { name: "TypeError", message });
    assert.equal(turn.push("</think>Hi"), "Hi");
  });
}

test("accepts a message at the nesting limit", () => {
  const message = createNestedMessage(123);
  assert.equal(guard.view([message]).messages[0], message);
});

test("refuses a chunk past the length limit", () => {
  assert.throws(() => guard.startTurn().push("a".repeat(2 ** 27 + 1)), { name: "RangeError", message: /`chunk`/ });
});
