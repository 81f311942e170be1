"""Playwright Test, with its list, line and dot reporters."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, last, sections, total
from umpire.checks.reading.paths import mentions
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.javascript import traces

_TITLE = r"(\[[^\]\n]+\] › )?(\S+):\d+:\d+ › (.+?)(?: ─*)?$"
_COUNT = r"(?:^  |\A)\d+ (?:failed|passed|flaky|skipped|interrupted|did not run)(?: \([\d.]+\w+\))?$"


class Playwright(Toolchain):
    filters = "-g= --grep="
    narrowing = "--project= --grep-invert= --shard= --last-failed --only-changed"
    variants = "-c= --config="
    stops = "-x --max-failures="
    others = "--reporter= -j= --workers= --retries= --timeout= --output= --trace= --repeat-each="
    failure_sign = "  1 failed"

    def read(self, text: str, report: Report) -> None:
        report.seen |= bool(re.search(r"^Running \d+ tests? using \d+ workers?", text, re.MULTILINE))
        if summary := " ".join(re.findall(_COUNT, text, re.MULTILINE)):
            report.tally(total("passed|flaky", summary), total("failed", summary))
        report.stopped |= "Testing stopped early" in text
        if "Executable doesn't exist" in text or "Host system is missing dependencies" in text:
            report.give_up(obstacles.MISSING)
            report.failed = None
            return
        if "config.webServer" in text:
            report.give_up(obstacles.UNREACHABLE)
        if total("interrupted", summary) and not report.stopped:
            report.give_up(obstacles.KILLED)
        report.stopped |= bool(total("did not run", summary))  # as the rest of a serial group, after one has failed
        flaky = re.findall(rf"(?m)^    {_TITLE}", last(r"^  \d+ flaky\n(?:    .*\n)+", text))
        for header, body in sections(rf"^  \d+\) {_TITLE}", text, _COUNT):
            if (header[1] or "", header[2], header[3]) not in flaky:
                _add(header[1] or "", header[2], header[3], body, report)
        failed_list = last(r"(?:^  |\A)\d+ failed\n(?:    .*\n)+", text)
        for project, file, title in re.findall(rf"(?m)^    {_TITLE}", failed_list):
            if not any(key.startswith(_key(project, file, title, report)) for key in report.failures):
                _add(project, file, title, "", report)
        if not summary and not report.failures:
            _read_load_errors(text, report)


def _key(project: str, file: str, title: str, report: Report) -> str:
    return key_of(report.paths.name(file), [*project.split(" › ")[:-1], *title.split(" › ")])


def _add(project: str, file: str, title: str, body: str, report: Report) -> None:
    message = before(r"^ *(?:Call log:|attachment #|Retry #|Error Context:)", traces.message_of(body))
    key = _key(project, file, title, report)
    report.test(f"{project}{file} › {title}", key, message, report.paths.find(body), report.paths.resolve(file))


def _read_load_errors(text: str, report: Report) -> None:
    if "Error: No tests found" not in text:
        return
    for header, body in sections(r"^(?!Error: No tests found)(\w*Error: .*?)(?: \(\d+:\d+\))?$", text):
        report.load_error(next((path for path, _ in mentions(body)), ""), header[1], report.paths.find(body))
    report.give_up(obstacles.NOTHING_RAN)
