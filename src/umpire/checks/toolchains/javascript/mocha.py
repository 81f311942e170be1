"""Mocha."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, short_lines, total, total_after
from umpire.checks.reading.report import Json, Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_SUMMARY = r"(?:^ +|\A)\d+ passing \(\w+\)\n(?: +\d+ pending\n)?(?: +\d+ failing\n)?"
_FAILURE = r"^  \d+\) ((?:.*[^:\n]\n {7,}(?=\S)){0,12}.*):$"


class Mocha(Toolchain):
    filters = "-g= --grep= -f= --fgrep="
    narrowing = "-i --invert --ignore= --exclude="
    variants = "--config="
    stops = "-b --bail"
    others = "-R= --reporter= -r= --require= -t= --timeout= -u= --ui= -s= --slow= --retries= --extension= -j= --jobs="
    last_line = _SUMMARY + r"(?:(?<= failing\n)(?:(?!\n\n\n).*\n)*)?"
    failure_sign = "  1 failing"

    def read(self, text: str, report: Report) -> None:
        if summary := last(_SUMMARY, text):
            report.tally(total("passing", summary), total("failing", summary))
        elif "Exception during run:" in text:
            traces.read_crash(text[text.index("Exception during run:") :], traces.test_file(text), report)
        elif "Error: No test files found" in text:
            report.give_up(obstacles.NOTHING_RAN)
        for name in re.findall(r"(?m)^ {2,}- (\w.*)", before(_SUMMARY, text)) if "pending" in summary else []:
            report.skip("", [name])
        for header, body in sections(_FAILURE, text.rpartition(summary)[2] if summary else text):
            if summary or "\n      at " in body:
                _add([line.strip() for line in header[1].splitlines()], "", body, report)
        report.read_json('"stats"', _read_json)
        if tap := last(r"^# tests \d+\n# pass \d+\n# fail \d+\n(?!# cancelled)", text):
            report.tally(total_after("pass", tap), total_after("fail", tap))
            for header, body in sections(r"^not ok \d+ (.+)$", text, r"^\S"):
                _add([header[1]], "", body[max(body.find(first(r"^  \w*Error\b.*", body)), 0) :], report)


def _read_json(document: Json, report: Report) -> None:
    report.tally(document["stats"]["passes"], document["stats"]["failures"])
    for test in document["failures"]:
        titles = [test["fullTitle"].removesuffix(test["title"]), test["title"]]
        _add(
            [title for title in titles if title],
            test.get("file", ""),
            short_lines(test["err"].get("stack", "")),
            report,
        )


def _add(titles: list[str], file: str, body: str, report: Report) -> None:
    file = file or traces.test_file(body) or first(r"\((\S+\.[cm]?[jt]s)\)$", body)
    message = traces.without_difference(traces.message_of(body), r"^ *\+ expected - actual$")
    key = key_of(report.paths.name(file) or report.paths.folder, [" ".join(titles)])
    report.test(titles[-1], key, message, report.paths.find(body), report.paths.resolve(file))
