"""A small application for `fuzz`, on either version of the SDK. See xtask/interop/README.md."""

import itertools
import os
from typing import Annotated, Any

from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

try:
    from mcp.server.mcpserver import MCPServer as Server
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server

BUGS = os.environ.get("NOTES_BUGS", "").split(",")
READ_ONLY = ToolAnnotations.model_validate({"readOnlyHint": True})


class Note(BaseModel):
    id: str
    title: str
    priority: int


server = Server("notes", log_level="WARNING")
notes: dict[str, Any] = {}
pinned: dict[str, None] = {}
numbers = itertools.count(1)


def find(id: str) -> dict[str, Any]:
    if id not in notes:
        # Version 2 hides this message, so only the log shows that it is a refusal.
        raise ValueError(f"Note {id} not found")
    return notes[id]


@server.tool()
async def add_note(title: str, priority: Annotated[int, Field(ge=1, le=3)] | None = None) -> dict[str, str]:
    if not title.strip():
        raise ValueError("A note needs a title")
    id = f"note-{next(numbers)}"
    notes[id] = {"id": id, "title": title, "priority": priority if "output" in BUGS else priority or 2}
    return {"id": id}


@server.tool(annotations=READ_ONLY)
async def get_note(id: str) -> Note:
    return find(id)


@server.tool()
async def pin_note(id: str) -> dict[str, str]:
    find(id)
    pinned[id] = None
    return {"id": id}


@server.tool()
async def delete_note(id: str) -> dict[str, str]:
    find(id)
    del notes[id]
    if "exception" not in BUGS:
        pinned.pop(id, None)
    return {"id": id}


@server.tool(annotations=READ_ONLY)
async def list_pinned() -> dict[str, list[str]]:
    return {"titles": [notes[id]["title"] for id in pinned]}


if __name__ == "__main__":
    server.run("stdio")
