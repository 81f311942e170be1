"""Vitest."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, short_lines, total
from umpire.checks.reading.report import MAX_FAILURES, Json, Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_SUMMARY_LINE = r"(?m)^ ++(?:Test Files|Tests|Errors|Start at|Duration)  \d.*\n"
_FAILURE = r"(?:^ |\A)FAIL  (?:\|[^|\n]+\| +| ?\S+  )?([^\s>]+)(?: > (.+)| \[ .+ \])$"


class Vitest(Toolchain):
    filters = "-t= --testNamePattern="
    narrowing = "--changed --shard= --project= --exclude= --dir="
    variants = "-c= --config="
    folders = "-r= --root="
    stops = "--bail="
    others = "--reporter= --outputFile= --pool= --environment= --testTimeout= --maxWorkers= --retry= --mode="
    subcommands = "run"
    last_line = r"^ *Tests  (?:\d+ [a-z].*\(\d+\)|no tests)$(?:\n +Errors  .*)?"
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        report.seen |= bool(re.search(r"^ RUN  v\d", text, re.MULTILINE))
        if summary := last(self.last_line, text):
            failed_files = total("failed", last(r"^ ?Test Files  .*", text))
            report.tally(total("passed", summary), total("failed|errors?", summary) or failed_files)
        if "No test files found, exiting" in text or "No test suite found in file" in text:
            report.give_up(obstacles.NOTHING_RAN)
        if "⎯ Startup Error ⎯" in text:
            report.give_up(obstacles.MISUSED)
        for name in re.findall(r"(?m)^ +↓ (.+)", text):
            report.skip("", [name.rpartition(" > ")[2]])
        waiting: list[re.Match[str]] = []  # tests with the same error are listed together, above it
        for header, body in sections(_FAILURE, text, r"^⎯⎯"):
            waiting.append(header)
            if body.strip():
                for listed in waiting[: MAX_FAILURES + 1]:
                    _read_failure(listed[1], listed[2], body[:10_000], report)
                waiting = []
        for listed in waiting:
            _read_failure(listed[1], listed[2], "", report)
        for _, body in sections(r"^⎯+ (?:Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯+$", text, r"^⎯⎯"):
            report.diagnostic(traces.test_file(body), 0, traces.message_of(body))
        report.read_json('"numTotalTests"', _read_json)


def _read_json(document: Json, report: Report) -> None:
    if "snapshot" in document and "numRuntimeErrorTestSuites" not in document:  # or else it is Jest's
        report.tally(document["numPassedTests"], document["numFailedTests"] or document["numFailedTestSuites"])
        for file in document["testResults"]:
            if file["message"]:
                _read_failure(file["name"], None, short_lines(file["message"]), report)
            for test in (test for test in file["assertionResults"] if test["status"] == "failed"):
                title = " > ".join([*test["ancestorTitles"], test["title"]])
                _read_failure(file["name"], title, short_lines("".join(test["failureMessages"][:1])), report)


def _read_failure(file: str, title: str | None, body: str, report: Report) -> None:
    body = re.sub(_SUMMARY_LINE, "", body)  # it goes to another stream, so it may land inside an error
    places = report.paths.find(body)
    message = before(r"^ *(?:Plugin|File): ", traces.message_of(body))
    message = traces.without_difference(message, r"^(?:- Expected$|Expected: )")
    if title:
        key = key_of(report.paths.name(file), title.split(" > "))
        shown = report.paths.name(file) if file.startswith("/") else file
        report.test(f"{shown} > {title}", key, message, places, report.paths.resolve(file))
    elif "No test suite found" not in message:
        report.load_error(file, message or first(r"\S.*", body), places)
