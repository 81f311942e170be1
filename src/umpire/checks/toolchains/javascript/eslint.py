"""ESLint, in its stylish, unix, compact and JSON formats."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total
from umpire.checks.reading.report import Json, Report
from umpire.checks.selection import Selection
from umpire.checks.toolchains.base import Toolchain

_PROBLEM = r"^ +(\d{1,9}):\d+ +(error|warning) +(.+)$"
_ONE_LINE = (
    r"^(\S+):(\d{1,9}):\d+: (.+) \[Error/?(.*)\]$",
    r"^(\S+): line (\d{1,9}), col \d+, Error - (.+?)(?: \(([\w@/-]+)\))?$",
)
_LAYOUT = (
    r"@stylistic/|prettier/|indent|quotes|quote-props|semi|comma-|max-len|eol-last|brace-style|linebreak|padd|"
    r"no-trailing-spaces|no-multi(?:ple-empty-lines|-spaces)|no-extra-(?:semi|parens)|spac(?:e-|ing|ed-)|arrow-parens"
)


class Eslint(Toolchain):
    narrowing = "--rule= --ignore-pattern= --no-eslintrc --no-config-lookup"
    variants = "-c= --config="
    others = "-f= --format= --ext= --max-warnings= -o= --output-file= --cache-location= --ignore-path="
    misuse_codes = (2,)
    summary_is_final = True
    failure_sign = "error"
    silent = True

    def select(self, arguments: list[str]) -> Selection:
        selection = super().select(arguments)
        selection.warnings_fail = "--max-warnings 0 " in " ".join([*arguments, ""]).replace("=", " ")
        return selection

    def read(self, text: str, report: Report) -> None:
        too_many_warnings = "ESLint found too many warnings" in text
        report.failing |= too_many_warnings
        failing = ("error", "warning") if too_many_warnings or report.warnings_fail else ("error",)
        for header, body in sections(r"^(\S.*\.\w+)$", text):
            for line, severity, rest in re.findall(_PROBLEM, body, re.MULTILINE):
                message, _, rule = rest.rpartition("  ") if "  " in rest else (rest, "", "")
                if severity in failing:
                    _add(header[1], line, message, rule, report)
        for pattern in _ONE_LINE:
            for path, line, message, rule in re.findall(pattern, text, re.MULTILINE):
                _add(path, line, message, rule, report)
        report.read_json('"filePath"', _read_json)
        if summary := last(r"^✖ \d+ problems? \(.*\)$", text):
            report.tally(None, total("|".join(f"{level}s?" for level in failing), summary))
        if "Oops! Something went wrong!" in text:
            report.give_up(obstacles.MISUSED)


def _read_json(file: Json, report: Report) -> None:
    for problem in file["messages"]:
        if problem["severity"] == 2:
            _add(file["filePath"], problem.get("line", 0), problem["message"], problem["ruleId"] or "", report)


def _add(path: str, line: str | int, message: str, rule: str, report: Report) -> None:
    text = message.strip().removesuffix(".") + (f" ({rule})" if rule else "")
    report.diagnostic(path, line, text, layout=bool(re.search(_LAYOUT, rule)))
