"""Copilot CLI's transcripts: one JSON Lines file of events for a conversation and its subagents."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from umpire.guard.events import UNFINISHED, Actor, ConversationStarted
from umpire.harnesses import user_folder
from umpire.harnesses.copilot import tools
from umpire.harnesses.hooked import as_text, never_read
from umpire.harnesses.transcripts import Entry, Skip, Transcript, rows
from umpire.harnesses.transcripts.rows import Row, Step, UnknownRecord, as_code, as_row, required_text
from umpire.harnesses.transcripts.story import Background, Call, Moment, Turn, in_order

NAME = "copilot"
# An event's type is FAMILY.NAME, and new names come with most releases.
_FAMILIES = frozenset(
    """abort agent assistant auto_mode_switch capabilities command commands elicitation exit_plan_mode external_tool
    hook human_response mcp mcp_app model pending_messages permission sampling sandbox session session_limits_exhausted
    skill subagent system tool tool_search ui user user_input workflow""".split()
)
_BULKY = re.compile(rb'^\{"type":"(?:hook\.|model\.|system\.message|session\.binary_asset)')
_ADDED_CONTEXT = re.compile(
    r'\n\n(?:Tool "\w+" succeeded\. )?Additional guidance from postToolUse hooks:.*\Z', re.DOTALL
)
_NOT_A_WHOLE_FILE = re.compile(r"\A1\. |\AOutput too large|\AFile too large|\[Output truncated|<output too long")


def stored(env: Mapping[str, str]) -> Iterator[Path]:
    folder = Path(user_folder(NAME, env), "session-state")
    return iter(rows.files(folder, "*/events.jsonl") + rows.files(folder, "*.jsonl"))


def identify(path: Path) -> list[Transcript]:
    first = next(rows.first_rows(path), {})
    if first.get("type") not in ("session.start", "session.resume") or "data" not in first:
        return []
    data = as_row(first["data"])
    folder = as_text(as_row(data.get("context")).get("cwd"))
    return [Transcript(NAME, path, as_text(data.get("sessionId")) or path.stem, folder, rows.modified(path))]


def is_companion(path: Path) -> bool:
    """Whether the file is in a conversation's folder, and is not its list of events."""
    inside = rows.parts_below(path, "session-state")
    return len(inside) > 1 and inside[1:] != ("events.jsonl",) and not identify(path)


def entries(transcript: Transcript, skipped: Counter[Skip]) -> Iterator[Entry]:
    return in_order(_Session(transcript).steps(skipped))


class _Session:
    def __init__(self, transcript: Transcript) -> None:
        self._now = Moment(0.0, Actor(NAME, transcript.id), transcript.folder, transcript.path)
        self._models: dict[str, str] = {}
        self._turns: dict[str, Turn] = {}
        self._open: dict[str, Call] = {}
        self._shells: dict[str, Background] = {}

    def steps(self, skipped: Counter[Skip]) -> Iterator[Step]:
        yield from rows.steps(rows.numbered_rows(self._now.path, skipped, _BULKY), self._read, skipped)
        for turn in self._turns.values():
            yield turn.end()

    def _read(self, line: int, row: Row) -> Iterator[Entry]:
        kind, data = required_text(row, "type"), as_row(row.get("data"))
        if kind.partition(".")[0] not in _FAMILIES:
            raise UnknownRecord
        now = self._advance(line, row, data)
        turn = self._turns.setdefault(now.actor.agent, Turn())
        if kind in ("session.start", "session.resume", "session.context_cleared"):
            yield from turn.end()
            yield now.entry(ConversationStarted)
        elif kind == "subagent.started" or (kind == "session.compaction_complete" and data.get("success")):
            yield now.entry(ConversationStarted)
        elif kind in ("subagent.completed", "session.shutdown"):
            yield from turn.end()
        elif kind == "user.message" and data.get("source") in (None, "user"):
            yield from turn.prompted(as_text(data.get("content")), now)
        elif kind == "assistant.message":
            turn.said(as_text(data.get("content")), now)
        elif kind == "abort":
            turn.forget()
        elif kind == "tool.execution_start":
            turn.forget()
            self._begin(data, now)
        elif kind == "tool.execution_complete":
            yield from self._end(data, now)

    def _advance(self, line: int, row: Row, data: Row) -> Moment:
        is_about_a_subagent = row["type"].startswith("subagent.")
        agent = as_text(row.get("agentId") or data.get("toolCallId" if is_about_a_subagent else "parentToolCallId"))
        if model := as_text(data.get("model") or data.get("newModel") or data.get("selectedModel")):
            self._models[agent] = model
        context = data if row["type"] == "session.context_changed" else as_row(data.get("context"))
        self._now = Moment(
            at=rows.seconds(row.get("timestamp"), self._now.at),
            actor=replace(self._now.actor, model=self._models.get(agent, ""), agent=agent),
            cwd=as_text(context.get("cwd")) or self._now.cwd,
            path=self._now.path,
            line=line,
        )
        return self._now

    def _begin(self, data: Row, now: Moment) -> None:
        given = tools.arguments(data.get("arguments"))
        given = {"input": given} if isinstance(given, str) else given
        call = Call(required_text(data, "toolCallId"), required_text(data, "toolName"), given, now)
        self._open[call.id] = call

    def _end(self, data: Row, now: Moment) -> Iterator[Entry]:
        call = self._open.pop(required_text(data, "toolCallId"), None)
        if call is None:
            return
        succeeded = data.get("success") is True
        shown = _ADDED_CONTEXT.sub("", as_text(as_row(data.get("result")).get("content")))
        edit = tools.edit_of(call.given) if call.tool in tools.EDIT_TOOLS else None
        if call.tool in ("bash", "powershell"):
            yield from self._command(call, data, shown, now)
        elif edit:
            if succeeded and shown.startswith("Created file"):
                yield call.saw(required_text(call.given, "path"), None)
            yield from call.edited(edit, now, made=succeeded)
        elif call.tool in ("read_bash", "write_bash", "read_powershell", "write_powershell") and succeeded:
            yield from self._poll(call, shown, now)
        elif call.tool == "view" and _is_whole_file(call.given, data):
            yield call.saw(required_text(call.given, "path"), shown)
        else:
            yield call.used()

    def _command(self, call: Call, data: Row, shown: str, now: Moment) -> Iterator[Entry]:
        command = required_text(call.given, "command")
        if not data.get("success"):
            was_denied = as_row(data.get("error")).get("code") in ("denied", "rejected")
            yield from call.ran(command, now, None if was_denied else UNFINISHED)
            return
        reply = tools.shell_reply(shown, never_read)  # long output is saved in the temporary folder, outside the store
        code = as_code(as_row(data.get("shellExecution")).get("exitCode"))
        if reply.is_running and code is None:
            self._shells[reply.shell] = Background(call, reply.result.output, reply.result.cut)
            yield from call.detached(command, now)
        else:
            yield from call.ran(command, now, reply.result if code is None else replace(reply.result, exit_code=code))

    def _poll(self, call: Call, shown: str, now: Moment) -> Iterator[Entry]:
        """Some versions repeat the earlier output at each poll."""
        shell = str(call.given.get("shellId", call.given.get("sessionId")))
        if command := self._shells.get(shell):
            result = tools.shell_reply(shown, never_read).result
            if result.output.startswith(command.output):
                command.add(result.output.removeprefix(command.output), cut=result.cut)
            else:
                command.add(f"\n{result.output}", cut=result.cut)
            if result.exit_code is not None:
                yield self._shells.pop(shell).ended(now, result.exit_code, call=call.id)


def _is_whole_file(given: Row, data: Row) -> bool:
    """The view of a file comes with a diff of it. A folder's listing does not, and older versions number the lines."""
    result = as_row(data.get("result"))
    is_file = as_text(result.get("detailedContent")).lstrip().startswith("diff --git")
    is_listing = as_row(as_row(data.get("toolTelemetry")).get("properties")).get("viewType") == "directory"
    is_partial = given.get("view_range") or _NOT_A_WHOLE_FILE.search(as_text(result.get("content")))
    return is_file and not is_listing and not is_partial
