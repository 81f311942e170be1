"""Deno's test runner."""

from __future__ import annotations

from umpire.checks import obstacles
from umpire.checks.reading.output import before, last, sections, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.generic import read_framed_errors

_SUMMARY = r"^(?:ok|FAILED) \| \d+ passed.*$"
_FAILURE = r"^(\S.*) => (\S+):(\d{1,9}):\d+$"


class DenoTest(Toolchain):
    filters = "--filter="
    narrowing = "--ignore= --doc"
    variants = "-c= --config="
    stops = "--fail-fast"
    others = "--reporter= --import-map= --seed="
    last_line = _SUMMARY
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        if summary := last(_SUMMARY, text):
            report.tally(total("passed", summary), total("failed", summary))
        for header, body in sections(_FAILURE, text, r"^ *FAILURES$|^FAILED \|"):
            title, file, line = header.groups()
            error = before(r"^.*\n *\^+$|^    at ", body).strip().removeprefix("error: ")
            key = key_of(report.paths.name(file), title.split(" ... "))
            places = report.paths.find(body) + report.paths.place(file, line)
            report.test(title, key, error, places, report.paths.resolve(file))
        if "error: Type checking failed" in text:
            read_framed_errors(text, report)
            report.seen, report.built = True, False
        if "error: No test modules found" in text:
            report.give_up(obstacles.NOTHING_RAN)
