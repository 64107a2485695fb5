import { serve } from "@hono/node-server";
import { generateText, stepCountIs } from "ai";
import { buildSync } from "esbuild";
import { Hono } from "hono";
import { documents, messages, openDocument, save, say, show } from "./data.ts";
import { rewrite, rouse } from "./jobs.ts";
import { model } from "./model.ts";

// This stands for your own login. It believes whatever name it is given.
const signedIn = (request: Request) => /(?:^|; )user=(\w+)/.exec(request.headers.get("cookie") ?? "")?.[1];

/** Has the model answer the user's conversation. A note is for the model alone. */
async function answer(user: string, ...notes: string[]): Promise<void> {
  const { text } = await generateText({
    model,
    system: `You help with documents. The open one is ${openDocument(user)}.`,
    messages: [...messages(user), ...notes.map((content) => ({ role: "user" as const, content }))],
    tools: { rewrite: rewrite.tool({ owner: user, conversation: "chat" }) },
    stopWhen: stepCountIs(3),
  });
  say(user, "assistant", text);
}

const handler = rouse.handler({ jobs: [rewrite], user: signedIn, onWake: ({ owner, text }) => answer(owner, text) });
const script = buildSync({ entryPoints: ["page.tsx"], bundle: true, write: false, jsx: "automatic", minify: true }).outputFiles[0]?.text ?? "";
const page = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>Chat</title>
<body style="max-width: 40em; margin: 1em auto; padding: 0 1em; font: 16px/1.4 system-ui"><div id="app"></div><script src="/page.js"></script>`;

const app = new Hono<{ Variables: { user: string } }>();
app.all("/api/rouse", (c) => handler.fetch(c.req.raw));
app.get("/", (c) => c.html(page, 200, { "set-cookie": `user=${encodeURIComponent(c.req.query("user") ?? "ada")}; SameSite=Strict` }));
app.get("/page.js", (c) => c.body(script, 200, { "content-type": "text/javascript" }));
app.use("/api/*", async (c, next) => {
  const user = signedIn(c.req.raw);
  if (!user) return c.body(null, 401);
  c.set("user", user);
  await next();
  c.res = Response.json({ documents: documents(user), messages: messages(user) });
});
app.post("/api/view", (c) => c.body(null));
app.post("/api/edit", async (c) => {
  const { doc, text } = await c.req.json<{ doc: string; text?: string }>();
  show(c.var.user, doc);
  if (text !== undefined) save(c.var.user, doc, text);
  return c.body(null);
});
app.post("/api/chat", async (c) => {
  say(c.var.user, "user", (await c.req.json<{ text: string }>()).text);
  await answer(c.var.user);
  return c.body(null);
});
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: Number(process.env.PORT ?? 3000) });
