// A client for the worker's HTTP API. docs/openapi.json has every field; these are the ones that the assistant uses.
import { setTimeout as sleep } from "node:timers/promises";

export interface Task {
  id: string;
  owner: string;
  title: string;
  meta?: { doc: string };
  result?: string;
  verdict?: { class: "applicable" | "advisory" | "discard"; reasons?: string[]; changes?: { id: string }[] };
  apply?: { state: "pending" | "applied" | "failed" | "unknown" | "dismissed" | "skipped"; held_for?: string[] };
}

/** What the worker posts to a task's apply address. */
export interface Apply {
  /** The session's keys, as the gate has just read them. */
  keys: Record<string, string>;
  result: string;
  task: Task;
}

const attempts = 10;

export class Rouse {
  constructor(
    private readonly url: string,
    private readonly token: string,
  ) {}

  /** Every call is safe to repeat, so one that a replica's death cuts short is made again. */
  async call<Reply = Task>(endpoint: string, request: object): Promise<Reply> {
    for (let attempt = 1; ; attempt++) {
      const { status, body } = await this.post(endpoint, request).catch((error) => ({ status: 503, body: String(error) }));
      if (status === 200) return JSON.parse(body);
      if (status < 500 || attempt === attempts) throw new Error(`${endpoint}: ${status} ${body}`);
      await sleep(attempt * 200);
    }
  }

  private async post(endpoint: string, request: object) {
    const response = await fetch(`${this.url}/v1/${endpoint}`, {
      method: "POST",
      headers: { authorization: `Bearer ${this.token}` },
      body: JSON.stringify(request),
    });
    return { status: response.status, body: await response.text() };
  }
}
