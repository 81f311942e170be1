"""A project's files as far as a transcript shows them. Nothing here reads the disk.

A file is taken to have held its first known text since the conversation began, and that text to be committed.
Whatever else may have changed the files is marked in each later tree's `setup`, so no two such trees are equal.
"""

import os
from collections.abc import Iterable

from umpire.changes import source
from umpire.changes.excerpts import Partial
from umpire.changes.source import UNKNOWN, Opaque
from umpire.changes.tree import UNSEEN, UNSEEN_EDIT, Tree
from umpire.changes.workspace import IsByproduct, Jump, Workspace
from umpire.system.digest import digest

Version = str | Partial | None  # a whole text, UNKNOWN, a part, or no file

_MAX_CACHED = 200


class Recollection(Workspace):
    shows_everything = False

    def __init__(self, root: str) -> None:
        self.root = root
        self.setup: dict[str, str] = {}
        self._originals: dict[str, Version] = {}
        self._commits: list[dict[str, Version]] = [{}]  # each holds all that differs from the originals
        self._uncommitted: dict[str, Version] = {}
        self._stashes: list[dict[str, Version]] = []
        self._revealed: dict[Version, Version] = {}  # what an unknown or partial version turned out to be
        self._writes = 0
        self._stamps: dict[str, int] = {}
        self._ids: dict[Version, str] = {}
        self._versions: dict[str, Version] = {}
        self._contents: dict[tuple[str, str], str | None] = {}

    # Recording what a transcript shows.

    def knows(self, path: str) -> bool:
        return path in self._originals

    def version(self, path: str) -> Version:
        return self._as_revealed(self._uncommitted[path] if path in self._uncommitted else self._committed(-1, path))

    def see(self, path: str, version: Version) -> None:
        """Records what the file turns out to hold. If another text was expected, something unseen changed it."""
        if not self.knows(path):
            self._originals[path] = version
            return
        known = self.version(path)
        if version == known:
            return
        if known != UNKNOWN and isinstance(known, Partial | Opaque):
            self._revealed[known] = version
        else:
            self.lose_track()
            self.write(path, version)

    def write(self, path: str, version: Version) -> None:
        """UNKNOWN stands for a new text that is not known."""
        self._set(path, Opaque(f"{UNKNOWN} {self._writes}") if version is UNKNOWN else version)

    def _set(self, path: str, version: Version) -> None:
        self._originals.setdefault(path, UNKNOWN)
        before = self.version(path)
        if isinstance(before, Partial) and isinstance(version, Partial) and before.sketch is not version.sketch:
            before.sketch.is_lost = True
        if version == self._committed(-1, path):
            self._uncommitted.pop(path, None)
        else:
            self._uncommitted[path] = version
        self._writes += 1
        self._stamps[path] = self._writes

    def lose_track(self, *, of_an_edit: bool = False) -> None:
        """Something may have changed the files in a way that the transcript does not show."""
        self._writes += 1
        self.setup[UNSEEN] = str(self._writes)
        if of_an_edit:
            self.setup[UNSEEN_EDIT] = str(self._writes)

    def adopt(self, other: "Recollection") -> list[str]:
        """Takes over what another has learnt of the files under this root, and returns those that were edited."""
        edited = []
        for path in list(other._originals):
            name = os.path.relpath(os.path.join(other.root, path), self.root)
            if not name.startswith(".."):
                self._originals[name] = other._originals[path]
                if other.version(path) != self._originals[name]:
                    self._set(name, other.version(path))
                    edited.append(name)
        return edited

    def commit(self) -> None:
        self._commits.append(self._commits[-1] | self._uncommitted)
        self._uncommitted = {}

    def restore(self, paths: Iterable[str]) -> None:
        """As `git checkout`, which leaves files that were never committed."""
        for path in list(paths):
            if self._committed(-1, path) is not None:
                self._set(path, self._committed(-1, path))

    def stash(self, *, untracked: bool) -> None:
        taken = {
            path: version
            for path, version in self._uncommitted.items()
            if untracked or self._committed(-1, path) is not None
        }
        self._stashes.append(taken)
        for path in taken:
            self._set(path, self._committed(-1, path))

    def unstash(self, *, keep: bool) -> None:
        if not self._stashes:
            self.lose_track()
            return
        for path, version in (self._stashes[-1] if keep else self._stashes.pop()).items():
            self.write(path, version)

    # The Workspace interface.

    def snapshot(self, is_byproduct: IsByproduct | None = None) -> Tree:
        files = {path: self._id(version) for path, version in self._uncommitted.items()}
        return Tree(f"commit {len(self._commits) - 1}", files, dict(self.setup))

    def look_ahead(self, *, hidden: bool = False) -> None:
        """Nothing here is slow."""

    def read(self, path: str) -> str | None:
        return self._content(path, self.version(path))

    def content(self, tree: Tree, path: str) -> str | None:
        if path not in tree.files:
            return self._content(path, self._committed(_number(tree), path))
        id = tree.files[path]
        return id and self._content(path, self._versions[id])

    def keep(self, content: str | None) -> str | None:
        return self._id(content)

    def changed(self, old: Tree, new: Tree) -> list[str]:
        paths = {path for path in old.files | new.files if old.files.get(path, "") != new.files.get(path, "")}
        if old.head != new.head:
            then, now = self._commits[_number(old)], self._commits[_number(new)]
            paths |= {path for path in then | now if path not in then or path not in now or then[path] != now[path]}
        return sorted(paths)

    def listing(self) -> list[str]:
        return [path for path in self._originals if self.version(path) is not None]

    def locate(self, name: str) -> list[str]:
        """A name that matches no known file is taken to be a path from the root."""
        if self.knows(name):
            return [name]
        known = [path for path in self._originals if path.endswith("/" + name)]
        is_inside = not os.path.isabs(name) and not name.startswith("..")
        return known or ([name] if is_inside else [])

    def stamp(self, path: str) -> str:
        return str(self._stamps.get(path, 0))

    def watch(self, paths: Iterable[str]) -> None:
        """Every file that a transcript names is followed already."""

    def jumps(self, since: str) -> list[Jump]:
        return []  # a transcript does not show what a jump changed

    def hidden_since(self, moment: float) -> list[str]:
        return []

    def close(self) -> None:
        self._contents.clear()

    def _committed(self, number: int, path: str) -> Version:
        commit = self._commits[number]
        return commit[path] if path in commit else self._originals.get(path, UNKNOWN)

    def _as_revealed(self, version: Version) -> Version:
        while isinstance(version, Partial | Opaque) and version in self._revealed:
            version = self._revealed[version]
        return version

    def _id(self, version: Version) -> str | None:
        if version is None:
            return None
        if version not in self._ids:
            id = "#" + digest(len(self._ids))  # as a hash, so that the ledger does not ask for its text
            self._ids[version] = id
            self._versions[id] = version
        return self._ids[version]

    def _content(self, path: str, version: Version) -> str | None:
        version = self._as_revealed(version)
        text = version.shown() if isinstance(version, Partial) else version
        if text is None or isinstance(text, Opaque):
            return text
        if (path, text) not in self._contents:
            if len(self._contents) > _MAX_CACHED:
                self._contents.clear()
            self._contents[path, text] = source.from_text(path, text)
        return self._contents[path, text]


def _number(tree: Tree) -> int:
    return int((tree.head or "0").rpartition(" ")[2])
