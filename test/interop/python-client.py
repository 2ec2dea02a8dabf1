"""Uses a server through the official Python SDK, and prints what it saw as JSON. Arguments: a transport, then its target."""
import asyncio
import json
import logging
import sys

from mcp import ClientSession, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamablehttp_client

complaints = []


class Collector(logging.Handler):
    def emit(self, record):
        complaints.append(record.getMessage())


logging.getLogger().addHandler(Collector(logging.WARNING))


def connect(transport, target, *args):
    if transport == "stdio":
        return stdio_client(StdioServerParameters(command=target, args=list(args)))
    return streamablehttp_client(target) if transport == "http" else sse_client(target)


async def accept(_context, _params):
    return types.ElicitResult(action="accept", content={"seats": 2})


async def main():
    async with connect(*sys.argv[1:]) as (read, write, *_):
        async with ClientSession(read, write, elicitation_callback=accept) as session:
            await session.initialize()
            review = types.PromptReference(type="ref/prompt", name="review")
            seen = {
                "tools": [tool.name for tool in (await session.list_tools()).tools],
                "prompts": [prompt.name for prompt in (await session.list_prompts()).prompts],
                "templates": [template.name for template in (await session.list_resource_templates()).resourceTemplates],
                "sum": (await session.call_tool("add", {"a": 1, "b": 2})).structuredContent,
                "completion": (await session.complete(review, {"name": "language", "value": "ru"})).completion.values,
                "booking": (await session.call_tool("book", {"city": "Lima"})).content[0].text,
                "read": (await session.read_resource("trip://PE/Cañete")).contents[0].text,
                "cut": (await session.call_tool("cut", {})).content[0].text,
            }
    print(json.dumps({**seen, "complaints": complaints}))


asyncio.run(main())
