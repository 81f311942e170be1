"""gofmt, gofumpt and goimports, when they list the files that they would change."""

from __future__ import annotations

import re

from umpire.checks.reading.report import Report
from umpire.checks.toolchains.base import Toolchain

_LISTED = r"^(?:diff (?:-u )?\S+\.orig )?([^\s:]+\.go)$"


class Gofmt(Toolchain):
    others = "-r= -local="
    failure_sign = ""
    silent = True
    exits_zero = True

    def read(self, text: str, report: Report) -> None:
        for path in re.findall(_LISTED, text, re.MULTILINE):
            if report.paths.is_among(path, report.scope.targets):
                report.diagnostic(path, 0, "would be reformatted", layout=True)
