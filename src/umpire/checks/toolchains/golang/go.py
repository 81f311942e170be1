"""go build, go vet and go test."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.filters import View
from umpire.checks.reading.output import before, first, short_lines
from umpire.checks.reading.paths import Place
from umpire.checks.reading.report import Report, key_of
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_DIAGNOSTIC = r"^(?:vet: )?([^\s:]+\.go):(\d{1,9}):(?:\d+:)? (.*(?:\n\t.*)*)"
_PACKAGE_RESULT = r"^(ok  |FAIL|\?   )\t(\S+)(.*)$"
_EVENT = r" *(?:--- (FAIL|PASS|SKIP): |=== (?:RUN|CONT|NAME|PAUSE) +)(\S+)"
LINTER_NAME = r" \((?!constant|value|type|variable)[a-z][a-z0-9]+\)$"
_NOT_A_PROJECT = r"^go: (?:cannot find main module|go\.mod file not found)|does not contain main module|^no Go files in"
_NO_PACKAGES = r"matched no packages|^stat .*: directory not found|^no packages to "


class GoBuild(Toolchain):
    variants = "-tags="
    folders = "-C="
    others = "-o= -p= -mod= -ldflags= -gcflags="
    failure_sign = ""
    silent = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select([word[1:] if word.startswith("--") and word[2:] else word for word in arguments])
        selection.targets = [as_path(package) for package in selection.targets or ["."]]
        return selection

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_DIAGNOSTIC, text, re.MULTILINE) if ".go:" in text else []:
            if obstacles.is_outage(message) and "dial tcp" in message:
                report.give_up(obstacles.UNREACHABLE)
            elif self._is_from_another_tool(path, message):
                continue
            elif message == "too many errors":
                report.incomplete = True
            else:
                report.diagnostic(path, line, message)
        if re.search(f"{_NOT_A_PROJECT}|{_NO_PACKAGES}", text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)

    def _is_from_another_tool(self, path: str, message: str) -> bool:
        """`go build` reads no test file, and only golangci-lint ends a line with a linter's name."""
        return path.endswith("_test.go") or bool(re.search(LINTER_NAME, message.partition("\n")[0]))


class GoVet(GoBuild):
    def _is_from_another_tool(self, path: str, message: str) -> bool:
        return bool(re.search(LINTER_NAME, message.partition("\n")[0]))


class GoTest(GoVet):
    filters = "-run="
    narrowing = "-short -skip= -bench= -fuzz= -c"
    stops = "-failfast"
    others = GoBuild.others + " -count= -timeout= -parallel= -cpu= -coverprofile= -covermode= -coverpkg= -format="
    sums_up_parts = True
    failure_sign = "FAIL"

    def is_silent_through(self, view: View) -> bool:
        return not view.shows_some("ok  \t")

    def read(self, text: str, report: Report) -> None:
        printed_lines: list[str] = []
        report.read_json('"Action"', lambda event, _: printed_lines.append(str(event["Output"])))
        if printed_lines:
            text = before(r'^\{"', text) + short_lines("".join(printed_lines))
        start = 0
        for result in re.finditer(_PACKAGE_RESULT, text, re.MULTILINE):
            printed, start = text[start : result.start()], result.end()
            report.packages.append(result[2])
            if result[1] != "FAIL":
                outcomes = _Package(printed).outcomes
                for name in (name for name, outcome in outcomes.items() if outcome == "SKIP"):
                    report.skip(result[2], [name])
                has_tests = "[no test" not in result[3] and result[1] != "?   "
                report.tested |= has_tests and set(outcomes.values()) != {"SKIP"}
                report.tally(0, 0)
            elif " failed]" in result[3]:
                report.tally(0, None)
                report.built = False
            else:
                report.tally(0, _Package(printed).report(result[2], report))
                report.failing = report.tested = True
        if "--- FAIL: " in text[start:]:
            report.failed = (report.failed or 0) + _Package(text[start:]).report("", report)
        if (report.seen and "\nFAIL\n" in text[start:]) or text == "FAIL\n":
            report.seen = report.failing = True
        elif not report.seen and "--- PASS: " in text and "\nPASS\n" in text:
            report.tally(0, 0)
            report.tested = True
        if not report.built or not report.seen:
            seen = report.seen
            super().read(text, report)
            report.built &= not report.failures
            report.seen = seen


class _Package:
    """The output of one package's tests."""

    def __init__(self, text: str) -> None:
        self.outcomes: dict[str, str] = {}
        self.logs: dict[str, list[str]] = {}
        self.crash = text[len(before(r"^(?:panic|fatal error): ", text)) :]
        self.text = text
        current = ""
        for line in text[: len(text) - len(self.crash)].splitlines():
            if event := re.match(_EVENT, line):
                current = event[2]
                if event[1] and self.outcomes.get(current) != "FAIL":
                    self.outcomes[current] = event[1]
            elif line.startswith("    "):
                self.logs.setdefault(current, []).append(line)

    def report(self, package: str, report: Report) -> int:
        """Reports the innermost failing tests, and says how many there are."""
        failed = [name for name, outcome in self.outcomes.items() if outcome == "FAIL"]
        crashed = first(r"running tests:\n\t+(\S+)", self.crash) or "".join(failed[-1:] if self.crash else [])
        if crashed and crashed not in failed:
            failed.append(crashed)
        parents = {name[:at] for name in failed for at, char in enumerate(name) if char == "/"}
        failed = [name for name in failed if name not in parents]
        panic = re.sub(r" \[recovered.*", "", self.crash.partition("\n")[0])
        for name in failed:
            log = "\n".join(self.logs.get(name, []))
            places = [(file, int(line)) for file, line in re.findall(r"(?m)^ +([\w.-]+\.go):(\d{1,9}):", log)]
            message = re.sub(r"(?m)^ +[\w.-]+\.go:\d+:|^[ \t]*Error Trace:.*", "", log)
            assertions = 0 if name == crashed else len(places)
            if name == crashed:
                places, message = places + self._stack(report), f"{message} {panic}"
            own = next((file for file, _ in places if file.endswith("_test.go")), None)
            report.test(name, key_of(package, [name]), message, places, own)
            report.count_assertions(key_of(package, [name]), assertions)
        report.stopped |= bool(self.crash)
        if re.search(r"^signal: (?:killed|terminated)", self.text, re.MULTILINE):
            report.give_up(obstacles.KILLED)
        elif not failed:
            message = panic or _last_words(self.text)
            if message:
                report.load_error("", f"{package}: {message}", self._stack(report))
        return len(failed)

    def _stack(self, report: Report) -> list[Place]:
        return [place for place in report.paths.find(self.crash) if not place[0].endswith("_testmain.go")]


def _last_words(text: str) -> str:
    """What a package logged before it exited outside any test, as `log.Fatal` does."""
    return first(r"^\d{4}/\d\d/\d\d \d\d:\d\d:\d\d (.*)\n(?:exit status \d+\n)?\Z", text)


def as_path(package: str) -> str:
    """`./a/...` is the folder `a`, and the single package `./a` is `a/*.go`."""
    if package.endswith((".go", "...")):
        return package.removesuffix("...") or "."
    return f"{package.rstrip('/')}/*.go"
