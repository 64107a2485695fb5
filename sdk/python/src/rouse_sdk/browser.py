"""The answers to a browser."""

import contextlib
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib.resources import files

import httpx
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse

from .client import Client, RouseError
from .job import invoke

User = Callable[[Request], str | Awaitable[str | None] | None]
UNBUFFERED = {"cache-control": "no-store, no-transform", "x-accel-buffering": "no"}


def refuse(status: int, error: str) -> Response:
    return JSONResponse({"error": error}, status)


def is_from_another_site(request: Request) -> bool:
    """A browser says where a request comes from. One that is too old for Sec-Fetch-Site sends Origin."""
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in request.headers and request.headers["origin"].partition("://")[2] != request.headers.get("host")


async def passed_on(events: httpx.Response) -> AsyncIterator[bytes]:
    try:
        # If Rouse goes away the stream ends, and the browser connects again.
        with contextlib.suppress(httpx.TransportError):
            async for piece in events.aiter_bytes():
                yield piece
    finally:
        await events.aclose()


async def serve_browser(client: Client, request: Request, user: User | None) -> Response:
    """Serves the inbox of the signed-in user. The owner of each call to Rouse comes from user, and never from the request."""
    query = request.query_params
    if query.get("action") == "element":
        return Response(files(__name__.partition(".")[0]).joinpath("element.js").read_bytes(), media_type="text/javascript")
    if is_from_another_site(request):
        return refuse(403, "this request comes from another site")
    owner = await invoke(user, request) if user else None
    if not owner:
        return refuse(401, "nobody is signed in")
    task = {"owner": owner, "id": query.get("id", "")}
    try:
        match request.method, query.get("action"):
            case "GET", "inbox":
                return JSONResponse(await client.call("inbox", {"owner": owner}, 0), headers={"cache-control": "no-store"})
            case "GET", "events":
                return StreamingResponse(passed_on(await client.open("events", {"owner": owner})), headers=UNBUFFERED, media_type="text/event-stream")
            case "POST", "accept":
                await client.call("accept", {**task, "changes": query.getlist("seen")})
            case "POST", ("dismiss" | "cancel") as action:
                await client.call(action, task)
            case "POST", "read":
                await client.call("get", task)
            case _:
                return refuse(400, "give an action: GET inbox or events, or POST accept, dismiss, cancel or read")
    except (RouseError, httpx.TransportError) as error:
        if isinstance(error, RouseError) and error.status == 404:
            return refuse(404, "there is no such task")
        # The cause may name the team's own servers.
        logging.getLogger("rouse").error("the inbox could not be served: %s", error)
        return refuse(503, "the inbox cannot be reached")
    return Response(status_code=204)
