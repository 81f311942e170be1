"""A shell command that brought a dead end back is reported afterwards, since its effect was not known before."""

from collections.abc import Iterator

from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import failed_fix, note_on
from umpire.guard.rulings import Action, Finding, Rule


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    untold = [match for match in facts.reappeared if not match.noted]
    for match in untold[:1]:
        message = note_on(match.attempt, f"that command brought back {failed_fix(match, event.at)}", event.actor)
        yield Finding(Rule.REAPPEARED, Action.NOTE, message, match.path, match.attempt.change, match.note_id)
