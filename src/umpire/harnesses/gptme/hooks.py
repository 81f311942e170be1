"""gptme's events, as `plugin.py` hands them over."""

from umpire.guard import Ruling
from umpire.harnesses.gptme import tools
from umpire.harnesses.hooked import HookedGuard, as_text, decision, saved_output, stop_reply
from umpire.harnesses.transcripts.rows import Row


def respond(payload: Row) -> Row | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("gptme", payload)
    if event == "SessionStart":
        return decision(Ruling(message=guard.briefing()))
    if event == "UserPromptSubmit":
        guard.prompt(as_text(payload.get("prompt")))
        return None
    if event == "Stop":
        return stop_reply(guard.end_of_turn(as_text(payload.get("last_assistant_message"))))
    if event == "PreToolUse":
        return decision(guard.hold_note(_before(guard, tool, given)))
    ruling = _after_command(guard, given, payload["tool_response"]) if tool == tools.SHELL else Ruling()
    return decision(guard.with_held_note(ruling))


def _before(guard: HookedGuard, tool: object, given: Row) -> Ruling:
    if tool == tools.SHELL:
        return guard.before_command(tools.command_of(given), call=guard.call)
    return guard.before_edit(tools.edit_of(tool, given), call=guard.call)


def _after_command(guard: HookedGuard, given: Row, messages: list[str]) -> Ruling:
    results = (tools.result_of(message, saved_output) for message in messages)
    result = next((found for found in results if found), None)
    if result is None:  # it was declined
        return Ruling()
    command = tools.command_of(given)
    return guard.after_command(command, result.exit_code, result.output, call=guard.call, cut=result.cut)
