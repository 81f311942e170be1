"""How a step ended."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

from umpire.failures.envelope import UNVERIFIED_EXIT, Envelope, Usage
from umpire.failures.kinds import Failure
from umpire.system.redact import redact

FIELDS = (
    "output",
    "outputs",
    "stderr",
    "exit_code",
    "failed",
    "skipped",
    "error",
    "duration_ms",
    "backend",
    "backends",
)


@dataclass(frozen=True)
class Answer:
    text: str
    arm: str = ""
    grade: Callable[[bool], None] = lambda passed: None  # tells the router whether it verified


@dataclass(frozen=True)
class Result:
    status: Literal["completed", "failed", "skipped", "not_run"] = "completed"
    output: str = ""
    error: str = ""
    failure: Failure | None = None
    stderr: str = ""
    command_exit: int | None = None
    answers: list[Answer] = field(default_factory=list)  # alternatives: one for each arm that was asked the same
    ask_again: Callable[[Callable[[str], str], float], Result] | None = None  # with a new prompt and a deadline
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0

    @staticmethod
    def of_failure(failure: Failure, who: str = "", usage: Usage | None = None) -> Result:
        error = ": ".join(filter(None, [who, failure.kind, failure.message]))
        return Result("failed", error=error, failure=failure, usage=usage or Usage())

    @property
    def failed(self) -> bool:
        return self.status == "failed"

    @property
    def exit_code(self) -> int:
        return self.failure.kind.exit_code if self.failure else UNVERIFIED_EXIT * self.failed

    def for_templates(self) -> dict[str, Any]:
        arms = [each.arm for each in self.answers if each.arm]
        return _Printable(
            output=self.output,
            outputs={each.arm: each.text for each in self.answers if each.arm},
            stderr=self.stderr,
            exit_code=self.exit_code if self.command_exit is None else self.command_exit,
            failed=self.failed,
            skipped=self.status == "skipped",
            error=self.error,
            duration_ms=round(self.seconds * 1000),
            backend=arms[0] if arms else None,
            backends=arms,
        )

    def fields(self) -> dict[str, Any]:
        envelope = Envelope("", failure=self.failure, usage=self.usage).fields()
        return {
            "status": self.status,
            "output": redact(self.output),
            "error": redact(self.error) or None,
            "failure": envelope["outcome"]["failure"],
            "arms": [each.arm for each in self.answers if each.arm],
            "seconds": round(self.seconds, 3),
            "usage": envelope["usage"],
        }


class _Printable(dict[str, Any]):
    def __str__(self) -> str:
        return str(self["output"])
