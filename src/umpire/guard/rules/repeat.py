"""An edit that repeats a dead end is blocked, and one that comes close gets a note."""

import shlex
from collections.abc import Iterator

from umpire.changes.syntax.part import Relation
from umpire.guard.events import Event
from umpire.guard.facts import Facts, Match
from umpire.guard.rules.wording import LABEL, failed_fix, note_on, quote, recorder, where
from umpire.guard.rulings import Action, Finding, Rule
from umpire.system.text import ago, flatten

_RESEMBLANCES = {
    Relation.LITERALS: Rule.LITERALS,
    Relation.RENAMED: Rule.RENAMED,
    Relation.NEAR: Rule.NEAR,
    Relation.SOME: Rule.PART,
}
_BLOCKS = {
    Rule.REPEAT: "it repeats {fix}, and nothing that the failure depends on has changed since",
    Rule.STUBBORN: "it repeats {fix}, with the same error in three different versions of the code around it",
    Rule.SURROUNDINGS: "it repeats {fix}. Since then {changed}, but strict mode blocks it anyway",
    Rule.LITERALS: "it differs only in its literal values from {fix}, and strict mode blocks that",
}
_NOTES = {
    Rule.SURROUNDINGS: "this edit repeats {fix}. Since then {changed}, so the result may differ",
    Rule.UNPROVEN: "this edit repeats {fix}",
    Rule.OTHER_TESTS: "this edit repeats {fix}. That was in other tests, not the ones that you last saw fail",
    Rule.REVERT: "this edit goes back to {fix}",
    Rule.MIXED: "this edit repeats a change to {where} that fixed some tests and broke others {when}",
    Rule.LITERALS: "this edit differs only in its literal values from {fix}. If you mean to try a new value, go on",
    Rule.RENAMED: "this edit differs only in its names from {fix}",
    Rule.NEAR: "this edit is very close to {fix}",
    Rule.PART: "this edit repeats part of {fix}",
}


def rule(event: Event, facts: Facts) -> Iterator[Finding]:
    """A block, or else at most one note."""
    settings = facts.settings
    notes = []
    for match in facts.matches:
        action, name = decide(match, min_failures=settings["guard.min_failures"], strict=settings["guard.strict"])
        if action is Action.DENY:
            yield Finding(name, action, _block_message(name, match, event), match.path, match.attempt.change)
            return
        if not match.noted and not _is_ordinary_revision(match):
            message = note_on(match.attempt, _filled(_NOTES[name], match, event), event.actor)
            notes.append(Finding(name, action, message, match.path, match.attempt.change, match.note_id))
    yield from notes[:1]


def decide(match: Match, *, min_failures: int, strict: bool) -> tuple[Action, Rule]:
    if match.relation is not Relation.SAME:
        proven = match.failures >= min_failures and not match.reverts
        denied = strict and proven and match.relation is Relation.LITERALS
        return Action.DENY if denied else Action.NOTE, _RESEMBLANCES[match.relation]
    if match.reverts:
        return Action.NOTE, Rule.REVERT
    if match.failures == 0:
        return Action.NOTE, Rule.MIXED
    if match.failures < min_failures:
        return Action.NOTE, Rule.UNPROVEN
    if match.other_tests:
        return Action.NOTE, Rule.OTHER_TESTS
    if not match.changed:
        return Action.DENY, Rule.REPEAT
    if match.stubborn:
        return Action.DENY, Rule.STUBBORN
    return Action.DENY if strict else Action.NOTE, Rule.SURROUNDINGS


def _is_ordinary_revision(match: Match) -> bool:
    """An edit that revises a failed draft is bound to resemble it. Only a new value in a single line gets a note."""
    statements = sum(len(part.added) for part in match.attempt.parts)
    return match.amends and not (match.relation is Relation.LITERALS and statements == 1)


def _block_message(name: Rule, match: Match, event: Event) -> str:
    attempt = match.attempt
    unblock = f"umpire unblock {shlex.quote(flatten(match.path, 200))} {attempt.change[:8]}"
    return (
        f"Umpire blocked this change: {_filled(_BLOCKS[name], match, event)}.\n"
        f"Original error ({LABEL}): {quote(attempt.error, 400)}\n"
        f"Recorded by {recorder(attempt, event.actor)}, running {quote(attempt.command, 120)}.\n"
        "Ways forward:\n"
        "- Look for another diagnosis. The same change will fail the same way.\n"
        "- If this is one part of a larger fix, make the other parts first.\n"
        f"- If that failure had another cause, ask the human to run: {unblock}"
    )


def _filled(template: str, match: Match, event: Event) -> str:
    return template.format(
        fix=failed_fix(match, event.at),
        where=where(match.attempt),
        when=ago(event.at - match.attempt.at),
        changed=flatten(match.changed, 160),
    )
