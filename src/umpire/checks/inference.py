"""Works out from the output an exit code that a pipe or a later command has hidden."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.filters import View
from umpire.checks.launchers import endings
from umpire.checks.launchers.tasks import Task
from umpire.checks.toolchains.base import Toolchain

_LAST_LINES = 8
_MOST_LINES = 200  # that are searched for a complaint
_NPM_BANNER = re.compile(r"\n*> (?:\S+@\S+ )?[\w:-]+\n> ")  # it comes first, so `tail` dropped nothing of the script
_COMPLAINT = re.compile(
    r"(?:error|exception)s?\b|\berr[!_]|\b(?:fail(?:s|ed|ures?|ing)?|fatal|panic|abort(?:ed)?|killed|cannot|can't|"
    r"could not|couldn't|unable|invalid|unknown|missing|denied|not found|no such|not ok|issues?|problems?|offenses?|"
    r"violations?|would|timed out|usage)\b|[✗✘✖✕×❌]|^go: |^\S+\.\w+[:(]\d"
)
_HARMLESS = re.compile(
    r"\W*(?:(?:npm |go: )?(?:warn|notice|downloading|finding|found \S+ in|deprecat)|ok\b|pass|dist/|\(node:)|[>$+?] |"
    r" *[✓✔]|=== run|(?!.*\b[1-9]\d* (?:err|fail)).*\b(?:0|no|without) (?:\w+ ){0,3}(?:error|fail|issue|problem|offen)"
)
# Among other programs' output, only these can be taken for a silent tool's own.
_PLAIN_COMPLAINT = re.compile(
    r"^(?:\W{0,3}(?:npm error|npm ERR!|ERR_PNPM|mise ERROR|FATAL ERROR|Oops!|Segmentation)|"
    r"go: (?!downloading|finding|found|added|upgraded|creating|to add)|pattern \S+: |package \S+ is not in)",
    re.MULTILINE,
)
_SAYS_FAILED = re.compile(
    r"\b[1-9]\d* (?:(?:tests?|specs?|checks?) )?(?:failed|failures?|failing|errors?|offenses?|diagnostics?)\b|"
    r"\b(?:failed|failures|errors): +[1-9]|\b(?:build|tests?|compilation|checks?|lint(?:ing)?) failed\b|"
    r"failed to compile|error during build|build error occurred|generation failed|compilation error|"
    r"\.{3}failed$"
)
_SAYS_PASSED = re.compile(
    r"\ball (?:\d+ )?(?:\w+ )?(?:tests?|checks?) (?:have )?pass|"
    r"\b[1-9]\d* (?:(?:tests?|specs?|checks?) )?pass(?:ed|ing)\b|"
    r"\bpassed: +[1-9]|\b[1-9]\d* \w+, 0 failures|\b(?:build|test) (?:succeeded|success|complete)|"
    r"compiled successfully|\bbuilt in \d|\b(?:0|no) (?:errors|issues|offenses|problems)\b|"
    r"prerendered as static|server-rendered on demand|bundle generation complete|no eslint warnings"
)


def infer_task_code(task: Task, text: str, view: View, *, alone: bool) -> int | None:
    """For a task that ran to its end, and whose runner reported no failure. `alone`: nothing else printed."""
    if endings.all_tasks_passed(text) and alone:
        return 0
    if view.loses_end or view.hides_stderr or not view.shows_errors() or _is_obstructed(text):
        return None
    if task.goes_on and view.is_full():
        return None
    if not text.strip():
        return 0 if task.kind in ("types", "lint", "format") else None
    if task.runner in endings.OUTSPOKEN_RUNNERS and not endings.may_hide_failure(text, view):
        if not alone or not _complains(_last_lines(text, 2)):
            return 0
    elif task.may_be_silent():
        lost_lines = alone and view.is_full() and not _NPM_BANNER.match(text)
        if not lost_lines and not _complains(_last_lines(text, _MOST_LINES)):
            return 0
    return _code_by_last_words(text) if alone else None


def infer_tool_code(toolchain: Toolchain, text: str, view: View, *, alone: bool) -> int | None:
    """For a tool that ran to its end, and whose reader found neither a summary nor a failure."""
    if view.opaque or (view.hides_stderr and not toolchain.exits_zero) or _is_obstructed(text):
        return None
    silence_speaks = toolchain.is_silent_through(view) and view.shows_errors(toolchain.failure_sign)
    spoke = alone and (view.is_full() or _complains(_last_lines(text, _MOST_LINES)))
    if silence_speaks and not spoke:
        return 0
    if alone and not view.loses_end and view.shows_errors():
        if toolchain.quiet_ending and re.fullmatch(toolchain.quiet_ending, "".join(_last_lines(text, 1))):
            return 0
        code = _code_by_last_words(text)
        if code or not toolchain.reports_failures or toolchain.silent:
            return code
    return None


def _code_by_last_words(text: str) -> int | None:
    """Most tools end with a count, or with a word such as "passed"."""
    lines = _last_lines(text, _LAST_LINES)
    for at, line in reversed(list(enumerate(lines))):
        if _SAYS_FAILED.search(line) and not _HARMLESS.match(line):
            return 1
        if _SAYS_PASSED.search(line):
            doubted = _complains(lines[at + 1 :]) or any(map(_SAYS_FAILED.search, lines))
            return None if doubted else 0
    return None


def _is_obstructed(text: str) -> bool:
    return obstacles.lacks_a_program(text) or bool(_PLAIN_COMPLAINT.search(text))


def _last_lines(text: str, count: int) -> list[str]:
    """In lower case, and without the blank ones."""
    return [line.lower() for line in text.splitlines() if line][-count:]


def _complains(lines: list[str]) -> bool:
    return any(_COMPLAINT.search(line) and not _HARMLESS.match(line) for line in reversed(lines))
