from typing import Annotated

from fastapi import Body, Cookie, FastAPI
from fastapi.responses import FileResponse
from pydantic_ai import Agent, RunContext
from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, TextPart

import data
import jobs

app = FastAPI()
agent = Agent(jobs.MODEL, deps_type=str)
# This stands for your own login. It believes whatever name it is given.
User = Annotated[str, Cookie()]


@agent.tool
async def rewrite(context: RunContext[str], input: jobs.Ask) -> str:
    """Rewrite a document as asked, in the background"""
    return await jobs.rewrite.call_as_tool(input, owner=context.deps, conversation="chat", id=context.tool_call_id)


async def answer(user: str, prompt: str, *, shown: bool = False) -> None:
    """Has the model answer in the user's conversation."""
    history: list[ModelMessage] = [
        ModelRequest.user_text_prompt(said["content"]) if said["role"] == "user" else ModelResponse([TextPart(said["content"])]) for said in data.messages(user)
    ]
    if shown:
        data.say(user, "user", prompt)
    instructions = f"You help with documents. The open one is {data.open_document(user)}."
    data.say(user, "assistant", (await agent.run(prompt, deps=user, message_history=history, instructions=instructions)).output)


handler = jobs.rouse.handler(user=lambda request: request.cookies.get("user"), on_wake=lambda wake: answer(wake.owner, wake.text))
handler.add_to(app)


@app.get("/")
def page(user: str = "ada") -> FileResponse:
    response = FileResponse("page.html")
    response.set_cookie("user", user, samesite="strict")
    return response


@app.post("/api/view")
def view(user: User) -> dict[str, object]:
    return {"documents": data.documents(user), "messages": data.messages(user)}


@app.post("/api/edit")
def edit(user: User, doc: Annotated[str, Body()], text: Annotated[str | None, Body()] = None) -> dict[str, object]:
    data.show(user, doc)
    if text is not None:
        data.save(user, doc, text)
    return view(user)


@app.post("/api/chat")
async def chat(user: User, text: Annotated[str, Body(embed=True)]) -> dict[str, object]:
    await answer(user, text, shown=True)
    return view(user)
