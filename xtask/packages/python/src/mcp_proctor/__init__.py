"""Runs the mcp-proctor program from tests."""

from ._commands import Failed, Report, Server, check, fuzz
from ._mock import Call, Mock, Script

__all__ = ["Call", "Failed", "Mock", "Report", "Script", "Server", "check", "fuzz"]
