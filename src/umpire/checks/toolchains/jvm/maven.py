"""Maven, with Surefire and Failsafe."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import sections, total_after
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.jvm import traces

_LEVEL = r"(?m)^\[(?:INFO|ERROR|WARNING|WARN)\] ?"
_TOTALS = r"(?m)^Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$"
_DETAIL = r"^(?!Tests run)(\S.*?) (?: |-- )Time elapsed: [\d.,]+ \w+ +<<< (?:FAILURE|ERROR)!$"
_LISTED = r"^  ([A-Z][\w$]*)(?:>[\w$]+)?\.([\w$]+(?:\[[^\]\n]*\])?)(?::\d+)?\S* (?:» )?(.*)"
_MISUSED = (
    r"no POM in this directory|Unknown lifecycle phase|Could not (?:resolve dependencies|transfer artifact)|"
    r"could not be resolved|Non-resolvable|No plugin found for prefix|Could not find the selected project|"
    r"No compiler is provided|invalid target release|release version \d+ not supported"
)


class Maven(Toolchain):
    narrowing = "-pl= --projects= -rf= -Dgroups -DexcludedGroups -Dit.test"
    filters = "-Dtest"
    variants = "-P= -f= --file="
    others = "-s= --settings= -T= -l="
    sums_up_parts = True
    failure_sign = "[ERROR] Tests run: 1, Failures: 1 BUILD FAILURE"
    silent = True  # with `--quiet`

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        if {"verify", "install", "integration-test"}.intersection(selection.targets):
            selection.variants.append("verify")
        if not {"test", "verify", "package", "install"}.intersection(selection.targets):
            selection.narrowing += [goal for goal in selection.targets if goal != "clean"]
        selection.narrowing += [word for word in arguments if word.startswith(("-DskipTests", "-Dmaven.test.skip"))]
        selection.targets = []
        return selection

    def read(self, text: str, report: Report) -> None:
        errors = re.sub(_LEVEL, "", re.sub(r"(?m)^\[(?:INFO|WARNING|WARN)\].*\n", "", text))
        succeeded = "[INFO] BUILD SUCCESS" in text
        text = re.sub(_LEVEL, "", text)
        traces.read_compile_errors(errors if "COMPILATION ERROR" in text or "Compilation fail" in text else "", report)
        for totals in re.findall(_TOTALS, text):
            failed = total_after("Failures|Errors", totals)
            report.tally(total_after("Tests run", totals) - failed - total_after("Skipped", totals), failed)
        if succeeded:
            report.tally(None, None)
        if report.passed is None and re.search(r"Tests are skipped|No tests to run|No tests (?:were|matching)", text):
            report.idle = True
        if "Process Exit Code: 137" in text or "Process Exit Code: 143" in text:
            report.give_up(obstacles.KILLED)
        for header, body in sections(_DETAIL, text, r"^(?:Running \S+|Results ?:|Tests run: .*)$"):
            case, method = _class_and_method(header[1])
            case = case or _class_in(body, method)
            traces.add_test(f"{case.rpartition('.')[2]}.{method}".strip("."), case, method, body.strip("\n"), report)
        if not report.failures and not report.unreachable:
            for case, method, message in re.findall(_LISTED, errors, re.MULTILINE):
                traces.add_test(f"{case}.{method}", case, method, message, report)
        only_the_end = "/MojoFailureException" in text and "Failed to execute goal" not in text
        if not report.failures and re.search(_MISUSED, errors):
            report.give_up(obstacles.find_obstacle(errors) or obstacles.MISUSED)
        elif "There are test failures" in text or only_the_end:
            report.seen = report.failing = True


def _class_and_method(title: str) -> tuple[str, str]:
    """Older Surefire versions print `method(Class)`, and newer ones `Class.method`."""
    if old := re.fullmatch(r"(.+)\(([\w.$]+\.[\w$]+|[A-Z][\w$]*Tests?)\)", title):
        return old[2], old[1]
    if new := re.fullmatch(r"((?:[a-z_]\w*\.)*[A-Z][\w$]*)(?:\.(.+))?", title):
        return new[1], new[2] or ""
    return "", title


def _class_in(trace: str, method: str) -> str:
    """Some Surefire versions print only the method's name; its frame has the class."""
    frame = re.search(rf"at ([\w.$]+)\.{re.escape(method.partition('(')[0].partition('{')[0])}\(", trace)
    return frame[1] if frame else ""
