"""dotnet build and dotnet test."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, last, sections, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_ERROR = r"^ *(?:\d+>)?(\S[^\n(]*)\((\d{1,9}),[\d,]+\): error ((?!TS|TESTERROR)[A-Za-z]+\d+: .*?)(?: \[[^\[\n]+\])?$"
_SUMMARIES = (
    r"^(?:Passed|Failed|Skipped)! +- (Failed: .*)",
    r"^(Total tests: \d+\n(?: +\w+: \d+\n)*)",
    r"^Test run summary: .*\n((?: *\w+: .*\n)+)",
    r"^Test summary: (.*)",
)
_FAILED_TEST = r"^(?:  Failed|failed) (.+?) [\[(](?:< )?\d[\w. ]*[\])]$"
_TRANSLATED_SUMMARY = r"^\S+ ?! +[-:] [^:\n]+: +(\d{1,9}), [^:\n]+: +(\d{1,9}), [^:\n]+: +\d+, .*\.dll"
_TRANSLATED_RESULT = r"^  [^\s.]+(?: [^\s.]+){0,2} (\w+\.\S.*) \[(?:< )?\d[\w. ]*\]$"
_TEST_END = r"^(?:  (?:Passed|Skipped) |Failed! |Test Run |Test run summary|Total tests|  Standard Output|\[xUnit\.net)"


class DotnetBuild(Toolchain):
    variants = "-f= --framework="
    others = "-c= --configuration= -v= --verbosity= -o= --output= -r= --runtime="
    summary_is_final = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select([word for word in arguments if not re.match(r"/\w+:", word)])
        selection.targets = [re.sub(r"[^/]*\.(?:\w\wproj|slnx?)$", "", word) or "." for word in selection.targets]
        return selection

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line, message)
        if re.search(r"error (?:MSB10\d\d|NU1\d{3}|NETSDK\d+)|You must install|SDK was not found", text):
            report.give_up(obstacles.find_obstacle(text) or obstacles.MISUSED)
        elif re.search(r"^Build FAILED|^Build failed with|^ *[1-9]\d* Error\(s\)", text, re.MULTILINE):
            report.seen, report.built = True, False
        elif re.search(r"^Build succeeded|^ *0 Error\(s\)", text, re.MULTILINE):
            report.tally(None, None)


class DotnetTest(DotnetBuild):
    filters = "--filter="
    others = DotnetBuild.others + " -l= --logger= --results-directory= --collect= -s= --settings= --project="
    summary_is_final = False
    sums_up_parts = True
    failure_sign = "Failed!  - Failed: 1, Passed: 0"

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.filters = [re.sub(r"(?:FullyQualifiedName|Name)[~=]", "", word) for word in selection.filters]
        return selection

    def read(self, text: str, report: Report) -> None:
        for summary in _summaries(text):
            report.tally(total_after("Passed|succeeded", summary), total_after("[Ff]ailed", summary))
        for name in re.findall(r"(?m)^  Skipped (\S+)", text):
            report.skip("", [name.rpartition(".")[2]])
        for header, body in sections(_FAILED_TEST, text, _TEST_END):
            message = before(r"^ +(?:Stack Trace:|at \S+\(|from \S+\.dll)", body.replace("Error Message:", "", 1))
            _add(header[1], message, body, report)
        if not report.seen:
            _read_in_any_language(text, report)
        if re.search(r"No test (?:is available|matches)", text) and not report.passed:
            report.give_up(obstacles.NOTHING_RAN)
        if crash := last(r"^The active test run was aborted\. Reason: (.*)", text):
            report.load_error("", crash, [])
        elif not report.seen:
            super().read(text, report)
            report.built &= not report.failures
            report.seen = report.finished = False
            report.idle |= report.built and "Determining projects to restore" in text  # a build, and no test project


def _summaries(text: str) -> list[str]:
    """The summaries in the first format that the text has."""
    for form in _SUMMARIES:
        if summaries := re.findall(form, text, re.MULTILINE):
            return summaries
    return []


def _add(test: str, message: str, body: str, report: Report) -> None:
    name, bracket, arguments = test.partition("(")
    *owners, method = name.split(".")
    own = report.paths.resolve(last(r" in (\S+):(?:\w+ )?\d+\.?$", body))
    key = key_of(report.paths.folder, [*owners, method + bracket + arguments])
    report.test(test, key, message, report.paths.find(body), own)


def _read_in_any_language(text: str, report: Report) -> None:
    """Translated output keeps its layout and the order of its counts: failed, passed, skipped, total."""
    for failed, passed in re.findall(_TRANSLATED_SUMMARY, text, re.MULTILINE):
        report.tally(int(passed), int(failed))
    for header, body in sections(_TRANSLATED_RESULT, text, r"^\S+ ?! "):
        _, *blocks = re.split(r"(?m)^  \w[^:\n]*:$", body)
        if len(blocks) > 1 and report.paths.find(blocks[1]):  # a message, and then a stack trace
            _add(header[1], blocks[0], body, report)
