"""Restores a snapshot's files byte for byte. Stored texts lack secrets and mixed line ends, so some cannot be."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from umpire.changes.source import exact_bytes
from umpire.changes.tree import Tree
from umpire.changes.workspace import Workspace
from umpire.system.errors import UmpireError
from umpire.system.git import environment
from umpire.system.processes import children


@dataclass
class Uncommitted:
    """How a tree differs from its commit."""

    held: dict[str, bytes | None] = field(default_factory=dict)  # None for a deleted file
    as_now: list[str] = field(default_factory=list)  # the file on disk is still that version
    lost: list[str] = field(default_factory=list)  # stored only as a hash, or with a secret redacted


def uncommitted(workspace: Workspace, tree: Tree) -> Uncommitted:
    """Raises Lost."""
    found = Uncommitted()
    for path, id in tree.files.items():
        content = workspace.content(tree, path)
        if content is None or id is None:
            found.held[path] = None
            continue
        data = exact_bytes(id, content)
        if data is not None:
            found.held[path] = data
        elif content == workspace.read(path):
            found.as_now.append(path)
        else:
            found.lost.append(path)
    return found


def write_commit(root: str, commit: str, folder: Path, only: list[str] | None = None) -> None:
    """Writes a commit's files as a checkout would, through an index of its own."""
    with tempfile.TemporaryDirectory(prefix="umpire-index-") as scratch:
        env = environment() | {"GIT_INDEX_FILE": os.path.join(scratch, "index")}
        git = ["git", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false", "-c", "core.hooksPath=" + os.devnull]
        which = ["--all"] if only is None else ["-z", "--stdin"]
        names = b"".join(os.fsencode(path) + b"\0" for path in only or ())
        for words in ["read-tree", commit], ["checkout-index", f"--prefix={folder}{os.sep}", *which]:
            ended = children.run([*git, *words], cwd=root, env=env, stdin=names)
            if ended.exit_code:
                raise UmpireError(
                    f"Git cannot check out the files of commit {commit[:10]}: {ended.stderr.strip()[:300]}"
                )


def write_tree(workspace: Workspace, tree: Tree, folder: Path) -> list[str]:
    """Writes a tree's files into an empty folder. Returns those whose uncommitted version is lost."""
    files = uncommitted(workspace, tree)
    if tree.head:
        write_commit(workspace.root, tree.head, folder)
    for path in [*files.held, *files.as_now]:
        target, present = folder / path, Path(workspace.root, path)
        if target.is_dir() and not target.is_symlink():
            shutil.rmtree(target)
        mode = next((file.stat().st_mode for file in (present, target) if file.is_file()), 0o644)
        if os.path.lexists(target):
            target.unlink()
        data = files.held.get(path)
        if path in files.as_now or data is not None:
            target.parent.mkdir(parents=True, exist_ok=True)
        if path in files.as_now:
            shutil.copy(present, target, follow_symlinks=False)
        elif data is not None:
            target.write_bytes(data)
            target.chmod(mode & 0o777)
    return files.lost
