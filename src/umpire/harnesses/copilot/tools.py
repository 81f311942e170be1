"""What Copilot CLI's tool calls and their results mean, for its hooks and its transcripts alike."""

import re
from dataclasses import dataclass

from umpire.guard import Edit
from umpire.guard.events import Result
from umpire.harnesses.hooked import ReadSaved, as_text, between, leading_number
from umpire.harnesses.transcripts.rows import Row, as_row, parse, required_text

EDIT_TOOLS = ("create", "edit", "str_replace", "str_replace_editor", "apply_patch")
_OLD_ENDING = re.compile(r"<(?:command with id: \S+ )?exited with (?:exit code|error:?) ?(-?\d+)?>")
_OLD_SHELL = re.compile(r"(?:sessionId|command with id): ([^\s>]+)")


@dataclass(frozen=True)
class ShellReply:
    shell: str
    result: Result

    @property
    def is_running(self) -> bool:
        return bool(self.shell) and self.result.exit_code is None


def arguments(given: object) -> Row | str:
    """A patch is plain text. Other arguments are an object, which some versions give as JSON text."""
    if not isinstance(given, str):
        return as_row(given)
    parsed = parse(given) if given.startswith("{") else None
    return parsed or given


def edit_of(given: Row | str) -> Edit | None:
    """For one of `EDIT_TOOLS`. None if `str_replace_editor` is only viewing, or undoing what Umpire cannot know."""
    if isinstance(given, str):
        return Edit.patch(given)
    if patch := as_text(given.get("input") or given.get("patch")):
        return Edit.patch(patch)
    if given.get("command") in ("view", "undo_edit"):
        return None
    path, new = required_text(given, "path"), as_text(given.get("new_str"))
    if given.get("command") == "insert":
        line = int(given["insert_line"])
        return Edit.transform(path, lambda text: _inserted(text, line, new or as_text(given.get("insert_text"))))
    if given.get("file_text") is not None:
        return Edit.write(path, required_text(given, "file_text"))
    return Edit.replace(path, as_text(given.get("old_str")), new)


def shell_reply(shown: str, read_saved: ReadSaved) -> ShellReply:
    """The shell's id and the exit code are in the last line."""
    output, _, status = shown.rstrip().rpartition("\n")
    old_shell = _OLD_SHELL.search(status) if status.startswith("<") else None
    if old_ending := _OLD_ENDING.fullmatch(status):
        shell, code = "", leading_number(old_ending[1] or "")
    elif status.startswith("<") and "shellId: " in status:
        shell = between(status, "shellId: ", " ").rstrip(">.,")
        code = leading_number(status.partition(" completed with exit code ")[2])
    elif old_shell:
        shell, code = old_shell[1], None
    else:
        return ShellReply("", Result(None, shown, cut=True))
    if not output.startswith("Output too large to read at once"):
        return ShellReply(shell, Result(code, output))
    whole, cut = read_saved(between(output, "Saved to: ", "\n"))
    preview = output.partition("\nPreview (")[2].partition("\n")[2]
    return ShellReply(shell, Result(code, whole or preview, cut))


def _inserted(text: str, after_line: int, new: str) -> str:
    lines = text.split("\n")
    if not 0 <= after_line <= len(lines):
        raise ValueError(f"the file has no line {after_line}")
    return "\n".join([*lines[:after_line], new, *lines[after_line:]])
