"""How a step ended, and what templates and other programs see of that."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from umpire.failures.envelope import UNVERIFIED_EXIT, Envelope, Usage
from umpire.failures.kinds import Failure
from umpire.flow.filters import as_text
from umpire.flow.json_values import find_json
from umpire.flow.secrets import Secrets
from umpire.run.judging.model import Outcome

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
    "data",
    "results",
    "verified",
)


class Status(StrEnum):
    COMPLETED = "completed"
    FAILED = "failed"
    SKIPPED = "skipped"
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class Answer:
    text: str
    arm: str = ""
    name: str = ""  # what templates call its arm
    grade: Callable[[Outcome], None] = lambda outcome: None  # tells the router what the judge made of it


@dataclass(frozen=True)
class Result:
    status: Status = Status.COMPLETED
    output: str = ""
    error: str = ""
    failure: Failure | None = None
    stderr: str = ""
    command_exit: int | None = None
    answers: list[Answer] = field(default_factory=list)  # alternatives: one for each arm that was asked the same
    usage: Usage = field(default_factory=Usage)
    seconds: float = 0.0
    verified: bool | None = None
    reason: str = ""  # the judge's
    items: list[Item] | None = None  # None unless it has `for_each`
    is_resumed: bool = False  # it comes from an earlier run

    @staticmethod
    def of_failure(failure: Failure, who: str = "", usage: Usage | None = None) -> Result:
        error = ": ".join(part for part in (who, failure.kind, failure.message) if part)
        return Result(Status.FAILED, error=error, failure=failure, usage=usage or Usage())

    @property
    def failed(self) -> bool:
        return self.status is Status.FAILED

    @property
    def exit_code(self) -> int:
        if self.failure:
            return self.failure.kind.exit_code
        return UNVERIFIED_EXIT if self.failed else 0

    def with_texts(self, change: Callable[[str], str]) -> Result:
        """A copy in which `change` is applied to each text that may hold a secret."""
        return replace(
            self,
            output=change(self.output),
            error=change(self.error),
            stderr=change(self.stderr),
            failure=self.failure and replace(self.failure, message=change(self.failure.message)),
            answers=[replace(answer, text=change(answer.text)) for answer in self.answers],
            items=self.items and [Item(item.value, item.result.with_texts(change)) for item in self.items],
        )

    @cached_property
    def for_templates(self) -> dict[str, Any]:
        outputs = {answer.name: answer.text for answer in self.answers if answer.name}
        view = _StepView(
            output=self.output,
            outputs=_Outputs(outputs),
            stderr=self.stderr,
            exit_code=self.exit_code if self.command_exit is None else self.command_exit,
            failed=self.failed,
            skipped=self.status is Status.SKIPPED,
            error=self.error,
            duration_ms=round(self.seconds * 1000),
            backend=next(iter(outputs), None),
            backends=list(outputs),
        )
        if self.items is not None:
            view["results"] = [item.result.for_templates for item in self.items]
        if self.reason:
            view["verified"] = self.verified
        return view

    def fields(self, secrets: Secrets) -> dict[str, Any]:
        envelope = Envelope("", failure=self.failure, usage=self.usage).fields()
        fields = {
            "status": self.status,
            "output": secrets.redact(self.output),
            "error": secrets.redact(self.error) or None,
            "failure": envelope["outcome"]["failure"],
            "arms": [secrets.redact(answer.arm) for answer in self.answers if answer.arm],
            "seconds": round(self.seconds, 3),
            "usage": envelope["usage"],
            "verified": self.verified,
            "reason": secrets.redact(self.reason) or None,
            "resumed": self.is_resumed,
        }
        if self.items is not None:
            fields["items"] = [
                {"index": index, "item": secrets.redact_within(item.value)} | item.result.fields(secrets)
                for index, item in enumerate(self.items)
            ]
        return fields


@dataclass(frozen=True)
class Item:
    value: Any  # plain JSON
    result: Result


class _StepView(dict[str, Any]):
    """It prints as its output. `data` is the JSON in that output, whose own keys can also be read from the step."""

    def __str__(self) -> str:
        return str(self["output"])

    def __missing__(self, key: object) -> Any:
        values = [found.value for found in find_json(self["output"]) if not found.error]
        if values and key == "data":
            return values[-1]
        if values and isinstance(values[-1], dict):
            return values[-1][key]
        raise KeyError(key)


class _Outputs(dict[str, str]):
    """An answer can also be found by its place, or by a harness's name if only one arm has it."""

    def __str__(self) -> str:
        return as_text(dict(self))

    def __missing__(self, key: object) -> str:
        if isinstance(key, int):
            return list(self.values())[key]
        texts = [text for arm, text in self.items() if arm.partition(":")[0] in (key, f"{key}-code")]
        if len(texts) != 1:
            raise KeyError(key)
        return texts[0]
