// The protocol's `turn` and `view` operations.

import { sendRequest } from "../runtime.js";
import { Snapshot } from "../snapshot.js";
import { convertSpans } from "../spans.js";
import type { Ending, HistoryTurnOptions, ViewOptions } from "../types.js";
import type { AdapterGuard, AdapterOutcome, AdapterTurn, AdapterView } from "./types.js";

export interface TurnRequest extends HistoryTurnOptions {
  events: (string | { event: "tool" | "retry" })[];
  end: Ending;
}

export interface ViewRequest extends ViewOptions {
  messages: object[];
}

async function createView(guard: AdapterGuard, { messages, ...options }: ViewRequest): Promise<AdapterView> {
  if (!guard.view) throw new TypeError("the guard has no `view` method");
  const view = await guard.view(messages, options);
  return Array.isArray(view) ? { messages: view } : view;
}

async function startTurn(guard: AdapterGuard, options: HistoryTurnOptions): Promise<AdapterTurn> {
  if (guard.startTurn) return guard.startTurn(options);
  const { messages = [], reasoning, ...viewOptions } = options;
  const view = await createView(guard, { messages: [...messages], ...viewOptions });
  if (!view.startTurn) throw new TypeError("neither the guard nor its view has a `startTurn` method");
  return view.startTurn({ reasoning });
}

async function finishTurn(turn: AdapterTurn, ending: Ending): Promise<AdapterOutcome> {
  const outcome = await turn.finish(ending);
  return typeof outcome === "string" ? { released: outcome } : outcome;
}

export async function handleTurn(guard: AdapterGuard, { events, end, ...options }: TurnRequest): Promise<object> {
  let turn = await startTurn(guard, options);
  let isRestarted = false;
  const released: string[] = [];
  for (const event of events) {
    if (typeof event === "string") {
      released.push(await turn.push(event));
    } else if (event.event === "tool" && turn.tool) {
      released.push(await turn.tool());
    } else if (event.event === "retry" && turn.retry) {
      await turn.retry();
      released.push("");
    } else {
      released.push((await finishTurn(turn, event.event === "tool" ? "stop" : "cancel")).released);
      turn = await startTurn(guard, options);
      isRestarted = true;
    }
  }
  const { saved, status, findings, ...outcome } = await finishTurn(turn, end);
  released.push(outcome.released);
  // After a restart, the outcome covers only the last round.
  if (isRestarted) return { released };
  const text = events.filter((event) => typeof event === "string").join("");
  return { released, saved, status, findings: findings && convertSpans(findings, [text], "character") };
}

export async function handleView(guard: AdapterGuard, request: ViewRequest): Promise<object> {
  // Taken first, because the guard under test may change its input.
  const history = new Snapshot("messages", request.messages).json;
  const view = await createView(guard, request);
  const getTexts = () => sendRequest(JSON.stringify({ getTexts: { messages: history } })) as string[];
  return {
    messages: view.messages,
    granted: view.granted,
    findings: view.findings && convertSpans(view.findings, getTexts(), "character"),
    dropped_rounds: view.droppedRounds,
    summarised_rounds: view.summarisedRounds,
    checkpoint_due: view.checkpointDue,
  };
}
