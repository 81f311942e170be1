"""Turns what a reader finds into entries, in the same order for every harness."""

import heapq
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from umpire.guard import Edit
from umpire.guard.events import (
    Actor,
    CommandDetached,
    CommandEnded,
    CommandProposed,
    ConversationStarted,
    DetachedCommandEnded,
    EditMade,
    EditProposed,
    Event,
    FileSeen,
    Prompt,
    Result,
    ToolProposed,
    TurnEnded,
)
from umpire.harnesses.transcripts import Entry
from umpire.harnesses.transcripts.rows import Row, Step

_MAX_POLLED = 4 * 1024 * 1024  # characters kept of a background command's output
_MAY_EDIT = re.compile(
    r"(?i)^(?:agent|task|spawn_agent|subagent|ipython)$|(?<!todo)(?:edit|write|patch|replace)(?!_stdin|_todos)"
)
_OWN_NOTE = re.compile(r"\n\nUmpire: .*\Z", re.DOTALL)


@dataclass(frozen=True)
class Moment:
    """When, where and by whom a record was written."""

    at: float
    actor: Actor
    cwd: str
    path: Path
    line: int = 0
    inherited: bool = False

    def entry(self, kind: type[Event], **fields: Any) -> Entry:
        fields.setdefault("cwd", self.cwd)
        return Entry(kind(at=self.at, actor=self.actor, **fields), self.path, self.line, self.inherited)


@dataclass(frozen=True)
class Call:
    """A tool call. Its entries are given together, once its result is known."""

    id: str
    tool: str
    given: Row
    began: Moment

    def in_folder(self, folder: str) -> "Call":
        """A relative folder starts from the call's own, and an empty one changes nothing."""
        if not folder or folder == self.began.cwd:
            return self
        is_on_a_drive = folder[1:3] in (":\\", ":/")
        cwd = folder if is_on_a_drive else os.path.normpath(os.path.join(self.began.cwd, folder))
        return replace(self, began=replace(self.began, cwd=cwd))

    def saw(self, path: str, text: str | None) -> Entry:
        if text is not None:
            text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return self.began.entry(FileSeen, call=self.id, path=path, text=text)

    def edited(self, edit: Edit, now: Moment, *, made: bool) -> Iterator[Entry]:
        yield self.began.entry(EditProposed, call=self.id, edit=edit)
        if made:
            yield now.entry(EditMade, call=self.id, cwd=self.began.cwd, edit=edit)

    def used(self, *, publishes: bool = False) -> Entry:
        return self.began.entry(
            ToolProposed, call=self.id, tool=self.tool, publishes=publishes, may_edit=bool(_MAY_EDIT.search(self.tool))
        )

    def ran(self, command: str, now: Moment, result: Result | None) -> Iterator[Entry]:
        """`result` is None if the command was blocked."""
        yield self.began.entry(CommandProposed, call=self.id, command=command)
        if result is not None:
            yield now.entry(CommandEnded, call=self.id, cwd=self.began.cwd, command=command, result=result)

    def detached(self, command: str, now: Moment) -> Iterator[Entry]:
        yield self.began.entry(CommandProposed, call=self.id, command=command)
        yield now.entry(CommandDetached, call=self.id, cwd=self.began.cwd, command=command)


@dataclass
class Background:
    """A detached command, and what polls have shown of its output."""

    call: Call
    output: str = ""
    cut: bool = False

    def add(self, output: str, *, cut: bool = False) -> None:
        self.output += output
        self.cut = self.cut or cut or len(self.output) > _MAX_POLLED
        self.output = self.output[-_MAX_POLLED:]

    def ended(self, now: Moment, exit_code: int | None, *, call: str = "") -> Entry:
        result = Result(exit_code, self.output, self.cut)
        return now.entry(
            DetachedCommandEnded, call=call, cwd=self.call.began.cwd, started_by=self.call.id, result=result
        )


@dataclass
class Turn:
    """One agent's turn. Few formats mark its end, so a message counts as the last once no tool call follows it."""

    _closing: list[Entry] = field(default_factory=list)

    def said(self, message: str, now: Moment) -> None:
        if message.strip():
            self._closing = [now.entry(TurnEnded, message=message)]

    def forget(self) -> None:
        """The agent went on working, or was interrupted."""
        self._closing = []

    def end(self) -> list[Entry]:
        closing, self._closing = self._closing, []
        return closing

    def prompted(self, text: str, now: Moment) -> list[Entry]:
        """A subagent's prompts come from its parent, and not from a person."""
        if now.actor.agent or not text.strip():
            return self.end()
        return [*self.end(), now.entry(Prompt, text=text)]


def without_own_note(output: str) -> str:
    """A tool's output, less the note that Umpire's hook had the harness add to its end."""
    return _OWN_NOTE.sub("", output)


def merged(agents: Iterable[tuple[float, Iterator[Step]]]) -> Iterator[Entry]:
    """The steps of several agents in order of time. None is read before its start, so few files are open at once."""
    waiting: list[tuple[float, int, Step, Iterator[Step]]] = [
        (start, rank, [], steps) for rank, (start, steps) in enumerate(agents)
    ]
    heapq.heapify(waiting)
    just_started: set[Actor] = set()
    while waiting:
        _, rank, step, steps = heapq.heappop(waiting)
        for entry in step:
            yield from _unless_started_twice(entry, just_started)
        if following := next((later for later in steps if later), None):
            heapq.heappush(waiting, (following[-1].event.at, rank, following, steps))


def in_order(steps: Iterator[Step]) -> Iterator[Entry]:
    """The entries of a conversation that has one agent."""
    return merged([(0.0, steps)])


def _unless_started_twice(entry: Entry, just_started: set[Actor]) -> Iterator[Entry]:
    """Several records may tell of one start or compaction."""
    actor = entry.event.actor
    if not isinstance(entry.event, ConversationStarted):
        if just_started:
            just_started.discard(replace(actor, model=""))
        yield entry
    elif replace(actor, model="") not in just_started:
        just_started.add(replace(actor, model=""))
        yield entry
