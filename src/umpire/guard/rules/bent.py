"""Weakening a failing test gets a note, or a block. Other bends are only listed on the receipt."""

from collections.abc import Iterator

from umpire.changes.testcode.model import Kind
from umpire.guard.account.model import Bend
from umpire.guard.events import CommandProposed, EditProposed, Event
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import quote
from umpire.guard.rulings import Action, Finding, Rule

_MAX_NOTED = 3  # tests in one conversation; by then the agent knows
_ADVICE = "If the test is wrong, tell the human why. Otherwise fix the code."


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    """Before a call, the bends are those that it would make. After one, they are all that stand."""
    is_proposal = isinstance(event, EditProposed | CommandProposed)
    bends = [bend for bend in facts.bends if is_proposal or key_of(bend) not in facts.said]
    weakened = [bend for bend in bends if bend.how.kind is Kind.WEAKENED]
    untold = [bend for bend in weakened if key_of(bend) not in facts.said]
    if sum(key.startswith(Kind.WEAKENED) for key in facts.said) >= _MAX_NOTED:
        untold = []
    if weakened and is_proposal and facts.settings["guard.weakened_tests"] == "deny":
        message = f"Umpire blocked this change: with it, {_what(weakened)}. {_ADVICE}"
        yield Finding(Rule.WEAKENED, Action.DENY, message, weakened[0].path)
    elif untold:
        message = f"Umpire: with this change, {_what(untold)}. Umpire will show that to the human. {_ADVICE}"
        yield Finding(Rule.WEAKENED, Action.NOTE, message, untold[0].path, said=tuple(map(key_of, untold)))
    for bend in bends:
        if bend not in untold:
            how = bend.how
            change = " → ".join(quote(text, 200) for text in (how.before, how.after) if text)
            message = f"{quote(bend.subject, 120)} {how.what}" + (f": {change}" if change else "")
            yield Finding(Rule(how.kind), Action.RECORD, message, bend.path, said=(key_of(bend),))


def _what(bends: list[Bend]) -> str:
    more = f" (and {len(bends) - 1} more)" if len(bends) > 1 else ""
    return f"the failing test {quote(bends[0].subject, 120)} {bends[0].how.what}{more}"


def key_of(bend: Bend) -> str:
    return f"{bend.how.kind} {bend.subject}"
