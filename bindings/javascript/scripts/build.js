// Builds `dist`: the compiled TypeScript, and the WebAssembly module embedded in `wasm-binary.js`.

import { execFileSync, execSync, spawnSync } from "node:child_process";
import { copyFileSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

const TARGET = "wasm32-unknown-unknown";
const CONDA_RUST_VERSION = "1.96.0";
const TYPESCRIPT_COMPILER = "node_modules/typescript/bin/tsc";

function runCommand(command, args) {
  execFileSync(command, args, { stdio: "inherit" });
}

function hasTarget() {
  const result = spawnSync("rustc", ["--print", "target-libdir", "--target", TARGET], { encoding: "utf8" });
  return result.status === 0 && existsSync(result.stdout.trim());
}

/** Makes the `rustc` on `PATH` support `TARGET`: with rustup, or else with conda-forge's toolchain in `condaPrefix`. */
function installTarget(condaPrefix) {
  if (hasTarget()) return;
  if (!existsSync(join(condaPrefix, "lib", "rustlib", TARGET))) {
    const rustup = spawnSync("rustup", ["target", "add", TARGET], { encoding: "utf8" });
    if (hasTarget()) return;
    if (spawnSync("micromamba", ["--version"]).status !== 0) {
      throw new Error(`\`rustup target add ${TARGET}\` failed: ${rustup.error?.message ?? rustup.stderr}`);
    }
    console.error(`rustup cannot install ${TARGET}; installing Rust ${CONDA_RUST_VERSION} from conda-forge`);
    const packages = ["rust", `rust-std-${TARGET}`].map((name) => `${name}=${CONDA_RUST_VERSION}`);
    runCommand("micromamba", ["create", "--yes", "--quiet", "-p", condaPrefix, "-c", "conda-forge", ...packages]);
  }
  process.env.PATH = join(condaPrefix, "bin") + delimiter + process.env.PATH;
}

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const targetDirectory = JSON.parse(execSync("cargo metadata --no-deps --format-version 1")).target_directory;
// A separate directory, so that a second toolchain does not invalidate the native build.
const wasmDirectory = join(targetDirectory, "javascript");
installTarget(join(wasmDirectory, "toolchain"));
runCommand("cargo", ["build", "--locked", "--profile", "wasm", "--target", TARGET, "--target-dir", wasmDirectory]);

if (!existsSync(TYPESCRIPT_COMPILER)) execSync("npm ci --include=dev", { stdio: "inherit" });
rmSync("dist", { recursive: true, force: true });
runCommand(process.execPath, [TYPESCRIPT_COMPILER]);
const binary = readFileSync(join(wasmDirectory, TARGET, "wasm", "echoguard_wasm.wasm"));
writeFileSync("dist/wasm-binary.js", `export const WASM_BASE64 = "${binary.toString("base64")}";\n`);
copyFileSync("../../LICENSE", "LICENSE");
