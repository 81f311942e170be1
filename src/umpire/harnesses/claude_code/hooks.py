"""Claude Code's hook events."""

import os

from umpire.guard import Ruling
from umpire.guard.events import UNFINISHED
from umpire.harnesses.claude_code import tools
from umpire.harnesses.copilot import hooks as copilot
from umpire.harnesses.hooked import NO_OUTPUT, HookedGuard, as_text, join_lines, reply, saved_output, stop_reply
from umpire.harnesses.transcripts.rows import Row


def respond(payload: Row) -> Row | None:
    is_from_copilot = "timestamp" in payload and ("transcript_path" not in payload or "stop_reason" in payload)
    if is_from_copilot:  # Copilot CLI runs Claude Code's hooks too
        return copilot.respond(payload)
    event = payload["hook_event_name"]
    guard = HookedGuard("claude-code", payload, root=os.environ.get("CLAUDE_PROJECT_DIR"))
    if event in ("SessionStart", "SubagentStart"):
        return _start(guard, event)
    if event == "UserPromptSubmit":
        return reply(event, _prompted(guard, as_text(payload.get("prompt"))))
    if event == "Stop" or (event == "SubagentStop" and payload.get("agent_type")):  # a compaction has no type
        return stop_reply(guard.end_of_turn(as_text(payload.get("last_assistant_message"))))
    if event == "PreToolUse":
        return reply(event, _before(guard, payload["tool_name"], payload["tool_input"]))
    if event in ("PostToolUse", "PostToolUseFailure"):
        return reply(event, _after(guard, payload))
    return None


def _start(guard: HookedGuard, event: str) -> Row | None:
    briefing = reply(event, Ruling(message=guard.briefing()))
    problems = guard.settings_problems() if event == "SessionStart" else []
    if not problems:
        return briefing
    return (briefing or {}) | {"systemMessage": "Umpire: " + " ".join(problems)}


def _before(guard: HookedGuard, tool: str, given: Row) -> Ruling:
    command = tools.command_of(tool, given)
    if command is not None:
        return guard.before_command(command, call=guard.call)
    if edit := tools.edit_of(tool, given):
        return guard.before_edit(edit, call=guard.call)
    return guard.before_tool(tool, call=guard.call, publishes=tool in tools.PUBLISHING_TOOLS)


def _after(guard: HookedGuard, payload: Row) -> Ruling:
    tool, given = payload["tool_name"], payload["tool_input"]
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    command = tools.command_of(tool, given)
    if command is None:
        edit = None if failed else tools.edit_of(tool, given)
        if edit:
            guard.after_edit(edit)
        return Ruling()
    if failed and payload.get("is_interrupt"):
        result = UNFINISHED
    elif failed:
        result = tools.failure(as_text(payload.get("error"))) or UNFINISHED
    elif tools.background_task(tool, payload["tool_response"]):
        guard.command_detached(command, call=guard.call)
        return Ruling()
    else:
        result = tools.success(payload["tool_response"], saved_output)
    return guard.after_command(command, result.exit_code, result.output, call=guard.call, cut=result.cut)


def _prompted(guard: HookedGuard, prompt: str) -> Ruling:
    """The end of a background command arrives as a prompt."""
    if "<task-notification>" not in prompt:
        guard.prompt(prompt)
    told = []
    for notice in tools.notifications(prompt):
        if notice.call:
            output, cut = saved_output(notice.output_file) if notice.finished else NO_OUTPUT
            told.append(guard.detached_command_ended(notice.exit_code, output, call=notice.call, cut=cut).message)
    return Ruling(message=join_lines(*told))
