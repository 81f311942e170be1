"""Simulated worlds for the router, and the plain streak rule that it is compared with."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from statistics import fmean
from typing import Any

from umpire.route import Router

RUNS, SPACING_S, FLOOR, FLOOR_GRADE = 1000, 600, 0.25, 0.1
# The pass rates of the seven most-tried configurations in Replaybook's releases (github.com/ducks/replaybook).
PUBLISHED = (0.907, 0.926, 0.958, 0.793, 0.979, 0.973, 0.893)
FAR_APART = (0.35, 0.85, 0.5, 0.65, 0.2)

Make = Callable[[list[str], int, Callable[[], float]], Any]


@dataclass(frozen=True)
class World:
    rates: tuple[float, ...] = PUBLISHED
    noise: float = 0.05  # the share of runs that floor through no fault of the arm; half of them say why
    grades: tuple[float, float] = (0.9, 0.35)  # a pass, a verified miss
    scatter: float = 0.0  # if set, grades lie this far around the arm's mean, and are not just passes and misses
    hit: tuple[int, ...] = ()  # the arms that something happens to...
    during: range = range(0)  # ...and when
    becomes: float | str = "silent"  # a new pass rate, "silent" floors, or floors of this failure kind

    def expected(self, run: int, arm: int) -> float:
        rate = self._state(run, arm)
        return FLOOR_GRADE if isinstance(rate, str) else self.noise * FLOOR_GRADE + (1 - self.noise) * self._mean(rate)

    def play(self, run: int, arm: int, random: Random) -> tuple[float, str | None]:
        rate = self._state(run, arm)
        if isinstance(rate, str):
            return FLOOR_GRADE, None if rate == "silent" else rate
        if random.random() < self.noise:
            return FLOOR_GRADE, random.choice([None, "network"])
        if self.scatter:
            reach = min(self.scatter, 1 - self._mean(rate), self._mean(rate) - FLOOR)
            return self._mean(rate) + random.uniform(-reach, reach), None
        return self.grades[random.random() >= rate], None

    def _state(self, run: int, arm: int) -> float | str:
        return self.becomes if arm in self.hit and run in self.during else self.rates[arm]

    def _mean(self, rate: float) -> float:
        return rate * self.grades[0] + (1 - rate) * self.grades[1]


REFERENCE = {
    "steady": World(),
    "noisy": World(noise=0.2),
    "best arm dies silently": World(hit=(4,), during=range(300, RUNS)),
    "two best arms out for a day": World(hit=(4, 5), during=range(300, 450), becomes="unavailable"),
    "everything out for five hours": World(hit=tuple(range(7)), during=range(300, 330), becomes="network"),
    "two best arms get worse": World(hit=(4, 5), during=range(300, RUNS), becomes=0.6),
}
FURTHER = {
    "close arms": World((0.78, 0.8, 0.82, 0.79, 0.84)),
    "30 arms": World(tuple(0.6 + 0.013 * (n * 7 % 30) for n in range(30))),
    "arms far apart": World(FAR_APART, grades=(1.0, 0.3)),
    "widely scattered grades": World(FAR_APART, scatter=0.3),
    "best arm throttled at the start": World(FAR_APART, hit=(1,), during=range(100), becomes="rate_limited"),
    "best arm dies silently, then recovers": World(FAR_APART, hit=(1,), during=range(200, 400)),
    "best arm gets worse, then recovers": World(FAR_APART, hit=(1,), during=range(200, 400), becomes=0.4),
    "worst arm becomes the best": World(FAR_APART, hit=(4,), during=range(300, RUNS), becomes=0.99),
    "everything out silently": World(hit=tuple(range(7)), during=range(300, 330)),
    "misses graded 0": World(FAR_APART, grades=(1.0, 0.0)),
}


class StreakRule:
    """Beta posteriors with decay. Floors are skipped until three have come in a row."""

    def __init__(self, arms: list[str], seed: int, clock: Callable[[], float]) -> None:
        self.random, self.beliefs, self.streaks = Random(seed), dict.fromkeys(arms, (0.0, 0.0)), dict.fromkeys(arms, 0)

    def pick(self) -> str:
        return max(self.beliefs, key=lambda arm: self.random.betavariate(*(1 + n for n in self.beliefs[arm])))

    def record(self, arm: str, grade: float, failure: str | None) -> None:
        self.streaks[arm] = self.streaks[arm] + 1 if grade <= FLOOR else 0
        if not 0 < self.streaks[arm] <= 3:
            good, bad = self.beliefs[arm]
            self.beliefs[arm] = (0.99 * good + grade, 0.99 * bad + 1 - grade)


def umpire(arms: list[str], seed: int, clock: Callable[[], float]) -> Router:
    return Router(":memory:", arms, seed=seed, clock=clock)


def regret(world: World, make: Make, seeds: int) -> list[float]:
    """After each run, the grade lost so far against always picking the best arm. The mean over the seeds."""
    losses = zip(*(_losses(world, make, seed) for seed in range(seeds)), strict=True)
    return list(accumulate(map(fmean, losses)))


def _losses(world: World, make: Make, seed: int) -> list[float]:
    arms = [f"harness{n}:model{n}" for n in range(len(world.rates))]
    losses: list[float] = []
    random, router = Random(f"world {seed}"), make(arms, seed, lambda: 1.7e9 + SPACING_S * len(losses))
    for run in range(RUNS):
        arm = arms.index(router.pick())
        router.record(arms[arm], *world.play(run, arm, random))
        losses.append(max(world.expected(run, other) for other in range(len(arms))) - world.expected(run, arm))
    return losses
