"""Tools with no reader of their own: the exit code decides, and the lines that look like errors are the failures."""

from __future__ import annotations

import re

from umpire.checks.reading.output import sections
from umpire.checks.reading.paths import own_file_first
from umpire.checks.reading.report import Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

MAX_LINES = 20
_ERROR = (
    r"(?i)(?:error|exception)\b|\b(?:errors|fail(?:s|ed|ures?|ing)?|fatal|panic(?:ked)?|assert(?:ion)?|expected|actual|"
    r"received|got|mismatch|not ok|segmentation fault|aborted|undefined|cannot|not met)\b|[✗✘✖✕]"
)
_NOT_AN_ERROR = (
    r"(?i)g?make(?:\[\d+\])?: |npm (?:ERR!|error|warn)|[>$+] |\W*ELIFECYCLE|(?:error )?Command failed|"
    r"error: (?:recipe|script) |rake aborted|ninja: |at |File \"|from \S+:\d|raise |(?:\S+ )?warning\b|ok\b|pass|"
    r"\(pass\)|[✓✔]|\d+ *\||.*\b0 (?:errors|fail)"
)
_TIMESTAMP = r"^\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?\]? *"
_LOCATED = r"^ *([\w./@+-]+\.\w+):(\d{1,9})(?::\d+)?(?::| -) (?!.{0,3}\b(?:warning|note|information):)(.+)$"


class Unknown(Toolchain):
    reports_failures = False

    def read(self, text: str, report: Report) -> None:
        """Nothing in the output can be trusted to mean a pass or a failure."""

    def select(self, arguments: list[str]) -> Selection:
        return Selection.opaque(arguments)


class UnknownAndSilent(Unknown):
    failure_sign = ""
    silent = True


class Linter(Toolchain):
    """Any tool that prints `file:line: message`."""

    narrowing = "--select= --ignore= --disable= --enable= --only= --exclude="
    others = "--max-line-length= --format= -f= --config= -c= -j= -d= -cp="
    subcommands = "run check"
    failure_sign = ""
    silent = True

    def read(self, text: str, report: Report) -> None:
        for path, line, message in re.findall(_LOCATED, text, re.MULTILINE):
            layout = re.match(r"(?:E[1235]|W[2-5])\d\d |C030\d|C: .{0,15}Layout/", message)
            report.diagnostic(path, line, message, layout=bool(layout))
        if not report.failures:
            read_framed_errors(text, report)


def read_framed_errors(text: str, report: Report) -> None:
    """Errors whose message and place are on different lines, as those of ty, Deno and ShellCheck are."""
    for message, path, line in re.findall(r"(?m)^(error\[[\w-]+\]: .*)\n *--> (\S+):(\d{1,9}):\d+$", text):
        report.diagnostic(path, line, message)
    for header, body in sections(r"^(?:error: )?(TS\d+) \[ERROR\]: (.*)", text):
        if place := re.search(r"^ +at (\S+):(\d{1,9}):\d+$", body, re.MULTILINE):
            report.diagnostic(place[1], place[2], f"{header[1]}: {header[2]}")
    for header, body in sections(r"^In (\S+) line (\d{1,9}):$", text):
        for message in re.findall(r"[\^-] (SC\d+.*)", body):
            report.diagnostic(header[1], header[2], message)


def read_error_lines(text: str, report: Report, *, or_last_lines: bool) -> None:
    """Reports the lines that look like errors, or else, if asked to, the last lines."""
    lines = [re.sub(_TIMESTAMP, "", line.strip()) for line in text.splitlines()]
    lines = [line for line in lines if line and not re.match(_NOT_AN_ERROR, line)]
    errors = [line for line in lines if re.search(_ERROR, line)]
    report.incomplete |= len(errors) > MAX_LINES
    for line in errors[-MAX_LINES:] or (lines[-3:] if or_last_lines else []):
        report.error_line(line)
    places = own_file_first(None, report.paths.find(text))
    for failure in report.failures.values():
        failure.places = places
