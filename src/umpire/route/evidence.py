"""A running summary of one arm's grades, in which old grades fade."""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

# Grades are taken to vary this much until they show otherwise, and never less than the least.
_PRIOR_VARIANCE, _PRIOR_DEGREES, _LEAST_VARIANCE = 0.2**2, 2, 0.1**2

# A CUSUM test for an arm that has got worse, in standard deviations. One grade adds at most _CLIP - _SLACK,
# so it takes four bad ones to pass the alarm. Then all that came before counts as only a few grades.
_CLIP, _SLACK, _ALARM, _WEIGHT_AFTER_ALARM = 3.0, 0.5, 9.0, 10.0

# An arm has slumped when its mean is this far under a peak that rested on enough grades. Slumps often end,
# and only a run can show it, so the evidence of one fades several times as fast.
_SLUMP, _WEIGHT_FOR_PEAK, _SLUMP_FADING = 0.1, 20.0, 6


class Evidence(NamedTuple):
    weight: float = 0.0  # the number of grades, each counted as far as it has not faded
    mean: float = 0.0
    scatter: float = 0.0  # the weighted sum of squared distances from the mean
    shortfall: float = 0.0  # how far the latest grades have fallen under the mean
    peak: float = 0.0
    grades: int = 0
    tick: int = 0  # the number of the update that last changed it

    @property
    def has_slumped(self) -> bool:
        return self.peak - self.mean > _SLUMP

    def faded(self, tick: int, decay: float) -> Evidence:
        """Evidence fades when any arm is updated, so an arm that is left alone becomes worth another look."""
        kept = decay ** ((tick - self.tick) * (_SLUMP_FADING if self.has_slumped else 1))
        weight, scatter = self.weight * kept, self.scatter * kept
        return Evidence(weight, self.mean, scatter, self.shortfall, self.peak, self.grades, tick)

    def plus(self, grade: float) -> Evidence:
        weight, gap = self.weight + 1, grade - self.mean
        mean = self.mean + gap / weight
        scatter = self.scatter + gap * (grade - mean)
        peak = max(self.peak, mean) if weight > _WEIGHT_FOR_PEAK else self.peak
        surprise = -gap / sqrt(variance(self.scatter, self.weight - 1) * weight) * sqrt(self.weight)
        shortfall = max(0.0, self.shortfall + max(-_CLIP, min(_CLIP, surprise)) - _SLACK)
        if shortfall > _ALARM:
            kept = min(1.0, _WEIGHT_AFTER_ALARM / weight)
            weight, scatter, shortfall = weight * kept, scatter * kept, 0.0
        return Evidence(weight, mean, scatter, shortfall, peak, self.grades + 1, self.tick)


def variance(scatter: float, degrees: float) -> float:
    """The variance of a single grade."""
    return max(_LEAST_VARIANCE, (scatter + _PRIOR_VARIANCE * _PRIOR_DEGREES) / (max(0.0, degrees) + _PRIOR_DEGREES))
