"""Which arm is best on a repository's tasks, in a few sentences."""

from collections.abc import Iterable

from umpire.evidence.comparison import Comparison, Lead, compare
from umpire.evidence.trial import Trial
from umpire.system.text import count, dollars


def compare_arms(trials: Iterable[Trial]) -> Comparison | None:
    return compare((_name(trial), trial) for trial in trials)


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
    settled = [other.over for other in comparison.leads if other.is_sure]
    if settled and not lead.is_sure:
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
    trials = count(2 * lead.more_tasks, "more trial")
    tasks = count(lead.more_tasks, "more shared task")
    return [f"Not sure: it leads {lead.over} by {gap}.", f"About {trials} would settle it: both arms on {tasks}."]


def _name(trial: Trial) -> str:
    name = trial.arm or f"{trial.harness}:{trial.model}"
    return f"{name},reasoning={trial.reasoning}" if trial.reasoning else name
