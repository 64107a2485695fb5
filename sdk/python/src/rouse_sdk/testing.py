"""Scoring a job's contract against a real worker."""

import asyncio
import contextlib
import json
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass

import uvicorn
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from . import wire
from .job import invoke
from .rouse import Rouse


@dataclass(frozen=True, kw_only=True)
class Scenario:
    name: str
    start: Callable[[], Awaitable[wire.Task]]
    """Sets up your state, and starts one task."""
    change: Callable[[], object] = lambda: None
    """What the user does before the job ends."""
    expect: wire.Class


@dataclass(frozen=True)
class Score:
    misses: list[str]
    """One line for each scenario whose verdict was not the expected one."""
    false_applies: float
    """This and the next are shares of all the scenarios, from 0 to 1."""
    false_discards: float


async def score(rouse: Rouse, handler: ASGIApp, scenarios: Sequence[Scenario]) -> Score:
    """Plays scenarios, one at a time, against a real worker of their own. It needs `starter` on the PATH."""
    changed = asyncio.Event()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        # No job begins before its scenario has made its change, so none can end too early.
        if Headers(scope=scope)["webhook-id"].startswith("job-"):
            await changed.wait()
        await handler(scope, receive, send)

    missed: list[tuple[Scenario, wire.Verdict]] = []
    async with _serving(app) as app_url, _worker(rouse, app_url):
        for scenario in scenarios:
            changed.clear()
            try:
                task = await scenario.start()
                await invoke(scenario.change)
            finally:
                changed.set()
            verdict = (await rouse.wait(task["owner"], task["id"]))["verdict"]
            if verdict["class"] != scenario.expect:
                missed.append((scenario, verdict))
    wrong = [verdict["class"] for _, verdict in missed]
    return Score(
        misses=[f"{s.name}: {v['class']}, and not {s.expect}. {'; '.join(v['reasons'] or [])}".strip() for s, v in missed],
        false_applies=wrong.count("applicable") / len(scenarios),
        false_discards=wrong.count("discard") / len(scenarios),
    )


@contextlib.asynccontextmanager
async def _serving(app: ASGIApp) -> AsyncIterator[str]:
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await serving


@contextlib.asynccontextmanager
async def _worker(rouse: Rouse, app_url: str) -> AsyncIterator[None]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        flags = ["--json", "dev", "--app", app_url, "--listen", f"127.0.0.1:{probe.getsockname()[1]}"]
    own = rouse.settings
    with tempfile.TemporaryDirectory(prefix="rouse-") as home:
        worker = await asyncio.create_subprocess_exec("starter", *flags, env=os.environ | {"ROUSE_HOME": home}, stdout=asyncio.subprocess.PIPE)
        try:
            assert worker.stdout
            rouse.settings = json.loads(await worker.stdout.readuntil(b"}\n"))
            yield
        finally:
            rouse.settings = own
            with contextlib.suppress(ProcessLookupError):
                worker.terminate()
            await worker.wait()
