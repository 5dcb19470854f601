"""An ordinary client: connect, list the tools, call one, close."""

import json
import os

from mcp import Client, StdioServerParameters
from mcp.types import Implementation, Tool

MODES = {"legacy": "legacy", "modern": "2026-07-28", "auto": "auto"}
# The SDK waits for ever by default; the TypeScript SDK waits this long.
REPLY_SECONDS = 60


async def run_client(era: str, target: list[str]) -> None:
    first, *rest = target
    is_url = not rest and first.startswith(("http://", "https://"))
    server = first if is_url else StdioServerParameters(command=first, args=rest, env=dict(os.environ))
    identity = Implementation(name="python-peer", version="1.0.0")

    async with Client(server, mode=MODES[era], client_info=identity, read_timeout_seconds=REPLY_SECONDS) as client:
        tools = await list_all_tools(client)
        if any(tool.name == "add_numbers" for tool in tools):
            called, result = "add_numbers", await client.call_tool("add_numbers", {"a": 2, "b": 3})
        else:
            called, result = "echo", await client.call_tool("echo", {echo_argument(tools): "hello"})
        revision = client.protocol_version

    has_output = bool(result.content) or result.structured_content is not None
    if result.is_error or not has_output:
        raise SystemExit(f"{called} gave no result: {result!r}")
    print(json.dumps({"revision": revision, "tools": len(tools), "called": called}))


async def list_all_tools(client: Client) -> list[Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor is not None:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def echo_argument(tools: list[Tool]) -> str:
    """Servers differ in what they call the argument of `echo`."""
    required = (name for tool in tools if tool.name == "echo" for name in tool.input_schema.get("required", []))
    return next(required, "text")
