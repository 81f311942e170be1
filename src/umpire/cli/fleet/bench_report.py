"""`bench report`: the answer of a repository's own benchmark, in a few lines."""

from pathlib import Path
from typing import Any

from umpire.bench.matrix import Matrix
from umpire.cli.output import say, show_json, show_table
from umpire.evidence.answer import answer, compare_arms
from umpire.evidence.comparison import Comparison, Score
from umpire.evidence.repositories import evidence_of
from umpire.evidence.summary import latest_only
from umpire.evidence.trial import Trial
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import dollars


def report(place: Path, as_json: bool) -> None:
    trials = _trials(place)
    comparison = compare_arms(trials)
    if comparison is None:
        raise UmpireError(
            "No arm has an evaluated trial here; `oracle` and `nop` do not count. Run `umpire bench run --arm …`."
        )
    repository = trials[-1].repository
    if as_json:
        show_json({"repository": repository} | _fields(comparison))
        return
    for line in answer(comparison):
        say(line)
    say()
    show_table(("Arm", "Passes (95%)", "Tasks", "Trials", "Cost a trial"), list(map(_row, comparison.scores)))


def _trials(place: Path) -> list[Trial]:
    """The trials in a matrix's folder or, for a repository, those of every task that was mined from it."""
    if (place / "matrix.json").is_file():
        matrix = Matrix.open(place)
        matrix.read_trials()
        return [result for result in map(matrix.result, matrix.plan.slots()) if result]
    evidence = evidence_of(find_project(str(place)))
    if not evidence:
        raise UmpireError(
            f"No trial has been run on tasks from {place.resolve()}. "
            "Make some with `umpire bench mine`, then `umpire bench run` them. Or name a matrix's folder."
        )
    return latest_only(list(evidence.trials.values()))


def _row(score: Score) -> list[str]:
    low, high = score.interval
    passes = f"{score.rate:.0%} ({low * 100:.0f}-{high * 100:.0f})"
    return [score.arm, passes, str(len(score.by_task)), str(score.trials), dollars(score.cost_usd)]


def _fields(comparison: Comparison) -> dict[str, Any]:
    leads, closest = {lead.over: lead for lead in comparison.leads}, comparison.closest
    more_tasks = closest.more_tasks if closest else None

    def arm_fields(score: Score) -> dict[str, Any]:
        lead = leads.get(score.arm)
        return {
            "arm": score.arm,
            "pass_rate": score.rate,
            "interval": score.interval,
            "tasks": len(score.by_task),
            "trials": score.trials,
            "cost_per_trial_usd": score.cost_usd,
            "behind": lead and {"by": lead.size, "interval": lead.interval(), "tasks": len(lead.differences)},
        }

    return {
        "best": comparison.best.arm,
        "cheapest": comparison.cheapest and comparison.cheapest.arm,
        "sure": bool(closest and closest.is_sure),
        "more_trials": None if more_tasks is None else 2 * more_tasks,
        "arms": list(map(arm_fields, comparison.scores)),
        "answer": answer(comparison),
    }
