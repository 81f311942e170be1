"""RSpec."""

from __future__ import annotations

import re

from umpire.checks import obstacles
from umpire.checks.reading.output import first, last, sections, short_lines, total
from umpire.checks.reading.paths import mentions
from umpire.checks.reading.report import Json, Report, key_of
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.ruby import traces

_SUMMARY = r"^\d+ examples?, \d+ failures?.*$"
_RERUN = r"^rspec '?([^\s:\[]+)\S* # (.+)$"
_OUTSIDE = r"^(?:An error occurred (?:while loading (\S+?)\.?(?: - .*)?|in an? .*)|While loading (\S+) a .*)$"


class Rspec(Toolchain):
    filters = "-e= --example= -E= --example-matches="
    narrowing = "-t= --tag= --only-failures -n --next-failure -P= --pattern= --exclude-pattern="
    stops = "--fail-fast -n --next-failure"
    others = "-f= --format= -o= --out= -r= --require= -I= --seed= --order="
    last_line = rf"{_SUMMARY}(?:\n\nFailed examples:\n(?:\nrspec .*)+)?"
    summary_is_final = True

    def read(self, text: str, report: Report) -> None:
        report.read_json('"summary_line"', _read_json)
        if summary := last(_SUMMARY, text):
            _tally(summary, report)
        if "RSpec is shutting down" in text:
            report.give_up(obstacles.KILLED)
        pending, _, failures = text.rpartition("\nFailures:\n") if "\nFailures:\n" in text else ("", "", text)
        if "Pending: (" in failures:
            pending, failures = failures, ""
        for name in re.findall(r"(?m)^  \d+\) (.+)", pending.partition("Pending: (")[2]):
            report.skip("", [name])
        files = {name: path for path, name in re.findall(_RERUN, text, re.MULTILINE)}
        for header, body in sections(r"^  \d+\) (.+)$", failures, r"^(?:Finished in |Top \d+ slowest)"):
            if "Failure/Error:" in body or header[1] in files:
                specs = [path for path, _ in mentions(body) if path.endswith("_spec.rb")]
                _add(header[1], files.get(header[1]) or "".join(specs[-1:]), _without_source(body), body, report)
        for name, path in files.items():
            _add(name, path, "", "", report)
        for header, body in sections(_OUTSIDE, text, r"^(?:Finished in |No examples found)"):
            path, message = header[1] or header[2] or "", traces.message_of(_without_source(body))
            if path and first(r"cannot load such file -- (\S+)", message).endswith(path.lstrip(".")):
                report.give_up(obstacles.NOTHING_RAN)
            else:
                report.load_error(path, message, report.paths.find(body))


def _tally(summary: str, report: Report) -> None:
    failed = total("failures?", summary)
    report.tally(total("examples?", summary) - failed - total("pending", summary), failed + total("errors?", summary))


def _read_json(document: Json, report: Report) -> None:
    _tally(document["summary_line"], report)
    for example in document["examples"]:
        if example["status"] == "failed":
            error = example["exception"]
            kind = "" if error["class"].startswith("RSpec::") else f"{error['class']}: "
            trace = "\n".join(error["backtrace"] or [])
            _add(
                example["full_description"],
                example["file_path"],
                short_lines(kind + error["message"]),
                short_lines(trace),
                report,
            )


def _without_source(body: str) -> str:
    """Drops the quoted statement, which is one line, or several up to a blank one."""
    return re.sub(r"Failure/Error:(?: .*|(?:\n.+)+)", "", body, count=1)


def _add(name: str, file: str, message: str, trace: str, report: Report) -> None:
    key = key_of(report.paths.name(file), [name])
    report.test(name, key, traces.message_of(message), report.paths.find(trace), report.paths.resolve(file))
