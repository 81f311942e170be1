"""What trials add up to. An unavailable trial is counted, and enters no rate, time or cost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable
from math import sqrt
from statistics import median
from typing import Any

from umpire.evidence.trial import Configuration, Trial

Z_95 = 1.959964


def wilson(passed: float, evaluated: int) -> tuple[float, float]:
    """A 95% interval for a pass rate."""
    rate = passed / evaluated
    pull = Z_95**2 / evaluated
    middle = rate + pull / 2
    reach = Z_95 * sqrt(rate * (1 - rate) / evaluated + pull / (4 * evaluated))
    return max(0.0, (middle - reach) / (1 + pull)), min(1.0, (middle + reach) / (1 + pull))


def version_of(trial: Trial) -> tuple[str, str | None]:
    return trial.scenario_version, trial.verifier_version


def latest_only(trials: Collection[Trial]) -> list[Trial]:
    """For each configuration and scenario, those of the version that was tried last. They come earliest first."""
    latest = {(trial.configuration, trial.scenario): version_of(trial) for trial in trials}
    return [trial for trial in trials if latest[trial.configuration, trial.scenario] == version_of(trial)]


def by_configuration(trials: Iterable[Trial]) -> dict[Configuration, list[Trial]]:
    groups: dict[Configuration, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.configuration, []).append(trial)
    return groups


def summarise(trials: Collection[Trial]) -> dict[str, Any]:
    """`results` has each configuration, the highest lower bound first."""
    rows = [key._asdict() | figures(group) for key, group in by_configuration(trials).items()]
    rows.sort(key=_best_first)
    return _counts(trials) | {
        "models": len({trial.model for trial in trials if trial.is_served is not False} - {None}),
        "configurations": len(rows),
        "results": rows,
    }


def _best_first(row: dict[str, Any]) -> tuple[float, list[str]]:
    lower_bound = row["interval"][0] if row["interval"] else -1
    return -lower_bound, [row[name] or "" for name in Configuration._fields]


def figures(trials: Collection[Trial]) -> dict[str, Any]:
    """Cost per repair is what the evaluated trials with a known cost spent, over the repairs among them."""
    counts = _counts(trials)
    evaluated = [trial for trial in trials if trial.status != "unavailable"]
    times = [trial.duration_s for trial in evaluated if trial.duration_s is not None]
    priced = [trial for trial in evaluated if trial.cost_usd is not None]
    spent = sum(trial.cost_usd or 0 for trial in priced)
    repairs = _counts(priced)["passed"]
    versions: dict[tuple[str, str, str | None], list[Trial]] = {}
    for trial in trials:
        versions.setdefault((trial.scenario, *version_of(trial)), []).append(trial)
    scenarios = Counter(scenario for scenario, *_ in versions)
    return counts | {
        "pass_rate": counts["passed"] / len(evaluated) if evaluated else None,
        "interval": wilson(counts["passed"], len(evaluated)) if evaluated else None,
        "median_duration_s": median(times) if times else None,
        "cost_per_repair_usd": spent / repairs if repairs else None,
        "known_cost_usd": spent if priced else None,
        "priced": len(priced),
        "scenarios": len(scenarios),
        "pooled_versions": sorted(name for name, number in scenarios.items() if number > 1),
        "by_version": [
            dict(zip(("scenario", "scenario_version", "verifier_version"), key, strict=True)) | _counts(group)
            for key, group in versions.items()
        ],
    }


def _counts(trials: Collection[Trial]) -> dict[str, int]:
    statuses = Counter(trial.status for trial in trials)
    evaluated = statuses["passed"] + statuses["failed"]
    return {
        "trials": len(trials),
        "evaluated": evaluated,
        "unavailable": statuses["unavailable"],
        "passed": statuses["passed"],
    }
