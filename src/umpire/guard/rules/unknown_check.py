"""When a project's own script has failed twice and is not a known check, the person is told once how to add it."""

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
        f"`{command}` has failed twice, but Umpire does not know it as a check. If it is one, run: "
        f"umpire config set checks {shlex.quote(command)}"
    )
