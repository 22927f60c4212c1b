import { checkChoice, checkOptions, createTypeError } from "./arguments.js";
import { callExport, callForText, pushChunk, pushShortChunk, turnSlots } from "./runtime.js";
import { Handle } from "./slots.js";
import { convertSpans } from "./spans.js";
import type { Ending, Outcome, Reasoning } from "./types.js";

/** In the order of `ENDINGS` in `rust/lib.rs`. */
const ENDINGS: readonly Ending[] = ["stop", "length", "cancel", "error"];
export const REASONING_MODES: readonly Reasoning[] = ["tagged", "implicit"];

/** A chunk with no unpaired surrogate, or the function that ends a round. */
type TurnEvent = string | ((turnSlot: number) => unknown);

function endRoundAtTool(turnSlot: number): string {
  return callForText((exports) => exports.end_round_at_tool(turnSlot));
}

function retryRound(turnSlot: number): void {
  callExport((exports) => exports.retry_round(turnSlot));
}

export interface TransformOptions {
  /** Receives the outcome before the readable side closes. */
  onFinish?: ((outcome: Outcome) => unknown) | undefined;
}

/** Filters one reply as it arrives, and collects the text to save. */
export class Turn {
  /** `undefined` once the turn has finished. */
  #handle: Handle | undefined;
  /** The input so far, from which an evicted turn is recreated. */
  readonly #events: TurnEvent[] = [];
  /** The high surrogate that ended the last chunk, or `""`. */
  #pendingSurrogate = "";

  /** @internal */
  constructor(grant: Handle, reasoning: Reasoning = "tagged") {
    checkChoice("reasoning", reasoning, REASONING_MODES);
    this.#handle = new Handle(turnSlots, (turnSlot) => {
      const grantSlot = grant.getIndex();
      callExport((exports) => exports.start_turn(turnSlot, grantSlot, reasoning === "implicit"));
      for (const event of this.#events) {
        if (typeof event === "string") pushChunk(turnSlot, event);
        else event(turnSlot);
      }
    });
  }

  /** Consumes `chunk`, which may end inside a surrogate pair, and returns the text to show now. */
  push(chunk: string): string {
    if (typeof chunk !== "string") throw createTypeError("chunk", "a string", chunk);
    const released = this.#pendingSurrogate === "" ? pushShortChunk(this.#getSlot(), chunk) : undefined;
    if (released === undefined) return this.#pushText(this.#pendingSurrogate + chunk, false);
    this.#events.push(chunk);
    return released;
  }

  /** Ends the round at a tool call, and returns the text that this releases. */
  tool(): string {
    const released = this.#flushSurrogate() + endRoundAtTool(this.#getSlot());
    this.#events.push(endRoundAtTool);
    return released;
  }

  /** Discards the current round. The app must discard what it has shown of it. */
  retry(): void {
    // The surrogate counts toward the spans of later rounds.
    this.#flushSurrogate();
    retryRound(this.#getSlot());
    this.#events.push(retryRound);
  }

  /** Whether a `stop` pattern has matched in this round, or the text so far ends inside a loop. */
  get shouldCancel(): boolean {
    const turnSlot = this.#handle?.getIndex();
    return turnSlot !== undefined && callExport((exports) => exports.should_cancel(turnSlot)) !== 0;
  }

  /** Whether a `stop` pattern has matched, so that the rest of this round is dropped. */
  get isStopped(): boolean {
    const turnSlot = this.#handle?.getIndex();
    return turnSlot !== undefined && callExport((exports) => exports.is_stopped(turnSlot)) !== 0;
  }

  /** Ends the turn. Any later call of a method throws. */
  finish(ending: Ending = "stop"): Outcome {
    checkChoice("ending", ending, ENDINGS);
    const flushed = ending === "stop" || ending === "length" ? this.#flushSurrogate() : "";
    const turnSlot = this.#getSlot();
    const json = callForText((exports) => exports.finish_turn(turnSlot, ENDINGS.indexOf(ending)));
    this.#handle?.releaseSlot();
    this.#handle = undefined;
    const outcome = JSON.parse(json) as Outcome;
    outcome.released = flushed + outcome.released;
    if (outcome.findings.length > 0) {
      const input = this.#events.filter((event) => typeof event === "string").join("");
      outcome.findings = convertSpans(outcome.findings, [input], "utf16");
    }
    this.#events.length = 0;
    return outcome;
  }

  /**
   * A stream from chunks to the text to show. It finishes the turn with `"stop"` when its input closes, or at a `stop`
   * pattern, where it also cancels the source. After an error or a cancel, it leaves `finish` to the caller.
   */
  createTransformStream(options: TransformOptions = {}): TransformStream<string, string> {
    checkOptions(options, ["onFinish"]);
    const finishStream = async (controller: TransformStreamDefaultController<string>): Promise<void> => {
      const outcome = this.finish("stop");
      if (outcome.released) controller.enqueue(outcome.released);
      await options.onFinish?.(outcome);
    };
    return new TransformStream({
      transform: (chunk, controller) => {
        const released = this.push(chunk);
        if (released) controller.enqueue(released);
        return this.isStopped ? finishStream(controller).then(() => controller.terminate()) : undefined;
      },
      flush: finishStream,
    });
  }

  /** Holds a final high surrogate unless `isRoundEnd`, and replaces each unpaired one with U+FFFD. */
  #pushText(text: string, isRoundEnd: boolean): string {
    const isSplit = !isRoundEnd && (text.charCodeAt(text.length - 1) & 0xfc00) === 0xd800;
    const chunk = (isSplit ? text.slice(0, -1) : text).toWellFormed();
    const released = pushChunk(this.#getSlot(), chunk);
    this.#events.push(chunk);
    this.#pendingSurrogate = isSplit ? text.slice(-1) : "";
    return released;
  }

  #flushSurrogate(): string {
    return this.#pendingSurrogate && this.#pushText(this.#pendingSurrogate, true);
  }

  #getSlot(): number {
    if (this.#handle === undefined) throw new TypeError("the turn has finished; start a new one for each reply");
    return this.#handle.getIndex();
  }
}
