"""Codex's hook events. It voids a denial that has a key it does not know, so replies hold nothing else."""

from __future__ import annotations

import os

from umpire.core.fastjson import dumps, loads
from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.harnesses.hooked import Payload

_TRANSCRIPT_END = 512 * 1024  # bytes; a command's row holds at most 64 KiB of its output
_CUT = (" truncated…", "\n... command output truncated")  # in a payload, and in the transcript


def respond(payload: Payload) -> Payload | None:
    event, tool = payload["hook_event_name"], payload.get("tool_name")
    guard = HookedGuard("codex", payload)
    if event in ("SessionStart", "SubagentStart"):
        return reply(event, Ruling(message=guard.briefing()))
    if event == "PreToolUse" and tool == "apply_patch":
        return reply(event, _before_patch(guard, payload))
    if event == "PreToolUse" and tool == "Bash":
        return reply(event, guard.before_command(payload["tool_input"]["command"], call=guard.call))
    if event == "PostToolUse" and tool == "Bash":
        code, output = _result(payload, guard.call)
        cut = output is None or any(mark in output for mark in _CUT)
        command = payload["tool_input"]["command"]
        return reply(event, guard.after_command(command, code, output or "", call=guard.call, cut=cut))
    return None


def _before_patch(guard: HookedGuard, payload: Payload) -> Ruling:
    """A lone `apply_patch` shell command comes again as a patch. All but a denial has been said by then."""
    command = as_text(payload.get("parent_tool_use_id"))
    ruling = guard.before_edit(Edit.patch(payload["tool_input"]["command"]), call=command or guard.call)
    return ruling if ruling.denied or not command else Ruling()


def _result(payload: Payload, call: str) -> tuple[int | None, str | None]:
    """The exit code is only in the transcript. No output means that the result speaks of files that have changed."""
    rows = _transcript_end(as_text(payload.get("transcript_path")))
    ran = _last_item(rows, "CommandExecution", call)
    if not ran:
        return None, as_text(payload.get("tool_response"))
    patched = _last_item(rows, "FileChange")
    if ran.get("started_at_ms", float("inf")) < patched.get("started_at_ms", 0):
        return None, None
    code, output = ran["item"].get("exit_code"), as_text(ran["item"].get("aggregated_output"))
    return code if isinstance(code, int) else None, output or as_text(payload.get("tool_response"))


def _transcript_end(path: str) -> bytes:
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _TRANSCRIPT_END))
            return file.read(_TRANSCRIPT_END)
    except OSError:
        return b""


def _last_item(rows: bytes, kind: str, id: str | None = None) -> Payload:
    """The latest record of a completed item. Only rows that hold its id, or else its kind, are parsed."""
    end, cue = len(rows), dumps(id or kind).encode()
    while (found := rows.rfind(cue, 0, end)) >= 0:
        end, stop = rows.rfind(b"\n", 0, found) + 1, rows.find(b"\n", found)
        try:
            record: Payload = loads(rows[end : stop if stop > 0 else None].decode(errors="replace"))["payload"]
            item = record["item"]
            if record["type"] == "item_completed" and item["type"] == kind and id in (None, item["id"]):
                return record
        except (ValueError, LookupError, TypeError):
            continue
    return {}
