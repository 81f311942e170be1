"""From evidence to a normal posterior over each arm's mean grade.

A Beta posterior takes grades to be as noisy as coin flips. Real grades vary far less, so the variance is
estimated, from all the arms together, and good arms are told apart in far fewer runs.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from math import sqrt
from typing import NamedTuple

from umpire.route.events import OVERALL
from umpire.route.evidence import Evidence, variance
from umpire.route.policy import Policy
from umpire.route.state import State

_PRIOR_WEIGHT = 3.0  # in grades
_OPTIMISM = 0.5  # how far the prior lies above the typical arm, in standard deviations of a grade
_ANCHOR_GRADE, _ANCHOR_WEIGHT = 0.7, 0.5  # the typical arm, until there are real ones
_UNTRIED_SPREAD = 0.15
_Z_90 = 1.645


class Belief(NamedTuple):
    mean: float
    spread: float  # the standard deviation of that mean
    evidence: Evidence
    learned: Evidence | None = None  # what trials said of it

    @property
    def interval(self) -> tuple[float, float]:
        """Holds the arm's mean grade with a chance of 90%."""
        return max(0.0, self.mean - _Z_90 * self.spread), min(1.0, self.mean + _Z_90 * self.spread)


def believe(state: State, arms: Collection[str], category: str, policy: Policy) -> dict[str, Belief]:
    """An arm's prior is the typical arm, and what trials said of it.

    Within a category, it is that arm's own belief over all tasks."""
    evidence = _evidence(state, OVERALL, policy)
    noise = _pooled_variance(evidence.values())
    prior = min(1.0, _typical_grade(evidence.values()) + _OPTIMISM * sqrt(noise))
    overall = _posteriors(dict.fromkeys(arms, prior), evidence, noise)
    for name in state.priors.keys() & overall.keys():
        overall[name] = _informed(overall[name], state.priors[name].faded(state.tick(), policy.decay))
    if category == OVERALL:
        return overall
    evidence = _evidence(state, category, policy)
    priors = {name: belief.mean for name, belief in overall.items()}
    return _posteriors(priors, evidence, _pooled_variance(evidence.values()))


def _evidence(state: State, category: str, policy: Policy) -> dict[str, Evidence]:
    tick = state.tick(category)
    return {
        name: arm.evidence[category].faded(tick, policy.decay)
        for name, arm in state.arms.items()
        if category in arm.evidence
    }


def _pooled_variance(evidence: Collection[Evidence]) -> float:
    scatter = sum(record.scatter for record in evidence)
    degrees = sum(max(0.0, record.weight - 1) for record in evidence)
    return variance(scatter, degrees)


def _typical_grade(evidence: Iterable[Evidence]) -> float:
    """Each arm has at most one vote, so that the most used arm does not speak for them all."""
    votes = [(record.weight / (record.weight + _PRIOR_WEIGHT), record.mean) for record in evidence]
    votes.append((_ANCHOR_WEIGHT, _ANCHOR_GRADE))
    return sum(vote * mean for vote, mean in votes) / sum(vote for vote, _ in votes)


def _informed(belief: Belief, learned: Evidence) -> Belief:
    own = belief.evidence.weight + _PRIOR_WEIGHT
    weight = own + learned.weight
    mean = (own * belief.mean + learned.weight * learned.mean) / weight
    return Belief(mean, belief.spread * sqrt(own / weight), belief.evidence, learned)


def _posteriors(priors: Mapping[str, float], evidence: Mapping[str, Evidence], noise: float) -> dict[str, Belief]:
    return {name: _posterior(prior, evidence.get(name), noise) for name, prior in priors.items()}


def _posterior(prior: float, evidence: Evidence | None, noise: float) -> Belief:
    if evidence is None:
        return Belief(prior, _UNTRIED_SPREAD, Evidence())
    if evidence.has_slumped:
        prior = max(prior, evidence.peak)
    weight = evidence.weight + _PRIOR_WEIGHT
    return Belief((evidence.weight * evidence.mean + _PRIOR_WEIGHT * prior) / weight, sqrt(noise / weight), evidence)
