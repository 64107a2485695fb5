import { generateText } from "ai";
import { Rouse } from "rouse-sdk";
import { z } from "zod";
import { openDocument, save, textOf } from "./data.ts";
import { model } from "./model.ts";

export const rouse = new Rouse();

export const rewrite = rouse.job({
  name: "rewrite",
  description: "Rewrite a document as asked, in the background",
  input: z.object({ doc: z.string(), ask: z.string() }),
  title: ({ doc, ask }) => `${doc}: ${ask}`,
  state: ({ owner, input }) => ({ "open document": openDocument(owner), text: textOf(owner, input.doc) }),
  async run({ doc, ask }, { owner, signal, progress }) {
    progress("Rewriting");
    return (await generateText({ model, abortSignal: signal, prompt: `Rewrite this text: ${ask}\n\n${textOf(owner, doc)}` })).text;
  },
  apply: (text, { owner, input, seen }) => save(owner, input.doc, text, seen.text),
  latestWins: ({ doc }) => doc,
  attempts: 3,
});
