"""The ASGI app, and its answers to Rouse."""

import json
import time
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from . import wire
from .attempt import Attempt, log, running
from .browser import UNBUFFERED, User, serve_browser
from .client import Client
from .job import Applying, Conflict, Final, Job, invoke

MEMORY_SECONDS = 11 * 60
"""Longer than the five minutes, either way, within which a signature's time is taken."""


@dataclass(frozen=True)
class Wake:
    """A result for the conversation that asked."""

    task: str
    job: str
    owner: str
    conversation: str
    meta: Any
    outcome: wire.Outcome
    verdict: wire.Verdict
    standing: wire.Standing
    result: Any
    text: str
    """What became of the result, in words for a model."""


class Recent(OrderedDict[str, float]):
    """A set that forgets what is too old to come again."""

    def add(self, key: str) -> None:
        while self and next(iter(self.values())) < time.monotonic() - MEMORY_SECONDS:
            self.popitem(last=False)
        self[key] = time.monotonic()


class Handler:
    """The one route that serves both Rouse and the signed-in user's browser."""

    def __init__(self, client: Client, jobs: Mapping[str, Job[Any, Any]], user: User | None, on_wake: Callable[[Wake], object] | None) -> None:
        self._client, self._jobs, self._user, self._on_wake = client, jobs, user, on_wake
        self._taken, self._woken = Recent(), Recent()

    def add_to(self, app: Starlette, path: str = "/api/rouse") -> None:
        """Serves it at exactly this path of a FastAPI or Starlette app. app.mount would redirect to a path with a slash, which Rouse does not follow."""
        app.routes.append(Route(path, self))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if "webhook-signature" in request.headers:
            response = await self._serve_rouse(request)
        else:
            response = await serve_browser(self._client, request, self._user)
        try:
            await response(scope, receive, send)
        finally:
            if isinstance(response, AttemptResponse):
                response.attempt.answer_ended()

    async def _serve_rouse(self, request: Request) -> Response:
        verifier = Webhook(self._client.setting("secret"))
        try:
            call = verifier.verify(await request.body(), dict(request.headers))
        except (WebhookVerificationError, ValueError) as error:
            return PlainTextResponse(f"{error}: check that ROUSE_SECRET is Rouse's app.secret, and that the clock is right", 401)
        call_id = request.headers["webhook-id"]
        sending = f"{call_id} {int(float(request.headers['webhook-timestamp']))}"
        if sending in self._taken:
            # Rouse itself may send a call twice in one second. It takes this status as a request to try again.
            return PlainTextResponse("this very call has been taken before", 429)
        self._taken.add(sending)
        if call["job"] not in self._jobs:
            return PlainTextResponse(f"the app has no job {call['job']}: import the module that defines it", 404)
        try:
            return await self._answer(self._jobs[call["job"]], call, call_id) or Response(status_code=204)
        except Conflict as conflict:
            return PlainTextResponse(str(conflict), 409)
        except Exception as error:
            log.exception("the call for the %s of %s failed", call["type"], call["job"])
            return PlainTextResponse(f"{type(error).__name__}: {error}", 400 if isinstance(error, Final) else 500)

    async def _answer(self, job: Job[Any, Any], call: Any, call_id: str) -> Response | None:
        match call["type"]:
            case "job":
                return AttemptResponse(Attempt(self._client, job, call))
            case "cancel" if call["attempt_id"] in running:
                running[call["attempt_id"]].stop()
            case "state":
                return JSONResponse({"state": await job.state_now(job.parse(call.get("input")), call.get("owner", ""))})
            case "apply":
                await self._apply(job, call)
            case "wake" if call_id not in self._woken:
                await self._wake(job, call)
                self._woken.add(call_id)
            case "notice" if job.notified:
                await invoke(job.notified, call["notice"])
        return None

    async def _apply(self, job: Job[Any, Any], call: wire.AppApply) -> None:
        if not job.applier:
            raise Final(f"the job {job.name} no longer has an apply")
        applying = Applying(call.get("owner", ""), call["task"], job.parse(call.get("input")), call["state"] or {}, call["accepted"])
        if await invoke(job.applier, job.result.validate_json(json.dumps(call["result"])), applying) is False:
            raise Conflict

    async def _wake(self, job: Job[Any, Any], call: wire.AppWake) -> None:
        if not self._on_wake:
            raise Final("a task names a conversation, and rouse.handler has no on_wake: add one")
        kept: dict[str, Any] = call.get("meta", {})
        wake = Wake(
            task=call["task"],
            job=job.name,
            owner=call.get("owner", ""),
            conversation=kept.get("conversation", ""),
            meta=kept.get("meta"),
            outcome=call["outcome"],
            verdict=call["verdict"],
            standing=call["standing"],
            result=job.result.validate_json(json.dumps(call["result"])) if "result" in call else None,
            text=call["text"],
        )
        await invoke(self._on_wake, wake)


class AttemptResponse(StreamingResponse):
    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt.answer(), headers=UNBUFFERED, media_type="application/x-ndjson")
        self.attempt = attempt
