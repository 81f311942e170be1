"""gptme's events, as `plugin.py` hands them over."""

from __future__ import annotations

import os

from umpire.guard.api import Ruling
from umpire.guard.edits import Edit
from umpire.harnesses.hooked import HookedGuard, as_text, between, decision, leading_number, saved_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.guard.edits import Files, Read
    from umpire.harnesses.hooked import Payload

_RAN = ("Ran command:", "Ran allowlisted command:")
_UNFINISHED = ("Command timed out", "Command killed", "Command interrupted", "Promoted to", "Started background")
_CUT = "\n... (output truncated"


def respond(payload: Payload) -> Payload | None:
    event, tool, given = payload["hook_event_name"], payload.get("tool_name"), payload.get("tool_input", {})
    guard = HookedGuard("gptme", payload)
    if event == "SessionStart":
        return decision(Ruling(message=guard.briefing()))
    if event == "PreToolUse":
        if tool == "shell":
            return decision(guard.hold_note(guard.before_command(_text(given, "command"), call=guard.call)))
        return decision(guard.hold_note(guard.before_edit(_edit(tool, given), call=guard.call)))
    ruling = _after_command(guard, _text(given, "command"), payload["tool_response"]) if tool == "shell" else Ruling()
    return decision(guard.with_held_note(ruling))


def _text(given: Payload, name: str) -> str:
    """A native call has named arguments. In markdown and XML, a call has a heading and a body."""
    return as_text((given.get("kwargs") or {}).get(name, given.get("content")))


def _edit(tool: object, given: Payload) -> Edit:
    if tool == "patch_many":  # its preview has one form, whichever of three the model wrote
        sections = [each.partition(" ===\n") for each in f"\n{given['preview']}".split("\n=== PATH: ")[1:]]
        return _patches([(path, patch) for path, _, patch in sections])
    heading = " ".join(given.get("args") or ()).removeprefix(f"{tool} ")
    path = os.path.expanduser((given.get("kwargs") or {}).get("path") or heading)
    if tool == "patch":
        return _patches([(path, _text(given, "patch"))])
    content = _ended(_text(given, "content"))
    return Edit.write(path, content) if tool == "save" else Edit.transform(path, lambda text: _ended(text) + content)


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n" if text else ""


def _patches(patches: list[tuple[str, str]]) -> Edit:
    def apply(read: Read) -> Files:
        from umpire.changes.patches.blocks import apply_blocks
        from umpire.changes.patches.common import Draft

        draft = Draft(read)
        for path, patch in patches:
            draft.changed[path] = apply_blocks(patch, draft.require(path))
        return draft.changed

    return Edit(apply)


def _after_command(guard: HookedGuard, command: str, messages: list[str]) -> Ruling:
    result = next((each for each in messages if each.startswith(_RAN + _UNFINISHED)), None)
    if result is None:  # it was declined
        return Ruling()
    if not result.startswith(_RAN):
        return guard.after_command(command, None, "", call=guard.call, cut=True)
    body = result.partition("`\n\n")[2]
    rest, _, last_line = body.rstrip().rpartition("\n")
    failed = last_line.startswith("Return code: ")
    code = leading_number(last_line.removeprefix("Return code: ")) if failed else 0
    streams = [_whole(each) for each in _streams(rest if failed else body)]
    output, cut = "\n".join(text for text, _ in streams), any(cut for _, cut in streams)
    return guard.after_command(command, code, output, call=guard.call, cut=cut)


def _streams(body: str) -> list[str]:
    """Each is fenced, or between backticks if it is one line."""
    streams = []
    for part in body.strip().removeprefix("No output").split("`\n\n`"):
        heading, _, rest = part.lstrip("`").partition("\n")
        streams.append((rest if heading in ("stdout", "stderr") else part).strip("`"))
    return streams


def _whole(stream: str) -> tuple[str, bool]:
    if _CUT not in stream:
        return stream, False
    whole, cut = saved_output(between(stream, f"{_CUT}, full output saved to ", ") ..."))
    return whole or stream, cut
