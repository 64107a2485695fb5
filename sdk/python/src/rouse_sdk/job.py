"""A job's definition, and starting a task of it."""

import asyncio
import hashlib
import inspect
import json
import threading
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from . import wire
from .client import Client, RouseError

Input = TypeVar("Input")
Result = TypeVar("Result")
T = TypeVar("T")
State = Mapping[str, object]


class Conflict(Exception):
    """Raise it from an apply if the state has moved on and nothing was written. The result is then held, with this message."""


class Final(Exception):
    """Raise it from a job for a failure that no further attempt could mend."""


@dataclass(frozen=True)
class Running:
    """What a job is given beside its input."""

    owner: str
    task: str
    attempt: int
    progress: Callable[[object], None]
    """Shows a small value in the task. The inbox knows a text, and {"done": 2, "of": 5}."""
    stopped: threading.Event
    """Is set when the job is cancelled, overtaken or out of time. A plain def must look at it, and an async one is cancelled."""


@dataclass(frozen=True)
class Applying(Generic[Input]):
    """What an apply is given beside the result."""

    owner: str
    task: str
    input: Input
    seen: Mapping[str, Any]
    """The state as it has just been checked. Write only if it still holds."""
    accepted: bool


class Options(TypedDict, Generic[Input], total=False):
    name: str
    """Default: the function's."""
    title: Callable[[Input], str]
    """What the inbox calls the task."""
    discard_on: Sequence[str]
    """The keys of the state whose change discards the result. A change to any other holds it for its owner."""
    latest_wins: Callable[[Input], str]
    """A newer task of the same owner and conversation for which this gives the same text overtakes an older one."""
    attempts: int
    """Above 1, it declares the job safe to repeat."""
    apply_is_safe_to_repeat: bool
    """Set it if the apply compares what was seen, or knows a task that it has applied."""
    timeout: str
    """Such as "10m"."""


async def invoke(function: Callable[..., T | Awaitable[T]], *arguments: object) -> T:
    """Calls a function of the app. A plain one runs in a thread, so that heartbeats go on."""
    answer = function(*arguments) if inspect.iscoroutinefunction(function) else await asyncio.to_thread(function, *arguments)
    return await answer if inspect.isawaitable(answer) else answer


def digest(*parts: str | None) -> str:
    """Names and IDs are shared by all owners, so each is made from the owner too."""
    return hashlib.sha256(json.dumps(parts, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()[:32]


class Job(Generic[Input, Result]):
    """A function that Rouse runs. Its input and its result are checked against their annotations."""

    def __init__(self, client: Client, run: Callable[[Input, Running], Any], options: Options[Input]) -> None:
        self._client, self.run, self._options = client, run, options
        self.name = options.get("name", run.__name__)
        hints, parameters = get_type_hints(run, include_extras=True), list(inspect.signature(run).parameters)
        if len(parameters) != 2:
            raise TypeError(f"the job {self.name} must take its input and a Running, as in def {self.name}(input: Ask, running: Running)")
        self._input: TypeAdapter[Input] = TypeAdapter(hints.get(parameters[0], Any))
        self.result: TypeAdapter[Result] = TypeAdapter(hints.get("return", Any))
        self._state: Callable[[Input, str], State | Awaitable[State]] = lambda _input, _owner: {}
        self.applier: Callable[[Result, Applying[Input]], object] | None = None
        self.notified: Callable[[wire.Notice], object] | None = None

    def state(self, read: Callable[[Input, str], State | Awaitable[State]]) -> None:
        """Decorates the function that takes the input and the owner, and gives what the result depends on, as of now."""
        self._state = read

    def apply(self, write: Callable[[Result, Applying[Input]], object]) -> None:
        """Decorates the function that writes the result. If the state is no longer as seen, it returns False or raises Conflict."""
        self.applier = write

    def on_notice(self, hear: Callable[[wire.Notice], object]) -> None:
        """Decorates the function that gets each notice."""
        self.notified = hear

    def parse(self, given: object) -> Input:
        try:
            return self._input.validate_json(json.dumps(given))
        except ValidationError as error:
            faults = (": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors())
            raise Final(f"the input does not fit the job {self.name}: {'; '.join(faults)}") from error

    async def state_now(self, input: Input, owner: str) -> dict[str, Any]:
        return dict(to_jsonable_python(await invoke(self._state, input, owner)))

    async def start(
        self, input: Input, *, owner: str, conversation: str | None = None, id: str | None = None, seen: State | None = None, meta: object = None
    ) -> wire.Task:
        """Starts a task, and returns at once.

        The conversation is woken with the result, and with meta. The same id, such as that of a tool
        call, gives the same task. seen is the state that the input was made from, where that is older than now.
        """
        if not owner:
            raise RouseError(f"the job {self.name} was started with no owner: pass the signed-in user's ID", 400)
        given, options = to_jsonable_python(input), self._options
        input, requires = self.parse(given), list(options.get("discard_on", []))
        state = await self.state_now(input, owner) | to_jsonable_python(seen or {})
        spec: wire.Spec = {
            "id": digest(owner, conversation, self.name, id or str(uuid.uuid4())),
            "title": options["title"](input) if "title" in options else "",
            "owner": owner,
            "session": digest(owner, conversation) if conversation else "",
            "meta": {"conversation": conversation, "meta": to_jsonable_python(meta)},
            "call": {"job": self.name, "input": given, "attempts": options.get("attempts", 1), "heartbeat": "30s"},
            "timeout": options.get("timeout", "0s"),
            "seen": state,
            "contract": {
                "depends": sorted(state.keys() - requires),
                "requires": requires,
                "key": digest(self.name, options["latest_wins"](input)) if "latest_wins" in options else "",
            },
            "delivery": {
                "apply": "app" if self.applier else "",
                "safe_to_repeat": options.get("apply_is_safe_to_repeat", False),
                "wake": bool(conversation),
                "notify": [] if self.notified else ["inbox"],
            },
        }
        task: wire.Task = await self._client.call("run", {"spec": spec})
        return task

    async def call_as_tool(self, input: Input, *, owner: str, conversation: str, id: str | None) -> str:
        """Starts a task for a model's tool call with this ID, and returns what to answer the model."""
        task = await self.start(input, owner=owner, conversation=conversation, id=id)
        return f"Task {task['id']} has started in the background. Do not wait for it, or start it again."
