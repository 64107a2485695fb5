import { Webhook } from "standardwebhooks";
import { runAttempt, running } from "./attempt.js";
import { serveBrowser } from "./browser.js";
import type { Client } from "./client.js";
import { Conflict, Final, type AnyJob, type Job, type Meta, type State } from "./job.js";
import type { Awaitable, Wire } from "./types.js";

/** A result for the conversation that asked. `text` says in words for a model what became of it. */
export type Wake = Omit<Wire["AppWake"], "type" | "session" | "meta" | "owner"> & Meta & { owner: string; conversation: string };

export interface HandlerOptions {
  jobs: AnyJob[];
  /** Returns the ID of the signed-in user, or nothing. Without it, no browser is served. */
  user?(request: Request): Awaitable<string | null | undefined>;
  /** Must end within 30 s. If it throws, the wake comes again. */
  onWake?(wake: Wake): Awaitable<unknown>;
}

type Route = (request: Request) => Promise<Response>;

/** One function under three names: two for a Next.js route, and `fetch` for anything else. */
export interface Handler {
  GET: Route;
  POST: Route;
  fetch: Route;
}

/** Longer than the five minutes, either way, within which a signature's time is taken. */
const memoryMilliseconds = 11 * 60 * 1000;

/** A set that forgets what is too old to come again. */
class Recent {
  private readonly times = new Map<string, number>();

  has(key: string): boolean {
    return this.times.has(key);
  }

  add(key: string): void {
    for (const [old, time] of this.times) {
      if (time > Date.now() - memoryMilliseconds) break;
      this.times.delete(old);
    }
    this.times.set(key, Date.now());
  }
}

const text = (status: number, words: string) => new Response(words, { status, headers: { "content-type": "text/plain; charset=utf-8" } });

export function newHandler(client: Client, options: HandlerOptions): Handler {
  const taken = new Recent();
  const woken = new Recent();

  async function serveRouse(request: Request): Promise<Response> {
    const verifier = new Webhook(client.setting("secret"));
    const headers = Object.fromEntries(request.headers);
    const body = await request.text();
    let call: Wire["AppCall"];
    try {
      call = verifier.verify(body, headers) as Wire["AppCall"];
    } catch (error) {
      return text(401, `${String(error)}: check that ROUSE_SECRET is Rouse's app.secret, that the clock is right, and that nothing reads the body first`);
    }
    const id = headers["webhook-id"] ?? "";
    const sending = `${id} ${parseInt(headers["webhook-timestamp"] ?? "")}`;
    // Rouse itself may send a call twice in one second. It takes this status as a request to try again.
    if (taken.has(sending)) return text(429, "this very call has been taken before");
    taken.add(sending);
    const job = options.jobs.find(({ definition }) => definition.name === call.job);
    if (!job) return text(404, `the app has no job ${call.job}: add it to the jobs of rouse.handler`);
    try {
      return (await answer(job, call, id)) ?? new Response(null, { status: 204 });
    } catch (error) {
      if (error instanceof Conflict) return text(409, error.message);
      console.error(`Rouse: the call for the ${call.type} of ${call.job} failed`, error);
      return text(error instanceof Final ? 400 : 500, String(error));
    }
  }

  async function answer(job: Job, call: Wire["AppCall"], id: string): Promise<Response | undefined> {
    const owner = call.owner ?? "";
    switch (call.type) {
      case "job":
        return runAttempt(client, job, call as Wire["AppJob"]);
      case "cancel":
        running.get((call as Wire["AppCancel"]).attempt_id)?.abort();
        return;
      case "state":
        return Response.json({ state: await job.stateNow({ owner, input: await job.parse((call as Wire["AppState"]).input) }) });
      case "apply": {
        const { input, result, state, accepted } = call as Wire["AppApply"];
        if (!job.definition.apply) throw new Final(`the job ${call.job} no longer has an apply`);
        const context = { owner, task: call.task, input: await job.parse(input), seen: state as State, accepted };
        if ((await job.definition.apply(result, context)) === false) throw new Conflict();
        return;
      }
      case "wake":
        if (!options.onWake) throw new Final("a task names a conversation, and rouse.handler has no onWake: add one");
        if (!woken.has(id)) await options.onWake({ ...(call as Wire["AppWake"]), meta: undefined, ...(call.meta as Meta) } as Wake);
        woken.add(id);
        return;
      case "notice":
        await job.definition.onNotice?.((call as Wire["AppNotice"]).notice);
        return;
    }
  }

  const route: Route = (request) =>
    request.headers.has("webhook-signature") ? serveRouse(request) : serveBrowser(client, request, () => options.user?.(request));
  return { GET: route, POST: route, fetch: route };
}
