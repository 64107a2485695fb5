// A writing assistant for many users. It stores only their documents and windows:
// the asks, the inbox and the badge are Rouse's.
import { createHash, randomUUID, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import { NativeConnection, Worker } from "@temporalio/worker";
import { type Apply, Rouse, type Task } from "./rouse.ts";

/** Stands for a call to a language model. */
export type Model = (ask: { instruction: string; text: string }) => Promise<string>;

interface User {
  /** Each document's versions, oldest first. */
  documents: Map<string, string[]>;
  open: string;
  scroll: number;
}

const jobQueue = "assistant";

const digest = (text = "") => createHash("sha256").update(text).digest();

function setting(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`set ${name}: see README.md`);
  return value;
}

export class Assistant {
  private readonly users = new Map<string, User>();
  private readonly rouse = new Rouse(setting("ROUSE_URL"), setting("ROUSE_TOKEN"));
  /** Where the workers reach this process. Their fleet.addresses must list it. */
  private readonly applyURL = new URL(setting("APPLY_URL"));
  private readonly applyToken = setting("APPLY_TOKEN");

  /** Serves the job and the apply for as long as `use` takes. */
  async serve<T>(model: Model, use: () => Promise<T>): Promise<T> {
    const server = createServer((request, response) => {
      this.apply(request).then(
        (status) => response.writeHead(status).end(),
        () => response.writeHead(400).end(),
      );
    });
    await once(server.listen(Number(this.applyURL.port), this.applyURL.hostname), "listening");
    const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
    try {
      const worker = await Worker.create({ connection, taskQueue: jobQueue, activities: { rewrite: model } });
      return await worker.runUntil(use);
    } finally {
      server.close();
      await connection.close();
    }
  }

  text(owner: string, doc = this.user(owner).open): string {
    return this.user(owner).documents.get(doc)!.at(-1)!;
  }

  async open(owner: string, doc: string, text = "") {
    const user = this.users.get(owner) ?? { documents: new Map(), open: doc, scroll: 0 };
    this.users.set(owner, user);
    if (!user.documents.has(doc)) user.documents.set(doc, [text]);
    user.open = doc;
    await this.publish(owner);
  }

  async edit(owner: string, text: string) {
    this.versions(owner).push(text);
    await this.publish(owner);
  }

  async undo(owner: string) {
    if (this.versions(owner).length > 1) this.versions(owner).pop();
    await this.publish(owner);
  }

  async scroll(owner: string, line: number) {
    this.user(owner).scroll = line;
    await this.publish(owner);
  }

  /** Starts a rewrite of the open document, and returns at once. */
  async ask(owner: string, instruction: string): Promise<Task> {
    const doc = this.user(owner).open;
    // The gate takes the published keys as the baseline, so they must be those of the text that is sent.
    await this.publish(owner);
    return this.rouse.call("run", {
      spec: {
        id: randomUUID(),
        owner,
        session: owner,
        title: instruction,
        meta: { doc },
        on: jobQueue,
        timeout: "5m",
        call: { activity: "rewrite", input: { instruction, text: this.text(owner) } },
        // Another document discards the result, other text holds it, and a newer ask overtakes it. Scrolling does nothing.
        contract: { requires: ["doc"], depends: ["text"], key: "rewrite" },
        delivery: { apply: this.applyURL.href, target: JSON.stringify([owner, doc]) },
      },
    });
  }

  /** Waits for a verdict, and leaves the result unread. */
  settled(owner: string, id: string): Promise<Task> {
    return this.rouse.call("get", { id, owner, wait: true, peek: true });
  }

  async badge(owner: string): Promise<number> {
    return (await this.rouse.call<{ count: number }>("count", { owner, inbox: true })).count;
  }

  inbox(owner: string): Promise<Task[]> {
    return this.rouse.call("list", { owner, inbox: true, limit: 20 });
  }

  async markRead(owner: string) {
    await this.rouse.call("read-owned", { owner });
  }

  /** Applies a held result in spite of the changes that the user was shown, and no others. */
  accept(owner: string, shown: Task): Promise<Task> {
    return this.rouse.call("accept", { id: shown.id, owner, changes: shown.verdict?.changes?.map((change) => change.id) ?? [] });
  }

  dismiss(owner: string, id: string): Promise<Task> {
    return this.rouse.call("dismiss", { id, owner });
  }

  private async publish(owner: string) {
    const user = this.user(owner);
    await this.rouse.call("session", { session: owner, set: { doc: user.open, text: this.text(owner), scroll: String(user.scroll) } });
  }

  /** Writes only if the document is still what the gate saw. A 409 holds the result for the user. */
  private async apply(request: IncomingMessage): Promise<number> {
    if (!timingSafeEqual(digest(request.headers.authorization), digest(`Bearer ${this.applyToken}`))) return 401;
    const { keys, result, task } = (await json(request)) as Apply;
    if (this.user(task.owner).open !== task.meta?.doc || this.text(task.owner) !== keys.text) return 409;
    await this.edit(task.owner, result).catch(() => {
      // The write has happened, so the answer is still yes. The next ask publishes it.
    });
    return 204;
  }

  private versions(owner: string): string[] {
    const user = this.user(owner);
    return user.documents.get(user.open)!;
  }

  private user(owner: string): User {
    const user = this.users.get(owner);
    if (!user) throw new Error(`${owner} has no document open`);
    return user;
  }
}
