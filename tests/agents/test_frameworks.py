"""One scripted model does its research through each real framework. They are the group `agents`."""

import asyncio
import json
import os
import re
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.manual.test_manual import examples
from tests.support import documents
from tests.support.archives import serve_search
from tests.support.checks import article, write

FINDING = "The median installation cost fell to 8,800 pounds."
OPINION = "Most owners would choose a heat pump again."


def research():
    """Yield each call and be sent its result. Everything in the report comes from those results."""
    results = yield "web_search", {"query": "heat pump"}
    survey, blog, gone, _ = re.findall(r"^http\S+", results, re.M)
    assert (yield "web_read", {"url": gone}).startswith("Error")
    text = yield "web_read", {"url": survey}
    while more := re.search(r"call web_read with part=(\d+)", text):
        text = yield "web_read", {"url": survey, "part": int(more[1])}
    assert "Part 3 of 3" in text
    finding = re.search(r"The median.*", text)[0]
    text = yield "web_read", {"url": blog, "find": "owners"}
    opinion, digest = re.search(r"Most owners.*", text)[0], re.search(r"Hash: (\S+)", text)[1]
    yield (
        None,
        f'[The survey]({survey}) found that "{finding}"\n\nA blog ({digest}) says "{opinion}"',
    )


def next_step(results):
    script = research()
    step = next(script)
    for result in results:
        step = script.send(result)
    return step


def as_anthropic(results, request):
    """The library continues a thread, so the far end keeps the earlier results."""
    if request.json["thread"]["type"] == "create":
        assert [tool["name"] for tool in request.json["tools"]] == ["web_search", "web_read"]
    else:
        results.append(request.json["messages"][-1]["content"][0]["content"])
    name, value = next_step(results)
    call = {"type": "tool_use", "id": f"toolu_{len(results)}", "name": name, "input": value}
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": [call if name else {"type": "text", "text": value}],
        "stop_reason": "tool_use" if name else "end_turn",
        "usage": {"input_tokens": 1, "output_tokens": 1},
    }


def as_openai(request):
    assert [tool["name"] for tool in request.json["tools"]] == ["web_search", "web_read"]
    results = [one["output"] for one in request.json["input"] if "output" in one]
    name, value = next_step(results)
    if name == "web_read":  # a strict schema makes a model give every parameter
        value = {"part": 1, "find": ""} | value
    call = {"type": "function_call", "call_id": f"call_{len(results)}", "name": name}
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    text = {"type": "output_text", "text": value, "annotations": []}
    output = call | {"arguments": json.dumps(value)} if name else message | {"content": [text]}
    return {"id": "resp_1", "object": "response", "model": "scripted", "output": [output]}


def through_anthropic(web, server, monkeypatch):
    pytest.importorskip("anthropic")
    server.on("/model/v1/messages", partial(as_anthropic, []))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"{server.url}/model")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "stand-in")
    exec(examples("docs/reference/agents.md", "python")[0], {"MODEL": "scripted"})
    return Path("report.md").read_text(encoding="utf-8")


def through_openai_agents(web, server, monkeypatch):
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    pytest.importorskip("agents.run")
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool
    from openai import AsyncOpenAI

    server.on("/model/responses", as_openai)
    client = AsyncOpenAI(base_url=f"{server.url}/model", api_key="stand-in")
    tools = [function_tool(tool) for tool in web.agent_tools()]
    agent = Agent(name="Researcher", model=OpenAIResponsesModel("scripted", client), tools=tools)
    with web.archive("evidence"):
        return asyncio.run(Runner.run(agent, "What does a heat pump cost?")).final_output


def through_langchain(web, server, monkeypatch):
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")
    pytest.importorskip("langchain")
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Scripted(BaseChatModel):
        _llm_type = "scripted"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, messages, **options):
            name, value = next_step([one.content for one in messages if one.type == "tool"])
            calls = [{"name": name, "args": value, "id": f"call_{len(messages)}"}]
            message = AIMessage("", tool_calls=calls) if name else AIMessage(value)
            return ChatResult(generations=[ChatGeneration(message=message)])

    agent = create_agent(Scripted(), web.agent_tools())
    with web.archive("evidence"):
        return agent.invoke({"messages": ["What does a heat pump cost?"]})["messages"][-1].content


def through_mcp(web, server, monkeypatch):
    mcp = pytest.importorskip("mcp")
    script = write("server.py", examples("docs/reference/agents.md", "python")[1])
    environment = os.environ | {"HOME": os.getcwd(), "OTEL_SDK_DISABLED": "true"}
    command = mcp.StdioServerParameters(command=sys.executable, args=[script], env=environment)

    async def run():
        results = []
        async with mcp.stdio_client(command) as streams, mcp.ClientSession(*streams) as client:
            await client.initialize()
            _, read = (await client.list_tools()).tools
            assert list(read.input_schema["properties"]) == ["url", "part", "find"]
            while (step := next_step(results))[0]:
                result = await client.call_tool(*step)
                assert result.structured_content is None
                results += [one.text for one in result.content]
        return step[1]

    return asyncio.run(run())


@pytest.mark.parametrize(
    "through", [through_anthropic, through_openai_agents, through_langchain, through_mcp]
)
def test_an_agents_report_can_be_checked(web, new_web, server, monkeypatch, through):
    monkeypatch.setenv("OTEL_SDK_DISABLED", "true")
    houses = [
        f"House {n} was fitted with a heat pump in the spring, and kept it." for n in range(500)
    ]
    survey = server.on("/survey", documents.page(*houses, FINDING, title="A survey"))
    blog = server.on("/blog", article("A blog", OPINION))
    gone, unread = f"{server.url}/gone", server.on("/unread", article())
    serve_search(
        server,
        [
            {"url": url, "title": "heat pump", "snippet": "Costs."}
            for url in (survey, blog, gone, unread)
        ],
    )

    honest = through(web, server, monkeypatch)

    assert FINDING in honest
    assert OPINION in honest
    reader = new_web(home="reader")
    assert reader.verify(write("report.md", honest), "evidence", quotes=True, links=True).ok

    invented = f"{server.url}/invented"
    more = f"See [this]({invented}), [that]({unread}) and [the survey]({survey})."
    doctored = write("report.md", f"{honest.replace(survey, blog)}\n\n{more}")
    checked = reader.verify(doctored, "evidence", quotes=True, links=True)
    assert not checked.ok
    reasons = checked[checked["status"] == "unread"].set_index("url")["where"]
    assert list(reasons.index) == [invented, unread]
    assert reasons[invented].startswith("it was never fetched")
    assert reasons[unread].startswith("it was only a search result")
    statuses = checked.dropna(subset="quotation").set_index("quotation")["status"]
    assert statuses.to_dict() == {FINDING: "other source", OPINION: "exact"}
