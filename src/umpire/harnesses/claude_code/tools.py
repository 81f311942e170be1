"""What Claude Code's tool calls and their results mean, for its hooks and its transcripts alike."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from umpire.changes.notebook import edit_cell
from umpire.guard import Edit
from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.hooked import ReadSaved, as_text, between, join_lines, leading_number
from umpire.harnesses.transcripts.rows import Row, required_text

COMMAND_TOOLS = ("Bash", "Monitor", "PowerShell")
# The tools that put content on claude.ai.
PUBLISHING_TOOLS = frozenset(
    "Artifact ArtifactComments ArtifactData ClaudeDesign DesignSync Projects SendUserFile ShareOnboardingGuide".split()
)
_EXIT_CODE = re.compile(r"Exit code (-?\d{1,10})(?:\n|\Z)")
_CUT = re.compile(r"\.\.\. \[\d+ (?:characters|lines) truncated\] \.\.\.")
_FOLDER_RESET = re.compile(r"\n?Shell cwd was reset to .*\Z")


@dataclass(frozen=True)
class Notification:
    """The news that a background task has stopped."""

    task: str
    call: str
    output_file: str
    finished: bool  # it was not killed
    exit_code: int | None


def command_of(tool: str, given: Row) -> str | None:
    """None for a tool that runs no command. A Monitor may watch a socket in place of one."""
    if tool not in COMMAND_TOOLS or (tool == "Monitor" and "command" not in given):
        return None
    return required_text(given, "command")


def edit_of(tool: str, given: Row) -> Edit | None:
    if tool == "Write":
        return Edit.write(required_text(given, "file_path"), required_text(given, "content"))
    if tool == "Edit":
        return _replacement(required_text(given, "file_path"), given)
    if tool == "MultiEdit":
        path = required_text(given, "file_path")
        return _one_after_another(path, [_replacement(path, change) for change in given["edits"]])
    if tool == "NotebookEdit":
        return _cell_edit(given)
    return None


def background_task(tool: str, response: Row) -> str:
    """The id of the background task that runs the command. Empty if it ran in the foreground."""
    return as_text(response.get("taskId" if tool == "Monitor" else "backgroundTaskId"))


def success(response: Row, read_saved: ReadSaved) -> Result:
    """The result of a call that Claude Code counts as a success, which includes some exits of 1, such as grep's."""
    if response.get("interrupted"):
        return UNFINISHED
    errors = _FOLDER_RESET.sub("", as_text(response.get("stderr")))
    output = join_lines(as_text(response.get("stdout")), errors)
    code = 1 if response.get("exitMeaning") or response.get("returnCodeInterpretation") else 0
    if path := as_text(response.get("persistedOutputPath")):
        whole, cut = read_saved(path)
        return Result(code, whole or output, cut)
    return Result(code, output, is_cut(output))


def failure(error: str) -> Result | None:
    """None if the error gives no exit code."""
    match = _EXIT_CODE.match(error)
    if not match:
        return None
    output = error[match.end() :]
    if output.startswith(("[Request interrupted", "Command timed out")):
        return UNFINISHED
    return Result(int(match[1]), output, is_cut(output))


def is_cut(output: str) -> bool:
    return " truncated] ..." in output and bool(_CUT.search(output))


def notifications(prompt: str) -> list[Notification]:
    """A running Monitor's notifications have no status, and are left out."""
    found = []
    for notice in prompt.split("<task-notification>")[1:]:
        status = _tagged(notice, "status")
        if not status or status == "running":
            continue
        finished = status in ("completed", "failed")
        code = _exit_code_in(_tagged(notice, "summary")) if finished else None
        task, call, output_file = (_tagged(notice, name) for name in ("task-id", "tool-use-id", "output-file"))
        found.append(Notification(task, call, output_file, finished, code))
    return found


def _exit_code_in(summary: str) -> int | None:
    """The code follows the task's quoted description. A Monitor says "stream ended" when its command exits 0."""
    ending = summary.rpartition('"')[2]
    if match := re.search(r"\bexit(?: code)? (-?\d+)", ending):
        return leading_number(match[1])
    return 0 if ending == " stream ended" else None


def _tagged(text: str, name: str) -> str:
    return between(text, f"<{name}>", f"</{name}>")


def _replacement(path: str, change: Row) -> Edit:
    old, new = required_text(change, "old_string"), required_text(change, "new_string")
    return Edit.replace(path, old, new, everywhere=bool(change.get("replace_all")))


def _one_after_another(path: str, edits: list[Edit]) -> Edit:
    def apply(read: Callable[[str], str | None]) -> dict[str, str | None]:
        files = {path: read(path)}
        for edit in edits:
            files = edit.apply(files.get)
        return files

    return edits[0] if len(edits) == 1 else Edit(apply)


def _cell_edit(given: Row) -> Edit:
    cell, kind = as_text(given.get("cell_id")) or None, as_text(given.get("cell_type")) or None
    source, mode = as_text(given.get("new_source")), as_text(given.get("edit_mode")) or "replace"
    path = required_text(given, "notebook_path")
    return Edit.transform(path, lambda text: edit_cell(text, cell, source, mode=mode, kind=kind))
