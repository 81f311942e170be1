"""Adds today's ignored files, such as `.venv` and `node_modules`, to a folder that holds an old version of the rest.

Nothing that the check writes may reach the real ones. A build of old code in the real `target/` would look up to date
afterwards, and be tested in place of today's. So caches are left out, small files copied, and the rest only lent.
"""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from umpire.system.project import STATE_FOLDER

CACHES = frozenset(
    "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .gradle .nyc_output .next .turbo .cache .nx .vite "
    f".vite-temp .vitest .tmp htmlcov coverage test-results playwright-report {STATE_FOLDER}".split()
)
_DEPENDENCIES = frozenset("node_modules .venv venv .tox .nox .pixi vendor .bundle .yarn".split())
_MAX_COPIED_BYTES, _MAX_COPIED_FILES = 200 * 1024 * 1024, 20_000  # of each ignored folder


def add_ignored(root: Path, stage: Path, ignored: Iterable[str]) -> list[str]:
    """Returns the paths that it has not copied, and that must be lent."""
    lent: list[str] = []
    for name in sorted(ignored):
        source, target = root / name, stage / name
        is_in_lent = any(name.startswith(folder + "/") for folder in lent)
        if is_in_lent or not _is_wanted(root, stage, name) or copy_if_small(root, stage, name):
            continue
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.name == "node_modules":
            lent += _link_packages(root, stage, name)
        elif source.is_file() or source.is_dir():
            lent.append(name)
    return lent


def copy_if_small(root: Path, stage: Path, name: str) -> bool:
    """Whether it has copied an ignored file or folder."""
    source, target = root / name, stage / name
    if not _is_wanted(root, stage, name):
        return False
    if not source.is_symlink() and (holds_dependencies(source) or not _is_small(source)):
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink() or source.is_file():
        shutil.copy2(source, target, follow_symlinks=False)
    else:
        shutil.copytree(source, target, symlinks=True, ignore=_left_out)
    return True


def holds_dependencies(path: Path) -> bool:
    return os.path.isdir(path) and (path.name in _DEPENDENCIES or os.path.exists(path / "pyvenv.cfg"))


def is_cache(path: Path) -> bool:
    """Whether it is a cache or another worktree. Neither is part of the project."""
    is_cargo_build = path.name == "target" and path.with_name("Cargo.toml").exists()
    is_worktree = os.path.isfile(path / ".git")
    return path.name in CACHES or path.suffix in (".pyc", ".tsbuildinfo") or is_cargo_build or is_worktree


def _is_wanted(root: Path, stage: Path, name: str) -> bool:
    return not os.path.lexists(stage / name) and not is_cache(root / name) and _has_room(stage, name)


def _link_packages(root: Path, stage: Path, folder: str) -> list[str]:
    """Builds a new `node_modules`, and returns the packages to lend.

    Test runners keep caches in that folder, so it cannot be lent whole. Its workspace links then lead to the old code.
    """
    (stage / folder).mkdir(exist_ok=True)
    lent = []
    for entry in (root / folder).iterdir():
        name = f"{folder}/{entry.name}"
        if entry.is_symlink() or entry.is_file():
            shutil.copy2(entry, stage / name, follow_symlinks=False)
        elif entry.name.startswith("@") and any(package.is_symlink() for package in entry.iterdir()):
            lent += _link_packages(root, stage, name)
        elif entry.name not in CACHES:
            lent.append(name)
    return lent


def _left_out(folder: str, names: list[str]) -> list[str]:
    paths = (Path(folder, name) for name in names)
    return [path.name for path in paths if is_cache(path) or not (path.is_file() or path.is_dir() or path.is_symlink())]


def _has_room(stage: Path, name: str) -> bool:
    """Whether its folders are folders in the old version too, or absent."""
    parents = [stage / parent for parent in Path(name).parents]
    return not any(parent.is_symlink() or parent.is_file() for parent in parents)


def _is_small(path: Path) -> bool:
    if not path.is_dir():
        return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= _MAX_COPIED_BYTES
    size = files = 0
    for folder, _, names in os.walk(path):
        size += sum(os.lstat(os.path.join(folder, name)).st_size for name in names)
        files += len(names)
        if size > _MAX_COPIED_BYTES or files > _MAX_COPIED_FILES:
            return False
    return True
