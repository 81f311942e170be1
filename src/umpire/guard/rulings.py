"""What the rules find, and the answer that their findings add up to."""

from dataclasses import dataclass
from enum import StrEnum


class Rule(StrEnum):
    """The names under which findings are stored and reported."""

    HUMAN_ONLY = "human-only"
    POLICY = "policy"
    REPEAT = "repeat"
    STUBBORN = "stubborn"
    SURROUNDINGS = "surroundings"
    LITERALS = "literals"
    RENAMED = "renamed"
    NEAR = "near"
    PART = "part"
    UNPROVEN = "unproven"
    MIXED = "mixed"
    REVERT = "revert"
    OTHER_TESTS = "other-tests"
    REAPPEARED = "reappeared"
    WALL = "wall"
    BRIEFING = "briefing"


class Action(StrEnum):
    DENY = "deny"
    NOTE = "note"  # the call goes ahead, and the model is told
    BRIEF = "brief"  # context for the model, which is not kept for audit


@dataclass(frozen=True)
class Finding:
    rule: Rule
    action: Action
    message: str
    path: str = ""
    change: str = ""  # the dead end that it is about
    once: str = ""  # the id under which it is stored, if it must not be said twice


@dataclass(eq=False)
class Ruling:
    """If `denied`, do not make the call. Show a `message` to the model, if there is one, either way."""

    denied: bool = False
    message: str = ""


def answer(findings: list[Finding], *, may_deny: bool) -> Ruling:
    for finding in findings:
        if finding.action is Action.DENY and may_deny:
            return Ruling(True, finding.message)
        if finding.action is Action.DENY:
            return Ruling(False, f"Umpire is in warn mode and let this through. It would have said:\n{finding.message}")
    return Ruling(False, "\n".join(finding.message for finding in findings))
