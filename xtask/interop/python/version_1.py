"""A bare server on version 1 of the official Python SDK. See xtask/interop/README.md."""

import socket
import sys

import uvicorn
from mcp.server.fastmcp import FastMCP
from mcp.types import ToolAnnotations

HOST = "127.0.0.1"

server = FastMCP("python-1-peer", host=HOST, log_level="WARNING")


@server.tool(annotations=ToolAnnotations(readOnlyHint=True, openWorldHint=False))
def echo(text: str) -> str:
    """Returns the text."""
    return text


@server.prompt()
def greet(name: str) -> str:
    return f"Greet {name}."


@server.resource("peer://counter")
def counter() -> str:
    return "0"


@server.resource("peer://greetings/{name}")
def greeting(name: str) -> str:
    return f"Hello, {name}."


def serve_http() -> None:
    listener = socket.create_server((HOST, 0))
    print(f"http://{HOST}:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    if sys.argv[-1] == "http":
        serve_http()
    else:
        server.run("stdio")
