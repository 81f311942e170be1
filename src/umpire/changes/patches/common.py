"""What the patch formats share."""

from __future__ import annotations

from collections.abc import Callable, Iterator

Read = Callable[[str], str | None]


class PatchError(ValueError):
    """The patch is malformed, or does not fit the files."""


class Misfit(PatchError):
    """A file lacks the text that an edit looks for. `path` is None for an edit that names one file only."""

    def __init__(self, message: str, path: str | None, wanted: str) -> None:
        super().__init__(message)
        self.path = path
        self.wanted = wanted


class Draft:
    """The files as the patch has left them so far."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self.changed: dict[str, str | None] = {}

    def get(self, path: str) -> str | None:
        return self.changed[path] if path in self.changed else self._read(path)

    def require(self, path: str) -> str:
        text = self.get(path)
        if text is None:
            raise PatchError(f"{path} does not exist")
        return text


def occurrences(lines: list[str], wanted: list[str], start: int = 0) -> Iterator[int]:
    """Each index from `start` on at which `wanted` stands in `lines`."""
    for at in range(start, len(lines) - len(wanted) + 1):
        if not wanted or (lines[at] == wanted[0] and lines[at : at + len(wanted)] == wanted):
            yield at
