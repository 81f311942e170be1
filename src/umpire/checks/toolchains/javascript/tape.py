"""tape. Its TAP has one line for each assertion, under a comment that names the test."""

from __future__ import annotations

import re

from umpire.checks.reading.output import before, first, last, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_SUMMARY = r"^# tests \d+\n# pass  \d+\n(?:# (?:todo|skip)  \d+\n)*(?:# fail  \d+\n)?"
_CRASHED = r"^Node\.js v\d"


class Tape(Toolchain):
    narrowing = "-i= --ignore= --ignore-pattern="
    others = "-r= --require="
    last_line = _SUMMARY
    failure_sign = "# fail  1"

    def read(self, text: str, report: Report) -> None:
        if summary := last(_SUMMARY, text):
            report.tally(total_after("pass", summary), total_after("fail", summary))
        elif "TAP version 13\n# " not in text or "# Subtest: " in text:
            return
        elif re.search(_CRASHED, text, re.MULTILINE):
            traces.read_crash(re.split(r"(?m)^(?:# |ok \d+ |  \.\.\.$).*", text)[-1], "", report)
            return
        for test, body in sections(r"^# (.+)$", text):
            if test[1].startswith("SKIP "):
                report.skip("", [test[1].removeprefix("SKIP ")])
            failed = list(sections(r"^not ok \d+ (?!.*# TODO)(.*)$", body, r"^  \.\.\.$"))
            if not failed:
                continue
            places = report.paths.find("\n".join(detail for _, detail in failed))
            file = traces.test_file(failed[0][1]) or first(r"^ +at: .*?([^\s(]+):\d+:\d+\)?$", failed[0][1])
            message = "; ".join(f"{line[1]} {_values(detail)}" for line, detail in failed)
            key = key_of(report.paths.name(file), [test[1]])
            report.test(test[1], key, message, places, report.paths.resolve(file))
            report.count_assertions(key, len(failed))


def _values(detail: str) -> str:
    return re.sub(r"(?m)^  ---$|^ +operator: .*| \|-$", "", before(r"^    (?:at|stack): ", detail))
