"""A scripted mock server, for tests of a client."""

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypedDict

from . import _program
from ._commands import Failed
from ._program import Finished, Word

Script = Word | Mapping[str, Any]
"""The path of a mock's script, or what such a file would hold."""


class Call(TypedDict):
    method: str
    name: str
    arguments: dict[str, Any]


class Mock:
    """Starts `mcp-proctor mock` on a free port. `close`, or the end of a `with` block, ends it."""

    def __init__(self, script: Script | None = None, *flags: Word) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "calls.jsonl")
        self._calls_at_close: list[Call] | None = None
        if isinstance(script, Mapping):
            file = Path(self._folder.name, "script.yaml")
            file.write_text(json.dumps(script, ensure_ascii=False), encoding="utf-8")
            script = file
        own_flags = ["--http=127.0.0.1:0", f"--call-log={self._log}"]
        if script is not None:
            own_flags.append(f"--script={os.fspath(script)}")
        errors = Path(self._folder.name, "stderr.txt")
        with errors.open("wb") as stderr:
            command = [_program.path(), "mock", *own_flags, *flags]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr)
        assert self._process.stdout is not None
        self.url = self._process.stdout.readline().decode().strip()
        if not self.url:
            failure = Failed(Finished(self._process.wait(), "", errors.read_text(encoding="utf-8")))
            self.close()
            raise failure

    @property
    def calls(self) -> list[Call]:
        """The tool calls, prompts and reads that it has received so far, in order."""
        if self._calls_at_close is not None:
            return self._calls_at_close
        lines = self._log.read_bytes().split(b"\n")[:-1] if self._log.exists() else []
        return [json.loads(line) for line in lines]

    def close(self) -> None:
        if self._calls_at_close is None:
            # The mock ends when its stdin does.
            self._process.communicate()
            self._calls_at_close = self.calls
            self._folder.cleanup()

    def __enter__(self) -> "Mock":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
