import type { Outcome } from "../types.js";
import { convertFinishReason, type Reply } from "./reply.js";
import type { GenerateResult } from "./types.js";

type Content = GenerateResult["content"];

/** Filters the text parts of a whole response. */
export function filterContent(reply: Reply, result: GenerateResult): { content: Content; outcome: Outcome } {
  const content: Content = [];
  let lastTextPart = { text: "" };
  for (const part of result.content) {
    if (part.type === "tool-call") lastTextPart.text += reply.endRoundAtTool();
    content.push(part.type === "text" ? (lastTextPart = { ...part, text: reply.pushText(part.text) }) : part);
  }
  const outcome = reply.finishTurn(convertFinishReason(result.finishReason));
  lastTextPart.text += outcome.released;
  // Providers reject empty text in a later request, but need its metadata, such as a signature.
  const isKept = (part: Content[number]) => part.type !== "text" || part.text !== "" || part.providerMetadata;
  return { content: content.filter(isKept), outcome };
}
