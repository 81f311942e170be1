"""What a run is asked to do, and what it reports."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

from umpire.failures.envelope import Envelope, Usage
from umpire.run.checkpoints import Changes
from umpire.run.verify import Verification
from umpire.system.redact import redact


@dataclass(frozen=True, kw_only=True)
class Task:
    """A limit that is None comes from the settings, or else does not apply."""

    prompt: str
    check: str | None = None
    arms: tuple[str, ...] = ()
    category: str | None = None
    worktree: bool = False
    max_attempts: int | None = None
    timeout_s: float | None = None
    attempt_timeout_s: float | None = None
    idle_s: float | None = None
    max_cost: float | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Attempt:
    """One arm's turn, with its retries."""

    envelope: Envelope  # what the arm said
    changes: Changes
    seconds: float
    before: Verification | None = None  # the check before the first attempt
    after: Verification | None = None  # None if there is no check, or nothing for it to see
    grade: float | None = None  # None if it says nothing of the arm's quality

    @property
    def arm(self) -> str:
        return self.envelope.arm

    @property
    def verified(self) -> bool | None:
        """A check that passed from the start cannot show that an arm did anything, or that it had finished."""
        if not self.after:
            return None
        if not self.after.passed:
            return False
        mended = self.before is not None and not self.before.passed
        return True if mended or (self.changes and not self.envelope.exit_code) else None

    @property
    def outcome(self) -> Envelope:
        """Work that verifies is complete, however its arm ended. Work that does not is not, whatever its arm says."""
        if self.verified:
            return replace(self.envelope, failure=None, missed=False, result=self.envelope.result or "")
        return replace(self.envelope, missed=self.envelope.missed or self.verified is False)

    @property
    def is_unpriced(self) -> bool:
        """It did work, at a cost that nobody knows."""
        usage = self.envelope.usage
        worked = bool(self.changes) or self.envelope.status in ("completed", "failed")
        return usage.is_unpriced or (usage.cost_usd is None and worked)

    def fields(self) -> dict[str, Any]:
        said = self.outcome.fields()
        return {
            "arm": self.arm,
            "outcome": said["outcome"] | {"failure": self.envelope.fields()["outcome"]["failure"]},
            "verified": self.verified,
            "grade": self.grade,
            "changed_files": list(self.changes),
            "seconds": round(self.seconds, 3),
            "usage": said["usage"],
        }


@dataclass
class Report:
    envelope: Envelope
    attempts: list[Attempt] = field(default_factory=list)
    check: Verification | None = None  # its latest run
    changes: Changes = field(default_factory=dict)
    branch: str | None = None
    saved_as: str | None = None
    advice: list[str] = field(default_factory=list)

    @property
    def verified(self) -> bool | None:
        return next((each.verified for each in reversed(self.attempts) if each.verified is not None), None)

    def fields(self) -> dict[str, Any]:
        check = self.check and {
            "command": redact(self.check.command),
            "verdict": self.check.verdict,
            "exit_code": self.check.exit_code,
            "summary": self.check.summary,
        }
        return self.envelope.fields() | {
            "verified": self.verified,
            "check": check,
            "changed_files": list(self.changes),
            "branch": self.branch,
            "saved_as": self.saved_as,
            "attempts": [each.fields() for each in self.attempts],
            "notes": self.advice,
        }


def total_usage(attempts: list[Attempt]) -> Usage:
    usage = sum((each.envelope.usage for each in attempts), Usage())
    return replace(usage, cost_usd=None) if any(each.is_unpriced for each in attempts) else usage
