import type { Ending, Outcome } from "../types.js";
import { convertFinishReason, type Reply } from "./reply.js";
import type { StreamPart } from "./types.js";

/** The id of the text block for released text whose own block has been closed. */
const RELEASED_BLOCK_ID = "echoguard-released";

/** The provider reports usage only at the end of a response, so it is unknown after a `stop` pattern. */
function createStopPart(): StreamPart {
  return {
    type: "finish",
    finishReason: { unified: "stop", raw: undefined },
    usage: {
      inputTokens: { total: undefined, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: undefined, text: undefined, reasoning: undefined },
    },
  };
}

/** Filters the text deltas of a streamed response, and passes every other part through. */
export class PartFilter {
  /** The filtered parts that the caller has not taken yet. */
  readonly output: StreamPart[] = [];
  /** Set once the turn has finished. */
  outcome: Outcome | undefined;
  /** A `stop` pattern ended the response, so the caller must cancel the source. */
  isStopped = false;
  readonly #reply: Reply;
  readonly #openTextIds = new Set<string>();
  /** The id of the last delta in this round. */
  #lastTextId: string | undefined;
  /** Deferred until the next part shows whether held text is released into its block. */
  #pendingTextEnd: (StreamPart & { type: "text-end" }) | undefined;
  /** No text has followed an `error` part. */
  #hasError = false;

  constructor(reply: Reply) {
    this.#reply = reply;
  }

  handlePart(part: StreamPart): void {
    if (part.type === "text-delta") return this.#handleDelta(part);
    switch (part.type) {
      case "text-start":
        this.#flushTextEnd();
        this.#openTextIds.add(part.id);
        break;
      case "text-end":
        this.#flushTextEnd();
        this.#pendingTextEnd = part;
        return;
      case "tool-input-start":
      case "tool-call":
        this.#emitReleasedText(this.outcome || this.#hasError ? "" : this.#reply.endRoundAtTool());
        break;
      case "finish":
        // Some providers report a stream that ended without a finish reason in this way.
        this.#hasError ||= part.finishReason.unified === "other" && part.finishReason.raw === undefined;
        this.finishTurn(this.#hasError ? "error" : convertFinishReason(part.finishReason));
        break;
      case "error":
        this.#hasError = true;
        this.#flushTextEnd();
        break;
      case "raw":
      case "response-metadata":
      case "source":
        break;
      default:
        this.#flushTextEnd();
    }
    this.output.push(part);
  }

  /** Ends a response that has no `finish` part. It was interrupted if a text block is still open. */
  handleEnd(): void {
    const isInterrupted = this.#hasError || this.#openTextIds.size > (this.#pendingTextEnd ? 1 : 0);
    this.finishTurn(isInterrupted ? "error" : "stop");
  }

  finishTurn(ending: Ending): void {
    if (this.outcome) return this.#flushTextEnd();
    this.outcome = this.#reply.finishTurn(ending);
    this.#emitReleasedText(this.outcome.released);
  }

  #handleDelta(part: StreamPart & { type: "text-delta" }): void {
    const delta = this.#reply.pushText(part.delta);
    this.#lastTextId = part.id;
    this.#hasError = false;
    if (delta === part.delta) this.output.push(part);
    else if (delta || part.providerMetadata) this.output.push({ ...part, delta });
    if (!this.#reply.isStopped) return;
    this.isStopped = true;
    this.finishTurn("stop");
    for (const id of this.#openTextIds) this.output.push({ type: "text-end", id });
    this.output.push(createStopPart());
  }

  /** Emits `delta` in the last text block if that is open, and then the deferred `text-end`. */
  #emitReleasedText(delta: string): void {
    const id = this.#lastTextId;
    const isOpen = id !== undefined && this.#openTextIds.has(id);
    if (delta && isOpen) this.output.push({ type: "text-delta", id, delta });
    this.#flushTextEnd();
    if (delta && !isOpen) {
      const block = { id: RELEASED_BLOCK_ID };
      this.output.push(
        { type: "text-start", ...block },
        { type: "text-delta", ...block, delta },
        { type: "text-end", ...block },
      );
    }
  }

  #flushTextEnd(): void {
    if (!this.#pendingTextEnd) return;
    this.output.push(this.#pendingTextEnd);
    this.#openTextIds.delete(this.#pendingTextEnd.id);
    this.#pendingTextEnd = undefined;
  }
}
