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
    """`strictness` ranks the values, and an untrusted project may only raise the rank. With none, all need trust."""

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
        if self.private:
            raise UmpireError(f"`{name}` must be {self.expected}.")
        raise UmpireError(f"`{name}` must be {self.expected}, not {redact(_as_typed(value))[:80]}.")


def _as_typed(value: object) -> str:
    if isinstance(value, str):
        return f'"{value}"'
    return str(value).lower() if isinstance(value, bool) else str(value)


def choice(default: str, loose: str, strict: str, about: str) -> Option:
    order = (loose, strict)
    return Option(default, f'"{loose}" or "{strict}"', lambda value: value in order, order.index, about)


def are_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) and item.strip() for item in value)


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
    "guard.mode": choice(
        "block", "warn", "block", "With `warn`, the guard blocks nothing, and records what it would have blocked."
    ),
    "guard.min_failures": Option(
        1,
        "a whole number from 1",
        lambda value: type(value) is int and value >= 1,
        lambda value: -value,
        "How many times a fix must have failed before the guard blocks it.",
    ),
    "guard.similarity": Option(
        0.9,
        "a number above 0 and at most 1",
        lambda value: type(value) in (int, float) and 0 < value <= 1,
        lambda value: -value,
        "How closely an edit must resemble a dead end for the agent to get a note. 1 means identical.",
    ),
    "guard.strict": Option(
        False,
        "true or false",
        lambda value: type(value) is bool,
        int,
        "Also block a dead end when the code around it has changed, or when only its literal values differ.",
    ),
    "guard.weakened_tests": choice(
        "note",
        "note",
        "deny",
        "Whether an edit that skips, deletes or loosens a failing test gets a note or is blocked.",
    ),
    "guard.bounce": Option(
        True,
        "true or false",
        lambda value: type(value) is bool,
        int,
        "If an agent breaks a test, and then claims that it passes or was already failing, send it back to work once.",
    ),
    "guard.receipt": Option(
        "trouble",
        '"off", "trouble" or "always"',
        lambda value: value in _RECEIPTS,
        _RECEIPTS.index,
        "When you see a summary of the work at a turn's end. "
        "`trouble` means failing checks, unchecked edits or bent tests.",
    ),
    "guard.checks": texts('a list of commands, such as ["./ci.sh"]', "More commands that count as checks."),
    "policy.conversation_links": choice(
        "deny", "allow", "deny", "Whether commits, tags, pull requests and the like may link to an agent conversation."
    ),
    "policy.co_authors": choice(
        "allow", "allow", "deny", "Whether commits, tags, pull requests and the like may have `Co-authored-by:` lines."
    ),
    "policy.publishing": choice(
        "allow", "allow", "deny", "Whether an agent may use tools and commands that publish outside this machine."
    ),
    "policy.messages": _patterns("Patterns to block in commit, tag, pull request, issue and release text."),
    "policy.files": _patterns("Patterns to block in the paths of new files."),
    "policy.branches": _patterns("Patterns to block in branch names."),
    "policy.content": _patterns("Patterns to block in newly written content."),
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
    closest = _closest_name(key)
    hint = f"Did you mean `{closest}`?" if closest else "`umpire config get` lists them all."
    raise UmpireError(f"`{key}` is not a setting. {hint}")


def _closest_name(key: str) -> str | None:
    if close := get_close_matches(key, options(), 1, 0.85):
        return close[0]
    by_last_part = {name.rpartition(".")[2]: name for name in reversed(options())}
    close = get_close_matches(key.rpartition(".")[2], by_last_part, 1)
    return by_last_part[close[0]] if close else None


def validate(name: str, value: object) -> None:
    option(name).check(name, value)
