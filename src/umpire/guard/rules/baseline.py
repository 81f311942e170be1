"""An agent that stashes its work to test the old code is told, once, of a safer way."""

from collections.abc import Iterator

from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rulings import Action, Finding, Rule

_MESSAGE = (
    "Umpire: to learn whether a check failed before your changes, `umpire baseline -- COMMAND` runs it on the files "
    "as they were, and leaves the working tree and the stash alone."
)


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    if facts.stashes_to_test and Rule.BASELINE not in facts.said:
        yield Finding(Rule.BASELINE, Action.NOTE, _MESSAGE, said=(Rule.BASELINE,))
