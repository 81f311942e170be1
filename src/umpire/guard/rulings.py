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
    ORIGIN = "origin"
    BASELINE = "baseline"
    COMMIT = "commit"
    WEAKENED = "weakened"
    EXPECTATION = "expectation"
    SUPPRESSED = "suppressed"
    BOUNCE = "bounce"
    RECEIPT = "receipt"
    UNKNOWN_CHECK = "unknown-check"


class Action(StrEnum):
    DENY = "deny"
    NOTE = "note"  # the call goes ahead, and the model is told
    BOUNCE = "bounce"  # the agent is sent back to work
    BRIEF = "brief"  # context for the model, which the ledger does not store
    RECORD = "record"  # nobody is told now, and the receipt shows it
    TELL = "tell"  # the person is told, and the model is not


@dataclass(frozen=True)
class Finding:
    rule: Rule
    action: Action
    message: str
    path: str = ""
    change: str = ""  # the dead end that it is about
    once: str = ""  # the id under which it is stored, if it must not be said twice
    said: tuple[str, ...] = ()  # keys that keep a rule from saying this again in the same conversation


@dataclass(eq=False)
class Ruling:
    """If `denied`, do not make the call, or at a turn's end go on working. Either way a `message` is for the model."""

    denied: bool = False
    message: str = ""
    notice: str = ""  # for the person, such as the receipt


def answer(findings: list[Finding], *, may_deny: bool) -> Ruling:
    if not findings:
        return Ruling()
    for finding in findings:
        if finding.action is Action.DENY and may_deny:
            return Ruling(True, finding.message)
        if finding.action is Action.DENY:
            return Ruling(False, f"Umpire is in warn mode and let this through. It would have said:\n{finding.message}")

    def text(*actions: Action) -> str:
        return "\n".join(finding.message for finding in findings if finding.action in actions)

    return Ruling(bool(text(Action.BOUNCE)), text(Action.BOUNCE, Action.NOTE, Action.BRIEF), text(Action.TELL))
