"""The git commands of a run. Unlike the guard's, they may write objects and refs."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from umpire.system.errors import UmpireError
from umpire.system.git import environment
from umpire.system.project import Project
from umpire.system.text import flatten

_STORE = "checkpoints.git"  # for a project that has no repository
_OPTIONS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.safecrlf=false", "core.splitIndex=false")
_FALLBACK_AUTHOR = ("-c", "user.name=Umpire", "-c", "user.email=umpire@localhost")


class GitFailed(UmpireError):
    def __init__(self, message: str, stderr: str) -> None:
        super().__init__(message)
        self.stderr = stderr


class Repository:
    def __init__(self, root: str | Path, *options: str) -> None:
        self.root = Path(root)
        self._options = options

    @classmethod
    def of(cls, project: Project) -> Self:
        """A project without git gets a repository in its state folder."""
        if project.in_git:
            return cls(project.root)
        store = os.path.join(project.make_state_folder(), _STORE)
        cls(project.root).git("init", "--quiet", "--bare", store)
        return cls(project.root, f"--git-dir={store}", f"--work-tree={project.root}")

    def output(self, *arguments: str, given: bytes = b"", index: str = "") -> bytes:
        """Git has a session of its own, so that Ctrl-C cannot stop it halfway through a write."""
        argv = ["git", *self._options, *(word for option in _OPTIONS for word in ("-c", option)), *arguments]
        env = environment() | {"GIT_OPTIONAL_LOCKS": "0"} | ({"GIT_INDEX_FILE": index} if index else {})
        try:
            done = subprocess.run(
                argv, cwd=self.root, env=env, input=given, capture_output=True, start_new_session=True
            )
        except OSError as error:
            raise UmpireError(f"git cannot be run in {self.root}: {error.strerror}. A run needs it.") from None
        if done.returncode:
            stderr = done.stderr.decode(errors="replace")
            name = next(word for word in arguments if word[0] != "-" and "=" not in word)
            raise GitFailed(f"`git {name}` failed in {self.root}: {flatten(stderr, 400)}", stderr)
        return done.stdout

    def git(self, *arguments: str, paths: Iterable[str] = (), index: str = "") -> str:
        """`paths` go to its standard input, for `-z --stdin`."""
        given = b"".join(os.fsencode(path) + b"\0" for path in paths)
        return os.fsdecode(self.output(*arguments, given=given, index=index)).removesuffix("\n")

    def ask(self, *arguments: str, index: str = "") -> str:
        """Like `git`, but empty if the command fails."""
        try:
            return self.git(*arguments, index=index)
        except GitFailed:
            return ""

    def fields(self, *arguments: str) -> list[str]:
        """The NUL-separated output of a command that has `-z`."""
        return self.git(*arguments).split("\0")[:-1]

    def inside(self, folder: str) -> "Repository":
        """A submodule, or another repository in this one's tree. "" is this one."""
        return Repository(self.root / folder) if folder else self

    def resolve(self, name: str) -> str:
        return self.ask("rev-parse", "--quiet", "--verify", name)

    def head(self) -> str:
        """Empty before the first commit."""
        return self.resolve("HEAD")

    def tree_of(self, commit: str) -> str:
        return self.resolve(commit + "^{tree}") if commit else self.git("mktree")

    def uncommitted_trees(self, untracked: list[str]) -> tuple[str, str]:
        """What is staged, which is empty during a conflict, and what `git add` would make of the files."""
        with self.scratch_index() as index:
            real = self.root / self.git("rev-parse", "--git-path", "index")
            if real.exists():
                shutil.copy2(real, index)  # its file times spare git from reading every file
            staged = self.ask("write-tree", "--missing-ok", index=index)
            self.git("add", "--update", "--sparse", index=index)
            if untracked:
                self.git("update-index", "--add", "--remove", "-z", "--stdin", paths=untracked, index=index)
            return staged, self.git("write-tree", "--missing-ok", index=index)

    def tree_with(self, commit: str, paths: Iterable[str]) -> str:
        """A commit's tree, with these files as they are on disk. No flag in the real index can hide one."""
        present = {path: os.path.islink(self.root / path) or os.path.isfile(self.root / path) for path in paths}
        with self.scratch_index(commit) as index:
            for is_there, options in (False, ["--force-remove"]), (True, ["--add", "--replace"]):
                if chosen := [path for path in present if present[path] == is_there]:
                    self.git("update-index", *options, "-z", "--stdin", paths=chosen, index=index)
            return self.git("write-tree", "--missing-ok", index=index)

    def commit(self, tree: str, parent: str, message: str) -> str:
        """Returns the parent itself if it holds that tree."""
        if tree == self.tree_of(parent):
            return parent
        author = () if self.ask("var", "GIT_COMMITTER_IDENT") else _FALLBACK_AUTHOR
        return self.git(*author, "commit-tree", tree, *(("-p", parent) if parent else ()), "-m", message)

    @contextmanager
    def scratch_index(self, commit: str = "") -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="umpire-") as folder:
            index = os.path.join(folder, "index")
            if commit:
                self.git("-c", "core.sparseCheckout=false", "read-tree", commit, index=index)
            yield index
