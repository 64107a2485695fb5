import type { paths } from "./wire.js";

/** Each defaults to its variable: ROUSE_URL, ROUSE_TOKEN and ROUSE_SECRET. */
export interface Settings {
  url?: string;
  token?: string;
  secret?: string;
}

/** A call that Rouse refused, or that did not reach it. `status` is 503 for the latter. */
export class RouseError extends Error {
  override name = "RouseError";
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

type Post<P extends keyof paths> = paths[P]["post"];
type Body<P extends keyof paths> = NonNullable<Post<P>["requestBody"]>["content"]["application/json"];
type Reply<P extends keyof paths> = Post<P>["responses"][200]["content"] extends { "application/json": infer R } ? R : never;

export const sleep = (milliseconds: number) => new Promise<void>((resolve) => setTimeout(resolve, milliseconds));

export class Client {
  constructor(public settings: Settings = {}) {}

  /** Settings are read when they are needed, since a framework may load the app's code at build time. */
  setting(name: keyof Settings): string {
    const variable = `ROUSE_${name.toUpperCase()}`;
    const value = this.settings[name] ?? globalThis.process?.env[variable];
    if (!value) throw new RouseError(`${variable} is not set: run \`starter dev\`, and give your app the variables that it prints`, 400);
    return value;
  }

  /** Makes a call once, and returns its answer as it comes. */
  async open<P extends keyof paths>(path: P, body: Body<P>, signal?: AbortSignal): Promise<Response> {
    const url = this.setting("url").replace(/\/$/, "");
    const request = { method: "POST", headers: { authorization: `Bearer ${this.setting("token")}` }, body: JSON.stringify(body), signal };
    const response = await fetch(url + path, request).catch(() => {
      throw new RouseError(`Rouse does not answer at ${url}: start it with \`starter dev\`, or correct ROUSE_URL`, 503);
    });
    if (response.ok) return response;
    const failure = (await response.json().catch(() => ({}))) as { error?: string };
    throw new RouseError(failure.error ?? `${url} answered ${response.status}: check that ROUSE_URL leads to a Rouse with api.tokens`, response.status);
  }

  /** Makes a call of Rouse's API. Each is safe to repeat, so it is tried for `seconds` while Rouse is away. */
  async call<P extends keyof paths>(path: P, body: Body<P>, seconds = 10): Promise<Reply<P>> {
    for (const deadline = Date.now() + 1000 * seconds; ; await sleep(500)) {
      try {
        return (await (await this.open(path, body)).json()) as Reply<P>;
      } catch (error) {
        if ((error instanceof RouseError && error.status < 500) || Date.now() > deadline) throw error;
      }
    }
  }
}
