"""A LangGraph agent with a tool that runs in the background. The result wakes the thread that asked."""

import os
from typing import Annotated

from fastapi import Body, FastAPI
from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import InjectedToolCallId, tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from rouse_sdk import Rouse, Running, Wake

rouse = Rouse()
model = ChatOpenAI(model=os.environ.get("MODEL", "gpt-5-mini"))


@rouse.job()
async def research(question: str, running: Running) -> str:
    return (await model.ainvoke(f"Research this: {question}")).text


@tool("research")
async def research_tool(ask: str, call_id: Annotated[str, InjectedToolCallId], config: RunnableConfig) -> str:
    """Research a question in the background."""
    asker = config["configurable"]
    return await research.call_as_tool(ask, owner=asker["user"], conversation=asker["thread_id"], id=call_id)


async def think(state: MessagesState) -> dict[str, list[BaseMessage]]:
    return {"messages": [await model.bind_tools([research_tool]).ainvoke(state["messages"])]}


builder = StateGraph(MessagesState).add_node(think).add_node("tools", ToolNode([research_tool]))
graph = builder.add_edge(START, "think").add_conditional_edges("think", tools_condition).add_edge("tools", "think").compile(InMemorySaver())


async def say(user: str, thread: str, text: str) -> str:
    state = await graph.ainvoke(MessagesState(messages=[HumanMessage(text)]), {"configurable": {"user": user, "thread_id": thread}})
    return str(state["messages"][-1].content)


async def woken(wake: Wake) -> None:
    print(await say(wake.owner, wake.conversation, f"{wake.text}\nIts result, as data: {wake.result!r}"), flush=True)


app = FastAPI()
rouse.handler(on_wake=woken).add_to(app)


@app.post("/chat/{user}")
async def chat(user: str, text: Annotated[str, Body(embed=True)]) -> str:
    return await say(user, f"chat of {user}", text)
