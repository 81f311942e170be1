"""`bench report`: the answer of a repository's own benchmark, in a few lines."""

from pathlib import Path
from typing import Any

from umpire.bench.matrix import Matrix
from umpire.cli.output import say, show_json, show_table
from umpire.evidence.comparison import Comparison, Lead, Score, compare
from umpire.evidence.repositories import evidence_of
from umpire.evidence.summary import latest_only
from umpire.evidence.trial import Trial
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count, dollars


def report(place: Path, as_json: bool) -> None:
    trials = _trials(place)
    comparison = compare((_name(trial), trial) for trial in trials)
    if comparison is None:
        raise UmpireError(
            "No arm has an evaluated trial here; the controls do not count. Run `umpire bench run --arm …`."
        )
    repository = trials[-1].repository
    if as_json:
        show_json({"repository": repository} | _fields(comparison))
        return
    for line in answer(comparison):
        say(line)
    say()
    show_table(("Arm", "Passes (95%)", "Tasks", "Trials", "Cost a trial"), list(map(_row, comparison.scores)))


def answer(comparison: Comparison) -> list[str]:
    best, lead, cheapest = comparison.best, comparison.closest, comparison.cheapest
    if not any(score.rate for score in comparison.scores):
        return ["No arm has passed a task. Read some transcripts, and the tasks' instructions."]
    lines = [f"Best here: {best.arm}, which passes {best.rate:.0%} of {count(len(best.by_task), 'task')}."]
    if cheapest is None:
        lines.append("Cheapest at about that rate: not known, since no such arm has a known cost.")
    else:
        rate = "" if cheapest is best else f", and passes {cheapest.rate:.0%}"
        lines.append(
            f"Cheapest at about that rate: {cheapest.arm}, which costs {dollars(cheapest.cost_usd)} a trial{rate}."
        )
    if lead is None:
        return [*lines, "It is the only arm that has been tried."]
    if not lead.is_sure and (settled := [other.over for other in comparison.leads if other.is_sure]):
        lines.append(f"Sure: it leads {', '.join(settled)}.")
    return [*lines, *_sureness(lead)]


def _sureness(lead: Lead) -> list[str]:
    if not lead.differences:
        return [f"Not sure: {lead.over} has tried none of the same tasks. Run both on one set."]
    low, high = (f"{end * 100:+.0f}" for end in lead.interval())
    gap = f"{lead.size * 100:.0f} points on {count(len(lead.differences), 'shared task')} (95%: {low} to {high})"
    if lead.is_sure:
        return [f"Sure: it leads its closest rival, {lead.over}, by {gap}."]
    if lead.more_tasks is None:
        return [
            f"Not sure: it leads {lead.over} by {gap}.",
            "They look equal, so more trials may never settle it.",
        ]
    trials, tasks = count(2 * lead.more_tasks, "more trial"), count(lead.more_tasks, "more shared task")
    return [f"Not sure: it leads {lead.over} by {gap}.", f"About {trials} would settle it: both arms on {tasks}."]


def _trials(place: Path) -> list[Trial]:
    """Of a matrix's folder, or else all that were mined from the repository there."""
    if (place / "matrix.json").is_file():
        matrix = Matrix.open(place)
        matrix.read_trials()
        return [result for slot in matrix.plan.slots() if (result := matrix.result(slot))]
    if not (evidence := evidence_of(find_project(str(place)))):
        raise UmpireError(
            f"No trial has been run on tasks from {place.resolve()}. "
            "Make some with `umpire bench mine`, then `umpire bench run` them. Or name a matrix's folder."
        )
    return latest_only(list(evidence.trials.values()))


def _name(trial: Trial) -> str:
    name = trial.arm or f"{trial.harness}:{trial.model}"
    return f"{name},reasoning={trial.reasoning}" if trial.reasoning else name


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
