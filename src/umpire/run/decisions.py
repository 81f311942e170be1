"""What an attempt teaches, who goes next, and which attempt speaks for the run. All pure."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from random import Random

from umpire.failures.kinds import KINDS, Failure, Kind
from umpire.route.choice import Choice, Standing, choose
from umpire.run.judging.model import Outcome
from umpire.run.records import Attempt
from umpire.system.text import duration

_ABOVE_THE_FLOOR = 2 / 15  # of the way from the floor to 1: a miss is 0.35 with the floor at 0.25
PASSES_BY_ITSELF = (Kind.RATE_LIMITED, Kind.UNAVAILABLE, Kind.NETWORK, Kind.QUOTA_EXHAUSTED, Kind.PROTOCOL_ERROR)


def grade(passed: bool, floor: float) -> float:
    """A verified miss is evidence, so it lies above the floor."""
    return 1.0 if passed else round(floor + (1 - floor) * _ABOVE_THE_FLOOR, 6)


def grade_of(attempt: Attempt, floor: float) -> float | None:
    """An attempt that met an outage gets no grade, even if it verifies, because it would get none for a miss."""
    if attempt.envelope.status in ("unavailable", "cancelled") or attempt.is_empty or not attempt.ruling:
        return None
    return grade_of_outcome(attempt.ruling.judgement.outcome, floor)


def grade_of_outcome(outcome: Outcome, floor: float) -> float | None:
    """Only a proof or a miss teaches the router anything."""
    return grade(outcome is Outcome.PROVEN, floor) if outcome in (Outcome.PROVEN, Outcome.MISSED) else None


def may_go_again(attempt: Attempt) -> bool:
    """An arm gets another attempt only if it changed files, and no lasting failure stopped it."""
    failure = attempt.envelope.failure
    return bool(attempt.changes) and (failure is None or failure.retry == "yes")


def candidates(standings: Sequence[Standing], attempts: Sequence[Attempt]) -> list[Standing]:
    """Arms that have made no attempt come first, if one of them is free."""
    last_attempt = {attempt.arm: attempt for attempt in attempts}
    eligible = [arm for arm in standings if arm.arm not in last_attempt or may_go_again(last_attempt[arm.arm])]
    untried = [arm for arm in eligible if arm.arm not in last_attempt and not arm.cooldown]
    return untried or eligible


def next_arm(arms: Sequence[Standing], time_left_s: float, random: Random) -> Choice | None:
    """None if every arm is cooling down, and none both has a cause that may pass and will be free in time."""
    worth_it = [
        arm for arm in arms if not arm.cooldown or (arm.wait_s < time_left_s and arm.cooldown.cause in PASSES_BY_ITSELF)
    ]
    return choose(worth_it, random) if worth_it else None


def cause_of_cooling(arm: Standing) -> Failure:
    assert arm.cooldown
    said = f": {arm.cooldown.message}" if arm.cooldown.message else ""
    message = (
        f"Every arm is cooling down. {arm.arm} is free in {duration(arm.wait_s)}; {arm.cooldown.source} met this{said}"
    )
    return Failure(KINDS[arm.cooldown.cause], message, retry_after_s=round(arm.wait_s, 1))


def how_to_end_cooling(arm: Standing) -> str:
    return f"If the cause is fixed, end the cooldown: {shlex.join(['umpire', 'route', 'reset', arm.arm])}"


def deciding(attempts: Sequence[Attempt]) -> Attempt:
    """The last attempt without an outage. A later outage must not hide that the work was done, and is wrong."""
    return next((attempt for attempt in reversed(attempts) if attempt.outcome.status != "unavailable"), attempts[-1])
