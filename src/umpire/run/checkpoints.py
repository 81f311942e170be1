"""The working tree at one moment, as a git tree. Taking one touches no file, no branch, the index or the stash."""

from __future__ import annotations

import os
import shlex
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from umpire.changes.roles import holds_secrets, is_generated
from umpire.changes.source import stamp
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.git import environment
from umpire.system.processes import children
from umpire.system.project import Project
from umpire.system.text import flatten

MAX_UNTRACKED_FILES = 20_000
MAX_UNTRACKED_BYTES = 20 * 1024 * 1024  # each
_STORE = "checkpoints.git"  # for a project that has no repository
_OPTIONS = ("core.hooksPath=/dev/null", "core.safecrlf=false", "core.splitIndex=false")
_FALLBACK_AUTHOR = ("-c", "user.name=Umpire", "-c", "user.email=umpire@localhost")
_LETTERS = {"A": "added", "D": "deleted"}

Changes = dict[str, str]  # each path, and "added", "modified" or "deleted"


@dataclass(frozen=True)
class Checkpoint:
    head: str  # "" before the first commit
    staged: str  # the index's tree; "" during a conflict
    tree: str
    uncopied: dict[str, str]  # untracked files that are large or hold credentials, each with its size and time


class Checkpoints:
    def __init__(self, project: Project) -> None:
        self.root, self._command = project.root, ["git"]
        self._byproducts: set[str] = set()
        self._trees: dict[str, str] = {}  # of commits
        if not project.in_git:
            store = os.path.join(project.make_state_folder(), _STORE)
            self.git("init", "--quiet", "--bare", store)
            self._command += [f"--git-dir={store}", f"--work-tree={self.root}"]
        self._index = os.path.join(self.root, self.git("rev-parse", "--git-path", "index"))

    def take(self, *, after_check: Checkpoint | None = None) -> Checkpoint:
        """Untracked files that are new since `after_check` are the check's leavings, and in no later checkpoint."""
        untracked = {path for path in self._paths("ls-files", "-z", "--others", "--exclude-standard") if _is_work(path)}
        if len(untracked) > MAX_UNTRACKED_FILES:
            raise UmpireError(
                f"{self.root} has over {MAX_UNTRACKED_FILES:,} untracked files, too many to keep safe. "
                "List generated folders in .gitignore, or start from your project's folder."
            )
        if after_check and untracked:
            known = {*self._paths("ls-tree", "-r", "-z", "--name-only", after_check.tree), *after_check.uncopied}
            self._byproducts |= untracked - known
        untracked -= self._byproducts
        uncopied = {path: stamp(os.path.join(self.root, path)) for path in untracked if not self._may_copy(path)}
        with self._scratch_index() as index:
            staged = self.git("write-tree", index=index, may_fail=True)
            self.git("add", "--update", index=index)
            if copied := untracked - set(uncopied):
                self.git("update-index", "--add", "--remove", "-z", "--stdin", index=index, paths=copied)
            return Checkpoint(self._resolve("HEAD"), staged, self.git("write-tree", index=index), uncopied)

    def changes(self, before: Checkpoint, after: Checkpoint) -> Changes:
        old, new = before.uncopied, after.uncopied
        uncopied = {
            path: "added" if path not in old else "deleted" if path not in new else "modified"
            for path, _ in old.items() ^ new.items()
        }
        return dict(sorted((self._differences(before.tree, after.tree) | uncopied).items()))

    def uncommitted(self, checkpoint: Checkpoint) -> Changes:
        return self._differences(self._tree_of(checkpoint.head), checkpoint.tree)

    def is_dirty(self, checkpoint: Checkpoint) -> bool:
        return bool({checkpoint.tree, checkpoint.staged} - {self._tree_of(checkpoint.head), ""})

    def discarded(self, before: Checkpoint, after: Checkpoint) -> list[str]:
        """Files whose uncommitted work has gone, as after `git checkout .`, `git stash` or `git clean`."""
        left = self._differences(self._tree_of(before.head), after.tree)
        gone = [path for path, how in self.uncommitted(before).items() if how != "deleted" and path not in left]
        return [path for path in gone if path not in after.uncopied]

    def patch(self, before: Checkpoint, after: Checkpoint) -> str:
        return self.git("diff-tree", "-p", "--no-ext-diff", "--no-textconv", before.tree, after.tree)

    def put_back(self, checkpoint: Checkpoint, paths: Iterable[str]) -> None:
        with self._scratch_index() as index:
            self.git("read-tree", checkpoint.tree, index=index)
            self.git("checkout-index", "--force", "-z", "--stdin", index=index, paths=paths)

    def copy_to(self, checkpoint: Checkpoint, folder: str) -> None:
        """Makes an empty folder a repository with these files and this history, from which nothing leads back."""
        objects = os.path.join(self.root, self.git("rev-parse", "--git-path", "objects"))
        self.git(
            "init",
            "--quiet",
            f"--object-format={'sha1' if len(checkpoint.tree) == 40 else 'sha256'}",
            folder,
            elsewhere=True,
        )
        write_atomically(os.path.join(folder, ".git/objects/info/alternates"), os.fsencode(objects))
        with self._scratch_index() as index:
            self.git("read-tree", checkpoint.tree, index=index)
            self.git("checkout-index", "--all", f"--prefix={folder}/", index=index)
        if checkpoint.head:
            self.git("-C", folder, "reset", "--quiet", checkpoint.head, elsewhere=True)

    def keep(self, checkpoint: Checkpoint, ref: str) -> None:
        """As a commit, whose parent holds what was staged."""
        staged = checkpoint.head
        if checkpoint.staged:
            staged = self.commit(checkpoint.staged, checkpoint.head, "Staged before a run")
        self.git("update-ref", ref, self.commit(checkpoint.tree, staged, "Uncommitted work before a run"))

    def commit(self, tree: str, parent: str, message: str) -> str:
        """Returns the parent itself if it holds that tree."""
        if tree == self._tree_of(parent):
            return parent
        author = () if self.git("var", "GIT_COMMITTER_IDENT", may_fail=True) else _FALLBACK_AUTHOR
        return self.git(*author, "commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)

    def as_typed(self, *arguments: str) -> str:
        """A git command for the user to run."""
        return shlex.join([*self._command, *arguments])

    def git(
        self,
        *arguments: str,
        index: str = "",
        paths: Iterable[str] = (),
        may_fail: bool = False,
        elsewhere: bool = False,
    ) -> str:
        argv = [
            *(["git"] if elsewhere else self._command),
            *(word for option in _OPTIONS for word in ("-c", option)),
            *arguments,
        ]
        env = environment() | ({"GIT_INDEX_FILE": index} if index else {})
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        try:
            with children.Process(argv, cwd=self.root, env=env, stdin=given, keep=1 << 26) as process:
                ended = process.wait()
        except OSError as error:
            raise UmpireError(f"git cannot be run in {self.root}: {error.strerror}. A run needs it.") from None
        if ended.exit_code and not may_fail:
            raise UmpireError(f"`git {arguments[0]}` failed in {self.root}: {flatten(ended.stderr, 400)}")
        return "" if ended.exit_code else os.fsdecode(process.stdout.data()).removesuffix("\n")

    def _paths(self, *arguments: str) -> list[str]:
        return self.git(*arguments).split("\0")[:-1]

    def _differences(self, old: str, new: str) -> Changes:
        words = self._paths("diff-tree", "-r", "-z", "--no-renames", "--name-status", old, new) if old != new else []
        return {path: _LETTERS.get(letter, "modified") for letter, path in zip(words[::2], words[1::2], strict=True)}

    def _resolve(self, name: str) -> str:
        return self.git("rev-parse", "--quiet", "--verify", name, may_fail=True)

    def _tree_of(self, commit: str) -> str:
        if commit not in self._trees:
            self._trees[commit] = self._resolve(commit + "^{tree}") if commit else self.git("mktree")
        return self._trees[commit]

    def _may_copy(self, path: str) -> bool:
        try:
            size = os.lstat(place := os.path.join(self.root, path)).st_size
        except OSError:
            return True  # it has just gone, and `--remove` allows for that
        is_readable = os.path.islink(place) or os.access(place, os.R_OK)
        return is_readable and size <= MAX_UNTRACKED_BYTES and not holds_secrets(path)

    @contextmanager
    def _scratch_index(self) -> Iterator[str]:
        """A copy of the real one, whose file times spare git from reading every file."""
        with tempfile.TemporaryDirectory(prefix="umpire-") as folder:
            copy = os.path.join(folder, "index")
            if os.path.exists(self._index):
                shutil.copy2(self._index, copy)
            yield copy


def _is_work(path: str) -> bool:
    """Not a repository inside this one, and not in a cache that nobody has told git to ignore."""
    return not path.endswith("/") and not is_generated(os.path.dirname(path) + "/")
