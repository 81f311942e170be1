"""Pest, and Laravel's `artisan test`, which prints as Pest does."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, last, sections, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.php.phpunit import Phpunit

_SUMMARY = r"^ *Tests: +(?:\d+ [a-z]+(?:, )?)+(?: \(\d+ assertions?\))?$"
_FAILURE = r"^ *(?:FAILED |•) (\S+) > (.+?)(?:  +\w+)?$"


class Pest(Phpunit):
    stops = Phpunit.stops + " --bail"
    last_line = _SUMMARY

    def read(self, text: str, report: Report) -> None:
        summary = last(_SUMMARY, text)
        if summary and " total" not in summary:
            report.tally(total("passed|risky|warnings?|deprecated", summary), total("failed", summary))
            report.stopped |= bool(total("pending", summary))
        for header, body in sections(_FAILURE, text, r"^ *─{20,}|^ *Tests: "):
            _add(header[1], header[2], body, report)
        if not report.failures:  # only the list of results is left
            for header, body in sections(r"^ *(?:FAIL|PASS|WARN) +([A-Z]\w*\\\S+)$", text):
                for name in re.findall(r"(?m)^  ⨯ (.+?)(?: +[\d.]+s)?$", body):
                    _add(header[1], name, "", report)
        if re.search(r"^ *INFO +No tests found", text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)
        if not report.seen and "Assertions: " in text:  # with `--parallel`
            super().read(text, report)


def _add(case: str, name: str, body: str, report: Report) -> None:
    places = report.paths.find(body)
    own = next((file for file, _ in places if file.endswith("Test.php")), None)
    message = before(r"^ +at \S+:\d+$", body)
    report.test(f"{case} > {name}", key_of(report.paths.folder, [case, name]), message, places, own)
