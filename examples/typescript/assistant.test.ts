// Four users play four scenarios at once, against a running service. See README.md.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import { Assistant, type Model } from "./assistant.ts";

const assistant = new Assistant();
const thinking = new Map<string, Promise<void>>();

const model: Model = async ({ instruction, text }) => {
  await thinking.get(instruction);
  return text.toUpperCase();
};

/** Asks for a rewrite whose model does not answer until `finish` is called. */
async function ask(owner: string) {
  const instruction = `Shout it (${randomUUID()})`;
  let answer!: () => void;
  thinking.set(instruction, new Promise((resolve) => (answer = resolve)));
  const { id } = await assistant.ask(owner, instruction);
  return { id, finish: () => (answer(), assistant.settled(owner, id)) };
}

async function newUser() {
  const owner = randomUUID();
  await assistant.open(owner, "letter", "dear sir");
  return owner;
}

const scenarios: Record<string, (owner: string) => Promise<void>> = {
  async "scroll: the result is applied"(owner) {
    const asked = await ask(owner);
    await assistant.scroll(owner, 40);
    assert.equal((await asked.finish()).apply?.state, "applied");
    assert.equal(assistant.text(owner), "DEAR SIR");
    assert.equal(await assistant.badge(owner), 1);
  },

  async "switch: the result is discarded, and kept"(owner) {
    const asked = await ask(owner);
    await assistant.open(owner, "notes", "buy milk");
    assert.equal((await asked.finish()).verdict?.class, "discard");
    assert.equal((await assistant.accept(owner, await asked.finish())).apply?.state, "skipped");
    assert.deepEqual([assistant.text(owner, "letter"), assistant.text(owner, "notes")], ["dear sir", "buy milk"]);
    assert.equal((await asked.finish()).result, "DEAR SIR");
  },

  async "undo: the result waits for its owner"(owner) {
    await assistant.edit(owner, "dear madam");
    const asked = await ask(owner);
    await assistant.undo(owner);
    const held = await asked.finish();
    assert.equal(held.verdict?.class, "advisory");
    assert.equal(assistant.text(owner), "dear sir");
    await assistant.markRead(owner);
    assert.equal(await assistant.badge(owner), 1, "a result that waits stays in the inbox");

    await assert.rejects(assistant.accept(await newUser(), held), /404/);
    await assistant.edit(owner, "dear all");
    const heldAgain = await assistant.accept(owner, held);
    assert.equal(assistant.text(owner), "dear all", "the user had not seen this edit in the verdict");
    assert.equal((await assistant.accept(owner, heldAgain)).apply?.state, "applied");
    assert.equal(assistant.text(owner), "DEAR MADAM");
    assert.equal(await assistant.badge(owner), 0);
  },

  async "ask again: only the newer result is applied"(owner) {
    const older = await ask(owner);
    const newer = await ask(owner);
    assert.equal((await older.finish()).verdict?.class, "discard");
    assert.equal(assistant.text(owner), "dear sir");
    assert.equal((await newer.finish()).apply?.state, "applied");
    assert.equal(assistant.text(owner), "DEAR SIR");
    assert.deepEqual((await assistant.inbox(owner)).map((task) => task.id), [newer.id, older.id]);
  },
};

test("the assistant", { concurrency: true }, (t) =>
  assistant.serve(model, async () => {
    await Promise.all(Object.entries(scenarios).map(([name, play]) => t.test(name, async () => play(await newUser()))));
  }));
