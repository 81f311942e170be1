"""The ways in which an agent's tools change files."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from umpire.changes.patches import apply_envelope, apply_unified
from umpire.changes.patches.common import Misfit

Read = Callable[[str], str | None]
Files = dict[str, str | None]


class Replacement(NamedTuple):
    path: str
    old: str
    new: str


@dataclass(frozen=True)
class Edit:
    """A change that a tool is about to make. Relative paths start from the guard's working folder."""

    apply: Callable[[Read], Files]  # gives each file's new text, None if deleted; raises ValueError if it does not fit
    stand_in: Replacement | None = None  # the texts to compare if the file cannot be read

    def first_path(self) -> str:
        """The first file that it reads or writes; empty if it is malformed."""
        asked: list[str] = []
        with suppress(ValueError, OSError):
            asked += self.apply(asked.append)
        return asked[0] if asked else ""

    @classmethod
    def write(cls, path: str | os.PathLike[str], text: str | None) -> "Edit":
        """The file's whole new text. None deletes it."""
        return cls(lambda read: {os.fspath(path): text})

    @classmethod
    def replace(cls, path: str | os.PathLike[str], old: str, new: str, *, everywhere: bool = False) -> "Edit":
        """`old` must occur once, unless `everywhere` is set. If it is empty, the file is created."""
        name = os.fspath(path)
        old = old.replace("\r\n", "\n")
        new = new.replace("\r\n", "\n")

        def apply(read: Read) -> Files:
            text = read(name)
            if not old and not (text or "").strip():
                return {name: new}
            if text is None:
                raise FileNotFoundError(name)
            if old not in text:
                raise Misfit("the old text is not in the file", name, old)
            if not old or (text.count(old) > 1 and not everywhere):
                raise ValueError("the old text occurs more than once")
            return {name: text.replace(old, new)}

        return cls(apply, Replacement(name, old, new))

    @classmethod
    def patch(cls, text: str) -> "Edit":
        """A unified diff, or a `*** Begin Patch` envelope."""
        apply = apply_envelope if "*** Begin Patch" in text[:200] else apply_unified
        return cls(lambda read: apply(text, read))

    @classmethod
    def transform(cls, path: str | os.PathLike[str], change: Callable[[str], str]) -> "Edit":
        """Any other edit to one file: `change` maps its text, empty if it is absent, to the new text."""
        return cls(lambda read: {os.fspath(path): change(read(os.fspath(path)) or "")})
