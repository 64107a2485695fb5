// Written by `starter setup`, which replaces this file.
import { execFile } from "node:child_process";

const starter = __STARTER__;

// hook tells Rouse of an event and gives the context to add, if any. It never fails.
function hook(agent, event, env = {}) {
  return new Promise((resolve) => {
    const options = { env: { ...process.env, ...env }, timeout: 10000 };
    const child = execFile(starter, ["hook", "--agent", agent], options, (_error, reply) => {
      try {
        resolve(JSON.parse(reply).hookSpecificOutput.additionalContext);
      } catch {
        resolve(undefined);
      }
    });
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => undefined);
}

