"""Calls to Rouse's API."""

import asyncio
import os
import time
from collections.abc import Mapping
from typing import Any, Literal
from weakref import WeakKeyDictionary

import httpx

Setting = Literal["url", "token", "secret"]


class RouseError(Exception):
    """A call that Rouse refused, or that did not reach it. The status is 503 for the latter."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    def __init__(self, *, url: str | None = None, token: str | None = None, secret: str | None = None) -> None:
        """Each setting defaults to its variable: ROUSE_URL, ROUSE_TOKEN and ROUSE_SECRET."""
        self.settings: dict[Setting, str | None] = {"url": url, "token": token, "secret": secret}
        # Connections belong to one event loop, and a test runner makes a loop for each test.
        self._pools: WeakKeyDictionary[asyncio.AbstractEventLoop, httpx.AsyncClient] = WeakKeyDictionary()

    def setting(self, name: Setting) -> str:
        variable = f"ROUSE_{name.upper()}"
        if value := self.settings[name] or os.environ.get(variable):
            return value
        raise RouseError(f"{variable} is not set: run `starter dev`, and give your app the variables that it prints", 400)

    async def open(self, name: str, body: Mapping[str, object]) -> httpx.Response:
        """Makes a call once, and returns its answer as it comes. The caller closes it."""
        loop, url = asyncio.get_running_loop(), self.setting("url").rstrip("/")
        if loop not in self._pools:
            # Each open stream of events holds a connection, and a call may wait for a task.
            self._pools[loop] = httpx.AsyncClient(timeout=httpx.Timeout(10, read=None), limits=httpx.Limits(max_connections=None))
        pool = self._pools[loop]
        request = pool.build_request("POST", f"{url}/v1/{name}", json=body, headers={"authorization": f"Bearer {self.setting('token')}"})
        try:
            response = await pool.send(request, stream=True)
            if response.is_success:
                return response
            await response.aread()
        except httpx.TransportError as error:
            raise RouseError(f"Rouse does not answer at {url}: start it with `starter dev`, or correct ROUSE_URL", 503) from error
        if response.headers.get("content-type") == "application/json":
            raise RouseError(response.json().get("error"), response.status_code)
        raise RouseError(f"{url} answered {response.status_code}: check that ROUSE_URL leads to a Rouse with api.tokens", response.status_code)

    async def call(self, name: str, body: Mapping[str, object], seconds: float = 10) -> Any:
        """Makes a call of Rouse's API. Each is safe to repeat, so it is tried for this long while Rouse is away."""
        deadline = time.monotonic() + seconds
        while True:
            try:
                response = await self.open(name, body)
                await response.aread()
                return response.json()
            except (RouseError, httpx.TransportError) as error:
                if (isinstance(error, RouseError) and error.status < 500) or time.monotonic() > deadline:
                    raise
            await asyncio.sleep(0.5)
