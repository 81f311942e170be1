"""The files that a run changed, as they were before it and after it, and the merging of them into a tree."""

import difflib
import filecmp
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from umpire.changes.source import MAX_TEXT_BYTES
from umpire.run.files.copying import Copies, replace_file
from umpire.run.files.repository import GitFailed, Repository
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.redact import redact
from umpire.system.text import decode, split_lines

_MAX_PATCH = 2 * 1024 * 1024
_NOT_TEXT = "(binary, or too large to show)\n"


class Conflict(UmpireError):
    """Nothing has been changed."""

    def __init__(self, message: str, files: Iterable[str] = (), *, is_between_commits: bool = False) -> None:
        super().__init__(message)
        self.files, self.is_between_commits = list(files), is_between_commits


Plan = dict[str, Path | None]  # for each path, the file to copy there; None removes it


@dataclass(frozen=True)
class Versions:
    folder: Path

    @property
    def before(self) -> Copies:
        return Copies(self.folder / "before")

    @property
    def after(self) -> Copies:
        return Copies(self.folder / "after")

    @property
    def start_file(self) -> Path:
        """The list of the files as they were. It is there for as long as the run may have to be taken over."""
        return self.folder / "start.json"

    def new_aside(self) -> Copies:
        """An unused folder for the files that are about to be overwritten."""
        return Copies(self.folder / f"replaced-{len(self._asides()) + 1}")

    def upgrade(self) -> None:
        """Format 1 kept the copies under the files' own names."""
        for copies in self.before, self.after, *self._asides():
            copies.add_missing_suffixes()

    def _asides(self) -> list[Copies]:
        return [Copies(folder) for folder in self.folder.glob("replaced-*")]

    @staticmethod
    def patch(texts: Mapping[str, tuple[str | None, str | None]]) -> str:
        """For reading. It has no secrets, so it may not apply."""
        lines, size = [], 0
        for path, (old, new) in texts.items():
            names = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
            found = difflib.unified_diff(_lines(old), _lines(new), *names, lineterm="")
            lines.append("\n".join(found) or f"--- {names[0]}\n+++ {names[1]}")
            size += len(lines[-1])
            if size > _MAX_PATCH:
                lines.append("[cut]")
                break
        return redact("".join(f"{line}\n" for line in lines))

    def write_patch(self, patch: str) -> None:
        write_atomically(str(self.folder / "diff.patch"), patch.encode(errors="replace"))

    def read_patch(self) -> str:
        file = self.folder / "diff.patch"
        return decode(file.read_bytes()) if file.exists() else ""


@contextmanager
def merged(root: Path, paths: Iterable[str], old: Copies, new: Copies) -> Iterator[Plan]:
    """What would carry the step from one folder's files to another's into a tree. Raises Conflict."""
    plan: Plan = {}
    conflicts, paths = [], list(paths)
    with tempfile.TemporaryDirectory(prefix="umpire-merge-") as scratch:
        for number, path in enumerate(paths):
            ours, base, theirs = root / path, old.file(path), new.file(path)
            if _is_blocked(root, path, paths) and _exists(theirs):
                conflicts.append(path)
            elif _is_same(ours, theirs):
                continue
            elif _is_same(ours, base):
                plan[path] = theirs if _exists(theirs) else None
            elif result := _merge(ours, base, theirs, Path(scratch, str(number))):
                plan[path] = result
            else:
                conflicts.append(path)
        if conflicts:
            raise Conflict("the same places have changed in your files since", conflicts)
        yield plan


def carry_out(plan: Plan, root: Path, aside: Copies) -> None:
    for path in sorted(plan, key=lambda path: plan[path] is not None):  # a file may give way to a folder
        replace_file(root, path, plan[path], aside)


def text_of(file: Path | None) -> str | None:
    """None if there is no such file."""
    if file is None or not _exists(file):
        return None
    if file.is_symlink():
        return f"a link to {os.readlink(file)}\n"
    if not os.access(file, os.R_OK) or file.stat().st_size > MAX_TEXT_BYTES:
        return _NOT_TEXT
    return text_in(file.read_bytes())


def text_in(data: bytes) -> str:
    text = decode(data)
    return _NOT_TEXT if "\0" in text else text


def _lines(text: str | None) -> list[str]:
    return split_lines(text) if text else []


def _exists(file: Path) -> bool:
    return os.path.islink(file) or os.path.isfile(file)


def _is_blocked(root: Path, path: str, changing: list[str]) -> bool:
    """Whether writing it would take the place of a file that the step does not touch."""
    in_the_way = [root / parent for parent in Path(path).parents[:-1]]
    if not _exists(root / path):
        in_the_way += (root / path).rglob("*")
    return any(_exists(file) and str(file.relative_to(root)) not in changing for file in in_the_way)


def _is_same(file: Path, other: Path) -> bool:
    if not (_exists(file) and _exists(other)):
        return _exists(file) == _exists(other)
    if file.is_symlink() or other.is_symlink():
        return file.is_symlink() and other.is_symlink() and os.readlink(file) == os.readlink(other)
    return _is_executable(file) == _is_executable(other) and filecmp.cmp(file, other, shallow=False)


def _is_executable(file: Path) -> bool:
    return bool(file.stat().st_mode & stat.S_IXUSR)


def _merge(ours: Path, base: Path, theirs: Path, result: Path) -> Path | None:
    files = ours, base, theirs
    if not all(file.is_file() and not file.is_symlink() for file in files):
        return None
    try:
        result.write_bytes(Repository(result.parent).output("merge-file", "--stdout", "--quiet", *map(str, files)))
    except GitFailed:
        return None
    shutil.copymode(ours if _is_executable(base) == _is_executable(theirs) else theirs, result)
    return result
