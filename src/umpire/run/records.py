"""What a run is asked to do, and what it reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from umpire.failures.envelope import Envelope, Usage
from umpire.guard.account.describing import describe_account
from umpire.run.files.checkpoints import Changes
from umpire.run.files.work import Work
from umpire.run.judging import receipt
from umpire.run.judging.judge import Ruling
from umpire.run.verify import Verification
from umpire.system.redact import redact
from umpire.system.text import flatten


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
    setup: str | None = None
    allow_failing: bool = False
    key: str = ""  # names it among those of a task file, from one start to the next
    has_a_share: bool = False  # `max_cost` is a share of what many tasks may spend

    @property
    def title(self) -> str:
        return flatten(redact(self.prompt[:2000]).strip().partition("\n")[0], 72)

    def without_secrets(self) -> "Task":
        check, setup = (command and redact(command) for command in (self.check, self.setup))
        return replace(self, prompt=redact(self.prompt), arms=tuple(map(redact, self.arms)), check=check, setup=setup)


@dataclass(frozen=True)
class Attempt:
    """One arm's attempt at the task, with its retries."""

    envelope: Envelope  # what the arm said
    changes: Changes
    seconds: float
    ruling: Ruling | None = None  # None if there is no check, or nothing for it to see
    grade: float | None = None  # None if it says nothing of the arm's quality

    @property
    def arm(self) -> str:
        return self.envelope.arm

    @property
    def verified(self) -> bool | None:
        return self.ruling.judgement.outcome.verified if self.ruling else None

    @property
    def reason(self) -> str | None:
        return self.ruling.judgement.reason if self.ruling else None

    @property
    def is_empty(self) -> bool:
        """The harness ended well, but no model was seen to answer or to act."""
        envelope = self.envelope
        has_answer = (envelope.result or "").strip() or envelope.usage.output_tokens
        return envelope.status == "completed" and not has_answer and not self.changes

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
            "reason": self.reason,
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
    id: str = ""
    work: Work = field(default_factory=Work)
    advice: list[str] = field(default_factory=list)

    @property
    def judged(self) -> Attempt | None:
        """The attempt whose ruling is about the files as they were left."""
        return next((attempt for attempt in reversed(self.attempts) if attempt.ruling), None)

    @property
    def verified(self) -> bool | None:
        return self.judged.verified if self.judged else None

    @property
    def reason(self) -> str | None:
        return self.judged.reason if self.judged else None

    @property
    def notes(self) -> list[str]:
        return [*self.advice, *self.work.notes]

    def fields(self) -> dict[str, Any]:
        check = self.check and {
            "command": redact(self.check.command),
            "verdict": self.check.verdict,
            "exit_code": self.check.exit_code,
            "summary": self.check.summary,
        }
        ruling = self.judged.ruling if self.judged else None
        return self.envelope.fields() | {
            "id": self.id,
            "verified": self.verified,
            "check": check,
            "receipt": ruling and _receipt_fields(ruling),
            **work_fields(self.work),
            "attempts": [attempt.fields() for attempt in self.attempts],
            "notes": self.notes,
        }


def all_of(commands: Sequence[str]) -> str:
    """One command that passes if each of these does."""
    return commands[0] if len(commands) == 1 else " && ".join(f"({command})" for command in commands)


def work_fields(work: Work) -> dict[str, Any]:
    return {"changed_files": list(work.changes), "branch": work.branch or None, "saved_as": work.saved_as or None}


def _receipt_fields(ruling: Ruling) -> dict[str, Any]:
    proof = [flatten(redact(test), 300) for test in ruling.judgement.proof]
    said = {
        "reason": ruling.judgement.reason,
        "proof": proof,
        "lines": receipt.lines(ruling.receipt, ruling.judgement.reason),
    }
    return said | describe_account(ruling.receipt)


def total_usage(attempts: list[Attempt]) -> Usage:
    usage = sum((attempt.envelope.usage for attempt in attempts), Usage())
    return replace(usage, cost_usd=None) if any(attempt.is_unpriced for attempt in attempts) else usage
