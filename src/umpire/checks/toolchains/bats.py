"""Bats, whose output is TAP when it has no terminal."""

from __future__ import annotations

import re

from umpire.checks.reading.output import first, sections
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain


class Bats(Toolchain):
    filters = "-f= --filter="
    narrowing = "--filter-tags= --filter-status="
    others = "-j= --jobs= -F= --formatter="
    failure_sign = "not ok 1"

    def read(self, text: str, report: Report) -> None:
        failing = list(sections(r"^not ok \d+ (.+?)(?: in \d+ms)?$", text, r"^[^#\n]"))
        passing = re.findall(r"(?m)^ok \d+ (.*)", text)
        planned = first(r"^1\.\.(\d{1,9})$", text)
        if planned and int(planned) == len(passing) + len(failing):
            report.tally(sum(" # skip" not in title for title in passing), len(failing))
        for header, body in failing:
            file = first(r"in test file (\S+), line", body)
            key = key_of(report.paths.name(file), [header[1]])
            message = re.sub(r"(?m)^#|\(?(?:from function|in test file) .*", "", body)
            report.test(header[1], key, message, [], report.paths.resolve(file))
