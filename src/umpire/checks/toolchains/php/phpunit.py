"""PHPUnit."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import before, first, last, sections, total, total_after
from umpire.checks.reading.report import Report, key_of
from umpire.checks.toolchains.base import Toolchain

_SUMMARY = r"^(?:OK \(\d+ tests?, \d+ assertions?\)|Tests: \d+, Assertions: \d+.*)$"
_TEST = r"^\d+\) ([\w\\]+)::(\w+(?: with data set (?:#\d+|\"[^\"\n]*\"))?).*$"
_LIST_END = r"^(?:--|FAILURES!|ERRORS!|WARNINGS!|OK, but .*)$"
_FATAL = r"^(?:PHP )?(?:Parse|Fatal) error: +(.*) in (\S+?)(?: on line |:)(\d{1,9})$"


class Phpunit(Toolchain):
    filters = "--filter="
    narrowing = "--testsuite= --group= --exclude-group="
    variants = "-c= --configuration="
    stops = "--stop-on-failure --stop-on-error --stop-on-defect"
    others = "--bootstrap= --log-junit= --coverage-html= --coverage-clover= --order-by= -d="
    last_line = _SUMMARY
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        report.seen |= bool(re.search(r"^PHPUnit \d\S* by ", text, re.MULTILINE))
        if summary := last(_SUMMARY, text):
            failed = total_after("Failures|Errors", summary)
            ran = total("tests?", summary) + total_after("Tests", summary)
            empty = text.count("No tests found in class")
            report.tally(ran - failed - empty - total_after("Skipped|Incomplete", summary), failed)
        if re.search(r'^(?:No tests executed!|Cannot open file "|Test file ".*" not found)', text, re.MULTILINE):
            report.give_up(obstacles.NOTHING_RAN)
        lists = [(header[1], body) for header, body in sections(r"^There (?:was|were) \d+ (.*):$", text)]
        for kind, part in [("failure", before(r"^There (?:was|were) \d+ ", text)), *lists]:
            for header, body in sections(_TEST, part, _LIST_END):
                if kind.startswith(("failure", "error", "PHPUnit error")):
                    _add(header[1], header[2], body, report)
                elif kind.startswith(("skipped", "incomplete")):
                    report.skip(report.paths.folder, [header[1], header[2]])
        testdox = before("^Summary of non-succ", text)
        for header, body in sections(r"^ ✘ (.+?)(?: +[\d.]+ ms)?$", testdox, r"^(?! +[│┐├┴])."):
            detail = re.sub(r"(?m)^ +[│┐├┴] ?", "", body)
            method = "test" + "".join(word.capitalize() for word in header[1].split())  # as TestDox derived the title
            _add(first(r"(\w+Test)\.php:\d+", detail), method, detail, report)
        if not summary:
            _read_crash(text, report)


def _add(case: str, method: str, body: str, report: Report) -> None:
    places = report.paths.find(body)
    name = case.rpartition("\\")[2]
    own = next((file for file, _ in places if file.rpartition("/")[2] == f"{name}.php"), None)
    key = key_of(report.paths.folder, [case, method])
    report.test(f"{case}::{method}", key, before(r"^\S+\.php:\d+$", body), places, own)


def _read_crash(text: str, report: Report) -> None:
    if fatal := re.search(_FATAL, text, re.MULTILINE):
        report.load_error(fatal[2], fatal[1], report.paths.place(fatal[2], fatal[3]) + report.paths.find(text))
    elif error := re.search(r"^Message: +(.*)\nLocation: (\S+):\d+", text, re.MULTILINE):
        report.load_error(error[2], error[1], report.paths.find(text))
