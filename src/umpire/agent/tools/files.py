"""Read, Write and Edit."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from pydantic import Field

from umpire import guard
from umpire.agent.images import load_image, media_type
from umpire.agent.permissions.rules import Effect, Use
from umpire.agent.text import unified_diff, well_formed
from umpire.agent.tools.base import MAX_OUTPUT, Action, Arguments, Output, ToolError, Workspace
from umpire.system.files import read_bytes, write_atomically
from umpire.system.processes.interrupts import deferred
from umpire.system.text import UTF16_MARKS, count, decode, encode_like, split_lines

_LONGEST_LINE = 2000
_MAX_EDITED = 16 * 1024 * 1024
_PATH = "Absolute, or relative to the workspace."


class Read(Arguments):
    """Reads a text file, with line numbers, or shows an image. A long file comes in parts."""

    file_path: str = Field(description=_PATH)
    offset: int = Field(1, ge=0, description="The first line to read, from 1.")
    limit: int = Field(2000, ge=1, description="How many lines.")

    def plan(self, workspace: Workspace, call: str) -> Action:
        path, use = workspace.locate("Read", Effect.READ, self.file_path)
        return Action(use, lambda: self._read(path, use.subject))

    def _read(self, path: Path, name: str) -> Output:
        _require_file(path, name)
        with path.open("rb") as raw:
            start = raw.read(8192)
        if media_type(start):
            return Output(f"The image {name} is attached.", images=(load_image(path),))
        if is_binary(start):
            raise ToolError(f"{name} is a binary file of {path.stat().st_size:,} bytes. Inspect it with Bash.")
        shown: list[str] = []
        room, number = 2 * MAX_OUTPUT, 0
        encoding = "utf-16" if start.startswith(UTF16_MARKS) else "utf-8-sig"
        with path.open(encoding=encoding, errors="replace", newline="\n") as file:
            for number, line in enumerate(_bounded_lines(file), 1):
                if len(shown) >= self.limit or room < 0:
                    return Output("\n".join([*shown, f"[The file goes on. Read from offset {number} for more.]"]))
                if number >= self.offset:
                    shown.append(f"{number:>6}\t{line}")
                    room -= len(shown[-1])
        if shown:
            return Output("\n".join(shown))
        return Output(f"{name} has only {count(number, 'line')}." if number else f"{name} is empty.")


class Write(Arguments):
    """Creates a file, with its folders, or replaces all of it. To change part of a file, use Edit."""

    file_path: str = Field(description=_PATH)
    content: str

    def plan(self, workspace: Workspace, call: str) -> Action:
        path, use = workspace.locate("Write", Effect.EDIT, self.file_path)
        old, content = _current(path, use.subject), well_formed(self.content)
        keeps_crlf = old is not None and encode_like(old, "\n").endswith((b"\r\n", b"\r\0\n\0", b"\0\r\0\n"))
        new = encode_like(old or b"", content.replace("\r\n", "\n") if keeps_crlf else content)
        done = f"{'Created' if old is None else 'Replaced'} {use.subject}: {count(len(split_lines(content)), 'line')}."
        return _change(workspace, call, use, path, old, new, done)


class Edit(Arguments):
    """Replaces exact text in a file. Copy `old_string` from the file, with its indentation and without Read's line
    numbers. It must occur once, unless `replace_all` is set."""

    file_path: str = Field(description=_PATH)
    old_string: str
    new_string: str
    replace_all: bool = False

    def plan(self, workspace: Workspace, call: str) -> Action:
        path, use = workspace.locate("Edit", Effect.EDIT, self.file_path)
        try:
            return self._plan(workspace, call, path, use)
        except ToolError as error:  # it tells what the file holds, so it waits until the rules have been consulted
            refusal = guard.Ruling(denied=True, message=str(error))
            return Action(use, lambda: Output(refusal.message, is_error=True), vet=lambda: refusal)

    def _plan(self, workspace: Workspace, call: str, path: Path, use: Use) -> Action:
        old, name = _current(path, use.subject), use.subject
        wanted, given = (well_formed(text).replace("\r\n", "\n") for text in (self.old_string, self.new_string))
        if not wanted and not old:
            return _change(workspace, call, use, path, old, given.encode(), f"Created {name}.")
        if old is None:
            raise ToolError(f"{name} does not exist. Find it with Glob, or create it with Write.")
        if not wanted or wanted == given:
            raise ToolError("`old_string` must hold the text to replace, and differ from `new_string`.")
        text = decode(old)
        found = text.count(wanted)
        if not found:
            raise ToolError(f"`old_string` is not in {name}. {_near_miss(text, wanted)}")
        if found > 1 and not self.replace_all:
            raise ToolError(f"`old_string` occurs {found} times in {name}. Add lines around it, or set `replace_all`.")
        if not given.isascii() and well_formed(text) != text:
            raise ToolError(f"{name} is not UTF-8, so `new_string` must be ASCII. Use escapes, or convert the file.")
        done = f"Edited {name}: {count(found, 'replacement')}."
        return _change(workspace, call, use, path, old, _replaced(old, wanted, given), done)


def is_binary(start: bytes) -> bool:
    return b"\0" in start[:8192] and not start.startswith(UTF16_MARKS)


def _replaced(data: bytes, old: str, new: str) -> bytes:
    """Every byte outside the match stays, even in a file with mixed line ends or in a legacy encoding."""
    if data.startswith(UTF16_MARKS):
        return encode_like(data, decode(data).replace(old, new))

    def in_local_style(match: re.Match[bytes]) -> bytes:
        end = data.find(b"\n", match.start())
        end = data.rfind(b"\n") if end < 0 else end
        return new.encode().replace(b"\n", b"\r\n" if end > 0 and data[end - 1 : end] == b"\r" else b"\n")

    return re.sub(rb"\r?\n".join(map(re.escape, old.encode().split(b"\n"))), in_local_style, data)


def _near_miss(text: str, wanted: str) -> str:
    if " ".join(wanted.split()) in " ".join(text.split()):
        return "It differs only in white space. Read the lines again, and copy them exactly."
    return "Read the file again: it may have changed."


def _change(workspace: Workspace, call: str, use: Use, path: Path, old: bytes | None, new: bytes, done: str) -> Action:
    def run() -> Output:
        if workspace.locate(use.tool, use.effect, str(path))[0] != path or _current(path, use.subject) != old:
            raise ToolError(f"{use.subject} changed while this call waited. Read it again.")
        workspace.disturb_jobs()
        with deferred():
            write_atomically(str(path), new, 0o666)
            workspace.journal.record(path, old)
        return Output(done)

    diff = unified_diff(use.subject, None if old is None else decode(old), decode(new))
    return Action(use, run, diff, lambda: workspace.guard.before_edit(guard.Edit.write(path, decode(new)), call=call))


def _current(path: Path, name: str) -> bytes | None:
    if not path.exists():
        return None
    _require_file(path, name)
    if not os.access(path, os.W_OK):
        raise ToolError(f"{name} is read-only.")
    return read_bytes(str(path), _MAX_EDITED)


def _require_file(path: Path, name: str) -> None:
    if path.is_dir():
        raise ToolError(f"{name} is a folder. List it with Glob.")
    if not path.is_file():
        raise ToolError(f"{name} is not a regular file." if path.exists() else f"{name} does not exist. Try Glob.")


def _bounded_lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(_LONGEST_LINE):
        rest, more = line, 0
        while rest and not rest.endswith("\n"):
            rest = file.readline(1 << 20)
            more += len(rest.rstrip("\r\n"))
        shown = line.rstrip("\r\n")
        yield f"{shown}[… {more:,} more characters]" if more else shown
