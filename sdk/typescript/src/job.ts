import type { StandardSchemaV1 } from "@standard-schema/spec";
import { RouseError, type Client } from "./client.js";
import type { Awaitable, Json, Notice, Task, Wire } from "./types.js";

/** Throw it from `apply` if the state has moved on and nothing was written. The result is then held, with this message. */
export class Conflict extends Error {}

/** Throw it from `run` for a failure that no further attempt could mend. */
export class Final extends Error {}

/** A key with the value `undefined` counts as null. */
export type State = Record<string, Json | undefined>;

export interface Context<Input> {
  owner: string;
  input: Input;
}

interface RunContext {
  owner: string;
  task: string;
  attempt: number;
  /** Aborts when the job is cancelled, overtaken or out of time. */
  signal: AbortSignal;
  /** Shows a small value in the task. The inbox knows a text, and `{ done, of }`. */
  progress: (value: Json) => void;
}

type Output<Schema extends StandardSchemaV1> = StandardSchemaV1.InferOutput<Schema>;

export interface JobDefinition<Schema extends StandardSchemaV1, Result, S extends State> {
  name: string;
  /** What a model is told about the tool. */
  description?: string;
  input: Schema;
  /** What the inbox calls the task. */
  title?(input: Output<Schema>): string;
  /** What the result depends on, as of now. A change to any key holds the result for its owner. */
  state?(context: Context<Output<Schema>>): Awaitable<S>;
  /** The keys of `state` whose change discards the result instead. */
  discardOn?: NoInfer<keyof S & string>[];
  run(input: Output<Schema>, context: RunContext): Awaitable<Result>;
  /** Writes the result, if the state is still as `seen`. If it is not, return false or throw a Conflict. */
  apply?(result: Result, context: Context<Output<Schema>> & { task: string; seen: S; accepted: boolean }): Awaitable<unknown>;
  /** A newer task of the same owner and conversation for which this gives the same text overtakes an older one. */
  latestWins?(input: Output<Schema>): string;
  /** Above 1, it declares `run` safe to repeat. */
  attempts?: number;
  /** Declares `apply` safe to repeat, because it compares `seen` or knows a task that it has applied. */
  applyIsSafeToRepeat?: boolean;
  /** Such as "10m". */
  timeout?: string;
  onNotice?(notice: Notice): Awaitable<unknown>;
}

export interface StartOptions<S extends State = State> {
  owner: string;
  /** The conversation to wake with the result. */
  conversation?: string;
  /** Makes the start safe to repeat: the same ID gives the same task. */
  id?: string;
  /** The state that the input was made from, where that is older than now. */
  seen?: Partial<S>;
  /** Your own small data, which the wake brings back. */
  meta?: Json;
}

/** What the SDK keeps in a task's meta. */
export interface Meta {
  conversation?: string;
  meta?: Json;
}

/** Names and IDs are shared by all owners, so each is made from the owner too. */
async function digest(...parts: unknown[]): Promise<string> {
  const sum = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(JSON.stringify(parts)));
  return Array.from(new Uint8Array(sum, 0, 16), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export class Job<Schema extends StandardSchemaV1 = StandardSchemaV1, Result = unknown, S extends State = State> {
  constructor(
    private readonly client: Client,
    readonly definition: JobDefinition<Schema, Result, S>,
  ) {}

  async parse(input: unknown): Promise<Output<Schema>> {
    const parsed = await this.definition.input["~standard"].validate(input);
    if (!parsed.issues) return parsed.value;
    const faults = parsed.issues.map(({ path = [], message }) => [...path.map((step) => String(typeof step === "object" ? step.key : step)), message].join(": "));
    throw new Final(`the input does not fit the job ${this.definition.name}: ${faults.join("; ")}`);
  }

  async stateNow(context: Context<Output<Schema>>): Promise<Record<string, Json>> {
    return withNulls((await this.definition.state?.(context)) ?? {});
  }

  /** Starts a task, and returns at once. */
  async start(given: StandardSchemaV1.InferInput<Schema>, options: StartOptions<S>): Promise<Task> {
    const { owner, conversation, id = crypto.randomUUID(), meta } = options;
    const { name, discardOn = [], ...job } = this.definition;
    if (!owner) throw new RouseError(`the job ${name} was started with no owner: pass the signed-in user's ID`, 400);
    const input = await this.parse(given);
    const seen = { ...(await this.stateNow({ owner, input })), ...withNulls(options.seen ?? {}) };
    const requires: string[] = discardOn;
    const spec: Wire["Spec"] = {
      id: await digest(owner, conversation, name, id),
      title: job.title?.(input),
      owner,
      session: conversation && (await digest(owner, conversation)),
      meta: { conversation, meta } satisfies Meta,
      call: { job: name, input: given, attempts: job.attempts, heartbeat: "30s" },
      timeout: job.timeout,
      seen,
      contract: {
        depends: Object.keys(seen).filter((key) => !requires.includes(key)).sort(),
        requires,
        key: job.latestWins && (await digest(name, job.latestWins(input))),
      },
      delivery: { apply: job.apply && "app", safe_to_repeat: job.applyIsSafeToRepeat, wake: Boolean(conversation), notify: job.onNotice ? [] : ["inbox"] },
    };
    return this.client.call("/v1/run", { spec });
  }

  /** Returns the job as a tool of the Vercel AI SDK. The call's ID makes the start safe to repeat. */
  tool(options: Omit<StartOptions<S>, "id">) {
    return {
      description: this.definition.description,
      inputSchema: this.definition.input,
      execute: async (input: StandardSchemaV1.InferInput<Schema>, call: { toolCallId: string }): Promise<string> => {
        const task = await this.start(input, { ...options, id: call.toolCallId });
        return `Task ${task.id} has started in the background. Do not wait for it, or start it again.`;
      },
    };
  }
}

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- A list of jobs holds any input, result and state.
export type AnyJob = Job<any, any, any>;

function withNulls(state: State): Record<string, Json> {
  return Object.fromEntries(Object.entries(state).map(([key, value]) => [key, value ?? null]));
}
