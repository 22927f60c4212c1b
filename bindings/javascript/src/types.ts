/** How a reply ended. `cancel` and `error` release no held text. */
export type Ending = "stop" | "length" | "cancel" | "error";

/** What opens a block of reasoning: the model, with a tag, or the chat template, at the start of each round. */
export type Reasoning = "tagged" | "implicit";

/** The final state of a reply. */
export type Status = "complete" | "cut" | "truncated" | "cancelled" | "failed";

/** One change or observation. It never contains chat text. */
export interface Finding {
  rule: string;
  /** In a view, the index in the history. */
  message?: number;
  /** Half-open, in UTF-16 units: of a turn's chunks joined, or of a message's text parts joined by line feeds. */
  span: [start: number, end: number];
  /** The name of the pattern that matched. */
  name?: string;
}

/** The result of a turn. */
export interface Outcome {
  /** The last text to show. */
  released: string;
  /** The text to store: an entry for each round that showed text or ended at a tool call. */
  saved: string[];
  status: Status;
  findings: Finding[];
}

export interface GuardOptions {
  /** With `false`, the guard changes no text. The default is `true`. */
  enabled?: boolean | undefined;
  /** Whether views also have the findings that change nothing. The default is `false`. */
  includeObservations?: boolean | undefined;
}

/** What a view does beyond cleaning. Each option is off unless given. */
export interface ViewOptions {
  /** The indexes of the assistant messages to send unchanged. Without it, the user's wording can request a quote. */
  quote?: readonly number[] | undefined;
  /** The maximum number of characters of earlier rounds to send. */
  budget?: number | undefined;
  /** The summary of the oldest `rounds` rounds. */
  summary?: { text: string; rounds: number } | undefined;
  /** When older images are replaced with text. `captions` is keyed by message index; `null` is a failed caption. */
  images?: { depth?: number; grace?: number; captions?: Record<number, string | null> } | undefined;
  /** The model has changed, so earlier tool calls and results are not sent. */
  switched?: { probes?: readonly string[] } | undefined;
}

export interface TurnOptions {
  /** The default is `"tagged"`. */
  reasoning?: Reasoning | undefined;
}

/** The options of a turn that starts without a view. */
export interface HistoryTurnOptions extends TurnOptions, Pick<ViewOptions, "quote"> {
  /** The history, which may grant a quote. */
  messages?: readonly object[] | undefined;
}
