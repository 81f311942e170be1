"""Oxlint, in its default format and in the one-line format that it gives to agents."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^Found \d+ warnings? and \d+ errors?\.$"
_FRAMED = r"^ *([x×!⚠]) (.+)\n +(?:,-|╭─)\[(\S+):(\d{1,9}):\d+\]"
_ONE_LINE = r"^([^\s:]+\.(?:[cm]?[jt]sx?|vue|svelte|astro)):(\d{1,9}):\d+: (error|warning):? (.+)"


class Oxlint(Toolchain):
    narrowing = "-A= --allow= --ignore-pattern="
    variants = "-c= --config= -D= --deny= --deny-warnings --type-aware"
    others = "-f= --format= -W= --warn= --max-warnings= --tsconfig= --threads="
    summary_is_final = True
    failure_sign = "error"
    silent = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.warnings_fail = "--deny-warnings" in arguments
        return selection

    def read(self, text: str, report: Report) -> None:
        warnings_fail = report.warnings_fail or "--deny-warnings" in text
        if summary := last(_SUMMARY, text):
            report.tally(None, total("errors?|warnings?" if warnings_fail else "errors?", summary))
        report.failing |= "Exceeded maximum number of warnings" in text
        for sign, message, path, line in re.findall(_FRAMED, text, re.MULTILINE):
            if warnings_fail or sign in "x×":
                report.diagnostic(path, line, message)
        for path, line, level, message in re.findall(_ONE_LINE, text, re.MULTILINE):
            if warnings_fail or level == "error":
                report.diagnostic(path, line, message.partition(" help: ")[0])
        if "No files found to lint" in text:
            report.give_up(obstacles.NOTHING_RAN)
