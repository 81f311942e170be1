"""Jest."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_FILE_HEADER = r"^ ?(PASS|FAIL) +(?:\S+ +)??(\S+\.[cm]?[jt]sx?)(?: \(.*\))?$"
_BLOCK_END = r"^(?:Test Suites: |Summary of all failing|-{5,}\|| › \d+ snapshot|Snapshot Summary|  console\.\w+$)"
_NOT_A_TEST = r"Console$|Cannot log after|Validation |Deprecation |process\.exit called"
_MISUSED = r"^● (?:Validation Error|Unrecognized CLI|Multiple configs)|^Error: Could not find a config"
_TYPE_ERROR = r"^ *(\S+):(\d{1,9}):\d+ - error (TS\d+: .*)"


class Jest(Toolchain):
    filters = "-t= --testNamePattern="
    narrowing = (
        "-o --onlyChanged -f --onlyFailures --changedSince= --lastCommit --findRelatedTests --shard= "
        "--selectProjects= --testPathIgnorePatterns="
    )
    variants = "-c= --config="
    stops = "-b --bail"
    others = "-w= --maxWorkers= --reporters= --testTimeout= --env= --outputFile= --coverageReporters= --rootDir="
    last_line = r"^Tests: +\d.*total$"
    summary_is_final = True

    def select(self, arguments: list[str]) -> Selection:
        return super().select([re.sub(r"^--testPathPatterns?(?:=|$)", "", word) or "--" for word in arguments])

    def read(self, text: str, report: Report) -> None:
        if summary := last(self.last_line, text):
            failed_files = total("failed", last(r"^Test Suites: .*", text))
            report.tally(total("passed", summary), total("failed", summary) or failed_files)
        if re.search(r"^No tests found(?:,| related)", text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)
        if re.search(_MISUSED, text, re.MULTILINE):
            report.give_up(obstacles.MISUSED)
        for name in re.findall(r"(?m)^ +○ skipped (.+)", text):
            report.skip("", [name])
        files = [(header[2], body) for header, body in sections(_FILE_HEADER, text) if header[1] == "FAIL"]
        for file, part in [("", before(_FILE_HEADER, text)), *files]:
            for header, body in sections(r"^  ● (.+)$", part, _BLOCK_END):
                if not re.match(_NOT_A_TEST, header[1]):
                    _read_failure(header[1], file or traces.test_file(body), body, report)


def _read_failure(title: str, file: str, body: str, report: Report) -> None:
    places = report.paths.find(body)
    if title != "Test suite failed to run":
        key = key_of(report.paths.name(file), title.split(" › "))
        report.test(title, key, traces.message_of(body), places, report.paths.resolve(file))
    elif "must contain at least one test" in body:
        report.give_up(obstacles.NOTHING_RAN)
    elif "signal=SIGKILL" in body or "signal=SIGTERM" in body:
        report.give_up(obstacles.KILLED)
    elif type_errors := re.findall(_TYPE_ERROR, body, re.MULTILINE):
        for path, line, message in type_errors:
            report.load_error(path, message, report.paths.place(path, line))
    else:
        message = first(r"^ *(SyntaxError: .*?)(?: \(\d+:\d+\))?$", body) or traces.message_of(body)
        report.load_error(file, message, report.paths.place(first(r"SyntaxError: (\S+): ", body)) + places)
