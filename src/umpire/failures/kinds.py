"""The kinds of failure: the exit code of each, whether to retry it, and what its result counts as."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from umpire.system.errors import BadValue
from umpire.system.text import flatten

Retry = Literal["yes", "no", "after_recovery"]
Standing = Literal["unavailable", "failed", "not_counted"]


class Owner(StrEnum):
    """Whose failure it is."""

    MODEL = "model"
    PROVIDER = "provider"
    HARNESS = "harness"
    SCENARIO = "scenario"  # or the machine that it ran on


class Kind(StrEnum):
    """A result that counts as unavailable is shown, and never enters a pass rate or a quality estimate."""

    exit_code: int
    retry: Retry
    counts_as: Standing

    RATE_LIMITED = "rate_limited", 10, "yes", "unavailable"
    UNAVAILABLE = "unavailable", 11, "yes", "unavailable"
    NETWORK = "network", 12, "yes", "unavailable"
    AUTHENTICATION = "authentication", 13, "no", "unavailable"
    MODEL_NOT_FOUND = "model_not_found", 14, "no", "unavailable"
    POLICY_REJECTION = "policy_rejection", 15, "no", "failed"
    PROTOCOL_ERROR = "protocol_error", 16, "no", "unavailable"
    INVALID_REQUEST = "invalid_request", 16, "no", "unavailable"
    CANCELLED = "cancelled", 17, "no", "not_counted"
    CONTEXT_EXCEEDED = "context_exceeded", 18, "after_recovery", "failed"
    OUTPUT_LIMIT = "output_limit", 18, "after_recovery", "failed"
    MALFORMED_TOOL_ARGUMENTS = "malformed_tool_arguments", 18, "after_recovery", "failed"
    QUOTA_EXHAUSTED = "quota_exhausted", 19, "no", "unavailable"
    TIMEOUT = "timeout", 20, "no", "failed"  # unless the work verifies
    HARNESS_ERROR = "harness_error", 21, "no", "unavailable"

    def __new__(cls, name: str, exit_code: int, retry: Retry, counts_as: Standing) -> Kind:
        kind = str.__new__(cls, name)
        kind._value_, kind.exit_code, kind.retry, kind.counts_as = name, exit_code, retry, counts_as
        return kind

    @property
    def owner(self) -> Owner:
        if self.counts_as == "failed":
            return Owner.MODEL
        return Owner.HARNESS if self in (Kind.HARNESS_ERROR, Kind.CANCELLED) else Owner.PROVIDER

    @property
    def blames_credential(self) -> bool:
        """Whether every arm with the same credential would fail in the same way."""
        return self in (Kind.AUTHENTICATION, Kind.QUOTA_EXHAUSTED)


@dataclass(frozen=True)
class Failure:
    kind: Kind
    message: str = ""  # one printable line, without secrets
    http_status: int | None = None
    retry_after_s: float | None = None  # as the provider gave it, without a cap
    should_retry: bool | None = None  # from the provider's `x-should-retry` header

    @property
    def retry(self) -> Retry:
        """`should_retry` is only about resending the same request, so it never overrides `after_recovery`."""
        if self.should_retry is None or self.kind.retry == "after_recovery":
            return self.kind.retry
        return "yes" if self.should_retry else "no"


KINDS = {kind.value: kind for kind in Kind}


def kind_named(name: object) -> Kind:
    if isinstance(name, str) and name in KINDS:
        return KINDS[name]
    raise BadValue(f"`{flatten(str(name), 40)}` is not a failure kind. Use one of: {', '.join(KINDS)}.")
