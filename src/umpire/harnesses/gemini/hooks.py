"""Gemini CLI's hook events."""

from __future__ import annotations

from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, leading_number, reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.harnesses.hooked import Payload

SHELL = "run_shell_command"
_STATUS_LINES = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # from the end of a result


def respond(payload: Payload) -> Payload | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("gemini", payload, workdir=given.get("dir_path") if tool == SHELL else "")
    if event == "SessionStart":
        return reply(event, Ruling(message=guard.briefing()))
    if event == "BeforeTool":
        ruling = guard.hold_note(_before(guard, tool, given))
        return {"decision": "deny", "reason": ruling.message} if ruling.denied else None
    if event == "AfterTool":
        ruling = _after_command(guard, given["command"], payload["tool_response"]) if tool == SHELL else Ruling()
        return reply(event, guard.with_held_note(ruling))
    return None


def _before(guard: HookedGuard, tool: object, given: Payload) -> Ruling:
    if tool == SHELL:
        return guard.before_command(given["command"])
    if tool == "write_file":
        return guard.before_edit(Edit.write(given["file_path"], given["content"]))
    if tool == "replace":
        old, new, everywhere = given["old_string"], given["new_string"], bool(given.get("allow_multiple"))
        return guard.before_edit(Edit.replace(given["file_path"], old, new, everywhere=everywhere))
    return Ruling()


def _after_command(guard: HookedGuard, command: str, response: Payload) -> Ruling:
    text = as_text(response.get("llmContent"))
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if response.get("error") or not text.startswith("Output: "):  # cancelled, summarised, or in the background
        return guard.after_command(command, None, "", cut=True)
    output, status = text.removeprefix("Output: "), {}
    for name in _STATUS_LINES:
        rest, _, line = output.rpartition("\n")
        if line.startswith(f"{name}: "):
            output, status[name] = rest, line.removeprefix(f"{name}: ")
    if "Signal" in status:
        return guard.after_command(command, None, "", cut=True)
    return guard.after_command(command, leading_number(status.get("Exit Code", "0")), output)
