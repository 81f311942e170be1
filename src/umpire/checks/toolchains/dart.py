"""dart test and flutter test."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, sections
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain

_STATUS = r"^\d\d:\d\d \+(\d{1,9})(?: ~\d+)?(?: -(\d{1,9}))?: (.*)$"
_ENDINGS = ("All tests passed!", "Some tests failed.", "All other tests passed!", "All tests skipped.")


class DartTest(Toolchain):
    filters = "-n= --name= -N= --plain-name="
    narrowing = "-t= --tags= -x= --exclude-tags="
    stops = "--fail-fast"
    others = "-r= --reporter= -j= --concurrency= -p= --platform= --timeout="
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        for status, body in sections(_STATUS, text, r"^To run this test again"):
            passed, failed, title = status.groups("0")
            if title in _ENDINGS:
                report.tally(int(passed), int(failed))
            elif title.endswith(" [E]"):
                _add(title.removesuffix(" [E]"), body, report)
        if "No tests ran." in text or "No tests match" in text:
            report.give_up(obstacles.NOTHING_RAN)


def _add(title: str, body: str, report: Report) -> None:
    """The file leads a title only when several files run, so the key leaves it out."""
    message = before(r"^ +(?:package:|dart:|\S+\.dart \d+:\d+)", body)
    if title.startswith("loading "):
        report.load_error(title.removeprefix("loading "), message, [])
        return
    name = re.sub(r"^\S+\.dart: ", "", title)
    file = first(r"^(\S+\.dart): ", title) or first(r"(\S+_test\.dart) \d+:\d+", body)
    report.test(name, key_of("dart", [name]), message, [], report.paths.resolve(file))
