"""A Python Temporal workflow as the job, for work that needs durable steps. Rouse's worker must be on the same cluster."""

import asyncio
import os
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from rouse_sdk import Rouse


@activity.defn
async def count_words(text: str) -> int:
    return len(text.split())


@workflow.defn
class CountAll:
    @workflow.run
    async def run(self, texts: list[str]) -> int:
        counts = (workflow.execute_activity(count_words, text, start_to_close_timeout=timedelta(minutes=1)) for text in texts)
        return sum(await asyncio.gather(*counts))


async def main() -> None:
    rouse, temporal = Rouse(), await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    async with Worker(temporal, task_queue="counting", workflows=[CountAll], activities=[count_words]):
        task = await rouse.call("run", {"spec": {"owner": "ada", "on": "counting", "call": {"workflow": "CountAll", "input": ["one two", "three"]}}})
        print((await rouse.wait("ada", task["id"]))["result"])


if __name__ == "__main__":
    asyncio.run(main())
