"""Which arm gets the next run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Literal, NamedTuple

from umpire.route.beliefs import Belief, believe
from umpire.route.cooldowns import Cooldown
from umpire.route.policy import Policy
from umpire.route.state import State

# Draws at the posterior's full width would explore as much as if the runs never ended.
# Decay and the optimistic prior bring arms back anyway, so a tried arm's draw is narrowed.
_TEMPERATURE = 0.25
_PROBE_CHANCE = 0.05
_ROUNDS = 2000

Reason = Literal["best_draw", "only_arm", "probe", "free_soonest"]


class Standing(NamedTuple):
    """Where an arm stands at one moment."""

    arm: str
    belief: Belief
    runs: int
    streak: int
    rest: int | None  # if it is benched: the updates that it must still sit out
    cooldown: Cooldown | None  # only one that is in force
    wait_s: float
    cost: float | None
    charge: float  # what its cost takes off its draw
    cost_is_estimate: bool = False
    has_evidence: bool = False  # a grade in any category, or a prior from trials; else its belief is only a hope


class Choice(NamedTuple):
    arm: str
    reason: Reason
    wait_s: float  # above 0 only when every arm is cooling down
    draws: dict[str, float]  # less each arm's charge


def standings(state: State, arms: Sequence[str], category: str, policy: Policy, now: float) -> list[Standing]:
    costs = [state.arm(name).cost for name in arms]
    known_costs = [cost for cost in costs if cost is not None]
    usual_cost = fmean(known_costs) if known_costs else 0.0  # an unknown cost is not zero

    def standing(name: str, belief: Belief) -> Standing:
        arm, cooldown = state.arm(name), state.cooldown(name, policy)
        wait = max(0.0, cooldown.until - now) if cooldown else 0.0
        rest = None if arm.benched_at is None else max(0, arm.rests_until - state.tick())
        charge = policy.cost_weight * (usual_cost if arm.cost is None else arm.cost)
        return Standing(
            arm=name,
            belief=belief,
            runs=arm.runs,
            streak=arm.streak,
            rest=rest,
            cooldown=cooldown if wait else None,
            wait_s=wait,
            cost=arm.cost,
            charge=charge,
            cost_is_estimate=arm.cost_is_estimate,
            has_evidence=bool(arm.evidence) or (name in state.priors and state.priors[name].weight > 0),
        )

    return [standing(name, belief) for name, belief in believe(state, arms, category, policy).items()]


def choose(arms: Sequence[Standing], random: Random) -> Choice:
    free = [standing for standing in arms if not standing.cooldown]
    if not free:
        soonest = min(arms, key=lambda standing: (standing.wait_s, standing.charge - standing.belief.mean))
        return Choice(soonest.arm, "free_soonest", soonest.wait_s, {})
    playing = [standing for standing in free if standing.rest is None]
    rested = [standing for standing in free if standing.rest == 0] if playing else []
    probes = [standing for standing in rested if random.random() < _PROBE_CHANCE]
    if probes:
        return Choice(random.choice(probes).arm, "probe", 0.0, {})
    draws = {standing.arm: _draw(standing.belief, random) - standing.charge for standing in playing or free}
    return Choice(max(draws, key=draws.__getitem__), "best_draw" if len(draws) > 1 else "only_arm", 0.0, draws)


def chances_of_being_picked(arms: Sequence[Standing], random: Random) -> dict[str, float]:
    return _shares(arms, [choose(arms, random).arm for _ in range(_ROUNDS)])


def chances_of_being_best(arms: Sequence[Standing], random: Random) -> dict[str, float]:
    """By quality alone: cooldowns, the bench and cost play no part. An arm with no evidence gets 0."""
    known = [standing for standing in arms if standing.has_evidence]
    if not known:
        return {standing.arm: 0.0 for standing in arms}

    def winner() -> str:
        return max(known, key=lambda standing: random.gauss(standing.belief.mean, standing.belief.spread)).arm

    return _shares(arms, [winner() for _ in range(_ROUNDS)])


def _draw(belief: Belief, random: Random) -> float:
    return random.gauss(belief.mean, belief.spread * (_TEMPERATURE if belief.evidence.grades else 1))


def _shares(arms: Sequence[Standing], winners: list[str]) -> dict[str, float]:
    wins = Counter(winners)
    return {standing.arm: wins[standing.arm] / len(winners) for standing in arms}
