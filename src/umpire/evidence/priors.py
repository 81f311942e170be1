"""What the evidence says of an arm before the router has tried it."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import NamedTuple

from umpire.evidence.body import Evidence
from umpire.evidence.ownership import recount
from umpire.evidence.summary import latest_only
from umpire.evidence.trial import CONTROLS, Trial

MAX_WEIGHT = 10.0  # in grades
_TRIALS_PER_GRADE = 2  # a scenario says less of the user's tasks than one of those tasks does


class Lesson(NamedTuple):
    arm: str
    passed: int
    evaluated: int

    @property
    def weight(self) -> float:
        return min(MAX_WEIGHT, self.evaluated / _TRIALS_PER_GRADE)

    def mean_grade(self, miss: float) -> float:
        return miss + (1 - miss) * self.passed / self.evaluated


def lessons(evidence: Evidence, arms: Iterable[str], *, and_those_tried: bool) -> list[Lesson]:
    """`and_those_tried` adds the arms that our own trials name. Only the latest version of a scenario counts."""
    evidence = recount(evidence)
    trials = latest_only([each for each in evidence.trials.values() if each.status != "unavailable"])
    by_name: dict[str, list[Trial]] = {}
    for trial in trials:
        for name in _names(trial, evidence.served_as.get(trial.id)) if trial.harness not in CONTROLS else ():
            by_name.setdefault(name, []).append(trial)
    wanted = [*arms, *(trial.arm for trial in trials if trial.arm and and_those_tried)]
    matched = {arm: by_name[arm] for arm in wanted if arm in by_name}
    return [Lesson(arm, sum(each.status == "passed" for each in found), len(found)) for arm, found in matched.items()]


def _names(trial: Trial, served_as: str | None) -> Collection[str]:
    """The same harness and the same model id. An arm that names a provider needs the same one too."""
    provider = trial.provider and trial.provider.lower()
    prefixes = ["", *(f"{provider}{mark}" for mark in ":/" if provider)]
    models = filter(None, (trial.model, served_as))
    return {
        *filter(None, [trial.arm]),
        *(f"{trial.harness}:{prefix}{model}" for model in models for prefix in prefixes),
    }
