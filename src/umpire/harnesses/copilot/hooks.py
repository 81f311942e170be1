"""Copilot CLI's hook events, from its own hook files and from Claude Code's settings."""

from __future__ import annotations

import os
import time

from umpire.core.digest import digest
from umpire.core.fastjson import loads
from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, between, decision, leading_number, saved_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.harnesses.hooked import Payload

_CLAUDE_NAMES = {"bash": "Bash", "create": "Write", "edit": "Edit", "apply_patch": "Edit"}
_ENDED = " completed with exit code "


def respond(payload: Payload) -> Payload | None:
    """The reply is flat: nested in `hookSpecificOutput`, most context is dropped."""
    event = _in_one_form(payload)
    guard = HookedGuard("copilot", event, root=os.environ.get("COPILOT_PROJECT_DIR"))
    name, tool, given = event["hook_event_name"], event.get("tool_name"), event.get("tool_input", {})
    ruling = Ruling()
    if name == "SessionStart":
        ruling = Ruling(message=guard.briefing())
    elif name == "PreToolUse" and tool == "Bash":
        ruling = guard.before_command(given["command"], call=digest(given["command"]))
    elif name == "PreToolUse" and tool in ("Edit", "Write"):
        ruling = guard.before_edit(_edit(given))
    elif name == "PostToolUse" and tool == "Bash":
        ruling = _after_command(guard, given["command"], event["tool_response"])
    elif name == "PostToolUse" and tool == "read_bash":
        ruling = _after_poll(guard, event["tool_response"])
    return decision(ruling)


def _in_one_form(payload: Payload) -> Payload:
    """Both spellings of one event come out equal. Its own has no event name, and gives the time as a number."""
    if name := payload.get("hook_event_name"):
        session, tool, given = payload.get("session_id"), payload.get("tool_name"), payload.get("tool_input")
        result = payload.get("tool_result", {}).get("text_result_for_llm")
    else:
        session, tool, given = payload.get("sessionId"), payload.get("toolName"), payload.get("toolArgs")
        result = payload.get("toolResult", {}).get("textResultForLlm")
        cues = {"error": "", "toolResult": "PostToolUse", "toolName": "PreToolUse", "source": "SessionStart"}
        name = next((name for key, name in cues.items() if key in payload), "")
    at = payload.get("timestamp") or time.time() * 1000
    if not isinstance(at, str):
        at = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at // 1000)) + f".{int(at % 1000):03}Z"
    event = {"hook_event_name": name, "session_id": session, "cwd": payload.get("cwd"), "timestamp": at}
    given = loads(given) if isinstance(given, str) and given.startswith("{") else given
    call = {"tool_name": _CLAUDE_NAMES.get(as_text(tool), tool), "tool_input": given, "tool_response": as_text(result)}
    return event | call if tool else event


def _edit(given: Payload | str) -> Edit:
    if isinstance(given, str):
        return Edit.patch(given)
    if "file_text" in given:
        return Edit.write(given["path"], given["file_text"])
    return Edit.replace(given["path"], given.get("old_str", ""), given.get("new_str", ""))


def _after_command(guard: HookedGuard, command: str, result: str) -> Ruling:
    shell, code, output, cut = _read(result)
    if shell and code is None:
        guard.command_detached(command, call=digest(command))
        guard.keep(f"shell {shell}", digest(command))
        return Ruling()
    return guard.after_command(command, code, output, call=digest(command), cut=cut or code is None)


def _after_poll(guard: HookedGuard, result: str) -> Ruling:
    """An earlier poll may have taken part of the output."""
    shell, code, output, _ = _read(result)
    if code is None or not (call := guard.take(f"shell {shell}")):
        return Ruling()
    return guard.detached_command_ended(code, output, call=call, cut=True)


def _read(result: str) -> tuple[str, int | None, str, bool]:
    """The shell's id and the exit code, which are in the last line; the output, and whether it is cut."""
    output, _, status = result.rstrip().rpartition("\n")
    if not status.startswith("<") or "shellId: " not in status:
        return "", None, result, False
    shell = between(status, "shellId: ", " ").rstrip(">")
    code = leading_number(status.partition(_ENDED)[2])
    if not output.startswith("Output too large to read at once"):
        return shell, code, output, False
    return shell, code, *saved_output(between(output, "Saved to: ", "\n"))
