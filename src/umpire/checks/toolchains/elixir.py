"""ExUnit, which `mix test` runs."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import first, last, sections, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^(?:\d+ (?:doctests?|propert(?:y|ies)|tests?|features?), )+\d+ failures?.*$"
_FAILURE = r"^ +\d+\) ((?:doc)?test|property|feature) (.+) \(([\w.]+)\)\n +(\S+):(\d{1,9})$"


class ExUnit(Toolchain):
    narrowing = "--only= --exclude= --failed --stale --partitions="
    variants = "--include="
    stops = "--max-failures="
    others = "--seed= --timeout= --max-cases= --slowest= --formatter="
    last_line = _SUMMARY
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        if summary := last(_SUMMARY, text):
            failed = total("failures?|invalid", summary)
            ran = total("doctests?|propert(?:y|ies)|tests?|features?", summary) - total("excluded|skipped", summary)
            report.tally(ran - failed, failed)
        for header, body in sections(_FAILURE, text, r"^ +stacktrace:|^\S"):
            kind, name, module, file, line = header.groups()
            key = key_of(report.paths.name(file), [module, name])
            message = re.sub(r"(?m)^ ++code: .*|#PID<[\d.]+>|#Reference<[\d.]+>", "", body)
            report.test(f"{kind} {name}", key, message, report.paths.place(file, line), report.paths.resolve(file))
        if file := first(r"^== Compilation error in file (\S+) ==", text):
            message = first(r"^ *error: (.*)", text) or first(r"^\*\* (.*)", text)
            report.load_error(file, message, [])
        if "There are no tests to run" in text or "did not match any directory/file" in text:
            report.give_up(obstacles.NOTHING_RAN)
