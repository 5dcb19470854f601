"""Finds and starts the mcp-proctor program."""

import functools
import os
import shlex
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata

Word = str | os.PathLike[str]


@dataclass
class Finished:
    status: int
    stdout: str
    stderr: str


@functools.cache
def path() -> str:
    """The program that this package installed, which need not be on the PATH."""
    for file in metadata.files("mcp-proctor") or []:
        if file.name in ("mcp-proctor", "mcp-proctor.exe") and os.path.isfile(found := str(file.locate())):
            return found
    return "mcp-proctor"


def split(line: str) -> list[str]:
    """Quotes group words. A backslash is an ordinary character, as in a path on Windows."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.commenters, words.escape = True, "", ""
    return list(words)


def run(arguments: Sequence[Word], cwd: Word | None = None) -> Finished:
    pipe = subprocess.PIPE
    command = [path(), *arguments]
    with subprocess.Popen(
        command, cwd=cwd, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8"
    ) as child:
        try:
            stdout, stderr = child.communicate()
        except BaseException:
            # Unlike a kill, this lets it play `cleanup` and end its server.
            child.terminate()
            child.communicate()
            raise
    return Finished(child.returncode, stdout, stderr)
