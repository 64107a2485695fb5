"""One app's connection to Rouse."""

from collections.abc import Awaitable, Callable
from typing import Any, Protocol, Unpack, overload

from . import wire
from .browser import User
from .client import Client
from .handler import Handler, Wake
from .job import Input, Job, Options, Result, Running


class JobDecorator(Protocol):
    @overload
    def __call__(self, run: Callable[[Input, Running], Awaitable[Result]], /) -> Job[Input, Result]: ...
    @overload
    def __call__(self, run: Callable[[Input, Running], Result], /) -> Job[Input, Result]: ...


class Rouse(Client):
    """Its method call makes any call of the API."""

    def __init__(self, *, url: str | None = None, token: str | None = None, secret: str | None = None) -> None:
        super().__init__(url=url, token=token, secret=secret)
        self._jobs: dict[str, Job[Any, Any]] = {}

    def job(self, **options: Unpack[Options[Any]]) -> JobDecorator:
        """Decorates a function that takes its input and a Running. It may be async or plain."""

        def define(run: Callable[[Any, Running], Any], /) -> Job[Any, Any]:
            job = Job[Any, Any](self, run, options)
            if self._jobs.setdefault(job.name, job) is not job:
                raise ValueError(f"two jobs are called {job.name}: give one of them another name")
            return job

        return define

    def handler(self, *, user: User | None = None, on_wake: Callable[[Wake], object] | None = None) -> Handler:
        """Returns the ASGI app that serves both Rouse and the signed-in user's browser.

        user gives the ID of the signed-in user, or None. Without it, no browser is
        served. on_wake must end within 30 s, and if it raises, the wake comes again.
        """
        return Handler(self, self._jobs, user, on_wake)

    async def wait(self, owner: str, id: str) -> wire.Task:
        """Returns a task once its result has been applied, held or dropped. It leaves the result unread."""
        task: wire.Task = await self.call("get", {"owner": owner, "id": id, "wait": True, "peek": True})
        return task

    async def forget(self, owner: str) -> None:
        """Cancels an owner's tasks, and erases all that Rouse keeps of them."""
        await self.call("forget", {"owner": owner})
