// Loads the built files in headless Chromium, with no bundler. `CHROMIUM` overrides the executable on `PATH`.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { startServer } from "./support/server.js";
import { buildHistory, CHAIN, CLEANED_CHAIN, SHOWN_CHAIN } from "./support/texts.js";

function findChromium() {
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((directory) => join(directory, name)));
  return process.env.CHROMIUM ?? paths.find(existsSync) ?? assert.fail("install Chromium or set CHROMIUM to its path");
}

function serveFile({ url }, response) {
  const file = new URL(`..${url}`, import.meta.url);
  if (url === "/reply") response.end(CHAIN);
  else if (/^\/dist\/[\w/-]+\.js$/.test(url))
    response.setHeader("content-type", "text/javascript").end(readFileSync(file));
  else response.setHeader("content-type", "text/html").end("<!doctype html><title>echoguard</title>");
}

/** Runs in the page. */
async function runGuard(history) {
  const { Guard } = await import("/dist/index.js");
  const { createMiddleware } = await import("/dist/ai/index.js");
  const guard = new Guard();
  const view = guard.view(history);

  const { body } = await fetch("/reply");
  let shown = "";
  for await (const text of body
    .pipeThrough(new TextDecoderStream())
    .pipeThrough(view.startTurn().createTransformStream())) {
    shown += text;
  }

  const start = (controller) => {
    for (const delta of ["<think>x</think>\ud83d", "\ude0a"])
      controller.enqueue({ type: "text-delta", id: "0", delta });
    controller.close();
  };
  const doStream = async () => ({ stream: new ReadableStream({ start }) });
  const { stream } = await createMiddleware(guard).wrapStream({ doStream, params: { prompt: history } });
  const { delta } = (await stream.getReader().read()).value;
  return { messages: view.messages, shown, delta };
}

test("runs the view, the TransformStream and the middleware in Chromium", { timeout: 120_000 }, async (context) => {
  const origin = await startServer(context, serveFile);
  const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--disable-quic"] });
  context.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(origin);
  const expected = { messages: buildHistory(CLEANED_CHAIN), shown: SHOWN_CHAIN, delta: "😊" };
  assert.deepEqual(await page.evaluate(runGuard, buildHistory()), expected);
});
