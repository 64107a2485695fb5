// The app that the conformance suite drives. conformance.py is the same app.
import { getRequestListener } from "@hono/node-server";
import express from "express";
import { Conflict, Final, Rouse } from "rouse-sdk";
import { z } from "zod";

const rouse = new Rouse();
const states = new Map<string, { version: number; open: string | undefined }>();
const log: object[] = [];
const released = new Set<string>();
const stateOf = (owner: string) => states.get(owner) ?? { version: 0, open: undefined };

const edit = rouse.job({
  name: "edit",
  input: z.object({ ask: z.string(), hold: z.string().default(""), key: z.string(), size: z.number().default(0) }),
  title: ({ ask }) => ask,
  state: ({ owner }) => stateOf(owner),
  discardOn: ["open"],
  latestWins: ({ key }) => key,
  attempts: 2,
  async run({ ask, hold, size }, { owner, attempt, signal, progress }) {
    log.push({ owner, event: "run" });
    if (ask === "final") throw new Final("no such document");
    if (ask === "flaky" && attempt === 1) throw new Error("the model is busy");
    progress({ done: 1, of: 2 });
    while (hold && !released.has(hold)) {
      if (signal.aborted) {
        log.push({ owner, event: "stopped" });
        throw signal.reason;
      }
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    return { text: ask.toUpperCase().padEnd(size) };
  },
  apply({ text }, { owner, input, seen, accepted }) {
    if (input.ask === "declined") return false;
    if (input.ask === "conflict") throw new Conflict("it is locked");
    log.push({ owner, event: "apply", text, version: seen.version, accepted });
  },
  onNotice: ({ task }) => log.push({ owner: task.owner, event: "notice" }),
});

const handler = rouse.handler({
  jobs: [edit],
  user: (request) => request.headers.get("x-user"),
  onWake: ({ owner, conversation, meta, result, standing }) => log.push({ owner, event: "wake", conversation, meta, result, standing }),
});

express()
  .all("/api/rouse", getRequestListener(handler.fetch))
  .use(express.json({ limit: "20mb" }))
  .post("/start", ({ body: { input, ...options } }, response) =>
    edit.start(input, options).then((task) => response.json(task), (error) => response.status(400).send(error.message)))
  .post("/state", ({ body: { owner, ...state } }, response) => response.json(Boolean(states.set(owner, { ...stateOf(owner), ...state }))))
  .post("/release", ({ body }, response) => response.json(Boolean(released.add(body.hold))))
  .post("/log", (_, response) => response.json(log))
  .listen(Number(process.env.PORT), "127.0.0.1");
