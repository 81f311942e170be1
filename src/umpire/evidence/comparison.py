"""Which arm is best on a set of tasks, and how sure that is. Pure.

Arms are compared task by task, since tasks differ far more than arms do. More attempts at one task make its figure
more exact, and never count as more tasks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, sqrt
from statistics import fmean

from umpire.evidence.summary import Z_95, wilson
from umpire.evidence.trial import CONTROLS, Trial

ABOUT_THE_SAME = 0.1  # in pass rate
_Z_CLEAR = 3.0  # stricter than 95%, since a matrix asks again after every trial
_Z_POWER = 0.84  # more trials should settle it four times in five
_MOST_TASKS = 5_000


@dataclass(frozen=True)
class Score:
    arm: str
    by_task: Mapping[str, float]  # the share of its trials that passed
    trials: int
    cost_usd: float | None  # of a trial, on average; None if any is unknown

    @property
    def rate(self) -> float:
        return fmean(self.by_task.values())

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(sum(self.by_task.values()), len(self.by_task))


@dataclass(frozen=True)
class Lead:
    """The lead of one arm over another, on the tasks that both have tried."""

    over: str
    differences: Sequence[float]

    @property
    def size(self) -> float:
        return fmean(self.differences) if self.differences else 0.0

    def interval(self, z: float = Z_95) -> tuple[float, float]:
        """One win and one loss are added, so that a short run of wins is no certainty. It takes six in a row."""
        tasks = len(self.differences) + 2
        middle = sum(self.differences) / tasks
        reach = z * self._spread / sqrt(tasks)
        return max(-1.0, middle - reach), min(1.0, middle + reach)

    @property
    def _spread(self) -> float:
        """The spread of the differences around zero, as in McNemar's test."""
        return sqrt(fmean(difference**2 for difference in [*self.differences, 1, -1]))

    @property
    def is_sure(self) -> bool:
        return self.interval()[0] > 0

    @property
    def more_tasks(self) -> int | None:
        """How many more tasks would settle it, if the lead is as it looks. None if no practical number would."""
        if self.is_sure:
            return 0
        if self.size <= 0:
            return None
        needed = ceil(((Z_95 + _Z_POWER) * self._spread / self.size) ** 2)
        return max(1, needed - len(self.differences)) if needed <= _MOST_TASKS else None


@dataclass(frozen=True)
class Comparison:
    scores: list[Score]  # the best first
    leads: list[Lead]  # of the best over each other one, in that order

    @property
    def best(self) -> Score:
        return self.scores[0]

    @property
    def closest(self) -> Lead | None:
        """The lead that is least certain."""
        return min(self.leads, key=lambda lead: lead.interval()[0], default=None)

    @property
    def cheapest(self) -> Score | None:
        """The cheapest among the best arm and those about as good. None if none of them has a known cost."""
        close = {lead.over for lead in self.leads if lead.differences and lead.size <= ABOUT_THE_SAME + 1e-9}
        priced = [
            score for score in self.scores if score.cost_usd is not None and (score is self.best or score.arm in close)
        ]
        return min(priced, key=lambda score: score.cost_usd or 0, default=None)

    @property
    def beaten(self) -> set[str]:
        return {lead.over for lead in self.leads if lead.interval(_Z_CLEAR)[0] > 0}


def compare(trials: Iterable[tuple[str, Trial]]) -> Comparison | None:
    """Takes each trial with its arm's name. None if no trial was evaluated. `oracle` and `nop` do not count."""
    by_arm: dict[str, list[Trial]] = {}
    for arm, trial in trials:
        if trial.status != "unavailable" and trial.harness not in CONTROLS:
            by_arm.setdefault(arm, []).append(trial)
    scores = [_score(arm, own) for arm, own in by_arm.items()]
    if not scores:
        return None

    def standing(score: Score) -> tuple[float, float, int, float]:
        """Its worst result against another, so that an arm gains nothing by having met only easy tasks."""
        leads = [_lead(score, other) for other in scores if other is not score]
        worst = min((lead.size for lead in leads if lead.differences), default=0.0)
        return round(worst, 9), score.rate, len(score.by_task), -(score.cost_usd or 0)

    best, *others = sorted(scores, key=standing, reverse=True)
    return Comparison([best, *others], [_lead(best, other) for other in others])


def _score(arm: str, trials: list[Trial]) -> Score:
    results: dict[str, list[bool]] = {}
    for trial in trials:
        results.setdefault(trial.scenario, []).append(trial.status == "passed")
    costs = [trial.cost_usd for trial in trials if trial.cost_usd is not None]
    by_task = {task: fmean(passes) for task, passes in results.items()}
    return Score(arm, by_task, len(trials), fmean(costs) if len(costs) == len(trials) else None)


def _lead(score: Score, other: Score) -> Lead:
    differences = [rate - other.by_task[task] for task, rate in score.by_task.items() if task in other.by_task]
    return Lead(other.arm, differences)
