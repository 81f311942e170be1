"""Text on its way to the model, or to the user's terminal."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable

from umpire.changes.diff import common_edges
from umpire.system.text import printable, split_lines

_CONTEXT = 3
_MARK = "\n[… {:,} characters left out …]\n"


def join_nonempty(separator: str, parts: Iterable[str]) -> str:
    return separator.join(part for part in parts if part)


def clip(text: str, limit: int, *, head: float = 0.5, lost: int = 0) -> str:
    """At most `limit` characters, from both ends. `lost` more are already gone from the middle."""
    if len(text) <= limit:
        return text
    room = limit - len(_MARK.format(len(text) + lost))
    front = int(room * head)
    return text[:front] + _MARK.format(len(text) + lost - room) + text[len(text) - (room - front) :]


def well_formed(text: str) -> str:
    """Joins surrogate pairs that a stream split, and replaces lone halves, which no provider accepts."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def plain(text: str) -> str:
    """Without anything that a terminal would obey. Tabs stay."""
    return "\t".join(map(printable, text.replace("\r\n", "\n").split("\t")))


def revealed(text: str) -> str:
    """For what the user must approve: nothing is dropped, and what cannot be printed is spelt out."""
    return "".join(char if char.isprintable() or char in "\n\t" else ascii(char)[1:-1] for char in text)


def unified_diff(name: str, old: str | None, new: str | None) -> str:
    """None is a file that is not there."""
    names = ("/dev/null" if old is None else f"a/{name}", "/dev/null" if new is None else f"b/{name}")
    before, after = split_lines(old or ""), split_lines(new or "")
    head, tail = (max(0, same - _CONTEXT) for same in common_edges(before, after))  # difflib is slow on long files
    before, after = before[head : len(before) - tail], after[head : len(after) - tail]
    lines = difflib.unified_diff(before, after, *names, n=_CONTEXT, lineterm="")
    return "\n".join(_renumbered(line, head) if line.startswith("@@") else line for line in lines)


def _renumbered(hunk_header: str, skipped_lines: int) -> str:
    return re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + skipped_lines), hunk_header)
