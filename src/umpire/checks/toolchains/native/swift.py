"""swift build, swift test and xcodebuild, with XCTest and Swift Testing."""

from __future__ import annotations

import re

from umpire.checks.reading.output import last, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_ERROR = r"^ *([^\s:]+\.(?:swift|mm?|[ch])):(\d{1,9}):\d+: (error: .+)$"
_XCTEST_FAILURE = r"^(\S+\.swift):(\d{1,9}): error: (?:-\[(?:\w+\.)?(\w+) (\w+)\]|(\w+)\.(\w+)) : (.*)"
_FAILED_CASE = r"^Test [Cc]ase '(?:-\[(?:\w+\.)?)?(\w+)[ .](\w+)(?:\]|\(\))?' failed"
_ISSUE = r"^\S+ +Test (.+?) recorded an issue (?:with .+? )?at (\S+):(\d{1,9}):\d+: (.*)"
_EXECUTED = r"^[ \t]*Executed \d+ tests?, with .*"


class SwiftBuild(Toolchain):
    narrowing = "--target= --product= -scheme= -project= -workspace= -target="
    folders = "--package-path="
    others = "-c= --configuration= -j= -destination= -configuration= -sdk= -derivedDataPath= -Xswiftc="
    subcommands = "build"
    summary_is_final = True
    failure_sign = "error: "
    silent = True

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line, message)
        if "** BUILD FAILED **" in text:
            report.seen = report.failing = True
        elif re.search(r"^(?:Build complete!|Compiling complete|\*\* (?:TEST )?BUILD SUCCEEDED)", text, re.MULTILINE):
            report.tally(None, None)


class SwiftTest(SwiftBuild):
    filters = "--filter="
    narrowing = SwiftBuild.narrowing + " --skip="
    subcommands = "test"
    summary_is_final = False
    failure_sign = "Executed 1 test, with 1 failure failed"
    silent = False

    def read(self, text: str, report: Report) -> None:
        if summary := last(_EXECUTED, text):
            failed = total("failures?", summary)
            report.tally(total("tests?(?=,)", summary) - failed - total("tests? skipped", summary), failed)
        for ran, outcome in re.findall(r"(?m)Test run with (\d{1,9}) tests? .*?(passed|failed) after", text):
            report.tally(int(ran) if outcome == "passed" else None, 0)
            report.failing |= outcome == "failed"
        if "** TEST SUCCEEDED **" in text:
            report.tally(None, 0)
            report.tested = report.passed is None
        if "** TEST FAILED **" in text:
            report.seen = report.failing = True
        for path, line, *names, message in re.findall(_XCTEST_FAILURE, text, re.MULTILINE):
            _add([name for name in names if name], path, line, message, report)
        for name, path, line, message in re.findall(_ISSUE, text, re.MULTILINE):
            _add([name], path, line, message, report)
        for case, method in re.findall(_FAILED_CASE, text, re.MULTILINE):
            report.test(f"{case}.{method}", key_of(report.paths.folder, [case, method]), "", [])
        if not report.finished and not report.failures:
            for path, line, message in re.findall(_ERROR, text, re.MULTILINE):
                report.load_error(path, message, report.paths.place(path, line))


class XcodeTest(SwiftTest):
    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.narrowing += [word for word in arguments if word.startswith(("-only-testing", "-skip-testing"))]
        selection.targets = []
        return selection


def _add(names: list[str], path: str, line: str, message: str, report: Report) -> None:
    key = key_of(report.paths.folder, names)
    report.test(".".join(names), key, message, report.paths.place(path, line), report.paths.resolve(path))
    report.count_assertions(key, 1)
