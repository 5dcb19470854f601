"""The options and the fixture for pytest. Scenarios are collected only if a server is named."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from ._mock import Mock, Script
from ._program import Word

SERVER_HELP = "the URL of an MCP server, or the command that starts it; each YAML scenario is then a test"
FLAGS_HELP = "more flags for `mcp-proctor run`, such as --env 'DB={temp_dir}/test.db'"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mcp-proctor")
    group.addoption("--mcp-server", metavar="COMMAND|URL", help=SERVER_HELP)
    group.addoption("--mcp-flags", metavar="FLAGS", help=FLAGS_HELP)
    parser.addini("mcp_server", SERVER_HELP)
    parser.addini("mcp_flags", FLAGS_HELP)
    parser.addini("mcp_tests", "the folders of scenarios (default: mcp-tests)", type="paths", default=None)


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("mcp_server") or config.getini("mcp_server"):
        from ._pytest_suite import Suite

        config.pluginmanager.register(Suite(config), "mcp-proctor-suite")


@pytest.fixture
def mcp_mock() -> Iterator[Callable[..., Mock]]:
    """A function that starts a scripted mock, which has a `url` and its `calls`, and ends with the test."""
    with ExitStack() as mocks:

        def start(script: Script | None = None, *flags: Word) -> Mock:
            return mocks.enter_context(Mock(script, *flags))

        yield start
