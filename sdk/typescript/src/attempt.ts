import { RouseError, type Client } from "./client.js";
import { Final, type Job } from "./job.js";
import type { Wire } from "./types.js";

const beatMilliseconds = 2000;
/** Long enough for every replica of Rouse to be replaced. */
const reportSeconds = 300;

/** The attempts that this process runs, by their IDs. */
export const running = new Map<string, AbortController>();

/**
 * Runs one attempt at a job. Its progress goes into the answer, and by /v1/report once that is cut.
 * Its end always goes by /v1/report, which says whether it has arrived.
 */
export function runAttempt(client: Client, job: Job, call: Wire["AppJob"]): Response {
  const stop = new AbortController();
  let answer: ReadableStreamDefaultController<Uint8Array> | undefined;
  let progress: unknown;

  async function report(news: Wire["JobReport"], seconds: number): Promise<void> {
    await client.call("/v1/report", { id: call.task, attempt_id: call.attempt_id, ...news }, seconds).catch((error: unknown) => {
      if (!(error instanceof RouseError) || error.status !== 409) throw error;
      stop.abort();
    });
  }

  function beat(): void {
    if (answer) answer.enqueue(new TextEncoder().encode(progress === undefined ? "\n" : JSON.stringify({ progress }) + "\n"));
    // The next beat makes up for one that fails.
    else report({ progress }, 0).catch(() => undefined);
    progress = undefined;
  }

  async function work(): Promise<void> {
    try {
      const result = await job.definition.run(await job.parse(call.input), {
        owner: call.owner ?? "",
        task: call.task,
        attempt: call.attempt,
        signal: stop.signal,
        progress(value) {
          progress = value;
          if (answer) beat();
        },
      });
      // A result that JSON cannot carry is the job's failure, and no fault of the connection.
      await report({ result: JSON.parse(JSON.stringify(result ?? null)) }, reportSeconds);
    } catch (error) {
      if (stop.signal.aborted) return;
      console.error(`Rouse: the job ${call.job} failed`, error);
      await report({ error: String(error), final: error instanceof Final }, reportSeconds);
    }
  }

  const body = new ReadableStream<Uint8Array>({
    start(controller) {
      answer = controller;
      running.set(call.attempt_id, stop);
      beat();
      const beating = setInterval(beat, beatMilliseconds);
      void work()
        .catch((error: unknown) => console.error(`Rouse: the end of the job ${call.job} could not be reported`, error))
        .finally(() => {
          clearInterval(beating);
          running.delete(call.attempt_id);
          answer?.close();
          answer = undefined;
        });
    },
    cancel() {
      // Rouse closes the request both to stop a job and when a replica stops. A report finds out which.
      answer = undefined;
      beat();
    },
  });
  return new Response(body, { headers: { "content-type": "application/x-ndjson", "cache-control": "no-transform", "x-accel-buffering": "no" } });
}
