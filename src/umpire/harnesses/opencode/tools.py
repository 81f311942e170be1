"""What OpenCode's tool calls and their results mean, for its hooks and its transcripts alike."""

from umpire.guard import Edit
from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.hooked import ReadSaved, as_text
from umpire.harnesses.transcripts.rows import Row, as_code, required_text

SHELL = "bash"


def folder_of(tool: object, given: Row) -> str:
    """Where a command asks to run. Empty for the conversation's starting folder."""
    return as_text(given.get("workdir")) if tool == SHELL else ""


def edit_of(tool: object, given: Row) -> Edit | None:
    if tool == "write":
        return Edit.write(required_text(given, "filePath"), required_text(given, "content"))
    if tool == "edit":
        path, old, new = (required_text(given, key) for key in ("filePath", "oldString", "newString"))
        return Edit.replace(path, old, new, everywhere=bool(given.get("replaceAll")))
    if tool in ("apply_patch", "patch"):
        return Edit.patch(required_text(given, "patchText"))
    return None


def result_of(output: str, details: Row, read_saved: ReadSaved) -> Result:
    """Long output counts as cut even where it was saved, since OpenCode can stop reading before the end."""
    code = as_code(details.get("exit"))
    if code is None:  # it timed out, or was stopped
        return UNFINISHED
    if path := as_text(details.get("outputPath")):
        output = read_saved(path).text or output
    return Result(code, "" if output == "(no output)" else output, bool(details.get("truncated")))
