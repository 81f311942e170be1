"""The versions of a project's files. They come from a live checkout, or from what a transcript shows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from umpire.changes.tree import Tree

IsByproduct = Callable[[str, bool], bool]  # given a changed file's path, and whether git tracks it


class Lost(Exception):
    """An old snapshot can no longer be read: its commit was collected, or its texts have expired."""


@dataclass(frozen=True)
class Jump:
    """A move of HEAD that made no commit of the user's: a checkout, merge, pull, rebase or reset."""

    start: str
    end: str


class Workspace(ABC):
    """Paths are relative to `root`. A content is in the form that `source` gives, and None for an absent file."""

    root: str
    shows_everything: bool  # every file can be read, so a search that finds nothing is proof

    @abstractmethod
    def snapshot(self, is_byproduct: IsByproduct | None = None) -> Tree:
        """The files as they are now, less those that a check has just written."""

    @abstractmethod
    def look_ahead(self, *, hidden: bool = False) -> None:
        """Begins the slow part of a snapshot that is about to be asked for; with `hidden`, of `hidden_since` too."""

    @abstractmethod
    def read(self, path: str) -> str | None:
        """A file as it is now."""

    @abstractmethod
    def content(self, tree: Tree, path: str) -> str | None:
        """A file as it was in a snapshot. Raises Lost."""

    @abstractmethod
    def keep(self, content: str | None) -> str | None:
        """A content's entry in a tree."""

    @abstractmethod
    def changed(self, old: Tree, new: Tree) -> list[str]:
        """The paths whose content may differ. Raises Lost."""

    @abstractmethod
    def listing(self) -> list[str]:
        """The paths that are known to exist."""

    @abstractmethod
    def locate(self, name: str) -> list[str]:
        """The files that a tool's output may mean by this name."""

    @abstractmethod
    def stamp(self, path: str) -> str:
        """A cheap value that changes whenever the file does."""

    @abstractmethod
    def watch(self, paths: Iterable[str]) -> None:
        """Follows files that are about to change, or that a failure depends on, even if git does not show them."""

    @abstractmethod
    def jumps(self, since: str) -> list[Jump]:
        """The jumps of HEAD since it was last at a commit, the earliest first."""

    @abstractmethod
    def hidden_since(self, moment: float) -> list[str]:
        """The untracked or ignored files, and empty folders, that were made or written after a moment."""

    @abstractmethod
    def close(self) -> None: ...

    def overlay(self, tree: Tree, contents: Mapping[str, str | None]) -> Tree:
        """The tree as it would be with these contents."""
        entries = {path: self.keep(content) for path, content in contents.items()}
        return Tree(tree.head, tree.files | entries, tree.setup)
