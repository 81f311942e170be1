"""What Codex's tool calls and their results mean, for its hooks and its transcripts alike."""

import re
import shlex
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from umpire.guard import Edit
from umpire.guard.events import Result
from umpire.harnesses.hooked import as_text
from umpire.harnesses.transcripts.rows import Row, as_code, as_row, parse, required_text
from umpire.system.text import split_lines

COMMAND_TOOLS = ("exec_command", "shell", "shell_command", "container.exec", "local_shell")
_CUT = re.compile(r" truncated…|\n\.\.\. command output truncated|\n\[\.\.\. (?:omitted \d+ of|output truncated)")
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_PROCESS = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_HEADED = ("Chunk ID: ", "Command: ", "Exit code: ", "Wall time: ")
_LONE_PATCH = re.compile(
    r"""(?:cd\ (?P<folder>[^\s;&|]+)\ &&\ )?apply_?patch\ *<<-?\ *(?P<quote>['"]?)(?P<end>\w+)(?P=quote)\ *\n
    (?P<patch>\*\*\*\ Begin\ Patch\n.*?\n\*\*\*\ End\ Patch\n)(?P=end)""",
    re.DOTALL | re.VERBOSE,
)


@dataclass(frozen=True)
class Reply:
    """What the model was told about a command."""

    result: Result
    process: str = ""  # set while the command is still running


def command_of(value: object) -> str:
    """A command line, given as text or as an argv such as `["bash", "-lc", SCRIPT]`."""
    if isinstance(value, str):
        return value
    if not isinstance(value, list):
        raise TypeError("a command is text or a list of words")
    if len(value) == 2 and value[0] in ("apply_patch", "applypatch"):
        return f"apply_patch <<'EOF'\n{value[1].strip()}\nEOF"
    if len(value) >= 3 and value[-2] in ("-c", "-lc", "-Command"):
        program = PurePosixPath(value[0].replace("\\", "/")).stem
        if program in ("bash", "dash", "fish", "powershell", "pwsh", "sh", "zsh"):
            return as_text(value[-1])
    return shlex.join(value)


def lone_patch(command: str) -> tuple[str, str] | None:
    """The folder and the patch of a command that only runs `apply_patch`. Codex applies that one itself."""
    match = _LONE_PATCH.fullmatch(command.strip())
    if not match or match["patch"].count("\n*** End Patch\n") > 1:
        return None
    return (match["folder"] or "").strip("'\""), match["patch"]


def edit_of(patch: str) -> Edit:
    return Edit.patch(patch)


def edit_from_changes(changes: Row) -> Edit:
    """A script's patch is recorded only as what it did to each file."""
    sections = "".join(_section(path, change) for path, change in changes.items())
    return Edit.patch(f"*** Begin Patch\n{sections}*** End Patch\n")


def folder_of(record: Row) -> str:
    """Where a finished command ran. Newer versions give a `file:` URL."""
    cwd = as_text(record.get("cwd"))
    if not cwd.startswith("file:"):
        return cwd
    return re.sub(r"^/(?=[A-Za-z]:)", "", unquote(urlsplit(cwd).path))


def result_of(record: Row, shown: str = "") -> Result:
    """From the record of a finished command, which holds more of the output than the model was `shown`."""
    output = as_text(record.get("aggregated_output")) or shown
    return Result(as_code(record.get("exit_code")), output, is_cut(output))


def reply_of(shown: str) -> Reply | None:
    """None if the command never ran."""
    wrapped = parse(shown) if shown.startswith("{") else None
    if wrapped and "output" in wrapped:
        output = required_text(wrapped, "output")
        exit_code = as_code(as_row(wrapped.get("metadata")).get("exit_code"))
        return Reply(Result(exit_code, output, is_cut(output)))
    if not shown.startswith(_HEADED):
        return None
    heading, _, output = shown.partition("\nOutput:\n")
    code, process = _EXIT_CODE.search(heading), _PROCESS.search(heading)
    result = Result(int(code[1]) if code else None, output, is_cut(output))
    return Reply(result, process[1] if process else "")


def is_cut(output: str) -> bool:
    return ("truncated" in output or "omitted" in output) and bool(_CUT.search(output))


def _section(path: str, change: Row) -> str:
    if change["type"] == "delete":
        return f"*** Delete File: {path}\n"
    if change["type"] == "add":
        added = "".join(f"+{line}\n" for line in split_lines(required_text(change, "content")))
        return f"*** Add File: {path}\n{added}"
    heading = f"*** Update File: {path}\n"
    if moved := as_text(change.get("move_path")):
        heading += f"*** Move to: {moved}\n"
    diff = split_lines(required_text(change, "unified_diff").partition("\n\nMoved to: ")[0])
    hunks = ("@@" if line.startswith("@@") else line for line in diff if not line.startswith("\\"))
    return heading + "".join(f"{line}\n" for line in hunks)
