"""Weighs a reader's report against the exit code, and reaches a verdict."""

from __future__ import annotations

from dataclasses import dataclass

from umpire.checks import obstacles
from umpire.checks.filters import View
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.checks.reading.messages import describe, output_signature, signature
from umpire.checks.reading.report import Report
from umpire.checks.toolchains.base import Toolchain
from umpire.checks.toolchains.generic import read_error_lines
from umpire.system.digest import digest
from umpire.system.text import count


@dataclass(frozen=True)
class Evidence:
    """All that is known about a run, beside its report."""

    text: str
    code: int | None  # the tool's own exit code
    view: View
    cut: bool
    killed: bool
    one_of_many: bool  # its task may have run it in other workspaces too, so one summary does not speak for all


def settle(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> Check:
    """Fills in the check's verdict and findings."""
    is_total = evidence.code == 0 or not (evidence.one_of_many or toolchain.sums_up_parts)
    if check.kind == "test" and report.is_clean() and not evidence.cut and (is_total or not evidence.view.filtered):
        report.failures.clear()  # the summary outranks whatever the tests themselves printed
        report.unreachable.clear()
    if evidence.one_of_many and report.passed and report.obstacle == obstacles.NOTHING_RAN:
        report.obstacle = ""  # only some workspaces have no tests
    check.verdict, check.reason = _verdict(check, report, toolchain, evidence)
    check.passed_count = None if report.tested else report.passed
    check.failed_count = None if report.failing and not report.failed else report.failed
    check.unsettled = list(dict.fromkeys(report.unreachable + report.skipped))
    if check.verdict == FAIL:
        _record_failures(check, report, toolchain, evidence)
    return check


def _verdict(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> tuple[str, str]:
    if report.obstacle == obstacles.KILLED or evidence.killed:
        return INCONCLUSIVE, obstacles.KILLED
    if report.failures and check.kind == "test" and evidence.code == 0 and evidence.cut and not report.finished:
        return INCONCLUSIVE, obstacles.CUT  # a passing test may have printed them, and the summary is lost
    if report.failures:
        return FAIL, ""
    if report.unreachable or report.obstacle:
        return INCONCLUSIVE, report.obstacle or obstacles.UNREACHABLE
    if report.has_failed():
        return FAIL, ""
    idle = check.kind == "test" and (report.passed == 0 or report.idle) and not report.tested
    passes_hidden = toolchain.is_silent_through(evidence.view) and bool(evidence.view.searches)
    if idle and not evidence.cut and not passes_hidden:
        return INCONCLUSIVE, obstacles.NOTHING_RAN
    if toolchain.exits_zero and (evidence.cut or evidence.view.opaque):
        return INCONCLUSIVE, obstacles.NO_EVIDENCE
    if evidence.code == 0:
        return PASS, ""
    if evidence.cut and not (evidence.code and evidence.one_of_many):
        return INCONCLUSIVE, obstacles.CUT
    if evidence.code is not None:
        return _verdict_by_exit_code(check, report, toolchain, evidence)
    if report.finished and _failure_would_show(toolchain, evidence):
        return PASS, ""
    return INCONCLUSIVE, obstacles.find_obstacle(evidence.text) or obstacles.NO_EVIDENCE


def _failure_would_show(toolchain: Toolchain, evidence: Evidence) -> bool:
    """Whether a clean summary is the last word, or a filter may have dropped a later one."""
    if toolchain.summary_is_final and not evidence.one_of_many:
        return True
    return evidence.view.shows_closing(toolchain.failure_sign)


def _verdict_by_exit_code(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> tuple[str, str]:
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
    read_error_lines(evidence.text, report, or_last_lines=not (report.finished or evidence.cut))
    if not report.failures and toolchain.reports_failures:
        return INCONCLUSIVE, f"it reported no failure, yet exited with {evidence.code}"
    if not report.failures:
        report.diagnostic("", 0, f"{check.tool} exited with {evidence.code}")
    return FAIL, ""


def _record_failures(check: Check, report: Report, toolchain: Toolchain, evidence: Evidence) -> None:
    failures = check.failures = list(report.failures.values())
    expected = max((report.failed or 0) - len(report.unreachable), 0)
    check.built = report.built or check.kind != "test"
    check.stopped |= report.stopped
    check.layout_only = bool(failures) and report.layout_only
    listed = sum(failure.assertions or 1 for failure in failures)
    check.partial = evidence.cut or report.incomplete or not failures or listed < expected
    if evidence.view.filtered:
        has_total = expected and not (toolchain.sums_up_parts or evidence.one_of_many)
        check.partial |= not has_total or len(failures) < expected or not all(failure.message for failure in failures)
    if failures:
        check.signature = signature(check.family, failures)
        check.error = describe(failures, expected if check.partial else 0)
    else:
        check.signature = digest(check.family, expected)
        outcome = count(expected, "failure") if expected else "failed"
        check.error = f"{check.tool}: {outcome}; the output gives no detail"
    if report.unread:
        check.unread = True
        check.signature = output_signature(check.family, evidence.text)
