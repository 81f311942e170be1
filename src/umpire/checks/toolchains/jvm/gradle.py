"""Gradle."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import sections, total
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.jvm import traces

_TEST_TASK = (
    r"(?m)^(?:> Task )?\S*:(?:test|\w+Test)(?: (NO-SOURCE|SKIPPED)| UP-TO-DATE| FROM-CACHE| FAILED|WARNING.*)?$"
)
_MISUSED = (
    r"Task '.*' not found|Could not resolve |does not contain a Gradle build|Could not (?:download|GET)|"
    r"Unsupported class file major|Timeout waiting to lock|Project '.*' not found"
)


class Gradle(Toolchain):
    filters = "--tests="
    narrowing = "-x= --exclude-task="
    folders = "-p= --project-dir="
    stops = "--fail-fast"
    others = "--console= --warning-mode= --max-workers= -b= -g= -I="
    summary_is_final = True
    failure_sign = "BUILD FAILED"
    silent = True  # with `--quiet`

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        tasks = [task for task in selection.targets if not task.rpartition(":")[2].startswith("clean")]
        selection.variants += [task for task in tasks if task.endswith("Test")]
        if not {"test", "check", "build"}.intersection(tasks):
            selection.narrowing += tasks
        selection.targets = []
        return selection

    def read(self, text: str, report: Report) -> None:
        text = re.sub(r"(?m)^(?::[\w-]+)+(?=/)", "\\g<0>\n", text)  # old versions end a task's line late
        traces.read_compile_errors(text if "Compilation " in text or "FAILED" in text else "", report)
        for summary in re.findall(r"(?m)^\d+ tests? completed, \d+ failed.*", text):
            failed = total("failed", summary)
            report.tally(total("tests? completed", summary) - failed - total("skipped", summary), failed)
        for header, body in sections(r"^(?!> Task)(\S[^>\n]*) > (.+) FAILED$", text, r"^\S"):
            traces.add_test(f"{header[1]} > {header[2]}", header[1], header[2], body.strip("\n"), report)
        for method in re.findall(r"(?m)^\S+ > (.+?)(?:\(\))? SKIPPED$", text):
            report.skip("", [method])
        tasks = re.findall(_TEST_TASK, text)
        if re.search(r"^BUILD SUCCESSFUL", text, re.MULTILINE):
            report.tally(None, None)
            report.tested = not all(tasks)
        report.idle |= (bool(tasks) and all(tasks)) or "No tests found for given includes" in text
        if re.search(r"non-zero exit value (?:137|143)|daemon disappeared unexpectedly", text):
            report.give_up(obstacles.KILLED)
        elif "BUILD FAILED" in text and not report.failures:
            if re.search(_MISUSED, text):
                report.give_up(obstacles.find_obstacle(text) or obstacles.MISUSED)
            elif not report.failed and not report.idle:
                _read_build_failure(text, report)


def _read_build_failure(text: str, report: Report) -> None:
    report.seen = report.failing = True
    for _, body in sections(r"^\* What went wrong:$", text, r"^\* Try:"):
        if "There were failing tests" not in body:
            report.load_error("", body, [])
