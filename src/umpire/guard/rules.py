"""The decision itself: deny, or only note. Pure."""

from __future__ import annotations

from umpire.changes.part import LITERALS, NEAR, RENAMED, SAME, SOME

_RESEMBLANCES = {LITERALS: "literals", RENAMED: "renamed", NEAR: "near", SOME: "part"}
STUBBORN = 3  # surroundings in which one change has failed with one error


class Facts:
    """What is known about an edit and one earlier attempt."""

    def __init__(self, relation: int, failures: int) -> None:
        self.relation = relation
        self.failures = failures  # how often the change has failed; 0 if its results were only mixed
        self.reverts = False  # the edit takes back a later experiment on code that was committed or newly written
        self.other_tests = False  # the agent is working on failing tests that the change has not been tried against
        self.surroundings_changed = False
        self.stubborn = False  # it failed alike in several surroundings, with today's tests, dependencies and error


def rule_for(facts: Facts, *, min_failures: int, strict: bool) -> tuple[bool, str]:
    """Whether to deny, and the name of the rule that says so."""
    proven = facts.failures >= min_failures and not facts.reverts
    if facts.relation != SAME:
        return proven and strict and facts.relation == LITERALS, _RESEMBLANCES[facts.relation]
    if not proven:
        return False, "revert" if facts.reverts else "unproven" if facts.failures else "mixed"
    if facts.other_tests:
        return False, "other-tests"
    if not facts.surroundings_changed:
        return True, "repeat"
    return (True, "stubborn") if facts.stubborn else (strict, "surroundings")
