"""Codex's transcripts, which it calls rollouts: one JSON Lines file for each thread. A subagent is a thread."""

import functools
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from umpire.guard.events import Actor, ConversationStarted
from umpire.harnesses import user_folder
from umpire.harnesses.codex.transcript_calls import Calls
from umpire.harnesses.hooked import as_text, between
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, required_text, text_of
from umpire.harnesses.transcripts.story import Moment, Turn, merged

NAME = "codex"
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_BARE_ITEMS = (*_CALLS, *_OUTPUTS, "message", "reasoning")  # the first versions wrote these without a wrapper
_BOOKKEEPING = ("world_state", "token_usage_record", "inter_agent_communication", "session_state")
_BULKY = re.compile(
    rb'"type":"(?:world_state|token_usage_record)"|"payload":\{"type":"(?:reasoning|token_count|additional_tools)"'
)
_COPYING_SECONDS = 5  # a fork writes its copy of the parent's rows at once, and gives them its own time


@dataclass(frozen=True)
class _Thread:
    path: Path
    id: str
    parent: str  # empty unless it is a subagent
    folder: str
    began: float


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    home = Path(user_folder(NAME, env))
    for folder in ("sessions", "archived_sessions"):
        yield from (path for path in rows.files(home / folder, "**/rollout-*.jsonl") if not is_companion(path))


def identify(path: Path) -> list[Transcript]:
    thread = _thread_in(path)
    return [Transcript(NAME, path, thread.id, thread.folder, rows.modified(path))] if thread else []


def is_companion(path: Path) -> bool:
    thread = _thread_in(path) if path.match("rollout-*.jsonl") else None
    return bool(thread and thread.parent and any(other.id == thread.parent for other in _threads_near(path)))


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    main = _Thread(transcript.path, transcript.id, "", transcript.folder, 0.0)
    agents = [(0.0, _Rollout(main, Actor(NAME, main.id)).steps(skipped))]
    for thread in _descendants(main):
        agents.append((thread.began, _Rollout(thread, Actor(NAME, main.id, agent=thread.id)).steps(skipped)))
    return merged(agents)


def _thread_in(path: Path) -> _Thread | None:
    row = next(rows.first_rows(path), {})
    if row.get("type") == "session_meta":
        meta = as_row(row.get("payload"))
    elif row.keys() >= {"id", "timestamp", "instructions"}:
        meta = row
    elif row.get("type") in ("response_item", "event_msg", "turn_context") and "payload" in row:
        meta = {}  # its first line is lost
    else:
        return None
    spawn = as_row(as_row(as_row(meta.get("source")).get("subagent")).get("thread_spawn"))
    parent = as_text(meta.get("parent_thread_id") or spawn.get("parent_thread_id"))
    began = rows.seconds(row.get("timestamp"), 0.0)
    return _Thread(path, as_text(meta.get("id")) or path.stem, parent, as_text(meta.get("cwd")), began)


def _descendants(main: _Thread) -> list[_Thread]:
    subagents = [thread for thread in _threads_near(main.path, onwards=True) if thread.parent]
    family = {main.id: main}
    while children := [thread for thread in subagents if thread.parent in family and thread.id not in family]:
        family |= {thread.id: thread for thread in children}
    return list(family.values())[1:]


def _threads_near(path: Path, *, onwards: bool = False) -> Iterator[_Thread]:
    """The threads in the same folder.

    In a tree of YEAR/MONTH/DAY folders it adds those of earlier days or, with `onwards`, of later ones.
    """
    day = path.absolute().parent
    folders = [day]
    if re.fullmatch(r"\d{4}/\d\d/\d\d", "/".join(day.parts[-3:])):
        days = sorted(day.parents[2].glob("[0-9]*/[0-9]*/[0-9]*"), reverse=True)
        if onwards:
            last_day = time.strftime("%Y/%m/%d", time.gmtime(rows.modified(path) + 2 * 86400))
            folders = [folder for folder in days if folder >= day and "/".join(folder.parts[-3:]) <= last_day]
        else:
            folders = [folder for folder in days if folder <= day]
    for folder in folders:
        yield from _threads_in(folder, rows.modified(folder))


@functools.lru_cache(maxsize=128)
def _threads_in(folder: Path, _modified: float) -> list[_Thread]:
    threads = map(_thread_in, rows.files(folder, "rollout-*.jsonl"))
    return [thread for thread in threads if thread]


class _Rollout:
    def __init__(self, thread: _Thread, actor: Actor) -> None:
        self._thread = thread
        self._now = Moment(0.0, actor, thread.folder, thread.path)
        self._calls = Calls()
        self._turn = Turn()
        self._began: float | None = None

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        steps = rows.steps(rows.numbered_rows(self._thread.path, skipped, _BULKY), self._read, skipped)
        for step in steps:
            is_copied = self._now.actor.agent and step[-1].inherited  # the parent's own file has this step too
            if not is_copied:
                yield step
        yield self._calls.unpolled() + self._turn.end()

    def _read(self, line: int, row: Row) -> Iterator[Entry]:
        self._advance(line, row)
        kind = row.get("type")
        if kind == "response_item":
            yield from self._item(row["payload"])
        elif kind == "event_msg":
            yield from self._event(row["payload"])
        elif kind == "turn_context":
            self._context(row["payload"])
        elif kind == "session_meta":
            yield from self._meta(row["payload"])
        elif kind == "compacted" or "instructions" in row:
            yield self._now.entry(ConversationStarted)
        elif kind in _BARE_ITEMS:
            yield from self._bare_item(row)
        elif kind not in _BOOKKEEPING and "record_type" not in row:
            raise UnknownRecord

    def _advance(self, line: int, row: Row) -> None:
        now = self._now
        at = rows.seconds(row.get("timestamp"), now.at)
        if self._began is None:
            self._began = at
        inherited = now.inherited and at - self._began < _COPYING_SECONDS
        self._now = Moment(at, now.actor, now.cwd, now.path, line, inherited)

    def _meta(self, meta: Row) -> Iterator[Entry]:
        if meta.get("id", self._thread.id) == self._thread.id:
            yield from self._turn.end()
            yield self._now.entry(ConversationStarted)
        if meta.get("forked_from_id") or meta.get("id", self._thread.id) != self._thread.id:
            self._now = replace(self._now, inherited=True)

    def _context(self, context: Row) -> None:
        self._note_turn(context)
        actor = replace(self._now.actor, model=as_text(context.get("model")))
        self._now = replace(self._now, actor=actor, cwd=as_text(context.get("cwd")) or self._now.cwd)

    def _note_turn(self, record: Row) -> None:
        """Ids sort by time, so a turn with a later id than the thread's was not copied from the parent."""
        if self._now.inherited and as_text(record.get("turn_id")) > self._thread.id:
            self._now = replace(self._now, inherited=False)
            self._turn.forget()

    def _item(self, item: Row) -> Iterator[Entry]:
        kind = required_text(item, "type")
        if kind in _CALLS:
            self._turn.forget()
            self._calls.begin(item, self._now)
        elif kind in _OUTPUTS:
            yield from self._calls.end(item, self._now)
        elif kind == "message" and item.get("role") == "assistant":
            self._turn.said(text_of(item.get("content")), self._now)

    def _bare_item(self, item: Row) -> Iterator[Entry]:
        if item.get("role") != "user":
            yield from self._item(item)
            return
        text = text_of(item.get("content"))
        if text.startswith("<environment_context>"):
            cwd = between(text, "<cwd>", "</cwd>") or between(text, "Current working directory: ", "\n")
            self._now = replace(self._now, cwd=cwd or self._now.cwd)
        elif not text.startswith("<user_instructions>"):
            yield from self._turn.prompted(text, self._now)

    def _event(self, event: Row) -> Iterator[Entry]:
        kind, item = required_text(event, "type"), as_row(event.get("item"))
        if kind == "task_started":
            self._note_turn(event)
        elif kind == "user_message":
            yield from self._turn.prompted(as_text(event.get("message")), self._now)
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            yield from self._turn.prompted(text_of(item.get("content")), self._now)
        elif kind == "item_completed" and item.get("type") in ("CommandExecution", "FileChange"):
            began = replace(self._now, at=rows.seconds(event.get("started_at_ms"), self._now.at))
            yield from self._calls.recorded(required_text(item, "id"), item, began, self._now)
        elif kind in ("exec_command_end", "patch_apply_end"):
            yield from self._calls.recorded(required_text(event, "call_id"), event, self._now, self._now)
        elif kind == "turn_aborted":
            self._turn.forget()
        elif kind == "task_complete":
            self._turn.said(as_text(event.get("last_agent_message")), self._now)
            yield from self._calls.unpolled()
            yield from self._turn.end()
