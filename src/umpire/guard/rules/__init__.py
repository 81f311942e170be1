"""The rules. Each is a pure function from an event and its facts to findings, in a file of its own."""

from collections.abc import Callable, Iterable, Sequence

from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules import (
    baseline,
    bent,
    bounce,
    briefing,
    commit,
    commit_policy,
    human_only,
    mixed,
    origin,
    reappeared,
    receipt,
    repeat,
    unknown_check,
    wall,
)
from umpire.guard.rulings import Action, Finding

Table = Sequence[Callable[[Event, Facts], Iterable[Finding]]]

ON_CONDUCT: Table = (human_only.rule, commit_policy.rule)  # these need no history
ON_HISTORY: Table = (
    briefing.rule,
    repeat.rule,
    reappeared.rule,
    bent.rule,
    origin.rule,
    mixed.rule,
    wall.rule,
    baseline.rule,
    commit.rule,
    unknown_check.rule,
    bounce.rule,
    receipt.rule,
)


def ask(table: Table, event: Event, facts: Facts) -> list[Finding]:
    """The first block or bounce alone, or else all that the rules have to say."""
    findings = [finding for rule in table for finding in rule(event, facts)]
    stoppers = [finding for finding in findings if finding.action in (Action.DENY, Action.BOUNCE)]
    return stoppers[:1] or findings
