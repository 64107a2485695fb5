import { RouseError, type Client } from "./client.js";
import type { Awaitable } from "./types.js";

const refuse = (status: number, error: string) => Response.json({ error }, { status });

/** A browser says where a request comes from. One that is too old for Sec-Fetch-Site sends Origin. */
function isFromAnotherSite({ headers }: Request): boolean {
  const site = headers.get("sec-fetch-site");
  const origin = headers.get("origin");
  if (site) return site !== "same-origin" && site !== "none";
  return origin !== null && origin.replace(/^https?:\/\//, "") !== headers.get("host");
}

/** Serves the inbox of the signed-in user. The owner of each call to Rouse comes from `user`, and never from the request. */
export async function serveBrowser(client: Client, request: Request, user: () => Awaitable<string | null | undefined>): Promise<Response> {
  if (isFromAnotherSite(request)) return refuse(403, "this request comes from another site");
  const owner = await user();
  if (!owner) return refuse(401, "nobody is signed in");
  const query = new URL(request.url).searchParams;
  const task = { owner, id: query.get("id") ?? "" };
  try {
    switch (`${request.method} ${query.get("action")}`) {
      case "GET inbox":
        return Response.json(await client.call("/v1/inbox", { owner }, 0), { headers: { "cache-control": "no-store" } });
      case "GET events": {
        const events = await client.open("/v1/events", { owner }, request.signal);
        return new Response(events.body, { headers: { "content-type": "text/event-stream", "cache-control": "no-store, no-transform", "x-accel-buffering": "no" } });
      }
      case "POST accept":
        await client.call("/v1/accept", { ...task, changes: query.getAll("seen") });
        break;
      case "POST dismiss":
        await client.call("/v1/dismiss", task);
        break;
      case "POST cancel":
        await client.call("/v1/cancel", task);
        break;
      case "POST read":
        await client.call("/v1/get", task);
        break;
      default:
        return refuse(400, "give an action: GET inbox or events, or POST accept, dismiss, cancel or read");
    }
    return new Response(null, { status: 204 });
  } catch (error) {
    if (error instanceof RouseError && error.status === 404) return refuse(404, "there is no such task");
    // The cause may name the team's own servers.
    console.error("Rouse: the inbox could not be served", error);
    return refuse(503, "the inbox cannot be reached");
  }
}
