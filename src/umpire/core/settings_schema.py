"""Every setting: its default, its valid values, and what an untrusted project may do with it."""

from __future__ import annotations

from umpire.core.errors import UmpireError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class Option:
    """`strictness` orders the values; an untrusted project may only move up it. Without one, it needs trust."""

    def __init__(
        self,
        default: Any,
        expected: str,
        valid: Callable[[Any], bool],
        strictness: Callable[[Any], float] | None,
        about: str,
    ) -> None:
        self.default, self.expected, self.valid, self.strictness, self.about = (
            default,
            expected,
            valid,
            strictness,
            about,
        )


def _choice(default: str, loose: str, strict: str, about: str) -> Option:
    order = (loose, strict)
    return Option(default, f'"{loose}" or "{strict}"', lambda value: value in order, order.index, about)


def _are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) and each.strip() for each in value)


def _are_patterns(value: Any) -> bool:
    import re

    try:
        return _are_texts(value) and all(map(re.compile, value))
    except (re.error, RecursionError, OverflowError):
        return False


def _patterns(about: str) -> Option:
    return Option([], "a list of valid regular expressions", _are_patterns, len, about)


def _number(default: float, expected: str, valid: Callable[[float], bool], about: str) -> Option:
    """No value is looser than another, so a project may set any."""
    return Option(default, expected, lambda value: type(value) in (int, float) and valid(value), lambda _: 0, about)


OPTIONS = {
    "guard.mode": _choice("block", "warn", "block", "`warn` never denies, and records what it would have denied."),
    "guard.min_failures": Option(
        1,
        "a whole number from 1",
        lambda value: type(value) is int and value >= 1,
        lambda value: -value,
        "How often a change must have failed before it is denied.",
    ),
    "guard.similarity": Option(
        0.9,
        "a number above 0 and at most 1",
        lambda value: type(value) in (int, float) and 0 < value <= 1,
        lambda value: -value,
        "How alike a change must be to a dead end to get a note.",
    ),
    "guard.strict": Option(
        False,
        "true or false",
        lambda value: type(value) is bool,
        int,
        "Also deny a dead end in changed surroundings, or with other literals.",
    ),
    "guard.checks": Option(
        [], 'a list of commands, such as ["./ci.sh"]', _are_texts, None, "More commands that count as checks."
    ),
    "policy.conversation_links": _choice("deny", "allow", "deny", "Links to an agent conversation in history."),
    "policy.co_authors": _choice("allow", "allow", "deny", "Co-author lines in history."),
    "policy.publishing": _choice("allow", "allow", "deny", "Tools and commands that publish off the machine."),
    "policy.messages": _patterns("Patterns to deny in commit, tag, pull request, issue and release text."),
    "policy.files": _patterns("Patterns to deny in the paths of new files."),
    "policy.branches": _patterns("Patterns to deny in branch names."),
    "policy.content": _patterns("Patterns to deny in newly written content."),
    "route.arms": Option([], 'a list of arms, such as ["codex:default"]', _are_texts, None, "The arms to pick from."),
    "route.shared_credentials": Option(
        [],
        'a list of groups, such as [["claude-code", "opencode:anthropic"]]',
        lambda value: isinstance(value, list) and all(map(_are_texts, value)),
        None,
        "Harnesses, providers or arms that use one credential.",
    ),
    "route.floor": _number(0.25, "a number from 0 and below 1", lambda n: 0 <= n < 1, "The highest floor grade."),
    "route.streak": _number(
        3, "a whole number from 0", lambda n: type(n) is int and n >= 0, "How many floors in a row are skipped."
    ),
    "route.penalty_grade": _number(0.0, "a number from 0 to 1", lambda n: 0 <= n <= 1, "The grade of a penalty."),
    "route.decay": _number(
        0.998, "a number above 0 and at most 1", lambda n: 0 < n <= 1, "The weight that grades keep at each update."
    ),
    "route.cost_weight": _number(
        0.0, "a number from 0 to 1000", lambda n: 0 <= n <= 1000, "How much grade one dollar a run is worth."
    ),
}


def full_name(key: str) -> str:
    """`mode` is short for `guard.mode`."""
    for name in (key, f"guard.{key}"):
        if name in OPTIONS:
            return name
    from difflib import get_close_matches

    short = {name.partition(".")[2]: name for name in OPTIONS}
    close = get_close_matches(key.rpartition(".")[2], short, 1)
    hint = f"Did you mean `{short[close[0]]}`?" if close else "`umpire config get` lists them all."
    raise UmpireError(f"`{key}` is not a setting. {hint}")


def validate(name: str, value: object) -> None:
    if not OPTIONS[name].valid(value):
        shown = f'"{value}"' if isinstance(value, str) else str(value).lower() if type(value) is bool else str(value)
        raise UmpireError(f"`{name}` must be {OPTIONS[name].expected}, not {shown[:80]}.")
