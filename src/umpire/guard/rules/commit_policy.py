"""The commit policy: what an agent may write into history, and whether it may publish."""

from collections.abc import Iterator

from umpire.guard.conduct.history_text import branches
from umpire.guard.conduct.policy import Policy, forbidden, publishing_command, quoted, violations
from umpire.guard.events import Event, ToolProposed
from umpire.guard.facts import Change, Facts
from umpire.guard.rulings import Action, Finding, Rule

_BLOCKED = "Umpire's commit policy blocked"
_MAX_SHOWN = 5


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    policy = Policy.from_settings(facts.settings)
    for message in [*_on_publishing(event, facts, policy), *_on_history(facts, policy)]:
        yield Finding(Rule.POLICY, Action.DENY, message)
    for path, change in facts.changes.items():
        for message in _on_file(path, change, policy):
            yield Finding(Rule.POLICY, Action.DENY, message, path)


def _on_publishing(event: Event, facts: Facts, policy: Policy) -> Iterator[str]:
    if policy.publishing:
        return
    publishers = [f"`{name}`" for name in map(publishing_command, facts.commands) if name]
    if isinstance(event, ToolProposed) and event.publishes:
        publishers.append(f"the {event.tool} tool")
    for publisher in publishers:
        yield (
            f'Umpire blocked {publisher}: it publishes outside this machine, and policy.publishing is "deny". '
            "Keep the result in a local file, and ask the human to publish it."
        )


def _on_history(facts: Facts, policy: Policy) -> Iterator[str]:
    for message in facts.commit_messages:
        if found := violations(message, policy):
            yield f"{_BLOCKED} this call, so none of it ran. Run it again without {_listed(found)} in the message."
    for command in facts.commands if policy.branches else ():
        for branch in branches(command):
            if found := forbidden(branch, policy.branches, "branches"):
                yield f"{_BLOCKED} the branch name {quoted(branch)}. Choose one without {found[0]}."


def _on_file(path: str, change: Change, policy: Policy) -> Iterator[str]:
    """A new file's name, and the text that a change adds."""
    if change.after is None:
        return
    in_name = forbidden(path, policy.files, "files") if change.before is None else []
    if in_name:
        yield f"{_BLOCKED} the file name {quoted(path)}. Choose one without {in_name[0]}."
    if found := forbidden(change.after, policy.content, "content", already=change.before or ""):
        yield f"{_BLOCKED} this change to {quoted(path)}. Make it again without {_listed(found)}."


def _listed(found: list[str]) -> str:
    rest = len(found) - _MAX_SHOWN
    return " and ".join(found[:_MAX_SHOWN]) + (f" and {rest} more like them" if rest > 0 else "")
