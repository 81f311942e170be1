"""What gptme's tool calls and their results mean, for its hooks and its transcripts alike.

A native call has named arguments, in `kwargs`. In markdown and XML, a call has a heading and a body, in `args` and
`content`.
"""

import json
import os
from collections.abc import Callable

from umpire.changes.patches import apply_blocks
from umpire.changes.patches.common import Draft
from umpire.guard import Edit
from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.hooked import ReadSaved, SavedOutput, as_text, between, leading_number
from umpire.harnesses.transcripts.rows import Row, as_row, required_text

SHELL = "shell"
EDIT_TOOLS = ("append", "patch", "patch_many", "save")
_RAN = ("Ran command:", "Ran allowlisted command:")
_UNFINISHED = ("Command timed out", "Command killed", "Command interrupted", "Promoted to", "Started background")
_CUT = "\n... (output truncated"
_ORIGINAL = "<<<<<<< ORIGINAL"


def command_of(given: Row) -> str:
    return _text(given, "command")


def edit_of(tool: object, given: Row) -> Edit:
    if tool == "patch_many":
        return _patches(_many(given))
    path = os.path.expanduser(as_text(as_row(given.get("kwargs")).get("path")) or _heading(tool, given))
    if tool == "patch":
        return _patches([(path, _text(given, "patch"))])
    content = _ended(_text(given, "content"))
    return Edit.write(path, content) if tool == "save" else Edit.transform(path, lambda text: _ended(text) + content)


def result_of(message: str, read_saved: ReadSaved) -> Result | None:
    """None if the message does not tell of a command that ran."""
    if not message.startswith(_RAN):
        return UNFINISHED if message.startswith(_UNFINISHED) else None
    body = message.partition("`\n\n")[2]
    rest, _, last_line = body.rstrip().rpartition("\n")
    failed = last_line.startswith("Return code: ")
    code = leading_number(last_line.removeprefix("Return code: ")) if failed else 0
    streams = [_whole(stream, read_saved) for stream in _streams(rest if failed else body)]
    return Result(code, "\n".join(stream.text for stream in streams), any(stream.cut for stream in streams))


def _text(given: Row, name: str) -> str:
    return as_text(as_row(given.get("kwargs")).get(name, given.get("content")))


def _heading(tool: object, given: Row) -> str:
    return " ".join(given.get("args") or ()).removeprefix(f"{tool} ")


def _ended(text: str) -> str:
    return text.removesuffix("\n") + "\n" if text else ""


def _many(given: Row) -> list[tuple[str, str]]:
    """The model has three ways to write `patch_many`. A hook also gets a preview, which is always in the first."""
    body = as_text(given.get("preview") or given.get("content"))
    if "=== PATH: " in body:
        sections = [section.partition(" ===\n") for section in f"\n{body}".split("\n=== PATH: ")[1:]]
        return [(path, patch) for path, _, patch in sections]
    if listed := as_row(given.get("kwargs")).get("patches"):
        patches = json.loads(listed) if isinstance(listed, str) else listed
        return [(required_text(patch, "path"), required_text(patch, "patch")) for patch in patches]
    blocks = [_ORIGINAL + block for block in body.split(_ORIGINAL)[1:]]
    return list(zip(_heading("patch_many", given).split(), blocks, strict=False))


def _patches(patches: list[tuple[str, str]]) -> Edit:
    def apply(read: Callable[[str], str | None]) -> dict[str, str | None]:
        draft = Draft(read)
        for path, patch in patches:
            draft.changed[path] = apply_blocks(patch, draft.require(path))
        return draft.changed

    return Edit(apply)


def _streams(body: str) -> list[str]:
    """The command's output streams. Each is fenced, or between backticks if it is one line."""
    streams = []
    for part in body.strip().removeprefix("No output").split("`\n\n`"):
        heading, _, rest = part.lstrip("`").partition("\n")
        streams.append((rest if heading in ("stdout", "stderr") else part).strip("`"))
    return streams


def _whole(stream: str, read_saved: ReadSaved) -> SavedOutput:
    if _CUT not in stream:
        return SavedOutput(stream, cut=False)
    whole, cut = read_saved(between(stream, f"{_CUT}, full output saved to ", ") ..."))
    return SavedOutput(whole or stream, cut)
