"""A project's own script that has failed twice, and is no known check, earns the person one hint."""

import shlex
from collections.abc import Iterator

from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import inert
from umpire.guard.rulings import Action, Finding, Rule

FAILURES = 2


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    if facts.failed_script and facts.failed_script.times == FAILURES:
        yield Finding(Rule.UNKNOWN_CHECK, Action.TELL, f"Umpire: {hint(facts.failed_script.command)}")


def hint(command: str) -> str:
    command = inert(command, 120)
    return (
        f"`{command}` has failed twice, and is no check that Umpire knows. If it is one, add it to guard.checks: "
        f"umpire config set checks {shlex.quote(command)}"
    )
