// Type-checked against the packed package by `package.test.js`; never run.

import { type ModelMessage, streamText, wrapLanguageModel } from "ai";
import { Guard, type Outcome, serveAdapter } from "echoguard";
import { createMiddleware } from "echoguard/ai";

declare const provider: Parameters<typeof wrapLanguageModel>[0]["model"];
declare const history: ModelMessage[];
declare function saveOutcome(outcome: Outcome): void;

const guard = new Guard();
const model = wrapLanguageModel({ model: provider, middleware: createMiddleware(guard, { onFinish: saveOutcome }) });
const view = guard.view(history, { budget: 6000 });
streamText({ model, messages: view.messages }).textStream.pipeThrough(view.startTurn().createTransformStream());

await serveAdapter(guard);
await serveAdapter({ view: (messages) => messages }, { capabilities: ["view"] });

// @ts-expect-error: "done" is no ending.
view.startTurn().finish("done");
