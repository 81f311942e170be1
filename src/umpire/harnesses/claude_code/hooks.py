"""Claude Code's hook events."""

from __future__ import annotations

import os

from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, between, leading_number, reply, saved_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.harnesses.hooked import Payload


def respond(payload: Payload) -> Payload | None:
    if "timestamp" in payload and "transcript_path" not in payload:  # Copilot runs Claude Code's hooks too
        from umpire.harnesses.copilot import hooks as copilot

        return copilot.respond(payload)
    event = payload["hook_event_name"]
    guard = HookedGuard("claude-code", payload, root=os.environ.get("CLAUDE_PROJECT_DIR"))
    if event in ("SessionStart", "SubagentStart"):
        briefing = reply(event, Ruling(message=guard.briefing()))
        problems = guard.settings_problems() if event == "SessionStart" else []
        return (briefing or {}) | {"systemMessage": "Umpire: " + " ".join(problems)} if problems else briefing
    if event == "UserPromptSubmit":
        return reply(event, _notifications(guard, as_text(payload.get("prompt"))))
    if event == "PreToolUse":
        return reply(event, _before(guard, payload))
    if event in ("PostToolUse", "PostToolUseFailure"):
        return reply(event, _after(guard, payload))
    return None


def _before(guard: HookedGuard, payload: Payload) -> Ruling:
    tool, given, call = payload["tool_name"], payload["tool_input"], guard.call
    if tool == "Bash":
        return guard.before_command(given["command"], call=call)
    if edit := _edit(tool, given):
        return guard.before_edit(edit, call=call)
    return guard.before_tool(tool, call=call)


def _after(guard: HookedGuard, payload: Payload) -> Ruling:
    tool, given, call = payload["tool_name"], payload["tool_input"], guard.call
    failed = payload["hook_event_name"] == "PostToolUseFailure"
    if tool != "Bash":
        if not failed and (edit := _edit(tool, given)):
            guard.after_edit(edit)
        return Ruling()
    if failed:
        first_line, _, output = as_text(payload.get("error")).partition("\n")
        code = leading_number(first_line.removeprefix("Exit code ")) if first_line.startswith("Exit code ") else None
        if code is None or payload.get("is_interrupt"):
            return guard.after_command(given["command"], None, "", call=call, cut=True)
        return guard.after_command(
            given["command"], code, output, call=call, cut=" characters truncated] ..." in output
        )
    response = payload["tool_response"]
    if response.get("backgroundTaskId"):
        guard.command_detached(given["command"], call=call)
        return Ruling()
    if response.get("interrupted"):
        return guard.after_command(given["command"], None, "", call=call, cut=True)
    output = "\n".join(filter(None, (as_text(response.get("stdout")), as_text(response.get("stderr")))))
    cut = False
    if path := as_text(response.get("persistedOutputPath")):
        whole, cut = saved_output(path)
        output = whole or output
    # It reports some non-zero exits, such as grep's 1, as successes.
    return guard.after_command(given["command"], 1 if response.get("exitMeaning") else 0, output, call=call, cut=cut)


def _edit(tool: str, given: Payload) -> Edit | None:
    if tool == "Write":
        return Edit.write(given["file_path"], given["content"])
    if tool == "Edit":
        everywhere = bool(given.get("replace_all"))
        return Edit.replace(given["file_path"], given["old_string"], given["new_string"], everywhere=everywhere)
    if tool == "NotebookEdit":
        from umpire.changes.notebook import edit_cell

        cell, source, mode = given.get("cell_id"), given.get("new_source", ""), given.get("edit_mode") or "replace"
        return Edit.transform(
            given["notebook_path"], lambda text: edit_cell(text, cell, source, mode=mode, kind=given.get("cell_type"))
        )
    return None


def _notifications(guard: HookedGuard, prompt: str) -> Ruling:
    """The end of a background command arrives as a prompt."""
    told = []
    for notice in prompt.split("<task-notification>")[1:]:
        ended = between(notice, "<status>", "</status>") in ("completed", "failed")
        code = leading_number(between(notice, "<summary>", "</summary>").rpartition("exit code ")[2]) if ended else None
        output, cut = saved_output(between(notice, "<output-file>", "</output-file>")) if ended else ("", True)
        if call := between(notice, "<tool-use-id>", "</tool-use-id>"):
            told.append(guard.detached_command_ended(code, output, call=call, cut=cut).message)
    return Ruling(message="\n".join(filter(None, told)))
