"""Text on its way to the model, or to the user's terminal."""

from __future__ import annotations

import difflib

from umpire.core.text import printable

_MARK = "\n[… {:,} characters left out …]\n"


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
    return "\n".join(difflib.unified_diff(lines_of(old or ""), lines_of(new or ""), *names, lineterm=""))


def lines_of(text: str) -> list[str]:
    """As an editor numbers them: a form feed or a Unicode separator starts no line."""
    return text.removesuffix("\n").split("\n") if text else []
