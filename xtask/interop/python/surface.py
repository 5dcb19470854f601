"""The tools, resources and prompt that the server offers."""

from typing import Annotated

import anyio
from mcp import MCPError
from mcp.server.auth.provider import TokenVerifier
from mcp.server.auth.settings import AuthSettings
from mcp.server.mcpserver import Context, MCPServer
from mcp.types import (
    INVALID_PARAMS,
    Completion,
    CompletionArgument,
    CompletionContext,
    PromptReference,
    ResourceTemplateReference,
    ToolAnnotations,
)
from pydantic import BaseModel, Field

LANGUAGES = ["English", "French", "German"]
HARMLESS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
STEPS = 3
STEP_SECONDS = 0.02


class Measures(BaseModel):
    characters: int
    words: int


def build_server(auth: AuthSettings | None = None, verifier: TokenVerifier | None = None) -> MCPServer:
    server = MCPServer("python-peer", version="1.0.0", log_level="WARNING", auth=auth, token_verifier=verifier)
    counter = 0

    @server.tool(annotations=HARMLESS, structured_output=False)
    async def echo(text: str) -> str:
        """Return the text unchanged"""
        return text

    @server.tool(annotations=HARMLESS)
    async def measure_text(text: str) -> Measures:
        """Count the characters and words of a text"""
        return Measures(characters=len(text), words=len(text.split()))

    @server.tool(annotations=HARMLESS)
    async def report_progress(context: Context) -> str:
        """Take three short steps, reporting progress after each"""
        for step in range(1, STEPS + 1):
            await anyio.sleep(STEP_SECONDS)
            await context.report_progress(step, STEPS)
        return "done"

    @server.tool(
        annotations=ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False),
        structured_output=False,
    )
    async def increment_counter() -> str:
        """Add one to the counter"""
        nonlocal counter
        counter += 1
        return str(counter)

    @server.resource("peer://counter", name="counter", mime_type="text/plain")
    async def read_counter() -> str:
        """How often increment_counter was called"""
        return str(counter)

    @server.resource("peer://greetings/{name}", mime_type="text/plain")
    async def greeting(name: str) -> str:
        """A greeting for a name"""
        return f"Hello, {name}!"

    @server.prompt()
    async def greet(
        name: Annotated[str, Field(description="Whom to greet")],
        language: Annotated[str, Field(description="The language of the greeting")] = LANGUAGES[0],
    ) -> str:
        """Ask for a greeting"""
        return f"Greet {name} in {language}."

    @server.completion()
    async def complete(
        reference: PromptReference | ResourceTemplateReference,
        argument: CompletionArgument,
        _context: CompletionContext | None,
    ) -> Completion | None:
        if not isinstance(reference, PromptReference):
            return None
        if reference.name != "greet":
            raise MCPError(INVALID_PARAMS, "no such prompt")
        candidates = LANGUAGES if argument.name == "language" else []
        return Completion(values=[value for value in candidates if value.startswith(argument.value)])

    return server
