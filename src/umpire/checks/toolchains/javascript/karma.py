"""Karma, which `ng test` runs."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces
from umpire.checks.toolchains.javascript.tsc import Tsc

_BROWSER = r"^[A-Z][\w ]+ [\d.]+ \([^)\n]*\)"
_PROGRESS = _BROWSER + r": Executed (\d{1,9}) of (\d{1,9})(.*)"
_TOTAL = r"^TOTAL: \d+ (?:FAILED|SUCCESS).*$"


class Karma(Toolchain):
    narrowing = "--include= --exclude= --project="
    variants = "-c= --configuration= --karma-config="
    others = "--browsers= --reporters="
    summary_is_final = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.narrowing += selection.targets  # a project or a configuration file
        selection.targets = []
        return selection

    def read(self, text: str, report: Report) -> None:
        progress = re.findall(_PROGRESS, text, re.MULTILINE)
        if summary := last(_TOTAL, text):
            report.tally(total("SUCCESS", summary), total("FAILED", summary))
        elif progress and " secs / " in progress[-1][2] and progress[-1][0] == progress[-1][1]:
            failed = total("FAILED", progress[-1][2])
            report.tally(int(progress[-1][0]) - failed, failed)
        for header, body in sections(_BROWSER + r" (.+) FAILED$", text, r"^[^\t\n]"):
            body = body.replace("\t", " ")
            own = report.paths.resolve(traces.test_file(body))
            key = key_of(report.paths.folder, [header[1]])
            report.test(header[1], key, traces.message_of(body), report.paths.find(body), own)
        if "No binary for " in text or "Cannot start Chrome" in text:
            report.give_up(obstacles.MISSING)
        elif not report.seen and "error TS" in text:
            Tsc().read(re.sub(r"(?m)^Error: ", "", text), report)
            report.built = not report.failures
