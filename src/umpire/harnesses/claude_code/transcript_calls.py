"""Pairs the tool calls in a Claude Code transcript with their results, and follows its background tasks."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from umpire.guard.events import UNFINISHED, Result, ToolProposed
from umpire.harnesses.claude_code import tools
from umpire.harnesses.hooked import as_text, between, join_lines, leading_number
from umpire.harnesses.transcripts import Entry
from umpire.harnesses.transcripts.rows import Row, as_code, as_row, required_text, stored_output, text_of
from umpire.harnesses.transcripts.story import Background, Call, Moment

# The tool turned these down before any hook saw them.
_REFUSED = ("<tool_use_error>", "InputValidationError")
_DENIED = re.compile(r"doesn't want to|[Pp]ermissions? (?:to|for) |requires approval|\bhook\b|^\[Request interrupted")
_DETACHED = re.compile(r"(?:Command [^\n]{0,80}background[^\n]{0,20} ID: |Monitor started \(task )(\w+)")
_TASK_FILE = re.compile(r"[/\\](\w+)\.output\b")
_NUMBERED_LINE = re.compile(r" *(\d+)(?:→|\t)(.*)")
_REMINDER = re.compile(r"\n{1,2}<system-reminder>.*</system-reminder>\s*\Z", re.DOTALL)
_READ_LIMIT = 2000  # the most lines that Read shows, and in some versions the most characters of a line


class Calls:
    def __init__(self, store: Path) -> None:
        self.tasks = Tasks()
        self.folders: dict[str, str] = {}  # where each agent's shell was after its last result
        self._read_saved = functools.partial(stored_output, store)
        self._open: dict[str, Call] = {}
        self._early: dict[str, tuple[Row, Row]] = {}  # a result that was written just before its call

    def begin(self, block: Row, now: Moment) -> Iterator[Entry]:
        call = Call(required_text(block, "id"), required_text(block, "name"), as_row(block.get("input")), now)
        self._open[call.id] = call
        if early := self._early.pop(call.id, None):
            yield from self.end(*early, now)

    def end(self, block: Row, row: Row, now: Moment) -> Iterator[Entry]:
        """A subagent's rows often lack `toolUseResult`, which leaves only the text that the model was shown."""
        call = self._open.pop(required_text(block, "tool_use_id"), None)
        shown, failed = text_of(block.get("content")), bool(block.get("is_error"))
        if call is None:
            self._early = {block["tool_use_id"]: (block, row)}
            return
        if failed and shown.startswith(_REFUSED):
            yield call.began.entry(ToolProposed, call=call.id, tool=call.tool)
            return
        call = call.in_folder(self.folders.get(now.actor.agent, call.began.cwd))
        if shown.rstrip().endswith("</system-reminder>"):
            shown = _REMINDER.sub("", shown)
        response = as_row(row.get("toolUseResult"))
        command = tools.command_of(call.tool, call.given)
        if command is not None and failed:
            yield from call.ran(command, now, _failure(shown, as_text(row.get("version"))))
        elif command is not None:
            yield from self._command(call, command, shown, response, now)
        elif edit := tools.edit_of(call.tool, call.given):
            yield from self.tasks.unread()
            if not failed:
                yield from _before_edit(call, shown, response)
            yield from call.edited(edit, now, made=not failed)
        else:
            yield call.used(publishes=call.tool in tools.PUBLISHING_TOOLS)
            if call.tool == "Read" and not failed:
                yield from self._read(call, shown, response, now)
            elif call.tool in ("TaskOutput", "BashOutput") and not failed:
                yield from self.tasks.polled(call, shown, response, now)

    def _command(self, call: Call, command: str, shown: str, response: Row, now: Moment) -> Iterator[Entry]:
        announced = _DETACHED.match(shown)
        task = tools.background_task(call.tool, response) or (announced[1] if announced else "")
        if task:
            self.tasks.start(task, call)
            yield from call.detached(command, now)
            return
        result = tools.success(response if "stdout" in response else _response_from(shown), self._read_saved)
        yield from call.ran(command, now, result)
        named = set(_TASK_FILE.findall(command)) if ".output" in command else set()
        if len(named) == 1:
            whole = bool(re.fullmatch(r"cat \S+(?: 2>\S+)?", command)) and not result.cut
            yield from self.tasks.read(named.pop(), result.output, call, now, whole=whole)

    def _read(self, call: Call, shown: str, response: Row, now: Moment) -> Iterator[Entry]:
        path = required_text(call.given, "file_path")
        text, whole = _text_read(response) if response else _text_shown(call.given, shown)
        if task := _TASK_FILE.search(path):
            yield from self.tasks.read(task[1], text, call, now, whole=whole)
        elif whole:
            yield call.saw(path, text)


@dataclass
class _Task:
    command: Background
    ended: Moment | None = None  # when a notification said so
    exit_code: int | None = None


class Tasks:
    """Background commands. A notification has no output, so its result waits for a call that reads the output."""

    def __init__(self) -> None:
        self._tasks: dict[str, _Task] = {}

    def start(self, name: str, call: Call) -> None:
        self._tasks[name] = _Task(Background(call))

    def notified(self, text: str, now: Moment) -> None:
        for notice in tools.notifications(text):
            task = self._tasks.get(notice.task)
            if task and not task.ended:
                task.ended, task.exit_code = now, notice.exit_code

    def read(self, name: str, output: str, call: Call, now: Moment, *, whole: bool) -> Iterator[Entry]:
        """A call showed the file that a task writes to."""
        if task := self._tasks.get(name):
            task.command.output, task.command.cut = output, not whole
            if task.ended:
                del self._tasks[name]
                yield task.command.ended(now, task.exit_code, call=call.id)

    def polled(self, call: Call, shown: str, response: Row, now: Moment) -> Iterator[Entry]:
        """TaskOutput gives all the output so far. The older BashOutput gives what is new."""
        name = as_text(call.given.get("task_id") or call.given.get("bash_id"))
        task = self._tasks.get(name)
        if task is None:
            return
        state = as_row(response.get("task")) or response or _state_from(shown)
        output = join_lines(*(as_text(state.get(key)) for key in ("output", "stdout", "stderr")))
        if call.tool == "TaskOutput":
            task.command.output, task.command.cut = "", False
        cut = output.startswith("[Truncated") or tools.is_cut(output) or bool(call.given.get("filter"))
        if output and call.tool == "BashOutput":
            output += "\n"
        task.command.add(output, cut=cut)
        if state.get("status") in ("completed", "failed", "killed"):
            del self._tasks[name]
            code = None if state["status"] == "killed" else as_code(state.get("exitCode"))
            yield task.command.ended(now, code, call=call.id)

    def unread(self) -> list[Entry]:
        """Gives up waiting for the output of the tasks that have ended."""
        entries = []
        for name, task in list(self._tasks.items()):
            if task.ended:
                del self._tasks[name]
                task.command.cut = True
                entries.append(task.command.ended(task.ended, task.exit_code))
        return entries


def _failure(shown: str, version: str) -> Result | None:
    """None if the command was blocked. The first versions gave a failed command's output without its exit code."""
    if result := tools.failure(shown):
        return result
    if shown.startswith("Command timed out"):
        return UNFINISHED
    if version.startswith(("0.", "1.", "2.0.")) and not _DENIED.search(shown[:200]):
        return Result(1, shown, tools.is_cut(shown))
    return None


def _response_from(shown: str) -> Row:
    if shown.startswith("<persisted-output>"):
        preview = shown.partition("\nPreview (")[2].partition("):\n")[2].removesuffix("\n...\n</persisted-output>")
        return {"stdout": preview, "persistedOutputPath": between(shown, "saved to: ", "\n") or "unknown"}
    return {"stdout": "" if shown == "(Bash completed with no output)" else shown}


def _state_from(shown: str) -> Row:
    state: Row = {
        name: between(shown, f"<{name}>", f"</{name}>").strip("\n") for name in ("status", "stdout", "stderr")
    }
    state["output"] = between(shown, "<output>\n", "\n</output>")
    state["exitCode"] = leading_number(between(shown, "<exit_code>", "</exit_code>"))
    return state


def _before_edit(call: Call, shown: str, response: Row) -> Iterator[Entry]:
    """`originalFile` is null for a new file, but also for a large one."""
    path = as_text(call.given.get("file_path") or call.given.get("notebook_path"))
    original = response.get("originalFile") or response.get("originalFileContents") or response.get("original_file")
    if isinstance(original, str):
        yield call.saw(path, original)
    elif response.get("type") == "create" or shown.startswith("File created successfully"):
        yield call.saw(path, None)


def _text_read(response: Row) -> tuple[str, bool]:
    """What Read found, and whether that is the whole file."""
    file = as_row(response.get("file"))
    if response.get("type") != "text" or not isinstance(file.get("content"), str):
        return "", False
    all_lines = file.get("startLine") == 1 and file.get("numLines") == file.get("totalLines")
    return file["content"], all_lines and not file.get("truncatedByTokenCap")


def _text_shown(given: Row, shown: str) -> tuple[str, bool]:
    """Like `_text_read`, but from the numbered lines that the model saw."""
    matches = [_NUMBERED_LINE.fullmatch(line) for line in shown.split("\n")]
    lines = [match[2] for match in matches if match]
    asked_for_all = not given.get("offset") and not given.get("limit")
    within_limits = len(matches) == len(lines) < _READ_LIMIT and all(len(line) < _READ_LIMIT for line in lines)
    return "\n".join(lines), asked_for_all and within_limits
