import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

/** Serves the guard that the source text `guardArguments` gives, and returns the reply lines. */
function runAdapter(guardArguments, requests) {
  const program = `import { Guard, serveAdapter } from "echoguard"; await serveAdapter(${guardArguments});`;
  const input = requests.map((request) => (typeof request === "string" ? request : JSON.stringify(request)));
  const options = { input: input.join("\r\n"), encoding: "utf8", cwd: new URL("..", import.meta.url) };
  return execFileSync(process.execPath, ["--input-type=module", "--eval", program], options).trimEnd().split("\n");
}

function getReplies(guardArguments, requests) {
  return runAdapter(guardArguments, requests).map((line) => JSON.parse(line));
}

test("serves an async guard that has only push and finish", () => {
  const guard = `{ startTurn() {
    let text = "";
    return { push: async (chunk) => ((text += chunk), ""), finish: async (end) => (end === "stop" ? text : "") };
  } }`;
  const events = ["a", { event: "tool" }, "b", { event: "retry" }, "c\u2028"];
  const replies = getReplies(`${guard}, { name: "mine", capabilities: ["chain"] }`, [
    { id: 0, op: "hello", protocol: 1 },
    { id: 1, op: "turn", events, end: "stop" },
  ]);
  assert.deepEqual(replies, [
    { id: 0, protocol: 1, name: "mine", capabilities: ["chain"] },
    { id: 1, released: ["", "a", "", "", "", "c\u2028"] },
  ]);
});

test("starts a turn from the view, and converts spans to characters", () => {
  const [reply] = getReplies("{ view: (...args) => new Guard().view(...args) }", [
    { id: 1, op: "turn", events: ["<think>\ud83d", "\ude0a</think>Hi"], end: "stop" },
  ]);
  assert.deepEqual(reply.findings, [{ rule: "reasoning", span: [0, 16] }]);
});

test("does not round integers", () => {
  const messages = '[{"role":"user","content":"\\"12345678901234567890\\\\","seed":-12345678901234567890123}]';
  const lines = runAdapter("{ view: (messages) => messages }", [`{"id":1,"op":"view","messages":${messages}}`]);
  assert.deepEqual(lines, [`{"id":1,"messages":${messages}}`]);
});

test("answers a bad line or an exception with an error, and goes on", () => {
  const requests = ["nonsense", "", { id: 1, op: "sing" }, { id: 2, op: "view", messages: [] }, { id: 3, op: "hello" }];
  const replies = getReplies('{ view() { throw new RangeError("no history"); } }', requests);
  assert.deepEqual(
    replies.map(({ id, error }) => [id, error?.split(":")[0]]),
    [
      [null, "SyntaxError"],
      [1, "TypeError"],
      [2, "RangeError"],
      [3, undefined],
    ],
  );
});
