"""Copilot CLI's hook events, from its own hook files and from Claude Code's settings."""

import os
import time
from pathlib import Path

from umpire.guard import Ruling
from umpire.harnesses.compaction import Compactions
from umpire.harnesses.copilot import tools
from umpire.harnesses.hooked import HookedGuard, as_text, decision, saved_output
from umpire.harnesses.transcripts.rows import Row, as_row, last_rows
from umpire.system.digest import digest

_CLAUDE_NAMES = {"bash": "Bash", "Write": "Edit", **dict.fromkeys(tools.EDIT_TOOLS, "Edit")}
_TRANSCRIPT_PATIENCE = 0.5  # seconds
# Copilot's own payloads have no event name. The first of these keys that a payload holds tells which event it is.
_CUES = {
    "error": "",
    "toolResult": "PostToolUse",
    "toolName": "PreToolUse",
    "trigger": "PreCompact",
    "source": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stopReason": "Stop",
}


def respond(payload: Row) -> Row | None:
    """The reply is flat, since Copilot drops most context that is nested in `hookSpecificOutput`."""
    event = _in_one_form(payload)
    root = os.environ.get("COPILOT_PROJECT_DIR")
    guard = HookedGuard("copilot", event, root=root)
    compactions = Compactions("copilot", event, root=root)
    name = event["hook_event_name"]
    if name == "SessionStart":
        compactions.take()  # this briefing also covers any earlier compaction
        return decision(Ruling(message=guard.briefing()))
    if name == "PreCompact":
        compactions.announce()
        return None
    if name == "SubagentStop" or (name == "Stop" and "agent_id" in event):
        return None  # Copilot does not let a subagent be sent back
    if name == "Stop":
        return _end_turn(guard, _closing_message(payload))
    if name == "UserPromptSubmit":
        guard.prompt(as_text(payload.get("prompt")))
    ruling = _rule(guard, event)
    is_about_to_run = name == "PreToolUse" and event.get("tool_name") == "Bash"
    if name and not is_about_to_run:
        ruling = compactions.brief(ruling)
    return decision(ruling)


def _rule(guard: HookedGuard, event: Row) -> Ruling:
    name, tool, given = event["hook_event_name"], event.get("tool_name"), event.get("tool_input", {})
    if name == "PreToolUse" and tool == "Bash":
        return guard.before_command(given["command"], call=digest(given["command"]))
    if name == "PreToolUse" and tool == "Edit":
        edit = tools.edit_of(given)
        return guard.before_edit(edit) if edit else Ruling()
    if name == "PostToolUse" and tool == "Bash":
        return _after_command(guard, given["command"], event["tool_response"])
    if name == "PostToolUse" and tool == "read_bash":
        return _after_poll(guard, event["tool_response"])
    return Ruling()


def _end_turn(guard: HookedGuard, message: str) -> Row | None:
    """A progress line is the only way to show the person anything."""
    ruling = guard.end_of_turn(message)
    if ruling.denied:
        return {"decision": "block", "reason": ruling.message}
    return {"type": "progress", "message": ruling.notice} if ruling.notice else None


def _closing_message(payload: Row) -> str:
    """The message is only in the transcript, which Copilot writes up to 0.1 s after it calls the hook."""
    transcript = Path(as_text(payload.get("transcriptPath", payload.get("transcript_path"))))
    deadline = time.monotonic() + _TRANSCRIPT_PATIENCE
    while True:
        rows = [row for row in last_rows(transcript) if "agentId" not in row]
        if any(as_text(row.get("timestamp")) >= _time(payload) for row in rows):
            break
        if not transcript.name or time.monotonic() > deadline:
            return ""
        time.sleep(0.02)
    messages = (as_row(row.get("data")) for row in rows if row.get("type") == "assistant.message")
    return as_text(next(messages, {}).get("content"))


def _in_one_form(payload: Row) -> Row:
    """Gives Copilot's and Claude Code's spellings of one event the same form.

    A subagent's event comes with the subagent's id in place of the conversation's.
    """
    if name := payload.get("hook_event_name"):
        session, tool, given = payload.get("session_id"), payload.get("tool_name"), payload.get("tool_input")
        result = payload.get("tool_result", {}).get("text_result_for_llm")
        agent, parent = payload.get("agent_id"), payload.get("parent_agent_id")
    else:
        session, tool, given = payload.get("sessionId"), payload.get("toolName"), payload.get("toolArgs")
        result = payload.get("toolResult", {}).get("textResultForLlm")
        agent, parent = payload.get("agentId"), payload.get("parentAgentId")
        name = next((name for key, name in _CUES.items() if key in payload), "")
    event = {"hook_event_name": name, "session_id": session, "cwd": payload.get("cwd"), "timestamp": _time(payload)}
    if agent and parent:
        event |= {"session_id": parent, "agent_id": agent}
    if tool:
        event["tool_name"] = _CLAUDE_NAMES.get(as_text(tool), tool)
        event |= {"tool_input": tools.arguments(given), "tool_response": as_text(result)}
    return event


def _time(payload: Row) -> str:
    at = payload.get("timestamp") or time.time() * 1000
    if isinstance(at, str):
        return at
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(at // 1000)) + f".{int(at % 1000):03}Z"


def _after_command(guard: HookedGuard, command: str, shown: str) -> Ruling:
    reply, call = tools.shell_reply(shown, saved_output), digest(command)
    if reply.is_running:
        guard.command_detached(command, call=call)
        guard.keep(f"shell {reply.shell}", call)
        return Ruling()
    return guard.after_command(command, reply.result.exit_code, reply.result.output, call=call, cut=reply.result.cut)


def _after_poll(guard: HookedGuard, shown: str) -> Ruling:
    """An earlier poll may have taken part of the output."""
    reply = tools.shell_reply(shown, saved_output)
    call = guard.take(f"shell {reply.shell}") if reply.result.exit_code is not None else ""
    if not call:
        return Ruling()
    return guard.detached_command_ended(reply.result.exit_code, reply.result.output, call=call, cut=True)
