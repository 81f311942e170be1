"""gptme's transcripts: one JSON Lines file of messages. A tool's result is a system message after the call."""

import functools
import os
import re
import sys
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import Actor, ConversationStarted
from umpire.harnesses.gptme import syntax, tools
from umpire.harnesses.hooked import as_text, never_read
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, required_text
from umpire.harnesses.transcripts.story import Call, Moment, Turn, in_order

NAME = "gptme"
_FILE = "conversation.jsonl"
_COMPACTED = "✅ LLM-powered resume completed"
_APPLIED = ("Saved to ", "Appended to ", "Patch successfully applied", "Applied ")
_NOT_DONE = re.compile(
    r"Umpire(?:'s commit policy)? (?:blocked|refused)"
    r"|Error|Atomic patch|Patch failed|Command denied|Declined|Aborted|\w+ aborted"
)
_FOLDER = re.compile(rb"\*\*Working Directory:\*\* ((?:[^\\\"]|\\\\)+)")
_MOVED = re.compile(r"(?:<[\w-]+>)?Working directory changed to:? `?([^`\n<]+)")


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    folders = [rows.data_home(env) / NAME / "logs"]
    if sys.platform == "darwin":
        folders.append(rows.home(env) / "Library/Application Support" / NAME / "logs")
    if moved := env.get("GPTME_LOGS_HOME"):
        folders = [Path(moved)]
    for folder in folders:
        yield from rows.files(folder, f"*/{_FILE}")


def identify(path: Path) -> list[Transcript]:
    first = next(rows.first_rows(path), {})
    is_message = first.keys() >= {"role", "content", "timestamp"} and isinstance(first["content"], str)
    is_gptmes = path.name == _FILE or "pinned" in first or "gptme" in as_text(first.get("content"))[:200]
    if not is_message or not is_gptmes:
        return []
    name = path.absolute().parent.name if path.name == _FILE else path.stem
    return [Transcript(NAME, path, name, _folder(path), rows.modified(path))]


def is_companion(path: Path) -> bool:
    """The rest of a conversation's folder: its settings, its other branches, and its compacted views."""
    folders = path.absolute().parents[:3]
    is_inside = any(os.path.isfile(folder / _FILE) and os.path.isfile(folder / "config.toml") for folder in folders)
    return is_inside and path.name != _FILE


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    return in_order(_Log(transcript).steps(skipped))


def _folder(path: Path) -> str:
    try:
        settings = tomllib.loads(rows.glance(path.with_name("config.toml")).decode())
    except (ValueError, RecursionError):
        settings = {}
    if workspace := as_text(as_row(settings.get("chat")).get("workspace")):
        return os.path.expanduser(workspace)
    match = _FOLDER.search(rows.glance(path))
    return match[1].decode(errors="replace").replace("\\\\", "\\") if match else ""


def _whole_log(path: Path) -> Path:
    """`/compact` rewrites the log, and from then on keeps the whole history beside it."""
    lossless = path.with_name("lossless.jsonl")
    return lossless if path.name == _FILE and os.path.isfile(lossless) and not lossless.is_symlink() else path


class _Log:
    def __init__(self, transcript: Transcript) -> None:
        self._now = Moment(0.0, Actor(NAME, transcript.id), transcript.folder, _whole_log(transcript.path))
        self._read_saved = functools.partial(rows.stored_output, transcript.path.parent / "tool-outputs" / "shell")
        self._open: list[Call] = []
        self._turn = Turn()

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield from rows.steps(rows.numbered_rows(self._now.path, skipped), self._read, skipped)
        yield self._turn.end()

    def _read(self, line: int, row: Row) -> Iterator[Entry]:
        role, text = required_text(row, "role"), required_text(row, "content")
        is_first = not self._now.line
        self._now = replace(self._now, at=rows.seconds(row.get("timestamp"), self._now.at), line=line)
        if is_first or (role == "system" and text.startswith(_COMPACTED)):
            yield self._now.entry(ConversationStarted)
        if role == "assistant":
            self._assistant(row, text)
        elif role == "system":
            yield from self._system(as_text(row.get("call_id")), text)
        elif role != "user":
            raise UnknownRecord
        elif not row.get("hide") and not text.startswith(("<system>", "/")):
            yield from self._turn.prompted(text, self._now)

    def _assistant(self, row: Row, text: str) -> None:
        """A call in markdown or XML has no id, so it is named after its line."""
        if model := as_text(as_row(row.get("metadata")).get("model")):
            self._now = replace(self._now, actor=replace(self._now.actor, model=model))
        self._open = [
            Call(written.id or f"line-{self._now.line}-{number}", written.tool, written.given, self._now)
            for number, written in enumerate(syntax.calls_in(text), start=1)
            if written.tool != "complete"
        ]
        if self._open:
            self._turn.forget()
        else:
            self._turn.said(syntax.prose_of(text), self._now)

    def _system(self, name: str, text: str) -> Iterator[Entry]:
        if moved := _MOVED.match(text):
            self._now = replace(self._now, cwd=moved[1].strip())
        call = next((call for call in self._open if _answers(call, name, text)), None)
        if call is None:
            return
        self._open = self._open[self._open.index(call) + 1 :]
        call = call.in_folder(self._now.cwd)
        if call.tool == tools.SHELL:
            yield from call.ran(tools.command_of(call.given), self._now, tools.result_of(text, self._read_saved))
        elif call.tool in tools.EDIT_TOOLS:
            yield from call.edited(tools.edit_of(call.tool, call.given), self._now, made=text.startswith(_APPLIED))
        else:
            yield call.used()


def _answers(call: Call, name: str, text: str) -> bool:
    """Other system messages come between a call and its result, and may bear its id."""
    if name and name != call.id:
        return False
    if _NOT_DONE.match(text):
        return True
    if call.tool == tools.SHELL:
        return tools.result_of(text, never_read) is not None
    return text.startswith(_APPLIED) if call.tool in tools.EDIT_TOOLS else bool(name)
