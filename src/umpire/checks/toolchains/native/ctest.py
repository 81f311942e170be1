"""CTest."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain

_RESULT = r"^ *\d+/\d+ Test +#(\d+): (\S+) \.* *(\S.*?) +[\d.]+ sec$"
_LISTED = r"^[ \t]+\d+ - (\S+) \(([^()\n]+)\)"
_TELLING = r"(?i)assert|fail|error|expect|actual|which is|\bgot\b|\bwant|exception|what\(\)|refused"
_CHATTER = r"\[ *[A-Z=-]+ *\]|Test timeout computed|Test command:|Working Directory:|\d+ FAILED TEST"


class Ctest(Toolchain):
    filters = "-R= --tests-regex="
    narrowing = "-E= --exclude-regex= -L= -LE= -I= --rerun-failed"
    variants = "--preset="
    stops = "--stop-on-failure"
    others = "--test-dir= -j= --parallel= -C= --timeout= --repeat= --output-junit="
    last_line = r"^\d+% tests passed.*\n(?:(?!Test project ).*\n)*"
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        listed = dict(re.findall(_LISTED, text, re.MULTILINE))
        idle = {name for name, reason in listed.items() if reason in ("Skipped", "Disabled", "Not Run")}
        if summary := last(r"^\d+% tests passed(?:, \d+ tests? failed)? out of \d+$", text):
            failed = total("tests? failed", summary)
            passed = total_after("out of", summary) - failed - list(listed.values()).count("Skipped")
            report.tally(passed, failed)
        if "No tests were found!!!" in text or "No test configuration file found" in text:
            report.give_up(obstacles.NOTHING_RAN)
        if "Not Run" in listed.values():
            report.give_up("its test programs are not built")
        for name in sorted(idle):
            report.skip("", [name])
        verbose: dict[str, list[str]] = {}
        for number, line in re.findall(r"(?m)^(\d+): (.*)", text):
            verbose.setdefault(number, []).append(line)
        for header, body in sections(_RESULT, text, r"^ +Start +\d+: |^\d+% tests passed|^test \d+$"):
            if not re.search("Passed|Skipped|Not Run", header[3]):
                lines = verbose.get(header[1]) or body.splitlines()
                _add(header[2], listed.get(header[2], header[3].strip("*")), lines, report)
        for name, reason in listed.items():
            if name not in idle and (summary or "tests FAILED:" in text):
                _add(name, reason, [], report)


def _add(name: str, reason: str, lines: list[str], report: Report) -> None:
    if "killed" in reason.lower():
        report.give_up(obstacles.KILLED)
    lines = [line for line in lines if line.strip() and not re.match(_CHATTER, line)]
    at = next((at for at, line in enumerate(lines) if re.search(_TELLING, line)), max(len(lines) - 3, 0))
    detail = "\n".join(lines[at : at + 12])
    report.test(name, key_of("", [name]), f"{reason}: {detail}" if detail else reason, report.paths.find(detail))
