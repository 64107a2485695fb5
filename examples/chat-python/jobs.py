import os

from pydantic import BaseModel
from pydantic_ai import Agent
from rouse_sdk import Applying, Rouse, Running

import data

MODEL = "openai-chat:" + os.environ.get("MODEL", "gpt-5-mini")
rouse = Rouse()


class Ask(BaseModel):
    doc: str
    ask: str


@rouse.job(title=lambda input: f"{input.doc}: {input.ask}", latest_wins=lambda input: input.doc, attempts=3)
async def rewrite(input: Ask, running: Running) -> str:
    running.progress("Rewriting")
    return (await Agent(MODEL).run(f"Rewrite this text: {input.ask}\n\n{data.text_of(running.owner, input.doc)}")).output


@rewrite.state
def state(input: Ask, owner: str) -> dict[str, str]:
    return {"open document": data.open_document(owner), "text": data.text_of(owner, input.doc)}


@rewrite.apply
def apply(text: str, applying: Applying[Ask]) -> bool:
    return data.save(applying.owner, applying.input.doc, text, was=applying.seen["text"])
