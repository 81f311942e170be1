"""`ruff check`, in its full, concise, grouped, GitHub and JSON formats."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import last, sections, total
from umpire.checks.reading.report import Json, Report
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^(?:All checks passed!|Found \d+ errors?(?: \(\d+ fixed, \d+ remaining\))?\.)$"
_RULE = r"(?:\[?[A-Z]{1,5}\d{3,4}\]?|[a-z]+(?:-[a-z]+)+:|SyntaxError:) .*"
_FILE = r"[^\s:][^:\n]*\.(?:pyi?|ipynb|toml)"
_LAYOUT = r"(?:E[1235]\d\d|W[1235]\d\d|Q\d{3}|COM\d{3}|D\d{3}|ERA001|TD\d{3}|FIX\d{3}|RUF100|PGH00[34]|UP034) "


class Ruff(Toolchain):
    narrowing = "--select= --ignore= --extend-ignore= --exclude= --extend-exclude= --isolated --fix-only"
    variants = "--extend-select= --config= --preview"
    others = "--output-format= --target-version= --line-length= --cache-dir= --color="
    last_line = _SUMMARY
    summary_is_final = True
    failure_sign = ""
    silent = True  # with `--quiet`
    misuse_codes = (2,)

    def read(self, text: str, report: Report) -> None:
        found = [
            (path, line, rule) for rule, path, line in re.findall(rf"(?m)^({_RULE})\n *--> ({_FILE}):\D*(\d+)", text)
        ]
        found += re.findall(rf"(?m)^(?:::error .*::)?({_FILE}):(?:cell \d+:)?(\d+):(?:\d+:)? ({_RULE})", text)
        for header, body in sections(rf"^({_FILE}):$", text):
            found += [(header[1], line, rule) for line, rule in re.findall(rf"(?m)^ +(\d+):\d+ +({_RULE})", body)]
        for path, line, rule in found:
            _add(path, line, rule, report)
        report.read_json('"noqa_row"', _read_json)
        is_biomes = " fixes applied." in text or " were emitted while " in text or ". Fixed " in text  # same summary
        summary = last(_SUMMARY, text)
        if summary and (found or not is_biomes or summary.startswith("All")):
            report.tally(None, total("remaining" if "remaining" in summary else "errors?", summary))
        if "No Python files found" in text:
            report.give_up(obstacles.NOTHING_RAN)


def _read_json(item: Json, report: Report) -> None:
    code = item["code"] + (":" if "-" in item["code"] else "")
    _add(item["filename"], item["location"]["row"], f"{code} {item['message']}", report)


def _add(path: str, line: str | int, rule: str, report: Report) -> None:
    message = re.sub(r"^\[(\w+)\]", r"\1", rule.replace(" [*]", "", 1))
    if message.startswith("E902"):
        report.give_up(obstacles.MISUSED)
    else:
        report.diagnostic(path, line, message, layout=bool(re.match(_LAYOUT, message)))
