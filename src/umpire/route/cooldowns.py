"""How long an arm is left alone after a failure that was not its fault."""

from __future__ import annotations

from typing import NamedTuple

from umpire.failures.kinds import Kind
from umpire.route.events import Observation

_MINUTE, _HOUR, _DAY = 60.0, 3600.0, 86400.0
_FIRST_S, _FIRST_IF_LASTING_S, _GROWTH, _LONGEST_S = 2 * _MINUTE, 15 * _MINUTE, 5, 12 * _HOUR
_LASTING = (Kind.AUTHENTICATION, Kind.QUOTA_EXHAUSTED, Kind.MODEL_NOT_FOUND, Kind.HARNESS_ERROR)
_LONGEST_HINT_S = _DAY
_MEMORY_S = _DAY  # a failure this long after a cooldown's end is a new outage
_MAX_STRIKES = 10


class Cooldown(NamedTuple):
    until: float
    cause: str  # a failure kind
    source: str  # the arm that failed
    message: str
    strikes: int  # the first failure, and each failed probe since


def cool(previous: Cooldown | None, seen: Observation, kind: Kind) -> Cooldown:
    """The cooldown grows only if a run fails after it has ended. Failures during it belong to the same outage."""
    if previous is None or seen.at > previous.until + _MEMORY_S:
        strikes = 1
    elif seen.at >= previous.until:
        strikes = min(_MAX_STRIKES, previous.strikes + 1)
    else:
        strikes = previous.strikes
    until = seen.at + _length(kind, strikes, seen.retry_after_s)
    if previous and previous.until > until:
        return previous
    return Cooldown(until, kind.value, seen.arm, seen.message, strikes)


def _length(kind: Kind, strikes: int, hint: float | None) -> float:
    """`hint` is the wait that the provider asked for.

    A long one is always believed. A short one is believed once, and only for a failure that passes by itself.
    """
    first = _FIRST_IF_LASTING_S if kind in _LASTING else _FIRST_S
    if hint and (hint > first or (strikes == 1 and kind not in _LASTING)):
        return min(hint, _LONGEST_HINT_S)
    return min(first * float(_GROWTH) ** (strikes - 1), _LONGEST_S)
