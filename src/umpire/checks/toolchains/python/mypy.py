"""mypy."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Json, Report
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^(?:Success: no issues found in \d+ source files?|Found \d+ errors? in \d+ files? \(.*\))$"
_ERROR = r"^([^\s:][^:\n]*\.pyi?)(?::(\d{1,9}))?(?::\d+)*: error:(.*)"
_WRAPPED = r"((?:\n(?!\S+: (?:error|note):|Found \d)\S.*){1,8}(?=\n    ))?"  # `--pretty` wraps, then quotes the source


class Mypy(Toolchain):
    narrowing = "-p= --package= -m= --module= -c= --exclude= --ignore-missing-imports --disable-error-code="
    variants = "--strict --config-file="
    others = "--python-version= --cache-dir= --follow-imports= --platform= -O= --output="
    last_line = _SUMMARY
    summary_is_final = True
    misuse_codes = (2,)

    def read(self, text: str, report: Report) -> None:
        if summary := last(_SUMMARY, text):
            report.tally(None, total("errors?", summary))
            report.stopped |= "errors prevented further checking" in summary
        for path, line, message, wrapped in re.findall(_ERROR + _WRAPPED, text, re.MULTILINE):
            if line:
                report.diagnostic(path, line, message + wrapped)
        report.read_json('"severity"', _read_json)
        if report.stopped and not report.failures:
            report.give_up(obstacles.MISUSED)


def _read_json(item: Json, report: Report) -> None:
    if item["severity"] == "error":
        report.diagnostic(item["file"], item["line"], f"{item['message']} [{item['code']}]")
