"""One attempt at a job."""

import asyncio
import contextlib
import json
import logging
import threading
from collections.abc import AsyncIterator
from typing import Any

import httpx
from pydantic_core import to_jsonable_python

from . import wire
from .client import Client, RouseError
from .job import Final, Job, Running, invoke

BEAT_SECONDS = 2
REPORT_SECONDS = 300
"""Long enough for every replica of Rouse to be replaced."""

log = logging.getLogger("rouse")
running: dict[str, "Attempt"] = {}
"""The attempts that this process runs, by their IDs."""


class Attempt:
    """Its progress goes into the answer, and by /v1/report once that is cut.

    Its end always goes by /v1/report, which says whether it has arrived.
    """

    def __init__(self, client: Client, job: Job[Any, Any], call: wire.AppJob) -> None:
        self._client, self._job, self._call = client, job, call
        self._loop, self._stopped, self._moved = asyncio.get_running_loop(), threading.Event(), asyncio.Event()
        self._news: wire.JobReport = {}
        self._beating: asyncio.Task[None] | None = None
        # The work is a task of its own, so that it outlives the request.
        self._work = asyncio.create_task(self._run())
        self._work.add_done_callback(self._ended)
        running[call["attempt_id"]] = self

    def stop(self) -> None:
        self._stopped.set()
        self._work.cancel()

    async def answer(self) -> AsyncIterator[str]:
        while not self._work.done():
            yield json.dumps(self._take_news()) + "\n"
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._moved.wait(), BEAT_SECONDS)
            self._moved.clear()

    def answer_ended(self) -> None:
        """Rouse closes the request both to stop a job and when a replica stops. A report finds out which."""
        self._beating = asyncio.create_task(self._beat_by_reports())

    async def _beat_by_reports(self) -> None:
        while not self._work.done():
            # The next beat makes up for one that fails.
            with contextlib.suppress(RouseError, httpx.TransportError):
                await self._report(self._take_news(), 0)
            await asyncio.wait([self._work], timeout=BEAT_SECONDS)

    def _take_news(self) -> wire.JobReport:
        news, self._news = self._news, {}
        return news

    def _progress(self, value: object) -> None:
        self._news = {"progress": to_jsonable_python(value)}
        self._loop.call_soon_threadsafe(self._moved.set)

    async def _report(self, news: wire.JobReport, seconds: float) -> None:
        try:
            await self._client.call("report", {"id": self._call["task"], "attempt_id": self._call["attempt_id"], **news}, seconds)
        except RouseError as error:
            if error.status != 409:
                raise
            self.stop()

    async def _run(self) -> None:
        call, job = self._call, self._job
        try:
            context = Running(call.get("owner", ""), call["task"], call["attempt"], self._progress, self._stopped)
            result = await invoke(job.run, job.parse(call.get("input")), context)
            await self._report({"result": job.result.dump_python(result, mode="json", by_alias=True)}, REPORT_SECONDS)
        except Exception as error:
            log.exception("the job %s failed", job.name)
            await self._report({"error": f"{type(error).__name__}: {error}", "final": isinstance(error, Final)}, REPORT_SECONDS)

    def _ended(self, work: asyncio.Task[None]) -> None:
        del running[self._call["attempt_id"]]
        self._moved.set()
        if not work.cancelled() and work.exception():
            log.error("the end of the job %s could not be reported", self._job.name, exc_info=work.exception())
