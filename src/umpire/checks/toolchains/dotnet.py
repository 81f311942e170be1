"""dotnet build and dotnet test."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.output import before, last, sections, total_after
from umpire.checks.report import Report, key_of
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
_TEST_END = r"^(?:  (?:Passed|Skipped) |Failed! |Test Run |Test run summary|Total tests|  Standard Output|\[xUnit\.net)"


class DotnetBuild(Toolchain):
    variants = "-f= --framework="
    others = "-c= --configuration= -v= --verbosity= -o= --output= -r= --runtime="

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select([word for word in arguments if not re.match(r"/\w+:", word)])
        selection.targets = [re.sub(r"[^/]*\.(?:\w\wproj|slnx?)$", "", each) or "." for each in selection.targets]
        return selection

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_ERROR, text, re.MULTILINE):
            report.diagnostic(path, line, message)
        if re.search(r"error (?:MSB10\d\d|NU1\d{3}|NETSDK\d+)|You must install|SDK was not found", text):
            report.give_up(obstacles.find_obstacle(text) or obstacles.MISUSED)
        elif re.search(r"^Build FAILED|^Build failed with|^ +[1-9]\d* Error\(s\)", text, re.MULTILINE):
            report.seen, report.built = True, False
        elif re.search(r"^Build succeeded|^ +0 Error\(s\)", text, re.MULTILINE):
            report.tally(None, None)


class DotnetTest(DotnetBuild):
    filters = "--filter="
    others = DotnetBuild.others + " -l= --logger= --results-directory= --collect= -s= --settings= --project="

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.filters = [re.sub(r"(?:FullyQualifiedName|Name)[~=]", "", each) for each in selection.filters]
        return selection

    def read(self, text: str, report: Report) -> None:
        for summary in next(filter(None, (re.findall(each, text, re.MULTILINE) for each in _SUMMARIES)), []):
            report.tally(total_after("Passed|succeeded", summary), total_after("[Ff]ailed", summary))
        for name in re.findall(r"(?m)^  Skipped (\S+)", text):
            report.skip("", [name.rpartition(".")[2]])
        for header, body in sections(_FAILED_TEST, text, _TEST_END):
            message = before(r"^ +(?:Stack Trace:|at \S+\(|from \S+\.dll)", body.replace("Error Message:", "", 1))
            name, bracket, arguments = header[1].partition("(")
            *owners, method = name.split(".")
            places = report.paths.find(body)
            own = report.paths.resolve(last(r" in (\S+):(?:line )?\d+$", body))
            report.test(
                header[1], key_of(report.paths.folder, [*owners, method + bracket + arguments]), message, places, own
            )
        if re.search(r"No test (?:is available|matches)", text) and not report.passed:
            report.give_up(obstacles.NOTHING_RAN)
        if crash := last(r"^The active test run was aborted\. Reason: (.*)", text):
            report.load_error("", crash, [])
        elif not report.seen:
            super().read(text, report)
            report.built &= not report.failures
            report.seen = report.finished = False
            report.idle |= report.built and "Determining projects to restore" in text  # a build, and no test project
