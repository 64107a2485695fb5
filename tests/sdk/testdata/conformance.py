"""The app that the conformance suite drives. conformance.ts is the same app."""

import time

from pydantic import BaseModel
from rouse_sdk import Conflict, Final, Rouse, RouseError, Running
from starlette.applications import Starlette
from starlette.responses import JSONResponse, PlainTextResponse
from starlette.routing import Route

rouse, states, log, released = Rouse(), {}, [], set()


class Input(BaseModel):
    ask: str
    hold: str = ""
    key: str
    size: int = 0


class Result(BaseModel):
    text: str


@rouse.job(title=lambda input: input.ask, discard_on=["open"], latest_wins=lambda input: input.key, attempts=2)
def edit(input: Input, running: Running) -> Result:
    log.append({"owner": running.owner, "event": "run"})
    if input.ask == "final":
        raise Final("no such document")
    if input.ask == "flaky" and running.attempt == 1:
        raise OSError("the model is busy")
    running.progress({"done": 1, "of": 2})
    while input.hold and input.hold not in released:
        if running.stopped.is_set():
            log.append({"owner": running.owner, "event": "stopped"})
            break
        time.sleep(0.01)
    return Result(text=input.ask.upper().ljust(input.size))


edit.state(lambda _, owner: {"version": 0, "open": None} | states.get(owner, {}))
edit.on_notice(lambda notice: log.append({"owner": notice["task"]["owner"], "event": "notice"}))


@edit.apply
async def apply(result, applying):
    if applying.input.ask == "declined":
        return False
    if applying.input.ask == "conflict":
        raise Conflict("it is locked")
    log.append({"owner": applying.owner, "event": "apply", "text": result.text, "version": applying.seen["version"], "accepted": applying.accepted})


def woken(wake):
    result = wake.result and wake.result.model_dump()
    log.append({"owner": wake.owner, "event": "wake", "conversation": wake.conversation, "meta": wake.meta, "result": result, "standing": wake.standing})


async def control(request):
    body = await request.json()
    match request.path_params["what"]:
        case "start":
            try:
                return JSONResponse(await edit.start(body.pop("input"), **body))
            except (Final, RouseError) as error:
                return PlainTextResponse(str(error), 400)
        case "state":
            states.setdefault(body.pop("owner"), {}).update(body)
        case "release":
            released.add(body["hold"])
    return JSONResponse(log)


handler = rouse.handler(user=lambda request: request.headers.get("x-user"), on_wake=woken)
app = Starlette(routes=[Route("/api/rouse", handler), Route("/{what}", control, methods=["POST"])])
