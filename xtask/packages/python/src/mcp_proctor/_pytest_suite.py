"""Makes a test of each scenario. The first of them to run has the program play all that were selected."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import _commands, _program
from ._commands import Failed, Outcome, Scenario


class Suite:
    def __init__(self, config: pytest.Config) -> None:
        given = config.getoption("mcp_server")
        self.server: str = given or config.getini("mcp_server")
        self.flags = _program.split(config.getoption("mcp_flags") or config.getini("mcp_flags"))
        self.cwd = config.invocation_params.dir if given else config.rootpath
        # A worker of pytest-xdist is not told in advance which tests are its own.
        self.plays_each_alone = hasattr(config, "workerinput")
        self.usual_roots: list[Path] = config.getini("mcp_tests") or [config.rootpath / "mcp-tests"]
        self.named_roots = _named_paths(config) if given else []
        self.listed: dict[Path, dict[Path, list[Scenario]]] = {}
        self.outcomes: dict[str, Outcome] = {}

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
        if file_path.suffix.lower() not in (".yaml", ".yml"):
            return None
        # A project has other YAML files, so a path on the command line counts only if it has no usual folder inside.
        named = [root for root in self.named_roots if not any(_holds(root, usual) for usual in self.usual_roots)]
        root = next((root for root in [*self.usual_roots, *named] if _holds(root, file_path)), None)
        return None if root is None else ScenarioFile.from_parent(parent, path=file_path, suite=self, root=root)

    def scenarios_in(self, file: Path, root: Path) -> list[Scenario]:
        if root not in self.listed:
            # It stays empty after an error, which is then reported only once.
            by_file = self.listed[root] = {}
            for scenario in _commands.list_scenarios(self._as_typed(root), self.flags, self.cwd):
                by_file.setdefault(scenario.file.resolve(), []).append(scenario)
        return self.listed[root].get(file.resolve(), [])

    def outcome_of(self, test: "ScenarioTest") -> Outcome:
        """Each outcome is given once, so a test that is run again is played again."""
        if test.name not in self.outcomes:
            is_first = not test.was_played and not self.plays_each_alone
            self._play([item for item in test.session.items if isinstance(item, ScenarioTest)] if is_first else [test])
        return self.outcomes.pop(test.name)

    def _play(self, tests: list["ScenarioTest"]) -> None:
        roots = {test.root: None for test in tests}
        names = {test.name: None for test in tests}
        is_all = len(names) == sum(len(scenarios) for root in roots for scenarios in self.listed[root].values())
        flags = self.flags if is_all else [*self.flags, *(f"--only={name}" for name in names)]
        outcomes = _commands.play([self._as_typed(root) for root in roots], flags, self.server, self.cwd)
        for test in tests:
            test.was_played = True
            self.outcomes[test.name] = outcomes[test.name]

    def _as_typed(self, path: Path) -> Path:
        return path.relative_to(self.cwd) if path.is_relative_to(self.cwd) else path

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ScenarioTest) and report.when == "call":
            report.duration = item.seconds
        return report


class ScenarioFile(pytest.File):
    def __init__(self, *, suite: Suite, root: Path, **arguments: Any) -> None:  # noqa: ANN401
        super().__init__(**arguments)
        self.suite, self.root = suite, root

    def collect(self) -> Iterator[pytest.Item]:
        try:
            scenarios = self.suite.scenarios_in(self.path, self.root)
        except Failed as failure:
            raise self.CollectError(str(failure)) from None
        for scenario in scenarios:
            yield ScenarioTest.from_parent(self, name=scenario.name, line=scenario.line, file=self)


class ScenarioTest(pytest.Item):
    def __init__(self, *, line: int, file: ScenarioFile, **arguments: Any) -> None:  # noqa: ANN401
        super().__init__(**arguments)
        self.line, self.suite, self.root = line, file.suite, file.root
        self.was_played = False
        self.seconds = 0.0

    def runtest(self) -> None:
        outcome = self.suite.outcome_of(self)
        self.seconds = outcome.seconds
        if outcome.status == "failed":
            pytest.fail(outcome.message, pytrace=False)
        if outcome.status == "skipped":
            pytest.skip(outcome.message)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.line - 1, self.name


def _named_paths(config: pytest.Config) -> list[Path]:
    if config.args_source != pytest.Config.ArgsSource.ARGS:
        return []
    return [Path(os.path.abspath(config.invocation_params.dir / word.split("::")[0])) for word in config.args]


def _holds(root: Path, path: Path) -> bool:
    return path.is_relative_to(root) and path.exists()
