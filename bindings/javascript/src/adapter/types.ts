// The subset of `Guard`'s interface that a guard under test implements. Each method may be async.

import type { Ending, Finding, HistoryTurnOptions, Status, TurnOptions, ViewOptions } from "../types.js";

type Awaitable<Result> = Result | PromiseLike<Result>;

export interface AdapterOutcome {
  released: string;
  saved?: string[];
  status?: Status;
  findings?: Partial<Finding>[];
}

export interface AdapterTurn {
  push(chunk: string): Awaitable<string>;
  /** Without it, a tool boundary finishes the turn with `"stop"` and starts another. */
  tool?(): Awaitable<string>;
  /** Without it, a retry finishes the turn with `"cancel"` and starts another. */
  retry?(): Awaitable<void>;
  /** Returns the outcome, or only the released text. */
  finish(ending: Ending): Awaitable<AdapterOutcome | string>;
}

export interface AdapterView {
  messages: readonly object[];
  granted?: number[];
  findings?: Partial<Finding>[];
  droppedRounds?: number;
  summarisedRounds?: number;
  checkpointDue?: boolean;
  startTurn?(options: TurnOptions): Awaitable<AdapterTurn>;
}

export interface AdapterGuard {
  /** Returns the view, or only its messages. */
  view?(messages: object[], options: ViewOptions): Awaitable<AdapterView | object[]>;
  /** Without it, a turn starts from `view`. */
  startTurn?(options: HistoryTurnOptions): Awaitable<AdapterTurn>;
}
