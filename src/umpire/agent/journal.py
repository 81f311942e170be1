"""What each turn did to the files, for `/diff` and `/undo`.

Write and Edit report their changes. A command's are found by asking git before and after it, so they are seen only
in a repository, and only in files that it does not ignore.
"""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from umpire.agent.text import join_nonempty, unified_diff
from umpire.system.confine import confine
from umpire.system.errors import UmpireError
from umpire.system.files import remove, write_atomically
from umpire.system.git import Git, GitError
from umpire.system.processes.interrupts import deferred
from umpire.system.text import decode

_MAX_FILE = 16 * 1024 * 1024
_MAX_KEPT = 128 * 1024 * 1024  # of uncommitted files, around one command


@dataclass(frozen=True)
class Version:
    """A file as it was. With no `data` it is too large to keep, or no ordinary file, and `mark` tells it apart."""

    data: bytes | None
    mode: int
    mark: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class _Snapshot:
    commit: str
    files: dict[str, Version | None]  # those that differ from it
    ignored: set[str]


@dataclass
class Turn:
    before: dict[str, Version | None] = field(default_factory=dict)
    after: dict[str, Version | None] = field(default_factory=dict)
    disturbed: set[str] = field(default_factory=set)  # changed by someone else between two of the agent's changes

    def add(self, name: str, old: Version | None, new: Version | None) -> None:
        if self.after.get(name, old) != old:
            self.disturbed.add(name)
        self.before.setdefault(name, old)
        self.after[name] = new

    @property
    def changed(self) -> list[str]:
        return sorted(name for name, old in self.before.items() if old != self.after[name])


class Journal:
    """It records nothing until `begin_turn` is called, so a one-shot run pays nothing for it."""

    def __init__(self, root: Path) -> None:
        self._root, self._git = root, Git(str(root))
        self._turns: list[Turn] = []

    def begin_turn(self) -> None:
        self._turns.append(Turn())

    def record(self, path: Path, old: bytes | None) -> None:
        """Just after a file was written."""
        if not self._turns:
            return
        name = path.relative_to(self._root).as_posix()
        if new := self._look(name):
            self._turns[-1].add(name, None if old is None else Version(old, new.mode), new)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Records what the command inside the block changes."""
        start = None
        if self._turns:
            with suppress(GitError):
                start = self._snapshot()
        try:
            yield
        finally:
            if start:
                with suppress(GitError), deferred():
                    self._compare(start)

    def diff(self) -> str:
        """From before the conversation first changed each file, to now."""
        first = {name: turn.before[name] for turn in reversed(self._turns) for name in turn.changed}
        return join_nonempty("\n", (_diff(name, first[name], self._look(name)) for name in sorted(first)))

    def undo(self) -> list[str]:
        """Takes back the last turn that changed files, wholly or not at all. Returns their names."""
        turn = next((turn for turn in reversed(self._turns) if turn.changed), None)
        if not turn:
            raise UmpireError("There is nothing to undo.")
        if moved := [name for name in turn.changed if name in turn.disturbed or self._has_moved(name, turn)]:
            raise UmpireError(f"Nothing was undone: {', '.join(moved)} changed since. Undoing would lose that work.")
        if lost := [name for name in turn.changed if _has_no_copy(turn.before[name])]:
            raise UmpireError(f"Nothing was undone: no copy could be kept of {', '.join(lost)}.")
        with deferred():
            for name in sorted(turn.changed, key=lambda name: turn.before[name] is not None):
                self._restore(self._root / name, turn.before[name])
            self._turns.remove(turn)
        return turn.changed

    def _has_moved(self, name: str, turn: Turn) -> bool:
        folder = (self._root / name).parent
        return self._look(name) != turn.after[name] or confine(self._root, str(folder)) != folder

    def _restore(self, path: Path, version: Version | None) -> None:
        if version is None or path.is_symlink():
            remove(str(path))
        if version:
            write_atomically(str(path), version.data or b"")
            path.chmod(version.mode)

    def _look(self, name: str, room: int = _MAX_FILE) -> Version | None:
        path = self._root / name
        try:
            status = path.lstat()
            if stat.S_ISDIR(status.st_mode):
                return None
            if stat.S_ISREG(status.st_mode) and status.st_size <= min(room, _MAX_FILE) and os.access(path, os.R_OK):
                return Version(path.read_bytes(), stat.S_IMODE(status.st_mode))
        except (FileNotFoundError, NotADirectoryError):
            return None
        return Version(None, status.st_mode, (status.st_size, status.st_mtime_ns))

    def _snapshot(self) -> _Snapshot:
        differing, ignored = self._status()
        files, room = {}, _MAX_KEPT
        for name in differing:
            files[name] = version = self._look(name, room)
            room -= len(version.data or b"") if version else 0
        return _Snapshot(self._head(), files, ignored)

    def _compare(self, start: _Snapshot) -> None:
        """A file that a change to .gitignore brings to light is not a new file."""
        names = start.files.keys() | self._status()[0]
        head = self._head()
        if head != start.commit:
            committed = self._git.run("diff-tree", "-r", "-z", "--name-only", "--relative", start.commit, head)
            names |= set(committed.split("\0"))
        folders = tuple(name for name in start.ignored if name.endswith("/"))
        for name in names - start.ignored:
            if name and not name.startswith(folders) and not (self._root / name / ".git").exists():
                new = self._look(name)
                old = start.files[name] if name in start.files else self._committed(start.commit, name, new)
                comparable = self._look(name, room=-1) if _has_no_copy(old) else new  # with no copy, compare marks
                if old != comparable:
                    self._turns[-1].add(name, old, new)

    def _head(self) -> str:
        try:
            return self._git.run("rev-parse", "--verify", "HEAD").strip()
        except GitError:
            return self._git.run("hash-object", "-t", "tree", os.devnull).strip()

    def _status(self) -> tuple[set[str], set[str]]:
        """The names that differ from HEAD, and those that are ignored."""
        start = len("?? ") + len(self._git.run("rev-parse", "--show-prefix").removesuffix("\n"))
        options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
        entries = self._git.run("status", *options, "--ignore-submodules", ".").split("\0")[:-1]
        ignored = {entry[start:] for entry in entries if entry.startswith("!!")}
        if "" in ignored:
            raise GitError("the workspace itself is ignored")
        return {entry[start:] for entry in entries} - ignored, ignored

    def _committed(self, base: str, name: str, now: Version | None) -> Version | None:
        """The file as a checkout of `base` would write it. Of its mode, git keeps only whether it is executable."""
        entry = self._git.run("--literal-pathspecs", "ls-tree", "-l", base, "--", name)
        if not entry.strip():
            return None
        git_mode, _, _, size, *_ = entry.split(maxsplit=4)
        if not git_mode.startswith("100") or int(size) > _MAX_FILE:
            return Version(None, 0)
        data = os.fsencode(self._git.run("cat-file", "--filters", f"{base}:./{name}"))
        mode = int(git_mode[3:], 8)
        if now and now.data is not None and now.mode & stat.S_IXUSR == mode & stat.S_IXUSR:
            mode = now.mode
        return Version(data, mode)


def _has_no_copy(version: Version | None) -> bool:
    return version is not None and version.data is None


def _diff(name: str, old: Version | None, new: Version | None) -> str:
    if old == new:
        return ""
    is_text = all(version.data is not None and b"\0" not in version.data for version in (old, new) if version)
    before, after = (decode(version.data or b"") if version else None for version in (old, new))
    shown = unified_diff(name, before, after) if is_text else ""
    return shown or f"--- a/{name}\n+++ b/{name}\n@@ changed, with no text to show @@"
