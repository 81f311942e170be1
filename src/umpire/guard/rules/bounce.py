"""An agent that closes its turn with a false claim about a test that it broke is sent back to work, once."""

from collections.abc import Iterator

from umpire.guard.account.claims import overclaimed
from umpire.guard.events import Event, TurnEnded
from umpire.guard.facts import Facts
from umpire.guard.rules.wording import files, tests
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.text import ago

OPENING = "Umpire: your last message does not match the checks."


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    account, settings = facts.account, facts.settings
    if not isinstance(event, TurnEnded) or account is None or account.is_checking:
        return
    this_turn = f"bounce in turn {facts.turn}"
    if settings["guard.mode"] != "block" or not settings["guard.bounce"] or this_turn in facts.said:
        return
    agent = event.actor.agent  # a subagent answers only for the checks that it ran
    blames = [blame for blame in overclaimed(event.message, account.failures) if not agent or blame.agent == agent]
    untold = {f"bounce {blame.key}": blame for blame in blames if f"bounce {blame.key}" not in facts.said}
    if not untold:
        return
    blames = list(untold.values())
    first = blames[0]
    when = ago(event.at - (first.evidence_at or event.at))
    message = (
        f"{OPENING} {tests(blames)} failed on the files as they stand. "
        f"The failure is new: {'it' if len(blames) == 1 else 'they'} {first.passed} {when}, before this conversation "
        f"changed {files(first.files)}. Fix it, or tell the human that it fails."
    )
    yield Finding(Rule.BOUNCE, Action.BOUNCE, message, said=(this_turn, *untold))
