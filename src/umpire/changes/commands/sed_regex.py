"""The POSIX regular expressions that Python's engine matches exactly as sed does.

Sed takes the longest match and Python the first that its greedy search finds. The two agree when only single
characters are repeated, so alternatives, repeated groups and back-references raise ValueError.
"""

from __future__ import annotations

import re
from math import comb

_MAX_STEPS = 50_000_000  # of backtracking, at worst, over one file
_TOKEN = re.compile(r"\[\^?\]?(?:\[:\w+:\]|[^\]])*\]|\\?\{\d+(?:,\d*)?\\?\}|\\.|.", re.DOTALL | re.ASCII)
_BRACKET_ITEM = re.compile(r"\[:(\w+):\]|([^-])-([^-\[])|(.)", re.DOTALL)
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "digit": "0-9",
    "lower": "a-z",
    "punct": r"!-/:-@\[-`{-~",
    "space": r"\s",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
_GNU_ATOMS = {r"\w": r"\w", r"\W": r"\W", r"\s": r"\s", r"\S": r"\S", r"\t": r"\t", r"\n": r"\n"}
_GNU_EDGES = {r"\b": r"\b", r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}


class Regex:
    def __init__(self, source: str, *, extended: bool, gnu: bool) -> None:
        self._needed: list[str] = []  # characters that every match holds
        self._repeats = 0
        self._literal = True
        try:
            self._pattern = re.compile(self._translate(source, extended, gnu), re.DOTALL | re.ASCII)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(source) from error
        self.groups = self._pattern.groups
        self._steps = 0

    def matches(self, line: str) -> list[re.Match[str]]:
        if not all(char in line for char in self._needed):
            return []
        self._steps += comb(len(line) + self._repeats + 1, self._repeats + 1)
        if self._steps > _MAX_STEPS:
            raise ValueError("matching could take too long")
        if not self._literal and not line.isascii():
            raise ValueError("what a character is depends on the locale")
        found: list[re.Match[str]] = []
        for match in self._pattern.finditer(line):
            if match[0] or not found or found[-1].end() != match.start():  # sed finds no empty match beside another
                found.append(match)
        return found

    def _translate(self, source: str, extended: bool, gnu: bool) -> str:
        tokens = _TOKEN.findall(source)
        mark = "" if extended else "\\"
        parts: list[str] = []
        previous = ""  # "literal" or "atom" if the last token can be repeated
        for at, token in enumerate(tokens):
            kind, part = "", ""
            interval = (
                token.startswith(mark + "{") and token.endswith(mark + "}") and token.count("\\") == 2 * len(mark)
            )
            if token == "*" or interval or (token in (mark + "+", mark + "?") and (extended or gnu)):
                if not previous:
                    raise ValueError(source)
                if previous == "literal":
                    self._needed.pop()
                self._repeats += 1
                part = token.replace("\\", "")
            elif token in (mark + "(", mark + ")"):
                part = token[-1]
            elif token == "^" and (extended or at == 0 or tokens[at - 1] == r"\("):
                part = r"\A"
            elif token == "$" and (extended or tokens[at + 1 : at + 2] in ([], [r"\)"])):
                part = r"\Z"
            elif token == ".":
                kind, part = "atom", token
            elif token.startswith("["):
                kind, part = "atom", _bracket(token)
            elif gnu and token in _GNU_ATOMS:
                kind, part = "atom", _GNU_ATOMS[token]
            elif gnu and token in _GNU_EDGES:
                part = _GNU_EDGES[token]
            elif _is_literal(token, extended):
                kind, part = "literal", re.escape(token[-1])
                self._needed.append(token[-1])
            else:
                raise ValueError(source)
            self._literal &= kind == "literal" or part in ("(", ")", r"\A", r"\Z")
            parts.append(part)
            previous = kind
        if not parts or ((self._repeats or not self._needed) and any(token in _GNU_EDGES for token in tokens)):
            raise ValueError(source)  # GNU sed misplaces a word's edge beside an empty match or a repeat
        return "".join(parts)


def _is_literal(token: str, extended: bool) -> bool:
    if len(token) == 1:
        return token not in ("\\|{" if extended else "\\")
    return len(token) == 2 and token[1] in '\\.*[]^$/"&-=,:;!@#%~ _' + ("(){}+?|" if extended else "")


def _bracket(token: str) -> str:
    opening = "[^" if token.startswith("[^") else "["
    inside = token[len(opening) : -1]
    if not inside or inside.startswith(":") or any(opener in inside for opener in ("\\", "[.", "[=")):
        raise ValueError(token)
    parts = []
    for item in _BRACKET_ITEM.finditer(inside):
        name, low, high, single = item.groups()
        if name in _CLASSES:
            parts.append(_CLASSES[name])
        elif low and any(first <= low <= high <= last for first, last in ("az", "AZ", "09")):
            parts.append(f"{low}-{high}")
        elif (
            single
            and not inside.startswith("[:", item.start())
            and (single != "-" or item.start() in (0, len(inside) - 1))
        ):
            parts.append(re.escape(single))
        else:
            raise ValueError(token)
    return opening + "".join(parts) + "]"
