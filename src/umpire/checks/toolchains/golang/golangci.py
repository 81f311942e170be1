"""golangci-lint."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.golang.go import LINTER_NAME, as_path

_ISSUE = r"^ *([\w./@+-]+\.go):(\d{1,9})(?::\d+)?: (.+)$"
_SUMMARY = r"^\d+ issues[.:]$"
_LAYOUT = r"\((?:gofmt|gofumpt|goimports|gci|golines|lll|whitespace|wsl|wsl_v5|nlreturn|godot)\)$"


class GolangciLint(Toolchain):
    narrowing = "--select= --ignore= --disable= --enable= --only= --exclude= --enable-only= --new --new-from-rev= -D="
    others = "--format= --config= -c= -j= --timeout= --build-tags= --out-format= --max-same-issues= -E="
    last_line = _SUMMARY + r"(?:\n\* .*)*"
    summary_is_final = True
    failure_sign = "1 issues:"
    silent = True  # before version 2
    misuse_codes = (2, 3, 4, 5, 6, 7)

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.targets = [as_path(target) if target.endswith("...") else target for target in selection.targets]
        return selection

    def read(self, text: str, report: Report) -> None:
        summary = last(_SUMMARY, text)
        if summary:
            report.tally(None, total("issues", summary))
        elif re.search(r"\A(?:\* [a-z]\w+: \d+\n)+", text):  # all that a short `tail` leaves
            report.seen = report.failing = True
        issues = re.findall(_ISSUE, text, re.MULTILINE) if ".go:" in text else []
        if not any(re.search(LINTER_NAME, message) for _, _, message in issues) and not report.failed:
            issues = []  # they are the compiler's or a test's
        if any(obstacles.is_outage(message) and "dial tcp" in message for _, _, message in issues):
            report.give_up(obstacles.UNREACHABLE)
            return
        for path, line, message in issues:
            if not path.endswith("_test.go") or re.search(LINTER_NAME, message):
                report.diagnostic(path, line, message, layout=bool(re.search(_LAYOUT, message)))
        if not summary and re.search(r'^level=error msg="(?:Running error|Timeout)|^Error: can\'t load', text, re.M):
            report.give_up(obstacles.MISUSED)
