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
    trials = latest_only([trial for trial in evidence.trials.values() if trial.status != "unavailable"])
    by_name: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.harness in CONTROLS:
            continue
        for name in _names(trial, evidence.served_as.get(trial.id)):
            by_name.setdefault(name, []).append(trial)
    wanted = list(arms)
    if and_those_tried:
        wanted += [trial.arm for trial in trials if trial.arm]
    matched = {arm: by_name[arm] for arm in wanted if arm in by_name}
    return [Lesson(arm, sum(trial.status == "passed" for trial in found), len(found)) for arm, found in matched.items()]


def _names(trial: Trial, served_as: str | None) -> Collection[str]:
    """The names of the arms that a trial is evidence for: its harness and model, with or without its provider."""
    prefixes = [""]
    if trial.provider:
        prefixes += [f"{trial.provider.lower()}:", f"{trial.provider.lower()}/"]
    models = [model for model in (trial.model, served_as) if model]
    names = {f"{trial.harness}:{prefix}{model}" for model in models for prefix in prefixes}
    if trial.arm:
        names.add(trial.arm)
    return names
