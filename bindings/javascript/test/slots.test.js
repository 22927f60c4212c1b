import assert from "node:assert/strict";
import { test } from "node:test";

import { Handle, SlotTable } from "../dist/slots.js";

test("recreates each of more live objects than slots only a few times", () => {
  const table = new SlotTable(4);
  let creationCount = 0;
  const handles = Array.from({ length: 1000 }, () => new Handle(table, () => creationCount++));
  for (let pass = 0; pass < 50; pass++) for (const handle of handles) handle.getIndex();
  assert.ok(creationCount <= 2 * handles.length, `${creationCount} creations`);
});

test("never evicts an object that is used between abandoned ones", () => {
  const table = new SlotTable(4);
  const liveHandle = new Handle(
    table,
    () => {},
    () => assert.fail("the live object was evicted"),
  );
  for (let iteration = 0; iteration < 1000; iteration++) {
    liveHandle.getIndex();
    new Handle(table, (index) => assert.ok(index < 4));
  }
});
