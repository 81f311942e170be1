"""Glob and Grep. Both pass over what git ignores, what a rule restricts, and links that lead outside."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from umpire.agent.globs import path_matches
from umpire.agent.limits import deadline
from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.tools.base import MAX_OUTPUT, Action, Arguments, Output, ToolError, Workspace
from umpire.agent.tools.files import is_binary
from umpire.system.confine import Outside, confine
from umpire.system.files import read_bytes
from umpire.system.git import Git, GitError
from umpire.system.text import decode, split_lines

TIME_LIMIT_S = 20
_MAX_FILE = 8 * 1024 * 1024
_MAX_PATHS = 200
_LONGEST_LINE = 500
_NEVER_SEARCHED = {".git", ".umpire", ".hg", ".venv", "node_modules", "__pycache__"}
_FOLDER = "Where to search. The whole workspace if left out."


class Glob(Arguments):
    """Lists the files whose paths match a pattern, such as `src/**/*.{ts,tsx}`. A pattern with no slash matches names
    at any depth. Files that git ignores are left out, unless `path` is their folder."""

    pattern: str
    path: str = Field("", description=_FOLDER)

    def plan(self, workspace: Workspace, call: str) -> Action:
        folder, use = workspace.locate("Glob", Effect.READ, self.path)
        pattern = self.pattern.removeprefix(f"{folder}/")
        if pattern.startswith("/") or ".." in pattern.split("/"):
            raise ToolError("`pattern` must be relative to `path`, which is inside the workspace.")

        def run() -> Output:
            with deadline(TIME_LIMIT_S, _too_slow()):
                names = (name for name, _ in _files(workspace, "Glob", folder, pattern))
                return _listing(names, _MAX_PATHS, "No file matches.")

        return Action(use.titled(f"{self.pattern} in {use.subject}" if self.path else self.pattern), run)


class Grep(Arguments):
    """Searches files, line by line, for a Python regular expression. Binary files and files over 8 MiB are left out,
    as are those that git ignores, unless `path` names them or their folder."""

    pattern: str
    path: str = Field("", description=_FOLDER)
    glob: str = Field("", description="Only files that match this, such as `*.py`.")
    output_mode: Literal["content", "files_with_matches", "count"] = Field("content", description="Default: content.")
    ignore_case: bool = Field(False, alias="-i")
    after: int = Field(0, ge=0, alias="-A", description="Lines to show after a match.")
    before: int = Field(0, ge=0, alias="-B", description="Lines to show before it.")
    context: int = Field(0, ge=0, alias="-C", description="Lines to show on both sides.")
    head_limit: int = Field(200, ge=0, description="The most lines to return. Default: 200.")

    def plan(self, workspace: Workspace, call: str) -> Action:
        place, use = workspace.locate("Grep", Effect.READ, self.path)
        try:
            expression = re.compile(self.pattern, re.IGNORECASE if self.ignore_case else 0)
        except (re.error, OverflowError, RecursionError) as error:
            raise ToolError(
                f"`pattern` is not a valid regular expression: {error}. Escape ( [ {{ and + to find them."
            ) from None

        def run() -> Output:
            files = [(use.subject, place)] if place.is_file() else _files(workspace, "Grep", place, self.glob or "*")
            with deadline(TIME_LIMIT_S, _too_slow()):
                lines = (line for name, path in files for line in self._search(name, path, expression))
                return _listing(lines, self.head_limit or MAX_OUTPUT, "Nothing matches.")

        return Action(use.titled(f"{self.pattern} in {use.subject}" if self.path else self.pattern), run)

    def _search(self, name: str, path: Path, expression: re.Pattern[str]) -> Iterator[str]:
        try:
            data = read_bytes(str(path), _MAX_FILE) or b""
        except OSError:
            return
        lines = [] if is_binary(data) else split_lines(decode(data))
        hits = {at for at, found in enumerate(map(expression.search, lines)) if found}
        if hits and self.output_mode != "content":
            yield name if self.output_mode == "files_with_matches" else f"{name}:{len(hits)}"
            return
        before, after = self.before or self.context, self.after or self.context
        end = 0
        for hit in sorted(hits):
            start = max(end, hit - before)
            end = min(len(lines), hit + after + 1)
            for at in range(start, end):
                mark = ":" if at in hits else "-"
                yield f"{name}{mark}{at + 1}{mark}{lines[at][:_LONGEST_LINE]}"


def _too_slow() -> ToolError:
    return ToolError(f"The search took over {TIME_LIMIT_S} s. Give a narrower `path`, or a simpler pattern.")


def _listing(lines: Iterator[str], most: int, otherwise: str) -> Output:
    shown: list[str] = []
    room = MAX_OUTPUT
    for line in lines:
        room -= len(line) + 1
        if len(shown) == most or room < 0:
            shown.append("[There are more. Narrow the search.]")
            break
        shown.append(line)
    return Output("\n".join(shown) or otherwise)


def _files(workspace: Workspace, tool: str, folder: Path, pattern: str) -> Iterator[tuple[str, Path]]:
    """Yields each matching file's name in the workspace, and its real path."""
    if not folder.is_dir():
        raise ToolError(f"{os.path.relpath(folder, workspace.root)} is not a folder.")
    for name in _names(folder):
        if path_matches(pattern, name):
            with suppress(Outside):
                given = (folder / name).relative_to(workspace.root).as_posix()
                path = confine(workspace.root, given)
                use = Use.of_path(tool, Effect.READ, workspace.root, given, path)
                if path.is_file() and not workspace.rules.restricts(use):
                    yield given, path


def _names(folder: Path) -> Iterator[str]:
    """Git lists a nested repository as one name, and nothing in a folder that it ignores."""
    try:
        listed = set(Git(str(folder)).run("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    except GitError:
        listed = set()
    listed -= {"", "./"}
    if not listed:
        yield from _walk(folder)
    for name in sorted(listed):
        path = os.path.join(folder, name)
        if os.path.exists(os.path.join(path, ".git")) and not os.path.islink(path.rstrip("/")):
            yield from (f"{name.rstrip('/')}/{inner}" for inner in _names(folder / name))
        else:
            yield name


def _walk(folder: Path) -> Iterator[str]:
    for top, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NEVER_SEARCHED)
        yield from (Path(top, name).relative_to(folder).as_posix() for name in sorted(names))
