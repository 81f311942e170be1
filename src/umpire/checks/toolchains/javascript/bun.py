"""Bun's test runner."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, total
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_FILE_OR_RESULT = re.compile(
    r"\n(?:(?:::group::)?(?P<file>\S+\.[cm]?[jt]sx?):|"
    r"(?P<outcome>\((?:pass|fail|skip|todo)\)|[✗✓»]) (?P<title>.+))(?=\n)"
)
_TIME = re.compile(r" \[[\d.]+m?s\]$")
_COUNTS = r"^ *\d+ (?:pass|fail|errors?)$"
_ERROR = re.compile(r"^ *(?:error|[A-Z]\w*(?:Error|Exception)|Error|E[A-Z]+): ", re.MULTILINE)
_RECAP = re.compile(r"\n\d+ tests? (?:failed|skipped|todo):\n")
_NOTHING = ("did not match any test files", " matched 0 tests", "No tests found!", "0 test files matching")


class BunTest(Toolchain):
    filters = "-t= --test-name-pattern= --grep="
    narrowing = "--only --changed --shard= --path-ignore-patterns="
    variants = "-c= --config= --todo"
    folders = "--cwd="
    stops = "--bail"
    others = "--timeout= --preload= -r= --reporter= --reporter-outfile= --rerun-each= --env-file= --max-concurrency="
    last_line = r"^Ran \d+ tests? across \d+ files?\..*$"
    summary_is_final = True
    failure_sign = " 1 fail (fail)"

    def read(self, text: str, report: Report) -> None:
        report.seen |= "bun test v" in text
        counts = " ".join(re.findall(_COUNTS, text, re.MULTILINE))
        if "fail" in counts:
            passed = total("pass", counts) if "pass" in counts else None
            report.tally(passed, total("fail", counts) or total("errors?", counts))
        if any(phrase in text for phrase in _NOTHING):
            report.give_up(obstacles.NOTHING_RAN)
        report.stopped |= "Bailed out after " in text
        if any(sign in text for sign in ("(fail) ", "(skip) ", "(todo) ", "# Unhandled error", "\n✗ ", "\n» ")):
            _read_results("\n" + text + "\n", report)


def _read_results(text: str, report: Report) -> None:
    """Bun prints a file's name, and then for each test what it logged and threw, followed by its result."""
    recap = _RECAP.search(text)
    file, start = "", 0
    homes: dict[str, str] = {}  # the first file in which each title failed
    for line in _FILE_OR_RESULT.finditer(text):
        printed, start = text[start : line.start()], line.end()
        _read_unhandled(printed, file, report)
        if line["file"]:
            file = line["file"]
            continue
        if line["outcome"] in ("(pass)", "✓"):
            continue
        title = _TIME.sub("", line["title"])
        if line["outcome"] not in ("(fail)", "✗"):
            report.skip("", title.split(" > ")[-1:])
        elif recap and line.start() > recap.start():
            _add(title, "", "", "", report)
        elif line["outcome"] == "(fail)" or title != line["title"]:
            timeout = first(r"\A\n +\^ (.+)", text[start : start + 200])
            is_namesake = homes.setdefault(title, file) != file
            _add(title, file, f"error: {timeout}" if timeout else printed, file if is_namesake else "", report)
    _read_unhandled(text[start:], file, report)


def _add(title: str, file: str, printed: str, home: str, report: Report) -> None:
    """`tail` often drops the file's name, so a key holds it only where two files have failing tests of one title."""
    errors = list(_ERROR.finditer(printed))
    error = printed[errors[-1].start() :] if errors else ""
    places = report.paths.find(error)
    in_trace = report.paths.resolve(traces.test_file(error))
    own = in_trace if in_trace and in_trace.endswith(file) else report.paths.resolve(file)
    message = traces.message_of(error).removeprefix("error: ")
    report.test(title, key_of(home or "bun", title.split(" > ")), message, places, own)


def _read_unhandled(printed: str, file: str, report: Report) -> None:
    for block in printed.split("# Unhandled error between tests\n")[1:]:
        body = before(r"\n-{20,}$", block.lstrip("-"))
        error = _ERROR.search(body)
        message = traces.message_of(body[error.start() :] if error else body)
        built = report.built and bool(report.failures)  # after a failing test, it is more often that test's echo
        report.load_error(file, message.removeprefix("error: "), report.paths.find(body))
        report.built = built
