// One user asks for a rewrite, edits while it runs, and accepts it anyway. See README.md.
import { Assistant } from "./assistant.ts";

const assistant = new Assistant();
await assistant.serve(
  async ({ text }) => {
    await assistant.edit("ada", "dear all");
    return text.toUpperCase();
  },
  async () => {
    await assistant.open("ada", "letter", "dear madam");
    const asked = await assistant.ask("ada", "Shout it");
    const held = await assistant.settled("ada", asked.id);
    console.log(`${held.verdict?.class}: ${held.verdict?.reasons}`);
    await assistant.accept("ada", held);
    console.log(assistant.text("ada"));
  },
);
