import type { StandardSchemaV1 } from "@standard-schema/spec";
import { Client } from "./client.js";
import { newHandler, type Handler, type HandlerOptions } from "./handler.js";
import { Job, type JobDefinition, type State } from "./job.js";
import type { Task } from "./types.js";

/** One app's connection to Rouse. `call` makes any call of the API. */
export class Rouse extends Client {
  /** Defines a job. Give it to `handler` too, so that Rouse can run it. */
  job<Schema extends StandardSchemaV1, Result, S extends State = State>(definition: JobDefinition<Schema, Result, S>): Job<Schema, Result, S> {
    return new Job(this, definition);
  }

  /** Returns the one route that serves both Rouse and the signed-in user's browser. */
  handler(options: HandlerOptions): Handler {
    return newHandler(this, options);
  }

  /** Returns a task once its result has been applied, held or dropped. It leaves the result unread. */
  wait(owner: string, id: string): Promise<Task> {
    return this.call("/v1/get", { owner, id, wait: true, peek: true });
  }

  /** Cancels an owner's tasks, and erases all that Rouse keeps of them. */
  async forget(owner: string): Promise<void> {
    await this.call("/v1/forget", { owner });
  }
}
