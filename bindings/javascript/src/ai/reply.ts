import type { Turn } from "../turn.js";
import type { Ending, Outcome, Reasoning } from "../types.js";
import type { GenerateResult } from "./types.js";

export function convertFinishReason({ unified }: GenerateResult["finishReason"]): Ending {
  if (unified === "content-filter") return "error";
  return unified === "length" || unified === "error" ? unified : "stop";
}

/** The turn of one model call. Its text parts are one text, as they are for the user. */
export class Reply {
  readonly #turn: Turn;
  readonly #hasToolBoundaries: boolean;
  #isAtToolBoundary = false;

  constructor(turn: Turn, reasoning: Reasoning | undefined) {
    this.#turn = turn;
    // A new round would start inside reasoning, but the chat template opens reasoning only once for each call.
    this.#hasToolBoundaries = reasoning !== "implicit";
  }

  get isStopped(): boolean {
    return this.#turn.isStopped;
  }

  pushText(text: string): string {
    if (text) this.#isAtToolBoundary = false;
    return this.#turn.push(text);
  }

  /** Returns the released text. Consecutive tool calls are one boundary. */
  endRoundAtTool(): string {
    if (this.#isAtToolBoundary || !this.#hasToolBoundaries) return "";
    this.#isAtToolBoundary = true;
    return this.#turn.tool();
  }

  finishTurn(ending: Ending): Outcome {
    return this.#turn.finish(ending);
  }
}
