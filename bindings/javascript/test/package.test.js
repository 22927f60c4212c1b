// Installs the packed package in an empty directory, and runs the READMEs' examples with it.

import assert from "node:assert/strict";
import { execFileSync, execSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";

const PACKAGE_DIRECTORY = fileURLToPath(new URL("..", import.meta.url));

function getCodeBlocks(path) {
  const markdown = readFileSync(join(PACKAGE_DIRECTORY, path), "utf8");
  return Array.from(markdown.matchAll(/^```js\n(.*?)^```/gms), ([, code]) => code);
}

test("the packed package runs the README's example and has types", (context) => {
  const directory = mkdtempSync(join(tmpdir(), "echoguard-"));
  context.after(() => rmSync(directory, { recursive: true }));
  const options = { cwd: directory, encoding: "utf8" };
  const archive = execSync(`npm pack --silent "${PACKAGE_DIRECTORY}"`, options).trim();
  writeFileSync(join(directory, "package.json"), "{}");
  execSync(`npm install --offline --no-audit ./${archive}`, options);

  const [example] = getCodeBlocks("README.md");
  const [repositoryExample] = getCodeBlocks("../../README.md");
  const script = join(directory, "example.mjs");
  for (const [code, cwd] of [
    [example, directory],
    [repositoryExample, join(PACKAGE_DIRECTORY, "../..")],
  ]) {
    writeFileSync(script, code);
    const expectedLines = Array.from(code.matchAll(/console\.log\(.*\/\/ (.*)/g), ([, line]) => line);
    const output = execFileSync(process.execPath, [script], { ...options, cwd });
    assert.deepEqual(output.trimEnd().split(/\s*\n/), expectedLines);
  }

  symlinkSync(join(PACKAGE_DIRECTORY, "node_modules/ai"), join(directory, "node_modules/ai"), "junction");
  writeFileSync(join(directory, "example.mts"), example);
  writeFileSync(join(directory, "usage.mts"), readFileSync(join(PACKAGE_DIRECTORY, "test/support/usage.ts")));
  const compiler = join(PACKAGE_DIRECTORY, "node_modules/typescript/bin/tsc");
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  const { status, stdout } = spawnSync(process.execPath, [compiler, ...flags, "example.mts", "usage.mts"], options);
  assert.equal(status, 0, stdout);
});
