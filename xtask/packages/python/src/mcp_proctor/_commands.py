"""The commands `check`, `fuzz` and `run`, as functions."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from . import _program
from ._program import Finished, Word

Server = str | Sequence[Word]
"""A URL, or the command that starts the server: as one line, or as its words."""

Report = dict[str, Any]
"""The JSON report."""


class Failed(AssertionError):
    """The run did not pass. The message is what the program printed."""

    def __init__(self, finished: Finished, report: Report | None = None) -> None:
        super().__init__(finished.stdout or finished.stderr)
        self.status = finished.status
        self.report = report


@dataclass
class Scenario:
    name: str
    file: Path
    line: int


@dataclass
class Outcome:
    name: str
    status: Literal["passed", "failed", "skipped"]
    seconds: float
    message: str


def check(server: Server, *flags: Word, cwd: Word | None = None) -> Report:
    """Judges a server against the specification, with the flags of `mcp-proctor check`. Raises `Failed`."""
    __tracebackhide__ = True
    return _report_of_a_pass(["check", *flags], server, cwd)


def fuzz(server: Server, *flags: Word, cwd: Word | None = None) -> Report:
    """Looks for bugs in a server's tools, with the flags of `mcp-proctor fuzz`. Raises `Failed`."""
    __tracebackhide__ = True
    return _report_of_a_pass(["fuzz", *flags], server, cwd)


def list_scenarios(path: Path, flags: Sequence[Word], cwd: Path) -> list[Scenario]:
    finished = _program.run(["run", path, "--list", "--json", *flags], cwd)
    if finished.status != 0:
        raise Failed(finished)
    return [Scenario(one["name"], cwd / one["file"], one["line"]) for one in json.loads(finished.stdout)["scenarios"]]


def play(paths: Sequence[Word], flags: Sequence[Word], server: Server, cwd: Path) -> defaultdict[str, Outcome]:
    """Returns each scenario's outcome, by its name. A failure that belongs to no scenario fails them all."""
    finished, report = _run(["run", *paths, *flags], "tests", server, cwd)
    if report is None or (finished.status != 0 and not any(test["status"] == "failed" for test in report["tests"])):
        return defaultdict(lambda: Outcome("", "failed", 0, str(Failed(finished))))
    unplayed = Outcome(**report["unplayed"])
    return defaultdict(lambda: unplayed, {test["name"]: Outcome(**test) for test in report["tests"]})


def _report_of_a_pass(arguments: Sequence[Word], server: Server, cwd: Word | None) -> Report:
    __tracebackhide__ = True
    finished, report = _run(arguments, "json", server, cwd)
    if finished.status != 0 or report is None:
        raise Failed(finished, report)
    return report


def _run(arguments: Sequence[Word], form: str, server: Server, cwd: Word | None) -> tuple[Finished, Report | None]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.json")
        finished = _program.run([*arguments, f"--report={form}={file}", *_target(server)], cwd)
        return finished, json.loads(file.read_bytes()) if file.exists() else None


def _target(server: Server) -> list[Word]:
    if isinstance(server, str):
        return [f"--url={server}"] if server.startswith(("http://", "https://")) else ["--", *_program.split(server)]
    return ["--", *server]
