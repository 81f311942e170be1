"""OpenCode's events, as `plugin.js` hands them over."""

from umpire.guard import Ruling
from umpire.harnesses.hooked import HookedGuard, as_text, decision, saved_output
from umpire.harnesses.opencode import tools
from umpire.harnesses.transcripts.rows import Row


def respond(payload: Row) -> Row | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("opencode", payload, workdir=tools.folder_of(tool, given))
    if event == "SessionStart":
        return decision(Ruling(message=guard.briefing()))
    if event == "PreToolUse":
        return decision(guard.hold_note(_before(guard, tool, given)))
    ruling = _after_command(guard, given["command"], payload["tool_response"]) if tool == tools.SHELL else Ruling()
    return decision(guard.with_held_note(ruling))


def _before(guard: HookedGuard, tool: object, given: Row) -> Ruling:
    if tool == tools.SHELL:
        return guard.before_command(given["command"], call=guard.call)
    edit = tools.edit_of(tool, given)
    return guard.before_edit(edit, call=guard.call) if edit else Ruling()


def _after_command(guard: HookedGuard, command: str, response: Row) -> Ruling:
    result = tools.result_of(as_text(response.get("output")), response.get("metadata", {}), saved_output)
    return guard.after_command(command, result.exit_code, result.output, call=guard.call, cut=result.cut)
