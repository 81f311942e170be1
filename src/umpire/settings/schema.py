"""Every setting: its default, its valid values, and what an untrusted project may do with it.

The guard's are here. Those of runs, workflows and the agent are in their own modules, which build on this one.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from umpire.system.errors import UmpireError
from umpire.system.redact import redact


@dataclass(eq=False)
class Option:
    """`strictness` orders the values; an untrusted project may only move up it. Without one, it needs trust."""

    default: Any
    expected: str
    valid: Callable[[Any], bool]
    strictness: Callable[[Any], float] | None
    about: str
    private: bool = False  # its value may hold a secret
    personal: bool = False  # no project can set it

    def check(self, name: str, value: Any) -> None:
        if self.valid(value):
            return
        shown = f'"{value}"' if isinstance(value, str) else str(value).lower() if type(value) is bool else str(value)
        raise UmpireError(
            f"`{name}` must be {self.expected}" + ("." if self.private else f", not {redact(shown)[:80]}.")
        )


def choice(default: str, loose: str, strict: str, about: str) -> Option:
    order = (loose, strict)
    return Option(default, f'"{loose}" or "{strict}"', lambda value: value in order, order.index, about)


def are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) and each.strip() for each in value)


def texts(expected: str, about: str) -> Option:
    return Option([], expected, are_texts, None, about)


def _are_patterns(value: Any) -> bool:
    try:
        return are_texts(value) and all(map(re.compile, value))
    except (re.error, RecursionError, OverflowError):
        return False


def _patterns(about: str) -> Option:
    return Option([], "a list of valid regular expressions", _are_patterns, len, about)


def number(default: float, expected: str, valid: Callable[[float], bool], about: str) -> Option:
    """No value is looser than another, so a project may set any."""
    return Option(default, expected, lambda value: type(value) in (int, float) and valid(value), lambda _: 0, about)


_RECEIPTS = ("off", "trouble", "always")
GUARD_OPTIONS = {
    "guard.mode": choice("block", "warn", "block", "`warn` never denies, and records what it would have denied."),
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
    "guard.weakened_tests": choice("note", "note", "deny", "An edit that skips, deletes or loosens a failing test."),
    "guard.bounce": Option(
        True,
        "true or false",
        lambda value: type(value) is bool,
        int,
        "Send an agent back, once, when it says that a test which it broke passes or was failing before.",
    ),
    "guard.receipt": Option(
        "trouble",
        '"off", "trouble" or "always"',
        lambda value: value in _RECEIPTS,
        _RECEIPTS.index,
        "When the person is shown the state of the work at the end of a turn.",
    ),
    "guard.checks": texts('a list of commands, such as ["./ci.sh"]', "More commands that count as checks."),
    "policy.conversation_links": choice("deny", "allow", "deny", "Links to an agent conversation in history."),
    "policy.co_authors": choice("allow", "allow", "deny", "Co-author lines in history."),
    "policy.publishing": choice("allow", "allow", "deny", "Tools and commands that publish off the machine."),
    "policy.messages": _patterns("Patterns to deny in commit, tag, pull request, issue and release text."),
    "policy.files": _patterns("Patterns to deny in the paths of new files."),
    "policy.branches": _patterns("Patterns to deny in branch names."),
    "policy.content": _patterns("Patterns to deny in newly written content."),
}


def options() -> dict[str, Option]:
    from umpire.settings import agent as settings_agent
    from umpire.settings import flow as settings_flow
    from umpire.settings import runs as settings_runs

    return GUARD_OPTIONS | settings_runs.OPTIONS | settings_flow.OPTIONS | settings_agent.OPTIONS


def option(name: str) -> Option:
    return GUARD_OPTIONS.get(name) or options()[name]


def full_name(key: str) -> str:
    """`mode` is short for `guard.mode`."""
    for name in (key, f"guard.{key}"):
        if name in GUARD_OPTIONS or name in options():
            return name
    short = {name.rpartition(".")[2]: name for name in reversed(options())}
    close = get_close_matches(key, options(), 1, 0.85) or [
        short[each] for each in get_close_matches(key.rpartition(".")[2], short, 1)
    ]
    hint = f"Did you mean `{close[0]}`?" if close else "`umpire config get` lists them all."
    raise UmpireError(f"`{key}` is not a setting. {hint}")


def validate(name: str, value: object) -> None:
    option(name).check(name, value)
