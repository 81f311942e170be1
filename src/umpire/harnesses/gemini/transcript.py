"""Gemini CLI's transcripts: JSON Lines in which a message is written again whenever it grows. Older ones are JSON."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import UNFINISHED, Actor, ConversationStarted, Result
from umpire.harnesses import user_folder
from umpire.harnesses.gemini import tools
from umpire.harnesses.hooked import as_text, between
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_row, as_rows, required_text, text_of
from umpire.harnesses.transcripts.story import Call, Moment, Turn, merged

NAME = "gemini"
_OPENING = re.compile(rb'\s*\{\s*"(?:sessionId|projectHash|lastUpdated|kind)":')
_SESSION = re.compile(rb'"sessionId":\s*"([^"\\]+)",\s*"(?:projectHash|startTime|lastUpdated|messages)"')
_FOLDER = re.compile(rb"(?:Workspace Directories:\*\*\\n\s*- |working in the directory: )((?:[^\\\"]|\\\\)+)")
_HOOK_CONTEXT = re.compile(r"\s*<hook_context>.*?</hook_context>\s*", re.DOTALL)
_NOT_TYPED = ("<session_context>", "This is the Gemini CLI.", "System: ")
_NOTICES = ("info", "warning", "error")
_DETACHED = ("Command is running in background", "Command moved to background")
_NOT_THE_FILE = re.compile(
    r"\A\s*(?:IMPORTANT: The file content has been truncated|Binary content|Cannot display|Output too large|<\w+_\w+>)"
    r"|\n--- Newly Discovered Project Context"
)
_DENIED = re.compile(r"blocked|denied|did not allow|rejected|User cancelled", re.IGNORECASE)


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    found = rows.files(Path(user_folder(NAME, env), "tmp"), "*/chats/session-*.json*")
    return (path for path in found if path.suffix in (".json", ".jsonl") and not is_companion(path))


def identify(path: Path) -> list[Transcript]:
    start = rows.glance(path)
    if not _OPENING.match(start):
        return []
    match = _SESSION.search(start) or _SESSION.search(rows.glance(path, end=True))
    if not match:
        return []
    return [Transcript(NAME, path, match[1].decode(errors="replace"), _folder(path, start), rows.modified(path))]


def is_companion(path: Path) -> bool:
    """A subagent's file, a JSON file that was carried over into JSON Lines, or what lies beside `chats`."""
    path = path.absolute()
    if path.match("chats/*/*.json*"):
        return bool(rows.files(path.parents[1], f"session-*{path.parent.name[:8]}.json*"))
    if path.match("chats/*.json"):
        return os.path.isfile(path.with_suffix(".jsonl"))
    if path.name in (".project_root", "logs.json", "shell_history"):
        return os.path.isdir(path.with_name("chats"))
    return any(folder.name == "tool-outputs" and os.path.isdir(folder.with_name("chats")) for folder in path.parents)


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    agents = [(0.0, _Chat(transcript, transcript.path, "").steps(skipped))]
    for path in rows.files(transcript.path.parent / re.sub(r"[^\w-]", "_", transcript.id), "*.jsonl"):
        start = rows.seconds(next(rows.first_rows(path), {}).get("startTime"), 0.0)
        agents.append((start, _Chat(transcript, path, path.stem).steps(skipped)))
    return merged(agents)


def _folder(path: Path, start: bytes) -> str:
    for folder in path.absolute().parents[:2]:
        root = rows.glance(folder.with_name(".project_root")) if folder.name == "chats" else b""
        if root:
            return os.fsdecode(root).strip()
    match = _FOLDER.search(start)
    return match[1].decode(errors="replace").replace("\\\\", "\\") if match else ""


class _Chat:
    def __init__(self, transcript: Transcript, path: Path, agent: str) -> None:
        self._now = Moment(0.0, Actor(NAME, transcript.id, agent=agent), transcript.folder, path)
        self._outputs = transcript.path.absolute().parent.parent / "tool-outputs"
        self._turn = Turn()
        self._seen: set[str] = set()  # ids of messages and of finished calls

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield from rows.steps(self._rows(skipped), self._read, skipped)
        yield self._turn.end()

    def _rows(self, skipped: Counter[Skip]) -> Iterator[tuple[int, Row]]:
        path = self._now.path
        if rows.glance(path).partition(b"\n")[0].strip() != b"{":
            yield from rows.numbered_rows(path, skipped)
        elif whole := rows.document(path):
            yield 0, whole | {"messages": []}
            yield from ((0, message) for message in as_rows(whole.get("messages")))
        else:
            skipped[Skip.DAMAGED_LINE] += 1

    def _read(self, line: int, row: Row) -> Iterator[Entry]:
        if "type" in row:
            yield from self._message(line, row)
        elif "sessionId" in row or "$set" in row:
            header = as_row(row.get("$set", row))
            if "sessionId" in header:  # a resumption sets it again
                yield from self._turn.end()
                self._advance(line, header.get("startTime"))
                yield self._now.entry(ConversationStarted)
            for message in as_rows(header.get("messages")):
                yield from self._message(line, message)
        elif "$rewindTo" not in row and "$patch" not in row:
            raise UnknownRecord

    def _advance(self, line: int, time: object) -> None:
        self._now = replace(self._now, at=rows.seconds(time, self._now.at), line=line)

    def _message(self, line: int, message: Row) -> Iterator[Entry]:
        kind, name = required_text(message, "type"), as_text(message.get("id"))
        if kind not in ("user", "gemini", *_NOTICES):
            raise UnknownRecord
        is_new = not name or name not in self._seen
        self._seen.add(name)
        self._advance(line, message.get("timestamp"))
        text = text_of(message.get("content"))
        if kind == "gemini":
            model = as_text(message.get("model")) or self._now.actor.model
            self._now = replace(self._now, actor=replace(self._now.actor, model=model))
            if is_new and text == tools.COMPACTED:
                yield self._now.entry(ConversationStarted)
            elif is_new:
                self._turn.said(text, self._now)
            yield from self._calls(as_rows(message.get("toolCalls")))
        elif kind == "user" and is_new and not _is_written_by_gemini(message, text):
            yield from self._turn.prompted(_HOOK_CONTEXT.sub("", text), self._now)

    def _calls(self, records: list[Row]) -> Iterator[Entry]:
        for number, record in enumerate(records):
            name = as_text(record.get("id")) or f"{self._now.at}-{number}"
            if name in self._seen:
                continue
            self._turn.forget()
            if record.get("status") in ("success", "error", "cancelled"):
                self._seen.add(name)
                call = Call(name, required_text(record, "name"), as_row(record.get("args")), self._now)
                ended = replace(self._now, at=rows.seconds(record.get("timestamp"), self._now.at))
                yield from self._call(call, record, ended)

    def _call(self, call: Call, record: Row, now: Moment) -> Iterator[Entry]:
        replies = (as_row(part.get("functionResponse")).get("response") for part in as_rows(record.get("result")))
        reply = as_row(next((response for response in replies if response), None))
        shown, error = _HOOK_CONTEXT.sub("", as_text(reply.get("output"))), as_text(reply.get("error"))
        succeeded = record["status"] == "success" and not error
        if error.startswith("params"):  # its arguments were turned down before any hook saw them
            return
        if call.tool == tools.SHELL:
            call = call.in_folder(tools.folder_of(call.tool, call.given))
            command = required_text(call.given, "command")
            if tools.unwrapped(shown).startswith(_DETACHED):
                yield from call.detached(command, now)
            elif succeeded:
                yield from call.ran(command, now, self._result(shown))
            else:
                yield from call.ran(command, now, None if _DENIED.search(error[:120]) else UNFINISHED)
        elif edit := tools.edit_of(call.tool, call.given):
            display = as_row(record.get("resultDisplay"))
            if succeeded and "originalContent" in display:
                original = display["originalContent"]
                is_created = display.get("isNewFile") or original is None
                yield call.saw(call.given["file_path"], None if is_created else as_text(original))
            yield from call.edited(edit, now, made=succeeded)
        elif call.tool == "read_file" and succeeded and _is_whole_file(call.given, shown):
            yield call.saw(as_text(call.given.get("absolute_path")) or required_text(call.given, "file_path"), shown)
        else:
            yield call.used()

    def _result(self, shown: str) -> Result:
        """Long output is cut down to its ends, and saved whole."""
        text = tools.unwrapped(shown)
        if not text.startswith("Output too large."):
            return tools.result_of(text)
        session = f"session-{Path(self._now.actor.session).name}"
        whole, cut = rows.stored_output(self._outputs / session, between(text, "For full output see: ", "\n"))
        return replace(tools.result_of(whole or text.partition("\n")[2]), cut=cut)


def _is_whole_file(given: Row, shown: str) -> bool:
    asked_for_part = given.keys() & {"offset", "limit", "start_line", "end_line"}
    return bool(shown) and not asked_for_part and not _NOT_THE_FILE.search(shown)


def _is_written_by_gemini(message: Row, text: str) -> bool:
    has_results = any("functionResponse" in part for part in as_rows(message.get("content")))
    return has_results or text.startswith(_NOT_TYPED) or "<state_snapshot>" in text
