"""Pairs the tool calls in a Codex transcript with their results, and follows the commands that outlive a call.

Many versions write a call's end twice: as the reply to the model, and as a record with more of the output. A call
that a script makes has the record alone.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.codex import tools
from umpire.harnesses.hooked import as_text
from umpire.harnesses.transcripts import Entry
from umpire.harnesses.transcripts.rows import Row, as_row, parse, required_text, text_of
from umpire.harnesses.transcripts.story import Background, Call, Moment

_APPLIED = "Success. Updated the following files"
_BLOCKED = "blocked by PreToolUse hook"
_UNREADABLE = ("failed to parse function arguments", "apply_patch verification failed: invalid")
_SCRIPT_CALL = re.compile(r"""tools\.(apply_patch|exec_command)\((?:\{\s*"?cmd"?:\s*)?("(?:[^"\\]|\\.)*")?""")


@dataclass
class _Process:
    command: Background
    record: Row | None = None  # the record of its end, held until a poll tells the model
    ended: Moment | None = None


class Calls:
    def __init__(self) -> None:
        self._open: dict[str, Call] = {}
        self._records: dict[str, Row] = {}  # of the calls that are still open
        self._processes: dict[str, _Process] = {}
        self._closed: set[str] = set()
        self._uses_scripts = False
        self._last_patch = 0.0

    def begin(self, item: Row, now: Moment) -> None:
        if item["type"] == "local_shell_call":
            tool, given = "local_shell", as_row(item.get("action"))
        elif item["type"] == "custom_tool_call":
            tool, given = required_text(item, "name"), {"input": item.get("input")}
        else:
            tool, given = required_text(item, "name"), as_row(parse(as_text(item.get("arguments"))))
        call = Call(required_text(item, "call_id"), tool, given, now)
        self._open[call.id] = call.in_folder(as_text(given.get("workdir") or given.get("working_directory")))
        self._uses_scripts = self._uses_scripts or tool == "exec"

    def end(self, item: Row, now: Moment) -> Iterator[Entry]:
        call = self._open.pop(required_text(item, "call_id"), None)
        if call is None:
            return
        record = self._records.pop(call.id, None)
        self._closed.add(call.id)
        output = item.get("output")
        shown = text_of(output.get("content") if isinstance(output, dict) else output)
        if shown.startswith(_UNREADABLE):
            return
        if call.tool == "apply_patch":
            yield from self._patch(call, required_text(call.given, "input"), shown, now)
        elif call.tool in tools.COMMAND_TOOLS:
            yield from self._command(call, shown, record, now)
        elif call.tool == "write_stdin":
            yield call.used()
            yield from self._poll(call, shown, now)
        elif call.tool == "exec":
            yield from _blocked_in_script(call, shown, now)
        else:
            yield call.used()

    def recorded(self, name: str, record: Row, began: Moment, now: Moment) -> Iterator[Entry]:
        """Takes the record of a finished command or patch."""
        process = next((process for process in self._processes.values() if process.command.call.id == name), None)
        if process:
            process.record, process.ended = record, now
        elif name in self._open:
            self._records[name] = record
        elif name not in self._closed and (self._uses_scripts or record.get("source") == "user_shell"):
            yield from self._only_recorded(Call(name, "exec", {}, began), record, now)

    def unpolled(self) -> list[Entry]:
        """The commands that ended without the model asking about them."""
        entries = []
        for name, process in list(self._processes.items()):
            if process.record and process.ended:
                entries.append(self._finish(name, process.ended, None, call=""))
        return entries

    def _patch(self, call: Call, patch: str, shown: str, now: Moment) -> Iterator[Entry]:
        yield from self.unpolled()
        made = _APPLIED in shown[:200] and _BLOCKED not in shown[:99]
        yield from call.edited(tools.edit_of(patch), now, made=made)

    def _command(self, call: Call, shown: str, record: Row | None, now: Moment) -> Iterator[Entry]:
        command = tools.command_of(call.given.get("cmd", call.given.get("command")))
        reply = tools.reply_of(shown)
        if lone := tools.lone_patch(command):
            folder, patch = lone
            yield from self._patch(call.in_folder(folder), patch, reply.result.output if reply else shown, now)
        elif reply and reply.process:
            process = _Process(Background(call), record, now if record else None)
            process.command.add(reply.result.output, cut=reply.result.cut)
            self._processes[reply.process] = process
            yield from call.detached(command, now)
        elif record and record.get("status") != "declined":
            yield from call.ran(command, now, tools.result_of(record, reply.result.output if reply else ""))
        elif reply:
            yield from call.ran(command, now, reply.result)
        else:
            was_stopped = shown.startswith("aborted") or "timed out" in shown[:80]
            yield from call.ran(command, now, UNFINISHED if was_stopped else None)

    def _poll(self, call: Call, shown: str, now: Moment) -> Iterator[Entry]:
        name, reply = str(call.given.get("session_id")), tools.reply_of(shown)
        if name not in self._processes or reply is None:
            return
        self._processes[name].command.add(reply.result.output, cut=reply.result.cut)
        if not reply.process:
            yield self._finish(name, now, reply.result.exit_code, call=call.id)

    def _finish(self, name: str, now: Moment, exit_code: int | None, *, call: str) -> Entry:
        process = self._processes.pop(name)
        command = process.command
        if process.record:
            result = tools.result_of(process.record, command.output)
            exit_code = result.exit_code
            if command.cut or len(result.output) >= len(command.output):
                command.output, command.cut = result.output, result.cut
        return command.ended(now, exit_code, call=call)

    def _only_recorded(self, call: Call, record: Row, now: Moment) -> Iterator[Entry]:
        if "changes" in record:
            self._last_patch = call.began.at
            made = record.get("status", "completed") == "completed" and record.get("success", True)
            yield from call.edited(tools.edit_from_changes(record["changes"]), now, made=made)
            return
        result: Result | None = tools.result_of(record)
        if record.get("status") == "declined":
            result = None
        elif call.began.at < self._last_patch:  # a patch has changed the files since it started
            result = UNFINISHED
        call = call.in_folder(tools.folder_of(record))
        yield from call.ran(tools.command_of(record["command"]), now, result)


def _blocked_in_script(script: Call, shown: str, now: Moment) -> Iterator[Entry]:
    """A blocked call leaves no record. It can be recovered only if it is the script's one call, with literal text."""
    calls = _SCRIPT_CALL.findall(as_text(script.given.get("input"))) if _BLOCKED in shown[:200] else []
    if len(calls) != 1:
        return
    tool, literal = calls[0]
    if not literal:
        return
    if tool == "apply_patch":
        yield from script.edited(tools.edit_of(json.loads(literal)), now, made=False)
    else:
        yield from script.ran(json.loads(literal), now, None)
