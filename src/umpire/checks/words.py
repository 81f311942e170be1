"""Matchers for the words of a command."""

from __future__ import annotations

import re
from fnmatch import fnmatchcase

VERBOSITY = ("-v", "-vv", "-q", "--verbose", "--quiet", "--silent")
_NAME_PART = re.compile(r"[^\s:_./,-]+")


def glob(pattern: str, word: str) -> bool:
    """Whether the word fits a pattern in which `*` is any text, and nothing else is special."""
    if "*" not in pattern:
        return pattern == word
    return fnmatchcase(word, pattern.replace("[", "[[]").replace("?", "[?]"))


def split_options(words: list[str], valued: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The options with their values, and the other words. `valued` lists the options that take a value.

    Unlike getopt, this keeps `-run` and `-Dtest` whole, and reads on after `--`, where a runner's own options follow.
    """
    takes_value = valued.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    stream = iter(words)
    for word in stream:
        name, equals, value = word.partition("=")
        if word in ("-", "--"):
            continue
        if word in takes_value:
            options.append((word, next(stream, "")))
        elif not word.startswith("-"):
            operands.append(word)
        elif word[1] != "-" and word[:2] in takes_value and name not in takes_value:
            options.append((word[:2], word[2:]))
        else:
            options.append((name, value if equals else ""))
    return options, operands


def name_parts(name: str) -> list[str]:
    """`test:unit`, `test-unit` and `test_unit` are all `test` and `unit`."""
    return _NAME_PART.findall(name.lower())
