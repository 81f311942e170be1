"""A change that fixed some tests and broke others is pointed out, since the totals may hide it."""

from collections.abc import Iterator, Sequence

from umpire.changes.testcode.model import Kind
from umpire.checks.model import Failure
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import quote
from umpire.guard.rulings import Action, Finding, Rule
from umpire.guard.store.records import Verdict


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    weakened = {bend.subject for bend in facts.bends if bend.how.kind is Kind.WEAKENED}
    for outcome in facts.outcomes:
        attempt = outcome.attempt
        fixed = [failure for failure in outcome.gone if failure.test not in weakened]
        if outcome.gone and not fixed:
            continue
        gone, new = _names(fixed), _names(outcome.new)
        if attempt.change and attempt.verdict is Verdict.MIXED and new:
            better = f"Some failures are gone ({gone})" if gone else "Some failures are gone or have changed"
            message = f"Umpire: a mixed result. {better}, and others are new ({new})."
            yield Finding(Rule.MIXED, Action.NOTE, message, attempt.parts[0].path, attempt.change)


def _names(failures: Sequence[Failure]) -> str:
    """Names only tests. A linter's complaints come and go as they are fixed, and the agent can see that."""
    names = [failure.test for failure in failures if failure.test][:3]
    return quote(", ".join(names), 200) if names else ""
