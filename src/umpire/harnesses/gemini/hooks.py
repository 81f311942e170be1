"""Gemini CLI's hook events."""

import mmap
import os
from pathlib import Path

from umpire.guard import Ruling
from umpire.guard.events import UNFINISHED
from umpire.harnesses.compaction import Compactions
from umpire.harnesses.gemini import tools
from umpire.harnesses.hooked import HookedGuard, as_text, reply, stop_reply
from umpire.harnesses.transcripts.rows import Row, last_rows, text_of

_TRANSCRIPT_END = 16 * 1024 * 1024  # bytes; the history that a compaction keeps is written after its summary


def respond(payload: Row) -> Row | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("gemini", payload, workdir=tools.folder_of(tool, given))
    compactions = Compactions("gemini", payload)
    if event == "SessionStart":
        compactions.take(_last_compaction(payload))  # this briefing also covers any earlier compaction
        return reply(event, Ruling(message=guard.briefing()))
    if event == "PreCompress" and payload.get("trigger") == "manual":
        compactions.announce()
    if event == "BeforeAgent":
        guard.prompt(as_text(payload.get("prompt")))
        return reply(event, compactions.brief(Ruling(), _last_compaction(payload)))
    if event == "AfterAgent":
        return stop_reply(guard.end_of_turn(_closing_message(payload)), bounce_word="deny")
    if event == "BeforeTool":
        ruling = guard.hold_note(_before(guard, tool, given))
        return {"decision": "deny", "reason": ruling.message} if ruling.denied else None
    if event == "AfterTool":
        ruling = _after_command(guard, given["command"], payload["tool_response"]) if tool == tools.SHELL else Ruling()
        return reply(event, compactions.brief(guard.with_held_note(ruling), _last_compaction(payload)))
    return None


def _before(guard: HookedGuard, tool: object, given: Row) -> Ruling:
    if tool == tools.SHELL:
        return guard.before_command(given["command"])
    edit = tools.edit_of(tool, given)
    return guard.before_edit(edit) if edit else Ruling()


def _after_command(guard: HookedGuard, command: str, response: Row) -> Ruling:
    result = UNFINISHED if response.get("error") else tools.result_of(as_text(response.get("llmContent")))
    return guard.after_command(command, result.exit_code, result.output, cut=result.cut)


def _closing_message(payload: Row) -> str:
    """From the transcript, since `prompt_response` joins all that the agent said in the turn."""
    messages = (row for row in last_rows(Path(as_text(payload.get("transcript_path")))) if "content" in row)
    latest = next(messages, {})
    return text_of(latest["content"]) if latest.get("type") == "gemini" else ""


def _last_compaction(payload: Row) -> str:
    """Where the last compaction is in the transcript.

    `PreCompress` cannot report an automatic compaction, since it fires before every request.
    """
    path = as_text(payload.get("transcript_path"))
    if not os.path.isfile(path):
        return ""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
            place = text.rfind(f':"{tools.COMPACTED}"'.encode(), max(0, len(text) - _TRANSCRIPT_END))
    except (OSError, ValueError):
        return ""
    return str(place) if place >= 0 else ""
