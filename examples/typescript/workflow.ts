// Starts a task with Temporal's SDK alone, with a TypeScript activity as its job, and prints the result.
// It needs a Rouse worker on the task queue "rouse": see docs/contract.md.
import { randomUUID } from "node:crypto";
import { Client } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";

async function countWords({ text }: { text: string }): Promise<{ words: number }> {
  return { words: text.split(/\s+/).filter(Boolean).length };
}

const connection = await NativeConnection.connect({ address: process.env.TEMPORAL_ADDRESS });
const worker = await Worker.create({ connection, taskQueue: "typescript", activities: { countWords } });

const task = await worker.runUntil(
  new Client({ connection }).workflow.execute("rouse.Task", {
    taskQueue: "rouse",
    workflowId: `rouse-${randomUUID()}`,
    args: [
      {
        title: "Count the words",
        on: "typescript",
        timeout: "5m",
        call: { activity: "countWords", input: { text: "tell me when done" } },
      },
    ],
  }),
);
console.log(JSON.stringify(task, null, 2));
await connection.close();
