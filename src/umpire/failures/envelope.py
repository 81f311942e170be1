"""The result of a run, as `run` and `agent` print it and as a `command` arm may."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any, Literal, TypeVar

from umpire.failures.kinds import KINDS, Failure, Kind
from umpire.system.redact import redact
from umpire.system.text import flatten, printable

SCHEMA_VERSION = 1
UNVERIFIED_EXIT = 1  # it ran, and the work did not verify
Status = Literal["completed", "failed", "unavailable", "cancelled"]

_STATUS: dict[str, Status] = {"unavailable": "unavailable", "failed": "failed", "not_counted": "cancelled"}
_KIND_IF_UNNAMED = {"unavailable": Kind.UNAVAILABLE, "cancelled": Kind.CANCELLED}
_BAD_USAGE = "bad_usage"  # no Kind, since nothing ran that could fail
_KINDS_READ = KINDS | {_BAD_USAGE: Kind.HARNESS_ERROR}  # an arm that was started wrongly is no evidence about its model
_STARTS_TRIED = 200
_Figure = TypeVar("_Figure", int, float)


@dataclass(frozen=True)
class Usage:
    """An unknown figure is None. `input_tokens` leaves out those read from a cache."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cost_usd: float | None = None
    cost_is_estimate: bool = False  # some of it comes from a table of prices, and not from whoever charges it

    def __post_init__(self) -> None:
        if self.cost_usd is None:
            object.__setattr__(self, "cost_is_estimate", False)

    def __add__(self, other: Usage) -> Usage:
        """A sum is known if either figure is. But the cost is unknown if any tokens were spent at an unknown price."""
        return Usage(
            _add(self.input_tokens, other.input_tokens),
            _add(self.output_tokens, other.output_tokens),
            _add(self.cache_read_tokens, other.cache_read_tokens),
            None if self.is_unpriced or other.is_unpriced else _add(self.cost_usd, other.cost_usd),
            self.cost_is_estimate or other.cost_is_estimate,
        )

    @property
    def is_unpriced(self) -> bool:
        return self.cost_usd is None and any((self.input_tokens, self.output_tokens, self.cache_read_tokens))


class Denier(StrEnum):
    PERMISSIONS = "permissions"
    GUARD = "guard"


@dataclass(frozen=True)
class DeniedCall:
    tool: str
    subject: str  # the command, the file or the address
    by: Denier
    reason: str


@dataclass(frozen=True)
class Envelope:
    arm: str
    result: str | None = None
    failure: Failure | None = None
    attempts: int = 1  # how many requests or attempts met the failure
    usage: Usage = Usage()
    missed: bool = False  # the work is known to be wrong, and no kind of failure applies
    denied_calls: tuple[DeniedCall, ...] = ()

    @property
    def status(self) -> Status:
        if self.failure:
            return _STATUS[self.failure.kind.counts_as]
        return "failed" if self.missed else "completed"

    @property
    def exit_code(self) -> int:
        if self.failure:
            return self.failure.kind.exit_code
        return UNVERIFIED_EXIT if self.missed else 0

    def fields(self) -> dict[str, Any]:
        """The answer of an agent that was denied every call is kept, since it says what was needed."""
        has_answer = self.status == "completed" or (self.denied_calls and not self.failure)
        fields: dict[str, Any] = {
            "schema_version": SCHEMA_VERSION,
            "result": self.result if has_answer else None,
            "arm": self.arm,
            "outcome": {"status": self.status, "failure": self._failure_fields()},
            "usage": asdict(self.usage),
        }
        if self.denied_calls:
            fields["denied_calls"] = list(map(asdict, self.denied_calls))
        return fields

    def _failure_fields(self) -> dict[str, Any] | None:
        if not self.failure:
            return None
        fields = asdict(self.failure) | {"kind": self.failure.kind.value, "attempts": self.attempts}
        if self.failure.should_retry is None:
            del fields["should_retry"]
        return fields

    @staticmethod
    def read(text: str) -> Envelope | None:
        """The last envelope in a program's output, on one line or on many. None if there is none."""
        starts = list(re.finditer(r"(?m)^\ufeff?[ \t]*(?=\{)", text))
        for start in reversed(starts[-_STARTS_TRIED:]):
            try:
                found = json.JSONDecoder().raw_decode(text, start.end())[0]
            except (ValueError, RecursionError):
                continue
            outcome = found.get("outcome") if "schema_version" in found else None
            if isinstance(outcome, dict) and outcome.get("status") in ("completed", *_STATUS.values()):
                return _from_fields(found, outcome["status"], _table(outcome.get("failure")))
        return None


def bad_usage(message: str) -> dict[str, Any]:
    """The envelope of a command that was refused for its flags, its input or its settings."""
    fields = Envelope("", failure=Failure(Kind.HARNESS_ERROR, redact(printable(message))), attempts=0).fields()
    failure = fields["outcome"]["failure"] | {"kind": _BAD_USAGE}
    return fields | {"arm": None, "outcome": {"status": "failed", "failure": failure}}


def _from_fields(found: dict[str, Any], status: str, failure: dict[str, Any]) -> Envelope:
    """A field of the wrong type is unknown. A kind from a later version falls back on the status."""
    result, usage = found.get("result"), _table(found.get("usage"))
    kind = _KINDS_READ.get(str(failure.get("kind"))) or _KIND_IF_UNNAMED.get(status)
    message = flatten(redact(str(failure.get("message") or "")), 500)
    http_status, wait = _whole(failure.get("http_status")), _amount(failure.get("retry_after_s"))
    should_retry = failure["should_retry"] if isinstance(failure.get("should_retry"), bool) else None
    return Envelope(
        str(found.get("arm") or ""),
        None if result is None else redact(result if isinstance(result, str) else json.dumps(result), guess=False),
        Failure(kind, message, http_status, wait, should_retry) if kind else None,
        _whole(failure.get("attempts")) or 1,
        Usage(
            _whole(usage.get("input_tokens")),
            _whole(usage.get("output_tokens")),
            _whole(usage.get("cache_read_tokens")),
            _amount(usage.get("cost_usd")),
            usage.get("cost_is_estimate") is True,
        ),
        missed=status == "failed" and not kind,
        denied_calls=_denied_calls(found.get("denied_calls")),
    )


def _denied_calls(listed: object) -> tuple[DeniedCall, ...]:
    calls = []
    for call in map(_table, listed if isinstance(listed, list) else ()):
        tool, subject, reason = (redact(str(call.get(key) or "")) for key in ("tool", "subject", "reason"))
        by = Denier.GUARD if call.get("by") == Denier.GUARD else Denier.PERMISSIONS
        calls.append(DeniedCall(tool, subject, by, reason))
    return tuple(calls)


def _add(first: _Figure | None, second: _Figure | None) -> _Figure | None:
    if first is None:
        return second
    return first if second is None else first + second


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _amount(value: Any) -> float | None:
    return float(value) if type(value) in (int, float) and 0 <= value < 1e15 else None


def _whole(value: object) -> int | None:
    amount = _amount(value)
    return None if amount is None else int(amount)
