"""When three different fixes have failed on one test or error, the agent is asked to question its diagnosis."""

from collections.abc import Iterator

from umpire.guard.events import Event
from umpire.guard.facts import Facts, Outcome
from umpire.guard.rules.wording import LABEL, imported_from, quote, where
from umpire.guard.rulings import Action, Finding, Rule
from umpire.guard.store.records import Attempt
from umpire.system.text import ago, count

FIXES_PER_WALL = 3


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    """Said at 3, 6, 9... fixes."""
    for outcome in facts.outcomes:
        attempt = outcome.attempt
        fixes = _failed_fixes(outcome)
        if attempt.is_dead_end and len(fixes) % FIXES_PER_WALL == 0:
            yield Finding(
                Rule.WALL, Action.NOTE, _message(fixes, outcome, event.at), attempt.parts[0].path, attempt.change
            )


def _failed_fixes(outcome: Outcome) -> list[Attempt]:
    unresolved = [fix for fix in outcome.earlier_fixes if fix.is_dead_end and not (fix.retired_at or fix.solved_at)]
    by_change = {fix.change: fix for fix in [*unresolved, outcome.attempt]}
    return list(by_change.values())


def _message(fixes: list[Attempt], outcome: Outcome, now: float) -> str:
    places = list(dict.fromkeys(map(where, fixes)))
    is_one_error = len({fix.signature for fix in fixes}) == 1
    how = "with the same error" if is_one_error else f"on {quote(outcome.test, 120)}. The latest error"
    message = (
        f"Umpire: {count(len(fixes), 'different fix')} (to {'; '.join(places[:4])}){imported_from(fixes)} "
        f"have now failed {how} ({LABEL}): {quote(outcome.attempt.error, 300)}\n"
        "The diagnosis is probably wrong. Before the next edit, write down two or three root-cause "
        "hypotheses, and how you would tell them apart."
    )
    if outcome.best:
        result = f"{outcome.best.failing} failing" if outcome.best.failing else "all passing"
        before = ", before these fixes" if outcome.best.at < fixes[0].at else ""
        message += (
            f" This check had its best result {ago(now - outcome.best.at)}{before}, with {result}; "
            "`umpire rewind` shows how to restore the files from then."
        )
    return message
