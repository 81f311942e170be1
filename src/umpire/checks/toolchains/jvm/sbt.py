"""sbt, with ScalaTest, MUnit and JUnit."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_LEVEL = r"(?m)^\[(?:info|error|warn)\] ?"
_SUITE = r"^([A-Za-z][\w.$]*):$"
_SCALA_2_ERROR = r"^\[error\] (\S+\.(?:scala|java)):(\d{1,9}):(?:\d+:)? (.*)"
_SCALA_3_ERROR = r"^\[error\] -- .*Error: (\S+\.scala):(\d{1,9}):\d+.*\n(?:\[error\].*\n){2}\[error\] +\| *(.*)"


class Sbt(Toolchain):
    sums_up_parts = True
    failure_sign = "[error] Tests unsuccessful FAILED failed"

    def select(self, arguments: list[str]) -> Selection:
        return Selection.opaque([word for word in arguments if word not in ("test", "clean", "-batch", "--batch")])

    def read(self, text: str, report: Report) -> None:
        for pattern in (_SCALA_2_ERROR, _SCALA_3_ERROR):
            for path, line, message in re.findall(pattern, text, re.MULTILINE):
                report.diagnostic(path, line, message)
                report.built = False
        plain = re.sub(_LEVEL, "", text)
        totals = re.findall(r"(?m)^(?:Passed|Failed|Error): Total .*", plain)
        for summary in totals or re.findall(r"(?m)^Tests: succeeded .*", plain):
            report.tally(total_after("Passed|succeeded", summary), total_after("Failed|Errors|failed", summary))
        if "[success] " in text:
            report.tally(None, None)
        report.idle |= "No tests to run" in text and not report.passed
        if "TestsFailedException" in text or " FAILED ***" in text:
            report.seen = report.failing = True
        if "Not a valid command" in text or "Not a valid key" in text:
            report.give_up(obstacles.MISUSED)
        _read_failures(plain, report)


def _read_failures(text: str, report: Report) -> None:
    suites = [(header[1], body) for header, body in sections(_SUITE, text)]
    for suite, part in [("", before(_SUITE, text)), *suites]:
        for header, body in sections(r"^ *- (.+) \*\*\* FAILED \*\*\*.*$", part, r"^(?! {2})\S|^ *- |^ +at "):
            _add(suite, header[1], body, report)
    for name, message in re.findall(r"(?m)^==> X (.+?) +[\d.]+s (.*)", text):
        _add("", name, message, report)
    for name, message in re.findall(r"(?m)^Test (\S+) failed: (.*?)(?:, took [\d.]+ sec)?$", text):
        _add("", name, message, report)


def _add(suite: str, name: str, body: str, report: Report) -> None:
    places = report.paths.find(body)
    message = re.sub(r"\(\w+\.scala:\d+\)", "", body)
    report.test(name, key_of(report.paths.folder, [suite, name]), message, places, places[0][0] if places else None)
