"""Biome."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total
from umpire.checks.reading.report import Report
from umpire.checks.toolchains.base import Toolchain

_HEADER = r"^(?: at )?(\S+?)(?::(\d{1,9}):\d+)? ([a-zA-Z]+(?:/\w+)*) (?: FIXABLE  )?━+$"
_CHECKED = r"^(?:Checked|Formatted) \d+ files? in \S+ (?:No fixes|Fixed).*"
_LAYOUT = ("format", "organizeImports", "assist/source/")


class Biome(Toolchain):
    narrowing = "--changed --staged --since= --only= --skip="
    variants = "--config-path= --error-on-warnings"
    others = "--max-diagnostics= --diagnostic-level= --reporter= --colors="
    last_line = _CHECKED + r"(?:\nFound \d+ .*)*(?:\n\w+ ━+\n\n  [×✖] .*)?"
    failure_sign = "Found 1 error. × Some errors"

    def read(self, text: str, report: Report) -> None:
        warnings_fail = "Some warnings were emitted while" in text
        if checked := last(_CHECKED, text):
            counts = " ".join(re.findall(r"(?m)^Found \d+ (?:error|warning)s?\.$", text.rpartition(checked)[2]))
            report.tally(None, total("errors?|warnings?" if warnings_fail else "errors?", counts))
        if warnings_fail or "Some errors were emitted while" in text:
            report.seen = report.failing = True
        report.incomplete |= "Diagnostics not shown: " in text
        if checked.startswith("Checked 0 ") or "No files were processed" in text:
            report.give_up(obstacles.NOTHING_RAN)
        elif "configuration resulted in errors" in text:
            report.give_up(obstacles.MISUSED)
        elif " ━" in text:
            _read_diagnostics(text, "×✖!⚠" if warnings_fail else "×✖", report)


def _read_diagnostics(text: str, failing_signs: str, report: Report) -> None:
    for header, body in sections(_HEADER, text):
        path, line, rule = header.groups("0")
        found = re.match(r"\n+  (\S) (.+)", body)
        if found and found[1] in failing_signs and not rule.startswith(("internalError", "fs/")):
            message = "would be reformatted" if rule == "format" else f"{found[2].removesuffix('.')} ({rule})"
            report.diagnostic(path, line, message, layout=rule.startswith(_LAYOUT))
