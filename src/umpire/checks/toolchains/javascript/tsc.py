"""The TypeScript compiler."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_ERROR = r"^(\S[^\n:]*?)(?:\((\d{1,9}),\d+\):|:(\d{1,9}):\d+ -) error (TS\d+: .*(?:\n  +[A-Z'].*)*)"


class Tsc(Toolchain):
    variants = "-p= --project= --strict"
    others = "--outDir= --target= -t= --module= -m= --lib= --jsx= --moduleResolution= --types= --rootDir="
    failure_sign = "error TS"
    silent = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select([word for word in arguments if word not in ("true", "false")])
        default = (".", "tsconfig.json", "./tsconfig.json")
        selection.variants = [variant for variant in selection.variants if variant.partition(" ")[2] not in default]
        return selection

    def read(self, text: str, report: Report) -> None:
        for path, line, pretty_line, message in re.findall(_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line or pretty_line, message)
        summary = last(r"^Found \d+ errors?(?: in .*|\.)$", text) if report.failures else ""
        if summary:
            report.tally(None, total("errors?", summary))
        if re.search(r"^error TS(?:18003|[56]\d{3}):|^tsc: The TypeScript Compiler|not the tsc command", text, re.M):
            report.give_up(obstacles.MISUSED)
