/** The WebAssembly module, which `scripts/build.js` embeds so that no loader or bundler setting is needed. */
export const WASM_BASE64: string;
