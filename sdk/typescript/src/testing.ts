import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import type { Settings } from "./client.js";
import type { Handler } from "./handler.js";
import type { Rouse } from "./rouse.js";
import type { Awaitable, Task, Wire } from "./types.js";

export interface Scenario {
  name: string;
  /** Sets up your state, and starts one task. */
  start(): Promise<Task>;
  /** What the user does before the job ends. */
  change?(): Awaitable<unknown>;
  expect: Wire["Class"];
}

export interface Score {
  /** One line for each scenario whose verdict was not the expected one. */
  misses: string[];
  /** Each is a share of all the scenarios, from 0 to 1. */
  falseApplies: number;
  falseDiscards: number;
}

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

/** Plays scenarios, one at a time, against a real worker of their own. It needs `starter` on the PATH. */
export async function score(rouse: Rouse, handler: Handler, scenarios: Scenario[]): Promise<Score> {
  let changed: Promise<unknown> = Promise.resolve();
  const app = createServer(async (incoming, outgoing) => {
    const body = await text(incoming);
    // No job begins before its scenario has made its change, so none can end too early.
    if ((JSON.parse(body) as Wire["AppCall"]).type === "job") await changed.catch(() => undefined);
    const response = await handler.fetch(new Request("http://app/", { method: "POST", headers: incoming.headers as Record<string, string>, body }));
    await pipeline(Readable.from((response.body as ReadableStream | null) ?? []), outgoing.writeHead(response.status)).catch(() => undefined);
  });
  const probe = createServer();
  const [appPort, port] = [await listen(app), await listen(probe)];
  await once(probe.close(), "close");
  const home = await mkdtemp(join(tmpdir(), "rouse-"));
  const flags = ["--json", "dev", "--app", `http://127.0.0.1:${appPort}`, "--listen", `127.0.0.1:${port}`];
  const worker = spawn("starter", flags, { env: { ...process.env, ROUSE_HOME: home }, stdio: ["ignore", "pipe", "inherit"] });
  const ended = once(worker, "close").catch(() => undefined);
  const own = rouse.settings;
  try {
    rouse.settings = await firstObject(worker.stdout);
    const found: { scenario: Scenario; verdict?: Wire["Verdict"] }[] = [];
    for (const scenario of scenarios) {
      const started = scenario.start();
      await (changed = started.then(() => scenario.change?.()));
      const { owner = "", id } = await started;
      found.push({ scenario, verdict: (await rouse.wait(owner, id)).verdict });
    }
    const missed = found.filter(({ scenario, verdict }) => verdict?.class !== scenario.expect);
    const share = (wrongly: Wire["Class"]) => missed.filter(({ verdict }) => verdict?.class === wrongly).length / found.length;
    return {
      misses: missed.map(({ scenario, verdict }) => `${scenario.name}: ${verdict?.class}, and not ${scenario.expect}. ${verdict?.reasons?.join("; ")}`.trim()),
      falseApplies: share("applicable"),
      falseDiscards: share("discard"),
    };
  } finally {
    rouse.settings = own;
    worker.kill();
    await ended;
    app.close().closeAllConnections();
    await rm(home, { recursive: true, force: true });
  }
}

async function firstObject(printed: Readable): Promise<Settings> {
  let json = "";
  for await (const line of createInterface(printed)) {
    json += line;
    if (line.endsWith("}")) return JSON.parse(json) as Settings;
  }
  throw new Error("`starter dev` did not start: check that Rouse's starter is on the PATH");
}
