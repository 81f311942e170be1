"""What the router knows. It depends on nothing but the events and the policy, so it can always be rebuilt."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from umpire.route.cooldowns import Cooldown, cool
from umpire.route.events import OVERALL, Event, Observation, Prior, Reset
from umpire.route.evidence import Evidence
from umpire.route.policy import Policy

_BENCH_STREAK = 4  # no shorter streak benches an arm, whatever the settings
_REST_GROWTH, _LONGEST_REST = 2, 150
_COST_WINDOW = 50


class Verdict(StrEnum):
    UPDATE = "UPDATE"
    SKIP = "SKIP"
    PENALIZE = "PENALIZE"


@dataclass
class Arm:
    evidence: dict[str, Evidence] = field(default_factory=dict)  # by category
    runs: int = 0
    streak: int = 0
    benched_at: int | None = None  # ticks, here and below
    rests_until: int = 0
    cost: float | None = None  # the recent mean, in dollars
    cost_is_estimate: bool = False  # in any part
    priced_runs: int = 0
    cooldown: Cooldown | None = None


@dataclass
class State:
    arms: dict[str, Arm] = field(default_factory=dict)
    ticks: dict[str, int] = field(default_factory=dict)  # the number of updates, by category
    credentials: dict[str, Cooldown] = field(default_factory=dict)
    priors: dict[str, Evidence] = field(default_factory=dict)  # by arm

    def arm(self, name: str) -> Arm:
        return self.arms.get(name) or Arm()

    def tick(self, category: str = OVERALL) -> int:
        return self.ticks.get(category, 0)

    def cooldown(self, name: str, policy: Policy) -> Cooldown | None:
        """The arm's own or its credential's, whichever ends later. It may have ended."""
        cooldowns = self.arm(name).cooldown, self.credentials.get(policy.credential(name))
        found = [cooldown for cooldown in cooldowns if cooldown]
        return max(found, key=lambda cooldown: cooldown.until, default=None)

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"arms": {name: vars(arm) for name, arm in self.arms.items()}}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> State:
        arms = {name: Arm(**fields) for name, fields in data["arms"].items()}
        for arm in arms.values():
            arm.evidence = {category: Evidence(*values) for category, values in arm.evidence.items()}
            arm.cooldown = arm.cooldown and Cooldown(*arm.cooldown)
        credentials = {name: Cooldown(*values) for name, values in data["credentials"].items()}
        priors = {name: Evidence(*values) for name, values in data["priors"].items()}
        return cls(arms, data["ticks"], credentials, priors)


def apply(state: State, event: Event, policy: Policy) -> Verdict:
    """Advances the state by one event."""
    if isinstance(event, Reset):
        _reset(state, event, policy)
        return Verdict.SKIP
    if isinstance(event, Prior):
        state.priors[event.arm] = Evidence(event.weight, event.grade, tick=state.tick())
        return Verdict.SKIP
    arm = state.arms[event.arm] = state.arm(event.arm)
    arm.runs += 1
    kind = event.failure
    if kind and kind.counts_as == "unavailable":
        arm.cooldown = cool(arm.cooldown, event, kind)
        if kind.blames_credential:
            credential = policy.credential(event.arm)
            state.credentials[credential] = cool(state.credentials.get(credential), event, kind)
    if kind and kind.counts_as != "failed":
        return Verdict.SKIP
    if event.cost is not None:
        _price(arm, event.cost)
        arm.cost_is_estimate |= event.cost_is_estimate
    return _floor(state, arm, event, policy) if event.grade <= policy.floor else _update(state, arm, event, policy)


def _update(state: State, arm: Arm, seen: Observation, policy: Policy) -> Verdict:
    arm.streak, arm.benched_at, arm.cooldown = 0, None, None
    if state.credentials:
        state.credentials.pop(policy.credential(seen.arm), None)
    _learn(state, arm, seen.grade, seen.category, policy)
    return Verdict.UPDATE


def _floor(state: State, arm: Arm, seen: Observation, policy: Policy) -> Verdict:
    arm.streak += 1
    if arm.streak <= policy.streak:
        return Verdict.SKIP
    _learn(state, arm, policy.penalty_grade, seen.category, policy)
    if arm.streak >= _BENCH_STREAK:
        _bench(arm, state.tick())
    return Verdict.PENALIZE


def _learn(state: State, arm: Arm, grade: float, category: str, policy: Policy) -> None:
    for scope in dict.fromkeys((OVERALL, category)):
        tick = state.ticks[scope] = state.tick(scope) + 1
        arm.evidence[scope] = arm.evidence.get(scope, Evidence()).faded(tick, policy.decay).plus(grade)


def _bench(arm: Arm, tick: int) -> None:
    """Makes the arm sit out, for longer the longer it has been failing.

    Penalties alone are slow to sink a long record, and slower still to be forgiven.
    """
    if arm.benched_at is None:
        arm.benched_at = tick
    arm.rests_until = tick + min(_LONGEST_REST, _REST_GROWTH * (tick - arm.benched_at))


def _price(arm: Arm, cost: float) -> None:
    arm.priced_runs += 1
    mean = arm.cost or 0.0
    arm.cost = mean + (cost - mean) / min(arm.priced_runs, _COST_WINDOW)


def _reset(state: State, event: Reset, policy: Policy) -> None:
    state.credentials.pop(policy.credential(event.arm), None)
    state.priors.pop(event.arm, None)
    state.arms[event.arm] = Arm()
    if event.forget:
        del state.arms[event.arm]
