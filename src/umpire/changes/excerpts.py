"""A file that is known only from the passages that edits have quoted.

Its text is those passages with a marker in each gap. A newly quoted passage was there all along, so it is
added to every earlier version too, and two versions differ only by the edits between them.
"""

import re
from dataclasses import dataclass, field

from umpire.changes.source import UNKNOWN, Excerpt

_END = "\n\0end\n"
_GAP = re.compile(r"(\n\0\w+\n)")
_DISTINCTIVE = 5  # characters; a shorter overlap, such as a brace, is chance


@dataclass(eq=False)
class Sketch:
    """What all the versions of one file share."""

    additions: list[tuple[str, str]] = field(default_factory=list)  # each replaces a marker with a longer text
    is_lost: bool = False  # something unseen has rewritten the file, so its versions say nothing of later ones


@dataclass(eq=False)
class Partial:
    """One version of such a file."""

    sketch: Sketch = field(default_factory=Sketch)
    _text: str = _END
    _additions: int = 0  # how many of the sketch's it holds

    @property
    def text(self) -> str:
        """With its markers, for an edit to be applied to."""
        for marker, longer in self.sketch.additions[self._additions :]:
            self._text = self._text.replace(marker, longer)
        self._additions = len(self.sketch.additions)
        return self._text

    def shown(self) -> str:
        return UNKNOWN if self.sketch.is_lost else without_gaps(self.text)

    def edited(self, text: str) -> "Partial":
        return Partial(self.sketch, text, len(self.sketch.additions))

    def reveal(self, passage: str) -> None:
        """Adds a passage that this version holds: around a known one that it overlaps, or else at the end."""
        pieces = _GAP.split(self.text)
        for at in range(2, len(pieces) - 1, 2):
            if edges := _beyond(pieces[at], passage):
                before, after = pieces[at - 1], pieces[at + 1]
                self.sketch.additions += [(before, before + edges[0]), (after, edges[1] + after)]
                return
        gap = f"\n\0{len(self.sketch.additions)}\n"
        self.sketch.additions.append((_END, gap + passage + _END))


def has_gaps(text: str | None) -> bool:
    return text is not None and _END in text


def without_gaps(text: str) -> Excerpt:
    return Excerpt(_GAP.sub("\n", text))


def _beyond(known: str, passage: str) -> tuple[str, str] | None:
    """What a passage holds before and after a known one that it overlaps."""
    if _is_distinctive(known) and known in passage:
        before, _, after = passage.partition(known)
        return before, after
    if overlap := _overlap(known, passage):
        return "", passage[overlap:]
    if overlap := _overlap(passage, known):
        return passage[:-overlap], ""
    return None


def _overlap(first: str, second: str) -> int:
    """The length of the longest passage that ends one text and starts the other."""
    opening = second.partition("\n")[0]
    at = first.find(opening)
    while 0 <= at < len(first):
        if second.startswith(first[at:]) and _is_distinctive(first[at:]):
            return len(first) - at
        at = first.find(opening or "\n", at + 1)
    return 0


def _is_distinctive(text: str) -> bool:
    return len(text.strip(" \t\n{}();,")) >= _DISTINCTIVE
