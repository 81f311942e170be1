"""Finds the JSON in what a model or a command wrote."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from umpire.system.thoughts import without_thought

_MAX_STARTS = 5000
_START = re.compile(r"""\{(?=\s*["'}])|\[(?=\s*(?:[\[\]{"]|true|false|null|-?[\d.eE+]+\s*[,\]]))""")
_MEANT_AS_JSON = re.compile(r'\{\s*["\']|\[\s*[\[{"]')
_BRACKET_OR_STRING = re.compile(r'(?s)"(?:[^"\\]|\\.)*+"|[\[\]{}]')
_ONE_FENCE = re.compile(r"(?s)```\w*\s(.*)```")


@dataclass(frozen=True)
class Found:
    text: str
    value: Any = None
    error: str = ""  # if it was meant as JSON, and is not
    starts_a_line: bool = True


def find_json(answer: str) -> list[Found]:
    """The outermost values, and never a part of one that is broken or cut short.

    Values in the middle of a line count only if none starts a line, since `[1]` may be a footnote.
    """
    text = without_thought(answer).strip().removeprefix("\ufeff")
    fence = _ONE_FENCE.fullmatch(text)
    bare = fence[1].strip() if fence else text
    whole = _read(bare, 0)
    if not whole.error and whole.text == bare:
        return [whole]
    found = list(_scan(text))
    return [value for value in found if value.starts_a_line] or found


def _scan(text: str) -> Iterator[Found]:
    at = 0
    for _ in range(_MAX_STARTS):
        start = _START.search(text, at)
        if not start:
            return
        found = _read(text, start.start())
        if found.error and not _MEANT_AS_JSON.match(text, start.start()):
            at = start.end()
            continue
        at = start.start() + len(found.text)
        yield found
    if _START.search(text, at):
        yield Found(text[at:], error=f"only the first {_MAX_STARTS:,} lists and objects are read")


def _read(text: str, start: int) -> Found:
    starts_a_line = not text[text.rfind("\n", 0, start) + 1 : start].strip()
    try:
        value, end = json.JSONDecoder(parse_constant=_refuse).raw_decode(text, start)
    except (ValueError, RecursionError) as error:
        said = "it is nested too deeply" if isinstance(error, RecursionError) else str(error)
        end = _end_of_brackets(text, start) if _MEANT_AS_JSON.match(text, start) else start
        return Found(text[start:end], error=said, starts_a_line=starts_a_line)
    return Found(text[start:end], value, starts_a_line=starts_a_line)


def _refuse(word: str) -> None:
    raise ValueError(f"{word} is not a JSON value")


def _end_of_brackets(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text, start):
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        if not depth:
            return token.end()
    return len(text)
