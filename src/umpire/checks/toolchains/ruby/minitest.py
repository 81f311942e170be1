"""Minitest, Rails's runner on top of it, and test-unit."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total
from umpire.checks.reading.paths import Place
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.ruby import traces

_SUMMARY = r"^\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ (?:skips|pendings, .*)$"
_HEADER = r"^(?: *\d+\) )?(Failure|Error|Skipped):\n([^#\n]+)#(.+?)(?: \[([^\[\n]+):(\d{1,9})\])?:$"
_TEST_UNIT = r"^(Failure|Error|Omission|Pending): (?:.*\[)??(test.*?)\(([A-Z][\w:]*)\)\]?(?::(.*))?$"


class Minitest(Toolchain):
    filters = "-n= --name= -i= --include="
    narrowing = "-e= --exclude="
    stops = "-f --fail-fast"
    others = "-s= --seed="
    last_line = _SUMMARY
    summary_is_final = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.filters = [name.strip("/") if name.startswith("/") else f"^{name}$" for name in selection.filters]
        return selection

    def read(self, text: str, report: Report) -> None:
        report.seen |= bool(re.search(r"^Run options: .*--seed \d+", text, re.MULTILINE))
        if summary := last(_SUMMARY, text):
            failed = total("failures|errors", summary)
            report.tally(total("runs|tests", summary) - failed - total("skips|pendings|omissions", summary), failed)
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
            key = key_of(report.paths.folder, [case, method])
            report.test(f"{case}#{method}", key, traces.message_of(body), places, _own_file(places))
        _read_test_unit(text, report)
        if not report.seen and re.search(r"_test\.rb:\d+|\btest_\w+\.rb:\d+", text) and "Failure/Error" not in text:
            traces.read_crash(text, report)


def _read_test_unit(text: str, report: Report) -> None:
    for header, body in sections(_TEST_UNIT, text, r"^={20,}$|^diff:$"):
        outcome, method, case, error = header.groups("")
        if outcome in ("Omission", "Pending"):
            report.skip(report.paths.folder, [case, method])
            continue
        places = report.paths.find(body)
        message = re.sub(r"(?m)^\S+:\d+:in .*|^ +(?:=> )? *\d+:.*|^.*\n *\^+$", "", f"{error}\n{body}")
        message = message.partition(" @method_name=")[0]  # a NameError prints all of the runner's state
        report.test(f"{case}#{method}", key_of(report.paths.folder, [case, method]), message, places, _own_file(places))


def _own_file(places: list[Place]) -> str | None:
    return next((file for file, _ in places if re.search(r"_(?:test|spec)\.rb$|(?:^|/)test_", file)), None)
