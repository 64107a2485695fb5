import assert from "node:assert/strict";
import { test } from "node:test";
import { Rouse } from "rouse-sdk";
import { score } from "rouse-sdk/testing";
import { z } from "zod";

test("a contract is scored against a real worker", async () => {
  const rouse = new Rouse();
  const doc = { version: 0, scroll: 0, title: 0 };
  const job = rouse.job({ name: "sum", input: z.null(), state: () => ({ version: doc.version, scroll: doc.scroll }), discardOn: ["scroll"], run: () => 1 });
  const start = () => job.start(null, { owner: "ada" });
  const scored = await score(rouse, rouse.handler({ jobs: [job] }), [
    { name: "nothing", start, expect: "applicable" },
    { name: "edit", start, change: () => doc.version++, expect: "advisory" },
    { name: "rename", start, change: () => doc.title++, expect: "advisory" },
    { name: "scroll", start, change: () => doc.scroll++, expect: "applicable" },
  ]);
  assert.deepEqual([scored.falseApplies, scored.falseDiscards], [0.25, 0.25]);
  assert.match(scored.misses.join("\n"), /^rename: applicable, and not advisory.\nscroll: discard, and not applicable. .*scroll changed/);
});

test("an error names the next step", async () => {
  await assert.rejects(new Rouse().wait("ada", "a"), /ROUSE_URL is not set: run `starter dev`/);
  await assert.rejects(new Rouse({ url: "http://127.0.0.1:1", token: "t" }).call("/v1/count", {}, 0), /does not answer at/);
});

test("the element and the hook can be imported where there is no browser", async () => {
  assert.equal(typeof (await import("rouse-sdk/element")).RouseInbox, "function");
  assert.equal(typeof (await import("rouse-sdk/react")).useInbox, "function");
});
