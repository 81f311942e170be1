"""An agent may not unblock itself, or change the guard's records, settings or hooks."""

from collections.abc import Iterator

from umpire.guard.conduct.protect import Offence
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.text import flatten

_ASK = "If you think that it is needed, say why and ask the human to do it."
_HUMAN_ONLY = f"only the human may change Umpire's records, settings and hooks. {_ASK}"
_MESSAGES = {
    Offence.COMMAND: "Umpire blocked `umpire {detail}`: only the human may run it, in their own terminal. " + _ASK,
    Offence.CHANGE: "Umpire blocked this change to {path}: " + _HUMAN_ONLY,
    Offence.REMOVAL: "Umpire blocked removing {path}: " + _HUMAN_ONLY,
    Offence.SWITCH: "Umpire blocked setting {detail} in {path}: that would switch Umpire's hooks off. " + _ASK,
    Offence.HOOKS: "Umpire blocked this change to {path}: it removes, alters or breaks Umpire's hook entries. "
    "You may edit the rest of that file. " + _ASK,
    Offence.GIT_CLEAN: "Umpire blocked this `git clean`: it would delete {path}, which Umpire needs. "
    "Add `{detail}` and run it again, or ask the human.",
    Offence.GIT_STASH: "Umpire blocked this `git stash`: it would stash {path}, which Umpire needs. "
    "Use `--include-untracked` in place of `--all`, or ask the human.",
}


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    if trespass := facts.trespass:
        message = _MESSAGES[trespass.offence].format(path=flatten(trespass.path, 200), detail=trespass.detail)
        path = next((name for name in facts.changes if trespass.path.endswith("/" + name)), "")
        yield Finding(Rule.HUMAN_ONLY, Action.DENY, message, path)
