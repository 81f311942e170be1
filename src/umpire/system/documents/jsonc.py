"""Reads and edits JSON that may hold comments and trailing commas, leaving every other byte as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Path = Sequence[str | int]

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_BLANK = re.compile(rf"(?:[ \t\r\n]+|{_COMMENT.pattern})*", re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t]*(?://[^\n]*)?(?=\n)")
_DECODER = json.JSONDecoder()


@dataclass
class _Node:
    start: int  # of its key, if it has one
    opening: int  # of its value
    end: int = 0
    comma: int | None = None  # the one that follows it
    value: Any = None
    children: dict[str | int, _Node] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Raises ValueError, which gives the line and column."""
    return _parse(text).value


def append(text: str, path: Path, value: object, key: str | None = None) -> str:
    """Adds a last item to the array at `path` or, with a key, to the object there."""
    node = _find(_parse(text), path)
    unit = _indent_unit(text)
    outer = _indent_at(text, node.start)
    last = next(reversed(node.children.values()), None)
    inline = last is not None and "\n" not in text[node.opening : last.start]
    indent = _indent_at(text, last.start) if last else outer + unit
    item = json.dumps(value, indent=None if inline else unit)
    if key is not None:
        item = f"{json.dumps(key)}: {item}"
    item = " " + item if inline else ("\n" + item).replace("\n", "\n" + indent)
    if last is None:
        return f"{text[: node.opening + 1]}{item}\n{outer}{text[node.opening + 1 :]}"
    at = last.end if last.comma is None else last.comma + 1
    rest_of_line = None if inline else _REST_OF_LINE.match(text, at)
    after = rest_of_line.end() if rest_of_line else at  # a comment stays on its line
    before_item, after_item = (",", "") if last.comma is None else ("", ",")
    return text[:at] + before_item + text[at:after] + item + after_item + text[after:]


def replace(text: str, path: Path, value: object) -> str:
    node = _find(_parse(text), path)
    return text[: node.opening] + json.dumps(value) + text[node.end :]


def remove(text: str, path: Path) -> str:
    """Takes out the item at `path`. It undoes `append` exactly."""
    parent = _find(_parse(text), path[:-1])
    node, siblings = parent.children[path[-1]], list(parent.children.values())
    start = len(text[: node.start].rstrip(" \t"))
    end = node.end if node.comma is None else node.comma + 1
    closes = f"\n{_indent_at(text, parent.start)}"
    if len(siblings) == 1 and text.startswith(closes, end) and start - 1 == parent.opening + 1:
        return text[: start - 1] + text[end + len(closes) :]
    earlier = [sibling.comma for sibling in siblings if sibling.comma is not None and sibling.comma < start]
    comments = _COMMENT.finditer(text, max(earlier, default=parent.opening), start)
    ends_comment = any(comment[0].startswith("//") and comment.end() == start - 1 for comment in comments)
    if text[start - 1] == "\n" and (text.startswith("\n", end) or not ends_comment):
        start -= 1
    text = text[:start] + text[end:]
    comma = siblings[-2].comma if len(siblings) > 1 else None
    if node.comma is None and comma is not None:
        return text[:comma] + text[comma + 1 :]
    return text


def _find(node: _Node, path: Path) -> _Node:
    for step in path:
        node = node.children[step]
    return node


def _indent_unit(text: str) -> str:
    first_indented_key = re.search(r'\n([ \t]+)"', text)
    return first_indented_key[1] if first_indented_key else "  "


def _indent_at(text: str, at: int) -> str:
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _skip(text: str, at: int) -> int:
    match = _BLANK.match(text, at)
    return match.end() if match else at


def _parse(text: str) -> _Node:
    start = _skip(text, 0)
    try:
        node = _value(text, start, start)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    end = _skip(text, node.end)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return node


def _value(text: str, start: int, at: int) -> _Node:
    node = _Node(start, at)
    closer = {"{": "}", "[": "]"}.get(text[at : at + 1])
    if closer is None:
        node.value, node.end = _DECODER.raw_decode(text, at)
        return node
    at = _skip(text, at + 1)
    while not text.startswith(closer, at):
        start, key = at, len(node.children)
        if closer == "}":
            if not text.startswith('"', at):
                raise json.JSONDecodeError("Expecting a key in double quotes", text, at)
            key, at = _DECODER.raw_decode(text, at)
            at = _skip(text, at)
            if not text.startswith(":", at):
                raise json.JSONDecodeError("Expecting ':'", text, at)
            at = _skip(text, at + 1)
        node.children.pop(key, None)  # the last of two equal keys wins
        child = node.children[key] = _value(text, start, at)
        at = _skip(text, child.end)
        if text.startswith(",", at):
            child.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
    values = {key: child.value for key, child in node.children.items()}
    node.value = values if closer == "}" else list(values.values())
    node.end = at + 1
    return node
