import { checkOptions } from "./arguments.js";
import type { Handle } from "./slots.js";
import { Turn } from "./turn.js";
import type { Finding, TurnOptions } from "./types.js";

export type ViewFields<Message> = Omit<View<Message>, "startTurn">;

/** The copy of a history to send. */
export class View<Message> {
  /** The messages to send. Unchanged ones are the caller's own objects. */
  declare readonly messages: Message[];
  /** The indexes, in the history, of the granted messages. */
  declare readonly granted: number[];
  declare readonly findings: Finding[];
  /** The number of rounds that did not fit `budget`. */
  declare readonly droppedRounds: number;
  /** The number of dropped rounds that `summary` covers. */
  declare readonly summarisedRounds: number;
  /** The app should write a new summary. */
  declare readonly checkpointDue: boolean;
  readonly #grant: Handle;

  /** @internal */
  constructor(fields: ViewFields<Message>, grant: Handle) {
    Object.assign(this, fields);
    this.#grant = grant;
  }

  /** Starts a turn that answers this request, with the grant that the view applied. */
  startTurn(options: TurnOptions = {}): Turn {
    checkOptions(options, ["reasoning"]);
    return new Turn(this.#grant, options.reasoning);
  }
}
