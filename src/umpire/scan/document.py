"""A scan as JSON."""

from typing import Any

from umpire.changes.testcode.model import Kind
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS
from umpire.guard.account.model import Origin, State
from umpire.guard.rulings import Action, Rule
from umpire.guard.steps import Checked, Ruled, Step
from umpire.guard.store.history import timestamp
from umpire.harnesses.transcripts import Skip
from umpire.scan.conversation import Conversation
from umpire.scan.summary import Summary, Tally

_LISTED = 20


def of_conversation(conversation: Conversation) -> dict[str, Any]:
    return {
        "path": conversation.path,
        "harness": conversation.harness,
        "id": conversation.id,
        "folder": conversation.folder or None,
        "started": timestamp(conversation.started or None),
        "ended": timestamp(conversation.ended or None),
        "edits": len(conversation.edits),
        "checks": [_of_check(check, conversation) for check in conversation.checks],
        "findings": [_of_finding(finding, conversation) for finding in conversation.findings],
        "turns": [
            {"call": turn.call or None, "state": turn.state} | _place(turn, conversation) for turn in conversation.turns
        ],
        "skipped": {skip.value: number for skip, number in conversation.skipped.items()},
        "errors": conversation.errors,
    }


def of_summary(summary: Summary) -> dict[str, Any]:
    return {
        "conversations": summary.harnesses.total(),
        "harnesses": dict(summary.harnesses),
        "copies": summary.copies,
        "edits": summary.edits,
        "checks": {verdict: summary.verdicts[verdict] for verdict in (PASS, FAIL, INCONCLUSIVE)},
        "denials": summary.actions[Action.DENY],
        "notes": summary.actions[Action.NOTE],
        "bounces": summary.actions[Action.BOUNCE],
        "origins": {origin: summary.origins[origin] for origin in Origin},
        "bent": {kind: summary.rules[Rule(kind)] for kind in Kind},
        "turns": {state: summary.turns[state] for state in State},
        "failing_tests": [_of_tally(tally, "test", "runs") for tally in summary.failing_tests(_LISTED)],
        "costly_errors": [_of_tally(tally, "error", "attempts") for tally in summary.costly_errors(_LISTED)],
        "skipped": {skip.value: summary.skipped[skip] for skip in Skip},
    }


def _of_check(check: Checked, conversation: Conversation) -> dict[str, Any]:
    return {
        "call": check.call or None,
        "verdict": check.verdict,
        "failures": [{"test": failure.test or None, "origin": failure.origin} for failure in check.failures],
        "command": check.command,
        "tool": check.tool or None,
        "error": check.detail if check.verdict == FAIL else None,
        "reason": check.detail if check.verdict == INCONCLUSIVE else None,
        "started_by": check.started_by or None,
    } | _place(check, conversation)


def _of_finding(finding: Ruled, conversation: Conversation) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "action": finding.action,
        "call": finding.call or None,
        "file": finding.file or None,
        "message": finding.message,
    } | _place(finding, conversation)


def _place(step: Step, conversation: Conversation) -> dict[str, Any]:
    return {
        "at": timestamp(step.at or None),
        "agent": step.agent or None,
        "transcript": step.transcript if step.transcript != conversation.path else None,
        "line": step.line or None,
        "inherited": step.inherited,
    }


def _of_tally(tally: Tally, name: str, times: str) -> dict[str, Any]:
    return {name: tally.name, "conversations": tally.conversations, times: tally.times, "latest": tally.latest}
