"""Copies files with their bytes, modes and links."""

import os
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from umpire.run.files.checkpoints import Checkpoint
from umpire.run.files.repository import Repository
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically

SUFFIX = ".kept"


@dataclass(frozen=True)
class Copies:
    """A folder of exact copies of a project's files.

    It lies inside the project, where a test runner may search: `node --test` even looks in `.git`. So each copy's name
    ends in a suffix that no tool takes for source.
    """

    folder: Path

    def file(self, path: str) -> Path:
        return self.folder / f"{path}{SUFFIX}"

    def has(self, path: str) -> bool:
        return os.path.lexists(self.file(path))

    def add(self, root: Path, paths: Iterable[str]) -> list[str]:
        """Returns the paths that could not be copied."""
        return copy_files(root, self.folder, paths, suffix=SUFFIX)

    def remove(self, path: str) -> None:
        replace_file(self.folder, f"{path}{SUFFIX}", None)

    def remove_all(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def add_missing_suffixes(self) -> None:
        for path in _files_under(self.folder, self.folder):
            if not path.endswith(SUFFIX):
                (self.folder / path).rename(self.file(path))


def copy_files(source: Path, target: Path, paths: Iterable[str], *, suffix: str = "") -> list[str]:
    """Copies into a folder that nobody else uses. Returns the paths that could not be copied."""
    failed, made = [], set()
    for path in paths:
        copy = f"{target}/{path}{suffix}"
        folder = os.path.dirname(copy)
        try:
            if folder not in made:
                os.makedirs(folder, exist_ok=True)
                made.add(folder)
            shutil.copy2(f"{source}/{path}", copy, follow_symlinks=False)
        except OSError:
            Path(copy).unlink(missing_ok=True)
            failed.append(path)
    return failed


def replace_file(root: Path, path: str, source: Path | None, aside: Copies | None = None) -> None:
    """Makes a path a copy of `source`, or removes it. What was there, or was in the way, is copied to `aside`.

    It never writes through a link, and a reader sees the old file or the new one.
    """
    target = root / path
    for parent in reversed(Path(path).parents[:-1]):
        if os.path.islink(root / parent) or os.path.isfile(root / parent):
            if source is None:
                return
            _clear(root, str(parent), aside)
    if source is None or (target.is_dir() and not target.is_symlink()):
        _clear(root, path, aside)
    elif aside and os.path.lexists(target):
        aside.add(root, [path])
    if source is None:
        _remove_empty_parents(root, path)
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".umpire-{os.urandom(4).hex()}~")
    try:
        shutil.copy(source, scratch, follow_symlinks=False)  # with a new time, or a build would look up to date
        os.replace(scratch, target)
    finally:
        scratch.unlink(missing_ok=True)


def copy_project(repository: Repository, now: Checkpoint, folder: Path) -> None:
    """Makes an empty folder a repository with the visible files and the history, from which nothing leads back."""
    shown = [path for path, file in now.files.items() if file.is_visible and not now.is_private(path)]
    copy_files(repository.root, folder, shown)
    asked = "--show-object-format", "--git-path", "objects", "--git-path", "shallow"
    object_format, objects, shallow = repository.git("rev-parse", *asked).split("\n")
    folder.mkdir(exist_ok=True)
    copy = Repository(folder)
    copy.git("init", "--quiet", f"--object-format={object_format}")
    write_atomically(str(folder / ".git/objects/info/alternates"), os.fsencode(repository.root / objects))
    if (repository.root / shallow).exists():
        shutil.copy(repository.root / shallow, folder / ".git/shallow")
    if now.head:
        copy.git("reset", "--quiet", now.head)
        absent = {path for path in now.listing.hidden if path not in now.files}
        copy.git("update-index", "--skip-worktree", "-z", "--stdin", paths=absent & {*copy.fields("ls-files", "-z")})


def _clear(root: Path, path: str, aside: Copies | None) -> None:
    target = root / path
    if target.is_dir() and not target.is_symlink():
        if aside and (uncopied := aside.add(root, _files_under(target, root))):
            raise UmpireError(
                f"{path} is in the way, and no copy can be kept of {uncopied[0]}. Move it, and try again."
            )
        shutil.rmtree(target)
    elif os.path.lexists(target):
        if aside:
            aside.add(root, [path])
        target.unlink()


def _files_under(folder: Path, root: Path) -> list[str]:
    """The paths from `root` of a folder's files and links."""
    return [str(entry.relative_to(root)) for entry in folder.rglob("*") if entry.is_symlink() or not entry.is_dir()]


def _remove_empty_parents(root: Path, path: str) -> None:
    for parent in Path(path).parents[:-1]:
        if Path.cwd() == root / parent or not (root / parent).is_dir() or any((root / parent).iterdir()):
            return
        (root / parent).rmdir()
