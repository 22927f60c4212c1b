export { serveAdapter } from "./adapter/serve.js";
export type { AdapterOptions } from "./adapter/serve.js";
export type { AdapterGuard, AdapterOutcome, AdapterTurn, AdapterView } from "./adapter/types.js";
export { Guard } from "./guard.js";
export type { TransformOptions, Turn } from "./turn.js";
export type * from "./types.js";
export type { View } from "./view.js";
