"""Committing or pushing files on which a test has newly failed gets one note. It is never blocked."""

from collections.abc import Iterator

from umpire.guard.account.model import Origin
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import files, tests
from umpire.guard.rulings import Action, Finding, Rule


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    new = [blame for blame in facts.committed if blame.origin is Origin.NEW and blame.is_current]
    untold = {f"commit {blame.key}": blame for blame in new if f"commit {blame.key}" not in facts.said}
    if untold:
        blames = list(untold.values())
        message = (
            f"Umpire: the files that you are committing or pushing have a new failure: {tests(blames)} "
            f"{blames[0].passed} before {files(blames[0].files)} changed, and failed in the last run."
        )
        yield Finding(Rule.COMMIT, Action.NOTE, message, said=tuple(untold))
