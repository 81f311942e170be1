"""Weighs a reader's report against the exit code, and makes the call."""

from __future__ import annotations

from umpire.checks import obstacles
from umpire.checks.call import View
from umpire.checks.messages import describe, output_signature, signature
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.checks.report import Report
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.generic import read_error_lines
from umpire.core.digest import digest
from umpire.core.text import count


class Evidence:
    """All that is known about a run, beside its report."""

    def __init__(self, text: str, code: int | None, view: View, *, cut: bool, killed: bool) -> None:
        self.text = text
        self.code = code  # the tool's own exit code
        self.view = view
        self.cut = cut
        self.killed = killed


def settle(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> Check:
    """Fills in the check's verdict and findings."""
    if check.kind == "test" and report.is_clean() and not evidence.cut:
        report.failures.clear()  # the summary outranks whatever the tests themselves printed
        report.unreachable.clear()
    check.verdict, check.reason = _call(check, report, toolchain, evidence)
    check.passed_count = None if report.tested else report.passed
    check.failed_count = report.failed or None if report.failing else report.failed
    check.unsettled = list(dict.fromkeys(report.unreachable + report.skipped))
    if check.verdict == FAIL:
        _record_failures(check, report, evidence)
    return check


def _call(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> tuple[str, str]:
    if report.obstacle == obstacles.KILLED or evidence.killed:
        return INCONCLUSIVE, obstacles.KILLED
    if report.failures:
        return FAIL, ""
    if report.unreachable or report.obstacle:
        return INCONCLUSIVE, report.obstacle or obstacles.UNREACHABLE
    if report.failed or report.failing or not report.built:
        return FAIL, ""
    idle = check.kind == "test" and (report.passed == 0 or report.idle) and not report.tested
    if idle and not evidence.cut:
        return INCONCLUSIVE, obstacles.NOTHING_RAN
    if evidence.code == 0:
        return PASS, ""
    if evidence.cut:
        return INCONCLUSIVE, "the output was cut, and what is left shows no result"
    if evidence.code is None:
        if report.finished and (toolchain.last_line or not evidence.view.hides_failure):
            return PASS, ""
        return INCONCLUSIVE, obstacles.find_obstacle(evidence.text) or "neither output nor exit code gives its result"
    return _call_by_exit_code(check, report, toolchain, evidence)


def _call_by_exit_code(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> tuple[str, str]:
    """The tool failed, and its reader found no failure."""
    if evidence.code in (126, 127):
        return INCONCLUSIVE, obstacles.MISSING
    if obstacle := obstacles.find_obstacle(evidence.text):
        return INCONCLUSIVE, obstacle
    if evidence.code in toolchain.misuse_codes:
        return INCONCLUSIVE, obstacles.MISUSED
    if evidence.view.hidden:
        return INCONCLUSIVE, "it failed, but its output was not shown"
    report.unread = True
    read_error_lines(evidence.text, report, or_last_lines=not report.finished)
    if not report.failures and toolchain.reports_failures:
        return INCONCLUSIVE, f"it reported no failure, yet exited with {evidence.code}"
    if not report.failures:
        report.diagnostic("", 0, f"{check.tool} exited with {evidence.code}")
    return FAIL, ""


def _record_failures(check: Check, report: Report, evidence: Evidence) -> None:
    failures = check.failures = list(report.failures.values())
    expected = max((report.failed or 0) - len(report.unreachable), 0)
    check.built = report.built or check.kind != "test"
    check.stopped |= report.stopped
    check.layout_only = bool(failures) and report.layout_only
    if evidence.view.filtered:
        check.partial = not expected or len(failures) < expected or not all(each.message for each in failures)
    check.partial |= evidence.cut or report.incomplete or not failures
    if failures:
        check.signature = signature(check.family, failures)
        check.error = describe(failures, expected if check.partial else 0)
    else:
        check.signature = digest(check.family, expected)
        check.error = (
            f"{check.tool}: {count(expected, 'failure') if expected else 'failed'}; the output gives no detail"
        )
    if report.unread:
        check.unread = True
        check.signature = output_signature(check.family, evidence.text)
