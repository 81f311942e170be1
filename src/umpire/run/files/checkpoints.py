"""The working tree at one moment, by the bytes on disk. No filter, flag or setting of git's can hide a change."""

import hashlib
import os
import stat
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple, Self

from umpire.changes.roles import holds_secrets
from umpire.run.files.listing import Kind, Listing, list_files
from umpire.run.files.repository import Repository

MAX_READ_BYTES = 20 * 1024 * 1024  # a larger file is known by its size and time
_UNREAD = "#"


class Change(StrEnum):
    ADDED = "added"
    MODIFIED = "modified"
    DELETED = "deleted"


Changes = dict[str, Change]


class File(NamedTuple):
    id: str  # the one that git would give to these very bytes, if they have been read
    mode: int
    size: int
    kind: Kind

    @property
    def is_visible(self) -> bool:
        return self.kind in (Kind.TRACKED, Kind.UNTRACKED)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def was_read(self) -> bool:
        return not self.id.startswith(_UNREAD)


@dataclass(frozen=True)
class Checkpoint:
    head: str  # "" before the first commit
    files: dict[str, File]
    listing: Listing = field(default_factory=Listing, compare=False)

    def changes_since(self, old: "Checkpoint", *, with_ignored: bool = False) -> Changes:
        changes = {}
        differing = {path for path, file in self.files.items() if old.files.get(path) is not file}
        for path in sorted(differing | old.files.keys() - self.files.keys()):
            before, after = old.files.get(path), self.files.get(path)
            file = before or self.files[path]
            if is_same(before, after) or not (file.is_visible or with_ignored):
                continue
            if before and after:
                changes[path] = Change.MODIFIED
            else:
                changes[path] = Change.ADDED if after else Change.DELETED
        return changes

    def repository_of(self, path: str) -> str:
        """The folder of the innermost repository that holds a path; "" is the project's own."""
        return max((name for name in self.listing.repositories if path.startswith(name + "/")), key=len, default="")

    def is_private(self, path: str) -> bool:
        """Whether it must stay out of commits and prompts: it is untracked, and large or a file of credentials."""
        file = self.files.get(path)
        return file is not None and file.kind is not Kind.TRACKED and (holds_secrets(path) or not file.was_read)

    def new_to_git(self) -> list[str]:
        """The untracked files that a commit of the work would hold."""
        untracked = (path for path, file in self.files.items() if file.kind is Kind.UNTRACKED)
        return [path for path in untracked if not self.is_private(path) and not self.repository_of(path)]

    def to_json(self) -> dict[str, Any]:
        return {"head": self.head, "files": self.files, "repositories": self.listing.repositories}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        files = {path: File(id, mode, size, Kind(kind)) for path, (id, mode, size, kind) in data["files"].items()}
        return cls(data["head"], files, Listing(repositories=data["repositories"]))


def is_same(file: File | None, other: File | None) -> bool:
    if file is None or other is None:
        return file is other
    return file.id == other.id and file.mode == other.mode


class Checkpoints:
    """A file that one checkpoint has seen is followed in the later ones, whatever becomes of the ignore rules."""

    def __init__(self, repository: Repository, earlier: Checkpoint | None = None) -> None:
        self.repository = repository
        self._known = dict(earlier.files) if earlier else {}
        self._stamps: dict[str, tuple[int, ...]] = {}
        self._hash = repository.git("rev-parse", "--show-object-format")

    def take(self, *, after_check: bool = False) -> Checkpoint:
        """With `after_check`, new untracked files are the check's output, and count as ignored from then on."""
        listing = list_files(self.repository)
        kinds = listing.kinds | {path: file.kind for path, file in self._known.items()}
        files = {}
        for path, kind in kinds.items():
            if after_check and kind is Kind.UNTRACKED and path not in self._known:
                kind = Kind.IGNORED
            if file := self.look(path, kind) or self._outside_the_cone(path, listing):
                files[path] = file
        self._known |= files
        return Checkpoint(self.repository.head(), files, listing)

    def look(self, path: str, kind: Kind) -> File | None:
        """A file as it is now. One whose status has not changed is not read again."""
        place = f"{self.repository.root}/{path}"
        try:
            status = os.lstat(place)
        except OSError:
            return None
        if kind in (Kind.BULKY, Kind.INSTALLED):
            return File(_UNREAD, stat.S_IFDIR, 0, kind)
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return None
        stamp = status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino
        has_exact_times = status.st_ctime_ns % 10**9 != 0
        if has_exact_times and self._stamps.get(path) == stamp and path in self._known:
            return self._known[path]
        file = self._known[path] = File(self._id(place, status, kind), status.st_mode, status.st_size, kind)
        self._stamps[path] = stamp
        return file

    def _id(self, place: str, status: os.stat_result, kind: Kind) -> str:
        unread = f"{_UNREAD}{status.st_size}-{status.st_mtime_ns}"
        try:
            if stat.S_ISLNK(status.st_mode):
                data = os.fsencode(os.readlink(place))
            elif status.st_size > MAX_READ_BYTES or (kind is Kind.IGNORED and status.st_size > 64 * 1024):
                return unread
            else:
                with open(place, "rb", buffering=0) as file:
                    data = file.read()
        except OSError:
            return unread
        return hashlib.new(self._hash, b"blob %d\0%b" % (len(data), data)).hexdigest()

    def _outside_the_cone(self, path: str, listing: Listing) -> File | None:
        """A file that a sparse checkout has dropped is not deleted."""
        known = self._known.get(path)
        return known if known and path in listing.hidden and known.id == listing.staged[path] else None
