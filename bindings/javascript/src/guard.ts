import { checkChoice, checkOptions, createTypeError, isRecord } from "./arguments.js";
import { grantSlots, guardSlots, sendRequest } from "./runtime.js";
import { Handle } from "./slots.js";
import { Snapshot } from "./snapshot.js";
import { convertSpans } from "./spans.js";
import { Turn } from "./turn.js";
import type { GuardOptions, HistoryTurnOptions, ViewOptions } from "./types.js";
import { View, type ViewFields } from "./view.js";

type ViewReply = ViewFields<unknown> & { texts: Record<number, string> };
type HistorySender = (operation: "createGrant" | "createView", grantSlot: number) => unknown;

/** Encodes the history at once, so that a grant that is recreated later ignores changes to the caller's objects. */
function createHistorySender(guard: Handle, history: Snapshot, options: ViewOptions): HistorySender {
  const fields = `"messages":${JSON.stringify(history.json)},"options":${JSON.stringify(new Snapshot("options", options).json)}`;
  return (operation, grantSlot) =>
    sendRequest(`{"${operation}":{"guardSlot":${guard.getIndex()},"grantSlot":${grantSlot},${fields}}}`);
}

function createSnapshot(messages: unknown): Snapshot {
  if (!Array.isArray(messages)) throw createTypeError("messages", "an array", messages);
  return new Snapshot("messages", messages, true);
}

function encodeProfile(profile: unknown): string | null {
  if (profile === undefined || profile === null) return null;
  if (typeof profile === "string") return profile.toWellFormed();
  const { json } = new Snapshot("profile", profile);
  if (!isRecord(json)) throw createTypeError("profile", "an object or JSON text", profile);
  return JSON.stringify(json);
}

/** A compiled profile. Create one and share it between requests. */
export class Guard {
  readonly #handle: Handle;
  #emptyGrant: Handle | undefined;

  /** `profile` is an object or JSON text. Without it, the guard has the default profile. */
  constructor(profile?: object | string | null, options: GuardOptions = {}) {
    checkOptions(options, ["enabled", "includeObservations"]);
    const { enabled = true, includeObservations = false } = options;
    checkChoice("enabled", enabled, [true, false]);
    checkChoice("includeObservations", includeObservations, [true, false]);
    const settings = { profile: encodeProfile(profile), enabled, observations: includeObservations };
    const createGuard = (guardSlot: number) => sendRequest(JSON.stringify({ createGuard: { guardSlot, ...settings } }));
    this.#handle = new Handle(guardSlots, createGuard, createGuard, JSON.stringify(settings));
  }

  /** The copy of `messages` to send to the model. `messages` is not changed. */
  view<Message extends object>(messages: readonly Message[], options: ViewOptions = {}): View<Message> {
    if (!isRecord(options)) throw createTypeError("options", "an object", options);
    const history = createSnapshot(messages);
    const sendHistory = createHistorySender(this.#handle, history, options);
    let reply!: ViewReply;
    const grant = createGrant(sendHistory, (grantSlot) => {
      reply = sendHistory("createView", grantSlot) as ViewReply;
    });
    const restoreMessage = (message: unknown) =>
      (typeof message === "number" ? messages[message] : history.restoreValue(message)) as Message;
    const { texts, ...fields } = reply;
    const findings = convertSpans(fields.findings, texts, "utf16");
    return new View({ ...fields, messages: fields.messages.map(restoreMessage), findings }, grant);
  }

  /** Starts a turn without a view. */
  startTurn(options: HistoryTurnOptions = {}): Turn {
    checkOptions(options, ["messages", "quote", "reasoning"]);
    const { messages, quote, reasoning } = options;
    const createHistoryGrant = () =>
      createGrant(createHistorySender(this.#handle, createSnapshot(messages ?? []), { quote }));
    const hasHistory = messages !== undefined || quote !== undefined;
    return new Turn(hasHistory ? createHistoryGrant() : (this.#emptyGrant ??= createHistoryGrant()), reasoning);
  }
}

function createGrant(sendHistory: HistorySender, createObject?: (grantSlot: number) => void): Handle {
  const recreateObject = (grantSlot: number) => sendHistory("createGrant", grantSlot);
  return new Handle(grantSlots, createObject ?? recreateObject, recreateObject);
}
