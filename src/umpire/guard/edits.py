"""The ways in which an agent's tools change files."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Read = Callable[[str], str | None]
    Files = dict[str, str | None]


class Edit:
    """A change that a tool is about to make. Relative paths start from the guard's working folder."""

    def __init__(self, apply: Callable[[Read], Files], stand_in: tuple[str, str, str] | None = None) -> None:
        self.apply = apply  # gives each file's new text, None if deleted; raises ValueError if it does not apply
        self.stand_in = stand_in  # a path, with the old and new text to use if that file cannot be read

    @classmethod
    def write(cls, path: str | os.PathLike[str], text: str | None) -> Edit:
        """The file's whole new text. None deletes it."""
        return cls(lambda read: {os.fspath(path): text})

    @classmethod
    def replace(cls, path: str | os.PathLike[str], old: str, new: str, *, everywhere: bool = False) -> Edit:
        """`old` must occur once, unless `everywhere` is set. If it is empty, the file is created."""
        name, old, new = os.fspath(path), old.replace("\r\n", "\n"), new.replace("\r\n", "\n")

        def apply(read: Read) -> Files:
            text = read(name)
            if not old and not (text or "").strip():
                return {name: new}
            if text is None:
                raise FileNotFoundError(name)
            if not old or old not in text or (text.count(old) > 1 and not everywhere):
                raise ValueError("the old text does not occur exactly once")
            return {name: text.replace(old, new)}

        return cls(apply, (name, old, new))

    @classmethod
    def patch(cls, text: str) -> Edit:
        """A unified diff, or a `*** Begin Patch` envelope."""

        def apply(read: Read) -> Files:
            from umpire.changes.patches import apply_envelope, apply_unified

            return apply_envelope(text, read) if "*** Begin Patch" in text[:200] else apply_unified(text, read)

        return cls(apply)

    @classmethod
    def transform(cls, path: str | os.PathLike[str], change: Callable[[str], str]) -> Edit:
        """Any other edit to one file: `change` maps its text, empty if it is absent, to the new text."""
        return cls(lambda read: {os.fspath(path): change(read(os.fspath(path)) or "")})
