export const SHOWN_CHAIN = "Hi! Screen comment: The kite is over the dunes. ";
export const SECOND_COMMENT = "Screen comment: A gull took your lunch.";
export const CHAIN = SHOWN_CHAIN + SECOND_COMMENT;
export const CLEANED_CHAIN = "Hi! The kite is over the dunes.";

export const STOP_PROFILE = {
  format: 1,
  name: "stop",
  patterns: [{ name: "user-turn", regex: "(?m)^User:", action: "stop" }],
};

export function buildHistory(reply = CHAIN, question = "Go on") {
  return [
    { role: "user", content: "Hello" },
    { role: "assistant", content: reply },
    { role: "user", content: question },
  ];
}

export async function collectStream(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}
