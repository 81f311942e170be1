"""OpenCode's events, as `plugin.js` hands them over."""

from __future__ import annotations

from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, decision, saved_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.harnesses.hooked import Payload


def respond(payload: Payload) -> Payload | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("opencode", payload, workdir=given.get("workdir") if tool == "bash" else "")
    if event == "SessionStart":
        return decision(Ruling(message=guard.briefing()))
    if event == "PreToolUse":
        return decision(guard.hold_note(_before(guard, tool, given)))
    ruling = _after_command(guard, given["command"], payload["tool_response"]) if tool == "bash" else Ruling()
    return decision(guard.with_held_note(ruling))


def _before(guard: HookedGuard, tool: object, given: Payload) -> Ruling:
    if tool == "bash":
        return guard.before_command(given["command"], call=guard.call)
    if tool == "write":
        edit = Edit.write(given["filePath"], given["content"])
    elif tool == "edit":
        everywhere = bool(given.get("replaceAll"))
        edit = Edit.replace(given["filePath"], given["oldString"], given["newString"], everywhere=everywhere)
    else:
        edit = Edit.patch(given["patchText"])
    return guard.before_edit(edit, call=guard.call)


def _after_command(guard: HookedGuard, command: str, response: Payload) -> Ruling:
    """Long output counts as cut even where it was saved, since OpenCode can stop reading before the end."""
    details = response.get("metadata", {})
    if not isinstance(code := details.get("exit"), int):  # it timed out, or was stopped
        return guard.after_command(command, None, "", call=guard.call, cut=True)
    output = saved_output(as_text(details.get("outputPath")))[0] or as_text(response.get("output"))
    return guard.after_command(command, code, output, call=guard.call, cut=bool(details.get("truncated")))
