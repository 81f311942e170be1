"""Copies files with their bytes, modes and links."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from umpire.run.files.checkpoints import Checkpoint
from umpire.run.files.repository import Repository
from umpire.system.files import write_atomically


def copy_files(source: Path, target: Path, paths: Iterable[str]) -> list[str]:
    """Copies into a folder that nobody else uses. Returns the paths that could not be copied."""
    failed, made = [], set()
    for path in paths:
        folder = os.path.dirname(f"{target}/{path}")
        try:
            if folder not in made:
                os.makedirs(folder, exist_ok=True)
                made.add(folder)
            shutil.copy2(f"{source}/{path}", f"{target}/{path}", follow_symlinks=False)
        except OSError:
            Path(target, path).unlink(missing_ok=True)
            failed.append(path)
    return failed


def replace_file(root: Path, path: str, source: Path | None, aside: Path | None = None) -> None:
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
        copy_files(root, aside, [path])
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


def _clear(root: Path, path: str, aside: Path | None) -> None:
    target = root / path
    if target.is_dir() and not target.is_symlink():
        if aside:
            shutil.copytree(target, aside / path, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(target)
    elif os.path.lexists(target):
        if aside:
            copy_files(root, aside, [path])
        target.unlink()


def _remove_empty_parents(root: Path, path: str) -> None:
    for parent in Path(path).parents[:-1]:
        if Path.cwd() == root / parent or not (root / parent).is_dir() or any((root / parent).iterdir()):
            return
        (root / parent).rmdir()
