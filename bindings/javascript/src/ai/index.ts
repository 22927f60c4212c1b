// `echoguard/ai`: the guard as a middleware of the AI SDK.

import type { LanguageModelMiddleware } from "ai";

import { checkChoice, checkOptions, createTypeError } from "../arguments.js";
import type { Guard } from "../guard.js";
import { REASONING_MODES } from "../turn.js";
import type { Outcome, TurnOptions, ViewOptions } from "../types.js";
import type { View } from "../view.js";
import { filterContent } from "./generate.js";
import { Reply } from "./reply.js";
import { filterStream } from "./stream.js";
import type { CallOptions, PromptMessage } from "./types.js";

export interface MiddlewareOptions extends TurnOptions {
  /** The options of each view. Indexes refer to `params.prompt`, which starts with the system message. */
  viewOptions?: ViewOptions | ((params: CallOptions) => ViewOptions | PromiseLike<ViewOptions>) | undefined;
  /** Receives the view of each request, with its findings. */
  onView?: ((view: View<PromptMessage>) => unknown) | undefined;
  /** Receives the outcome of each response, with its findings. */
  onFinish?: ((outcome: Outcome) => unknown) | undefined;
}

/** The guard writes the messages that it adds with string content, which a prompt allows only for `system`. */
function convertStringContent(message: PromptMessage): PromptMessage {
  const text: unknown = message.content;
  const needsParts = (message.role === "user" || message.role === "assistant") && typeof text === "string";
  return needsParts ? { ...message, content: [{ type: "text", text }] } : message;
}

/** A middleware for `wrapLanguageModel` that applies the view to each prompt and a turn to each response. */
export function createMiddleware(guard: Guard, options: MiddlewareOptions = {}): LanguageModelMiddleware {
  if (typeof guard?.view !== "function") throw createTypeError("guard", "a Guard", guard);
  checkOptions(options, ["reasoning", "viewOptions", "onView", "onFinish"]);
  const { reasoning = "tagged", viewOptions, onView, onFinish = () => undefined } = options;
  checkChoice("reasoning", reasoning, REASONING_MODES);
  const viewsByPrompt = new WeakMap<object, View<PromptMessage>>();

  function startReply({ prompt }: CallOptions): Reply {
    const turn = viewsByPrompt.get(prompt)?.startTurn({ reasoning });
    return new Reply(turn ?? guard.startTurn({ messages: prompt, reasoning }), reasoning);
  }

  return {
    specificationVersion: "v3",

    async transformParams({ params }) {
      const view = guard.view(
        params.prompt,
        typeof viewOptions === "function" ? await viewOptions(params) : viewOptions,
      );
      await onView?.(view);
      const prompt = view.messages.map(convertStringContent);
      viewsByPrompt.set(prompt, view);
      return { ...params, prompt };
    },

    async wrapGenerate({ doGenerate, params }) {
      const result = await doGenerate();
      const { content, outcome } = filterContent(startReply(params), result);
      await onFinish(outcome);
      return { ...result, content };
    },

    async wrapStream({ doStream, params }) {
      const result = await doStream();
      return { ...result, stream: filterStream(result.stream, startReply(params), params.abortSignal, onFinish) };
    },
  };
}
