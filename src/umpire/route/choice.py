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

# Draws at the posterior's full width explore as if there were no end of runs to profit from it.
# Decay and the hopeful prior bring arms back anyway, so a tried arm's draw is narrowed.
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
    wait_s: float  # above 0 only when every arm is cooling
    draws: dict[str, float]  # less each arm's charge


def standings(state: State, arms: Sequence[str], category: str, policy: Policy, now: float) -> list[Standing]:
    costs = [cost for name in arms if (cost := state.arm(name).cost) is not None]
    usual_cost = fmean(costs) if costs else 0.0  # an unknown cost is not zero

    def standing(name: str, belief: Belief) -> Standing:
        arm, cooldown = state.arm(name), state.cooldown(name, policy)
        wait = max(0.0, cooldown.until - now) if cooldown else 0.0
        rest = None if arm.benched_at is None else max(0, arm.rests_until - state.tick())
        charge = policy.cost_weight * (usual_cost if arm.cost is None else arm.cost)
        return Standing(
            name,
            belief,
            arm.runs,
            arm.streak,
            rest,
            cooldown if wait else None,
            wait,
            arm.cost,
            charge,
            arm.cost_is_estimate,
            has_evidence=bool(arm.evidence) or (name in state.priors and state.priors[name].weight > 0),
        )

    return [standing(name, belief) for name, belief in believe(state, arms, category, policy).items()]


def choose(arms: Sequence[Standing], random: Random) -> Choice:
    free = [each for each in arms if not each.cooldown]
    if not free:
        soonest = min(arms, key=lambda each: (each.wait_s, each.charge - each.belief.mean))
        return Choice(soonest.arm, "free_soonest", soonest.wait_s, {})
    playing = [each for each in free if each.rest is None]
    probes = [each for each in free if playing and each.rest == 0 and random.random() < _PROBE_CHANCE]
    if probes:
        return Choice(random.choice(probes).arm, "probe", 0.0, {})
    draws = {each.arm: _draw(each.belief, random) - each.charge for each in playing or free}
    return Choice(max(draws, key=draws.__getitem__), "best_draw" if len(draws) > 1 else "only_arm", 0.0, draws)


def chances_of_being_picked(arms: Sequence[Standing], random: Random) -> dict[str, float]:
    return _shares(arms, [choose(arms, random).arm for _ in range(_ROUNDS)])


def chances_of_being_best(arms: Sequence[Standing], random: Random) -> dict[str, float]:
    """By quality alone: cooldowns, the bench and cost play no part. An arm with no evidence gets 0."""
    known = [standing for standing in arms if standing.has_evidence]
    if not known:
        return {standing.arm: 0.0 for standing in arms}

    def winner() -> str:
        return max(known, key=lambda each: random.gauss(each.belief.mean, each.belief.spread)).arm

    return _shares(arms, [winner() for _ in range(_ROUNDS)])


def _draw(belief: Belief, random: Random) -> float:
    return random.gauss(belief.mean, belief.spread * (_TEMPERATURE if belief.evidence.grades else 1))


def _shares(arms: Sequence[Standing], winners: list[str]) -> dict[str, float]:
    wins = Counter(winners)
    return {each.arm: wins[each.arm] / len(winners) for each in arms}
