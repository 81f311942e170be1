"""Patterns for paths and for commands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from itertools import islice

_MOST_ALTERNATIVES = 256


def path_matches(pattern: str, path: str) -> bool:
    """As in .gitignore: `*` stays in one folder, `**` crosses them, and a pattern with no slash is for any depth."""
    names = path.split("/")
    return any(_match(parts, names) for parts in _parsed(pattern))


def path_matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a path matches any pattern. It is fast on many paths: one regex covers all bare names."""
    parsed = [parts for pattern in patterns for parts in _parsed(pattern)]
    bare = {parts[1] for parts in parsed if len(parts) == 2 and parts[0] == "**" and parts[1] != "**"}
    others = [parts for parts in parsed if parts != ["**", parts[-1]] or parts[-1] not in bare]
    names = re.compile("|".join(map(translate, bare)) or "(?!)")

    def matches(path: str) -> bool:
        steps = path.split("/")
        return steps[-1] in bare or bool(names.match(steps[-1])) or any(_match(parts, steps) for parts in others)

    return matches


def text_matches(pattern: str, text: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(text, re.sub(r"[?[]", r"[\g<0>]", pattern))


@lru_cache(maxsize=256)
def _parsed(pattern: str) -> list[list[str]]:
    found = []
    for alternative in islice(_alternatives(pattern), _MOST_ALTERNATIVES):
        if "/" not in alternative.rstrip("/"):
            alternative = f"**/{alternative}"
        if alternative.endswith("/"):
            alternative += "**"
        found.append(alternative.removeprefix("./").split("/"))
    return found


def _alternatives(pattern: str) -> Iterator[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        yield pattern
        return
    for choice in braces[1].split(","):
        yield from _alternatives(pattern[: braces.start()] + choice + pattern[braces.end() :])


def _match(parts: list[str], names: list[str]) -> bool:
    """A name such as `[id]` also matches itself."""
    reached = {0}  # how many names the parts so far can account for
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {
                at + 1 for at in reached if at < len(names) and (part == names[at] or fnmatchcase(names[at], part))
            }
        if not reached:
            return False
    return len(names) in reached
