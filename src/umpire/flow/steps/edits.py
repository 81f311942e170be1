"""What an answer would write, if it applies and the guard allows it."""

from __future__ import annotations

import os
from pathlib import Path

from umpire.changes.patches import PatchError
from umpire.changes.patches.answers import edits_in
from umpire.flow.results import Answer
from umpire.flow.steps.context import Context
from umpire.guard.api import Guard
from umpire.guard.edits import Edit
from umpire.guard.rules.wording import without_advice
from umpire.system.confine import Outside, confine
from umpire.system.files import read_bytes
from umpire.system.redact import REDACTED
from umpire.system.text import decode, encode_like, flatten

MAX_FILE_BYTES = 16 * 1024 * 1024


class Unusable(Exception):
    """The answer is at fault. The message is for the model and the user."""


def planned(answer: Answer, context: Context) -> tuple[dict[Path, bytes | None], dict[Path, bool]]:
    """Each file's new bytes, or None to delete it; and which files become executable, or cease to be."""
    root, cwd = context.project.root, context.cwd
    originals: dict[Path, bytes | None] = {}

    def place(name: str) -> Path:
        """Relative to the working folder, unless the file exists only relative to the root, as `git diff` names it."""
        is_from_root = not os.path.lexists(cwd / name) and os.path.lexists(os.path.join(root, name))
        return confine(root, os.path.join(root if is_from_root else cwd, name), writing=True)

    def read(name: str) -> str | None:
        path = place(name)
        if path not in originals:
            originals[path] = read_bytes(os.fspath(path), MAX_FILE_BYTES) if path.is_file() else None
        data = originals[path]
        return None if data is None else decode(data)

    try:
        edits = edits_in(answer.text, read)
        texts = {place(name): text for name, text in edits.files.items()}
        for name, text in edits.files.items():
            old, path = read(name), place(name)
            if "\0" in (old or "") or (path.exists() and not path.is_file()):
                raise PatchError(f"{name} is not a text file")
            if len(texts) < len(edits.files) or (text is None and (cwd / name).is_symlink()):
                raise PatchError("it names one file in two ways, or deletes a link")
            if (text or "").count(REDACTED) > (old or "").count(REDACTED):
                raise PatchError(f"it would write a secret into {name}")
        files = {
            path: None if text is None else encode_like(originals[path] or b"", text) for path, text in texts.items()
        }
    except (ValueError, Outside, OSError) as error:
        raise Unusable(f"It cannot be applied: {str(error).rstrip('.')}.") from None
    harness, _, model = answer.arm.partition(":")
    edit = Edit(lambda _: {os.fspath(path): text for path, text in texts.items()})
    ruling = Guard(cwd, harness=harness or "umpire flow", model=model).before_edit(edit)
    if ruling.denied:
        raise Unusable(ruling.message)
    if ruling.message:
        context.tell(flatten(without_advice(ruling.message), 300))
    return files, {place(name): mode for name, mode in edits.executable.items()}
