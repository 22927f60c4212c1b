// The provider types, derived from `ai` so that it is the only peer dependency.

import type { LanguageModelMiddleware } from "ai";

type WrapStream = NonNullable<LanguageModelMiddleware["wrapStream"]>;
type WrapGenerate = NonNullable<LanguageModelMiddleware["wrapGenerate"]>;

export type CallOptions = Parameters<WrapStream>[0]["params"];
export type PromptMessage = CallOptions["prompt"][number];
export type GenerateResult = Awaited<ReturnType<WrapGenerate>>;
export type StreamPart = Awaited<ReturnType<WrapStream>>["stream"] extends ReadableStream<infer Part> ? Part : never;
