"""The functions and the fixture, as a user's tests call them."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
from mcp_proctor import Failed, Mock, check, fuzz

SERVER: list[str] = json.loads(os.environ["TRIAL_SERVER"])
PROGRAM = Path(sys.executable).with_name("mcp-proctor")


def test_check_raises_with_the_finding() -> None:
    with pytest.raises(Failed, match="write logs to stderr"):
        check([PROGRAM, "mock", "--fault", "banner-on-stdout"], "--only", "tools/list")


def test_fuzz_returns_its_report() -> None:
    report = fuzz(SERVER, "--duration", "500ms", "--revision", "2025-11-25")
    assert any(tool["calls"] > 0 for tool in report["tools"])


def test_a_mock_gives_its_calls_while_it_runs(mcp_mock: Callable[..., Mock]) -> None:
    schema = {"type": "object", "properties": {"city": {"type": "string"}}}
    mock = mcp_mock({"tools": [{"name": "forecast", "inputSchema": schema, "reply": "Sunny in ${arguments.city}"}]})
    assert (
        subprocess.check_output([PROGRAM, "call", "forecast", "city=Tromsø", mock.url]).decode() == "Sunny in Tromsø\n"
    )
    assert mock.calls == [{"method": "tools/call", "name": "forecast", "arguments": {"city": "Tromsø"}}]


def test_a_wrong_script_says_why(mcp_mock: Callable[..., Mock]) -> None:
    with pytest.raises(Failed, match="did you mean `tools`"):
        mcp_mock({"tool": []})
