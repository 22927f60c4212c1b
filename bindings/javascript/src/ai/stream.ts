import type { Outcome } from "../types.js";
import { PartFilter } from "./part-filter.js";
import type { Reply } from "./reply.js";
import type { StreamPart } from "./types.js";

/**
 * Filters `source`. A `TransformStream` is not used, because it is slower and not every runtime tells it of a cancel.
 * `onFinish` is called once, however the stream ends.
 */
export function filterStream(
  source: ReadableStream<StreamPart>,
  reply: Reply,
  abortSignal: AbortSignal | undefined,
  onFinish: (outcome: Outcome) => unknown,
): ReadableStream<StreamPart> {
  const reader = source.getReader();
  const filter = new PartFilter(reply);
  let isCancelled = false;
  let isReported = false;

  async function reportOutcome(): Promise<void> {
    if (isReported || !filter.outcome) return;
    isReported = true;
    await onFinish(filter.outcome);
  }

  async function cancelSource(reason?: unknown): Promise<void> {
    // `cancel` rejects with the source's own error, which no longer matters.
    await reader.cancel(reason).catch(() => undefined);
  }

  async function pull(controller: ReadableStreamDefaultController<StreamPart>): Promise<void> {
    try {
      let isDone = false;
      while (filter.output.length === 0 && !isDone) {
        const { done, value } = await reader.read();
        if (isCancelled) return;
        if (abortSignal?.aborted && !filter.outcome) throw abortSignal.reason;
        if (done) filter.handleEnd();
        else filter.handlePart(value);
        isDone = done || filter.isStopped;
      }
      if (filter.isStopped) await cancelSource();
      if (filter.outcome) await reportOutcome();
      if (isCancelled) return;
      for (const part of filter.output.splice(0)) controller.enqueue(part);
      if (isDone) controller.close();
    } catch (error) {
      filter.finishTurn(abortSignal?.aborted ? "cancel" : "error");
      await cancelSource(error);
      await reportOutcome();
      throw error;
    }
  }

  async function cancel(reason: unknown): Promise<void> {
    isCancelled = true;
    filter.finishTurn("cancel");
    await cancelSource(reason);
    await reportOutcome();
  }

  // With a queue, an error in the source would discard text that the outcome counts as shown.
  return new ReadableStream({ pull, cancel }, { highWaterMark: 0 });
}
