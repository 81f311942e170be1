"""What Gemini CLI's tool calls and their results mean, for its hooks and its transcripts alike."""

import re

from umpire.guard import Edit
from umpire.guard.events import UNFINISHED, Result
from umpire.harnesses.hooked import as_text, leading_number
from umpire.harnesses.transcripts.rows import Row, as_code, required_text

SHELL = "run_shell_command"
COMPACTED = "Got it. Thanks for the additional context!"  # the model's scripted answer to a summary of its history
_STATUS_LINES = ("Process Group PGID", "Background PIDs", "Signal", "Exit Code")  # from the end of a result
_OLD_RESULT = re.compile(r"Command: .*?\nDirectory: [^\n]*\n(?:Output|Stdout): ", re.DOTALL)


def folder_of(tool: object, given: Row) -> str:
    """Where a command asks to run. Empty for the conversation's starting folder."""
    return as_text(given.get("dir_path") or given.get("directory")) if tool == SHELL else ""


def edit_of(tool: object, given: Row) -> Edit | None:
    if tool == "write_file":
        return Edit.write(required_text(given, "file_path"), required_text(given, "content"))
    if tool == "replace":
        path, old, new = (required_text(given, key) for key in ("file_path", "old_string", "new_string"))
        everywhere = bool(given.get("allow_multiple")) or (as_code(given.get("expected_replacements")) or 1) > 1
        return Edit.replace(path, old, new, everywhere=everywhere)
    return None


def unwrapped(shown: str) -> str:
    return shown.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")


def result_of(shown: str) -> Result:
    """Unfinished if the command was cancelled or went into the background, or its output was summarised."""
    text = unwrapped(shown)
    opening = _OLD_RESULT.match(text) or re.match("Output: ", text)
    if not opening:
        return UNFINISHED
    output, status = text[opening.end() :], {}
    for name in _STATUS_LINES:
        rest, _, line = output.rpartition("\n")
        if line.startswith(f"{name}: "):
            output, status[name] = rest, line.removeprefix(f"{name}: ")
    if status.get("Signal", "(none)") not in ("(none)", "0"):
        return UNFINISHED
    output = output.removesuffix("\nError: (none)").removesuffix("\nStderr: (empty)")
    return Result(leading_number(status.get("Exit Code", "0")), "" if output == "(empty)" else output)
