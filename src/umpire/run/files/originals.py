"""The files as they were when a run began. Git holds most of them, and the rest are copied before any arm starts."""

import os
import stat
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from umpire.run.files.checkpoints import Checkpoint, File, is_same
from umpire.run.files.copying import Copies, replace_file
from umpire.run.files.listing import Kind
from umpire.run.files.repository import GitFailed, Repository

MAX_SAVED_BYTES, MAX_SAVED_FILES = 512 * 1024 * 1024, 50_000


@dataclass
class Originals:
    repository: Repository
    start: Checkpoint
    copies: Copies
    # Each file that no commit held, with the blobs that `git checkout` or `git reset` would put in its place.
    uncommitted: dict[str, list[str]] = field(default_factory=dict)
    unsaved: list[str] = field(default_factory=list)
    from_git: list[str] = field(default_factory=list)  # the files whose copies were made later, to be read

    def save(self, *, with_ignored: bool) -> None:
        """Visible files come first, and then small ones."""
        files = self.start.files
        self.uncommitted = {
            path: blobs
            for path, blobs in uncommitted_files(self.repository, self.start).items()
            if files[path].is_visible or with_ignored
        }
        chosen: list[str] = []
        room = MAX_SAVED_BYTES
        for path in sorted(self.uncommitted, key=lambda path: (not files[path].is_visible, files[path].size)):
            if files[path].is_folder or files[path].size > room or len(chosen) == MAX_SAVED_FILES:
                self.unsaved.append(path)
            else:
                chosen.append(path)
                room -= files[path].size
        self.unsaved += self.copies.add(self.repository.root, chosen)

    def copy_of(self, path: str) -> Path | None:
        """Where the old file can be read. None if it did not exist, or cannot be had."""
        copy, file = self.copies.file(path), self.start.files.get(path)
        if file is None or file.is_folder or path in self.unsaved:
            return None
        if os.path.lexists(copy):
            return copy
        if not file.was_read or path in self.uncommitted:
            return None
        try:
            data = self.repository.inside(self.start.repository_of(path)).output("cat-file", "blob", file.id)
        except (GitFailed, OSError):
            return None
        _write(copy, file, data)
        self.from_git.append(path)
        return copy

    def put_back(self, paths: Iterable[str], aside: Copies | None = None) -> list[str]:
        """A file that did not exist is removed. Returns those that cannot be put back."""
        copies = {path: self.copy_of(path) for path in paths}
        lost = [path for path, copy in copies.items() if copy is None and path in self.start.files]
        for path in sorted(copies.keys() - lost, key=lambda path: copies[path] is not None):
            replace_file(self.repository.root, path, copies[path], aside)
        return lost

    def discarded(self, now: Checkpoint) -> list[str]:
        """The saved files whose uncommitted work has gone, as after `git checkout .`, `git stash` or `git clean`."""
        touched = [path for path in self.touched(now) if path not in self.unsaved]
        return [path for path in touched if path not in now.files or self._is_a_git_version(path, now.files[path])]

    def touched(self, now: Checkpoint) -> list[str]:
        """The uncommitted files that are no longer as they were."""
        return sorted(path for path in self.uncommitted if not is_same(self.start.files[path], now.files.get(path)))

    def lost(self, now: Checkpoint) -> list[str]:
        """What has been deleted or overwritten, and has no copy."""
        installed = [path for path, file in self.start.files.items() if file.kind is Kind.INSTALLED]
        gone = [path for path in installed if path not in now.files]
        return [path for path in self.touched(now) if path in self.unsaved] + gone

    def keep_only(self, paths: Iterable[str]) -> None:
        """Afterwards the folder holds the old version of each of these, and nothing else."""
        wanted = {self.copy_of(path) for path in paths}
        for path in [*self.uncommitted, *self.from_git]:
            if self.copies.file(path) not in wanted:
                self.copies.remove(path)
        if not any(wanted):
            self.copies.remove_all()

    def _is_a_git_version(self, path: str, file: File) -> bool:
        blobs = self.uncommitted[path]
        if not blobs or file.id in blobs:
            return bool(blobs)
        folder = self.start.repository_of(path)
        filtered = self.repository.inside(folder).ask("hash-object", "--", os.path.relpath(path, folder or "."))
        return filtered in blobs


def uncommitted_files(repository: Repository, now: Checkpoint) -> dict[str, list[str]]:
    """Each file whose bytes or mode git could not give back from HEAD, with its blobs in HEAD and in the index."""
    committed: dict[str, tuple[int, str]] = {}
    for folder in ["", *now.listing.repositories]:
        for entry in repository.inside(folder).ask("ls-tree", "-r", "-z", "HEAD").split("\0")[:-1]:
            facts, _, name = entry.partition("\t")
            mode, _, blob = facts.split()
            committed[os.path.join(folder, name) if folder else name] = int(mode, 8), blob
    differing = [
        path
        for path, file in now.files.items()
        if file.kind is not Kind.INSTALLED and committed.get(path) != (_git_mode(file.mode), file.id)
    ]
    safe = _held_elsewhere(repository, now, [path for path in differing if path in committed])
    return {
        path: [blob for blob in (committed.get(path, (0, ""))[1], now.listing.staged.get(path)) if blob]
        for path in differing
        if path not in safe
    }


def _held_elsewhere(repository: Repository, now: Checkpoint, paths: list[str]) -> set[str]:
    """The large files and those in Git LFS that git says are unchanged. For these, its word must do."""
    safe: set[str] = set()
    for folder in {now.repository_of(path) for path in paths}:
        inner = repository.inside(folder)
        in_lfs = {os.path.join(folder, name) for name in inner.fields("ls-files", "-z", ":(attr:filter=lfs)")}
        bulky = {path for path in paths if now.repository_of(path) == folder and not now.files[path].was_read} | in_lfs
        if bulky:
            changed = inner.fields("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
            safe |= bulky - {os.path.join(folder, entry[3:]) for entry in changed} - now.listing.hidden
    return safe


def _git_mode(mode: int) -> int:
    if stat.S_ISLNK(mode):
        return stat.S_IFLNK
    return stat.S_IFREG | (0o755 if mode & stat.S_IXUSR else 0o644)


def _write(copy: Path, file: File, data: bytes) -> None:
    """Writes under another name first, since a copy that exists is trusted."""
    copy.parent.mkdir(parents=True, exist_ok=True)
    scratch = copy.with_name(f".{os.urandom(4).hex()}~")
    if stat.S_ISLNK(file.mode):
        scratch.symlink_to(os.fsdecode(data))
    else:
        scratch.write_bytes(data)
        scratch.chmod(stat.S_IMODE(file.mode))
    scratch.replace(copy)
