"""Codex's hook events. Codex ignores a block that has a key it does not know, so replies hold no extra keys."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from umpire.guard import Ruling
from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.codex import tools
from umpire.harnesses.hooked import HookedGuard, as_text, reply, stop_reply
from umpire.harnesses.transcripts.rows import Row, as_row, glance, parse

_TRANSCRIPT_END = 512 * 1024  # bytes; a command's row holds at most 64 KiB of its output


def respond(payload: Row) -> Row | None:
    event, tool = payload["hook_event_name"], payload.get("tool_name")
    if event in ("SessionStart", "SubagentStart"):
        return reply(event, Ruling(message=HookedGuard("codex", payload).briefing()))
    if event == "UserPromptSubmit":
        HookedGuard("codex", payload).prompt(as_text(payload.get("prompt")))
    if event == "Stop" or (event == "SubagentStop" and payload.get("agent_id")):
        return stop_reply(HookedGuard("codex", payload).end_of_turn(as_text(payload.get("last_assistant_message"))))
    if event == "PreToolUse" and tool == "apply_patch":
        return reply(event, _before_patch(payload))
    if event == "PreToolUse" and tool == "Bash":
        return reply(event, _before_command(payload))
    if event == "PostToolUse" and tool == "Bash":
        return reply(event, _after_command(payload))
    return None


def _before_patch(payload: Row) -> Ruling:
    """A shell command that only runs `apply_patch` arrives again as a patch. Its notes have been given by then."""
    guard = HookedGuard("codex", payload)
    command = as_text(payload.get("parent_tool_use_id"))
    ruling = guard.before_edit(tools.edit_of(payload["tool_input"]["command"]), call=command or guard.call)
    return ruling if ruling.denied or not command else Ruling()


def _before_command(payload: Row) -> Ruling:
    guard = HookedGuard("codex", payload, workdir=_asked_folder(payload))
    return guard.before_command(payload["tool_input"]["command"], call=guard.call)


def _after_command(payload: Row) -> Ruling:
    """The exit code is only in the transcript, and in some versions the folder too."""
    rows = _transcript_end(payload)
    ran = _last_item(rows, "CommandExecution", as_text(payload.get("tool_use_id")))
    patched = _last_item(rows, "FileChange")
    item = as_row(ran.get("item"))
    result: Result = tools.result_of(item, as_text(payload.get("tool_response")))
    if ran.get("started_at_ms", float("inf")) < patched.get("started_at_ms", 0):
        result = UNFINISHED  # a patch has changed the files since it started
    guard = HookedGuard("codex", payload, workdir=tools.folder_of(item))
    command = payload["tool_input"]["command"]
    return guard.after_command(command, result.exit_code, result.output, call=guard.call, cut=result.cut)


def _asked_folder(payload: Row) -> str:
    """The call's `workdir`. Some versions give that as the payload's `cwd`, and others the starting folder."""
    call = as_text(payload.get("tool_use_id"))
    for record in _records_with(_transcript_end(payload), call):
        if record.get("type") == "function_call" and record.get("call_id") == call:
            workdir = as_text(as_row(parse(as_text(record.get("arguments")))).get("workdir"))
            is_there = as_text(payload.get("cwd")).endswith(os.sep + os.path.normpath(workdir).lstrip("./"))
            return workdir if os.path.isabs(workdir) or not is_there else ""
    return ""


def _transcript_end(payload: Row) -> bytes:
    return glance(Path(as_text(payload.get("transcript_path"))), end=True, size=_TRANSCRIPT_END)


def _last_item(rows: bytes, kind: str, call: str | None = None) -> Row:
    """The latest record of a completed item."""
    for record in _records_with(rows, call or kind):
        item = as_row(record.get("item"))
        if record.get("type") == "item_completed" and item.get("type") == kind and call in (None, item.get("id")):
            return record
    return {}


def _records_with(rows: bytes, text: str) -> Iterator[Row]:
    """Latest first. Only the rows that hold `text` as a string of its own are parsed."""
    cue = json.dumps(text).encode()
    found = rows.rfind(cue)
    while found >= 0:
        start = rows.rfind(b"\n", 0, found) + 1
        end = rows.find(b"\n", found)
        row = parse(rows[start:end] if end > 0 else rows[start:])
        yield as_row(as_row(row).get("payload"))
        found = rows.rfind(cue, 0, start)
