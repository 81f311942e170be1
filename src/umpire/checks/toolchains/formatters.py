"""Formatters in checking mode: ruff format, black, prettier and cargo fmt."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Report
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = (
    r"^(?:\d+ files? (?:would be reformatted|already formatted|would be left).*|All matched files use Prettier.*)"
)
_UNFORMATTED = (
    r"^[Ww]ould reformat:? (.+)$",
    r"^unformatted: .*\n *--> ([^:\n]+)",
    r"^([^\s:]+):\d+:\d+: unformatted",
    r"^--- (\S+\.pyi?)\b.*\n\+\+\+ ",
    r"^\[warn\] (\S+\.\w+)$",
    r"^Diff in (\S+\.rs)",
)
_UNPARSED = (
    r"^error: (?:Failed to parse|cannot format) ([^\s:]+):(?:\d+:\d+:)? (.*)",
    r"^\[error\] ([^\s:]+): (SyntaxError: .*?)(?: \(\d+:\d+\))?$",
)


class Formatter(Toolchain):
    narrowing = "--exclude= -p= --package="
    others = "--config= --line-length= -l= --output-format= --target-version="
    misuse_codes = (2,)
    summary_is_final = True
    failure_sign = ""
    silent = True

    def read(self, text: str, report: Report) -> None:
        for pattern in _UNFORMATTED:
            for path in re.findall(pattern, text, re.MULTILINE):
                report.diagnostic(path, 0, "would be reformatted", layout=True)
        for pattern in _UNPARSED:
            for path, message in re.findall(pattern, text, re.MULTILINE):
                report.diagnostic(path, 0, message)
        if summary := last(_SUMMARY, text):
            report.tally(None, total("files? would be reformatted", summary))
        report.failing |= "Code style issues found" in text
        report.seen |= report.failing
        if "No Python files " in text:
            report.give_up(obstacles.NOTHING_RAN)
