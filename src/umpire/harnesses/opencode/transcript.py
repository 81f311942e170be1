"""OpenCode's transcripts. A subagent is a session that names another as its parent."""

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import UNFINISHED, Actor, ConversationStarted
from umpire.harnesses.hooked import as_text
from umpire.harnesses.opencode import tools
from umpire.harnesses.opencode.stores import Database, Session, Store, Tree, store_at
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, as_rows, required_text
from umpire.harnesses.transcripts.story import Call, Moment, Turn, merged, without_own_note

NAME = "opencode"
_OTHER_PARTS = ("agent", "file", "patch", "reasoning", "retry", "snapshot", "step-finish", "step-start", "subtask")
_WHOLE_READ = re.compile(r"<content>\n?(1: .*)\n\n\(End of file - total (\d+) lines\)\n</content>", re.DOTALL)


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    folder = rows.data_home(env) / NAME
    yield from rows.files(folder, "opencode*.db")
    yield from (path for path in rows.files(folder, "storage/session/*/ses_*.json") if not is_companion(path))


def identify(path: Path) -> list[Transcript]:
    store = store_at(path)
    sessions = store.conversations() if store else []
    return [
        Transcript(NAME, path, session.id, session.folder, session.updated or rows.modified(path))
        for session in sessions
    ]


def is_companion(path: Path) -> bool:
    """True for SQLite's side files, the parts of the older tree, and a session that has moved into the database."""
    if path.name.endswith((".db-wal", ".db-shm")):
        return os.path.isfile(path.with_suffix(".db"))
    session = Tree(path).session(path.stem) if path.match("session/*/ses_*.json") else None
    if session:
        has_parent = os.path.isfile(path.parent / f"{Path(session.parent).name}.json")
        database = Tree(path).data_folder() / "opencode.db"
        return has_parent or (os.path.isfile(database) and Database(database).session(session.id) is not None)
    parts = ("message/ses_*/msg_*.json", "part/msg_*/prt_*.json", "session_diff/ses_*.json", "tool-output/tool_*")
    return any(map(path.match, parts))


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    store = store_at(transcript.path)
    main = store.session(transcript.id) if store else None
    if store is None or main is None:
        skipped[Skip.DAMAGED_LINE] += 1
        return iter(())
    family = [main]
    for session in family:
        family += [child for child in store.children(session.id) if child not in family]
    return merged((session.created, _Session(transcript, store, session).steps(skipped)) for session in family)


class _Session:
    def __init__(self, transcript: Transcript, store: Store, session: Session) -> None:
        agent = "" if session.id == transcript.id else session.id
        self._store, self._session = store, session
        self._now = Moment(session.created, Actor(NAME, transcript.id, agent=agent), session.folder, transcript.path)
        self._read_saved = functools.partial(rows.stored_output, store.data_folder() / "tool-output")
        self._message: Row = {}
        self._turn = Turn()

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield [self._now.entry(ConversationStarted)]
        records = ((0, record) for record in self._store.records(self._session.id, skipped))
        yield from rows.steps(records, self._read, skipped)
        yield self._turn.end()

    def _read(self, _line: int, record: Row) -> Iterator[Entry]:
        if "role" in record:
            self._begin_message(record)
            return
        kind = required_text(record, "type")
        if kind == "text":
            yield from self._text(record)
        elif kind == "tool":
            self._turn.forget()
            yield from self._call(record)
        elif kind == "compaction":
            yield self._now.entry(ConversationStarted)
        elif kind not in _OTHER_PARTS:
            raise UnknownRecord

    def _begin_message(self, message: Row) -> None:
        """A fork copies messages with their times, so they are older than its session."""
        at = rows.seconds(as_row(message.get("time")).get("created"), self._now.at)
        actor = replace(self._now.actor, model=as_text(message.get("modelID")) or self._now.actor.model)
        cwd = as_text(as_row(message.get("path")).get("cwd")) or self._now.cwd
        self._now = Moment(at, actor, cwd, self._now.path, inherited=at < self._session.created)
        self._message = message

    def _text(self, part: Row) -> Iterator[Entry]:
        if part.get("synthetic") or part.get("ignored"):
            return
        if self._message.get("role") == "user":
            yield from self._turn.prompted(required_text(part, "text"), self._now)
        elif self._message.get("summary") is not True and not self._message.get("error"):
            at = rows.seconds(as_row(part.get("time")).get("end"), self._now.at)
            self._turn.said(required_text(part, "text"), replace(self._now, at=at))

    def _call(self, part: Row) -> Iterator[Entry]:
        state = part["state"]
        if state["status"] not in ("completed", "error"):
            return
        times, details = as_row(state.get("time")), as_row(state.get("metadata"))
        began, ended = (replace(self._now, at=rows.seconds(times.get(key), self._now.at)) for key in ("start", "end"))
        call = Call(required_text(part, "callID"), required_text(part, "tool"), as_row(state.get("input")), began)
        succeeded, output = state["status"] == "completed", as_text(state.get("output"))
        edit = tools.edit_of(call.tool, call.given) if call.given else None
        file_text = _whole_file(output) if call.tool == "read" else None
        if call.tool == tools.SHELL:
            call = call.in_folder(tools.folder_of(call.tool, call.given))
            if succeeded:
                result = tools.result_of(without_own_note(output), details, self._read_saved)
                yield from call.ran(required_text(call.given, "command"), ended, result)
            elif "command" in call.given:
                was_stopped = "aborted" in as_text(state.get("error"))[:40]
                yield from call.ran(required_text(call.given, "command"), ended, UNFINISHED if was_stopped else None)
        elif edit:
            yield from _before_edit(call, details)
            yield from call.edited(edit, ended, made=succeeded)
        elif file_text is not None:
            yield call.saw(required_text(call.given, "filePath"), file_text)
        else:
            yield call.used()


def _before_edit(call: Call, details: Row) -> Iterator[Entry]:
    """Only older versions keep the text that a file had."""
    if details.get("exists") is False:
        yield call.saw(call.given["filePath"], None)
    for change in [as_row(details.get("filediff")), *as_rows(details.get("files"))]:
        path = as_text(change.get("filePath") or change.get("file"))
        if path and isinstance(change.get("before"), str) and change["before"]:
            yield call.saw(path, change["before"])


def _whole_file(output: str) -> str | None:
    """`read` does not show whether the last line has a line break. Most files have one."""
    match = _WHOLE_READ.search(output)
    if not match or "... (line truncated" in output:
        return None
    lines = [line.partition(": ")[2] for line in match[1].split("\n")]
    return "".join(f"{line}\n" for line in lines) if len(lines) == int(match[2]) else None
