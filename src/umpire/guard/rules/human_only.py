"""An agent may not unblock itself, or change the guard's records, settings or hooks."""

from collections.abc import Iterator

from umpire.guard.conduct.protect import Offence
from umpire.guard.events import Event
from umpire.guard.facts import Facts
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.text import flatten

_ASK = "If you think that it is needed, say why and ask the human to do it."
_THE_HUMAN_S = f"the guard's records, settings and hooks are the human's. {_ASK}"
_MESSAGES = {
    Offence.COMMAND: "Umpire refused `umpire {detail}`: only a person may run it, in their own terminal. " + _ASK,
    Offence.CHANGE: "Umpire refused changing {path}: " + _THE_HUMAN_S,
    Offence.REMOVAL: "Umpire refused removing {path}: " + _THE_HUMAN_S,
    Offence.SWITCH: "Umpire refused setting {detail} in {path}: that switches the guard off. " + _ASK,
    Offence.HOOKS: "Umpire refused this change to {path}: it removes, alters or breaks Umpire's hook entries. "
    "The rest of that file is yours to edit. " + _ASK,
    Offence.GIT_CLEAN: "Umpire refused this `git clean`: it would take the guard's {path}. "
    "Add `{detail}` and run it again, or ask the human.",
    Offence.GIT_STASH: "Umpire refused this `git stash`: it would take the guard's {path}. "
    "Use `--include-untracked` in place of `--all`, or ask the human.",
}


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    if trespass := facts.trespass:
        message = _MESSAGES[trespass.offence].format(path=flatten(trespass.path, 200), detail=trespass.detail)
        path = next((name for name in facts.changes if trespass.path.endswith("/" + name)), "")
        yield Finding(Rule.HUMAN_ONLY, Action.DENY, message, path)
