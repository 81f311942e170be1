"""Minitest, and Rails's runner on top of it."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.output import last, sections, total
from umpire.checks.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains import ruby
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips$"
_HEADER = r"^(?: *\d+\) )?(Failure|Error|Skipped):\n([^#\n]+)#(.+?)(?: \[([^\[\n]+):(\d{1,9})\])?:$"


class Minitest(Toolchain):
    filters = "-n= --name= -i= --include="
    narrowing = "-e= --exclude="
    stops = "-f --fail-fast"
    others = "-s= --seed="
    last_line = _SUMMARY

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.filters = [each.strip("/") if each.startswith("/") else f"^{each}$" for each in selection.filters]
        return selection

    def read(self, text: str, report: Report) -> None:
        report.seen |= bool(re.search(r"^Run options: .*--seed \d+", text, re.MULTILINE))
        if summary := last(_SUMMARY, text):
            failed = total("failures|errors", summary)
            report.tally(total("runs|tests", summary) - failed - total("skips", summary), failed)
        if "Interrupted. Exiting" in text:
            report.give_up(obstacles.KILLED)
        if "Nothing ran for filter" in text:
            report.give_up(obstacles.NOTHING_RAN)
        for header, body in sections(_HEADER, text, rf"{_SUMMARY}|^(?:bin/)?rails test |^Finished in "):
            outcome, case, method, path, line = header.groups("")
            if outcome == "Skipped":
                report.skip(report.paths.folder, [case, method])
                continue
            places = report.paths.place(path, line) + report.paths.find(body)
            own = next((file for file, _ in places if re.search(r"_(?:test|spec)\.rb$|(?:^|/)test_", file)), None)
            key = key_of(report.paths.folder, [case, method])
            report.test(f"{case}#{method}", key, ruby.message_of(body), places, own)
        if not report.seen and re.search(r"_test\.rb:\d+|\btest_\w+\.rb:\d+", text) and "Failure/Error" not in text:
            ruby.read_crash(text, report)
