"""Confines what commands write, with bubblewrap. They still read everything, and reach the network."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from umpire.system.errors import UmpireError
from umpire.system.git import Git, GitError
from umpire.system.processes import children
from umpire.system.text import flatten

_ISOLATION = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-pid", "--cap-drop", "ALL")
_RUN_BY_GIT = ("hooks", "config")  # later, and outside the sandbox


class Sandbox:
    """`trouble` says why commands are not confined, and is empty if they are."""

    def __init__(self, root: Path, wish: str, writable: Sequence[str], env: Mapping[str, str]) -> None:
        self._root, self._env, self._scratch = root, env, ""
        self._writable = [os.path.realpath(root / os.path.expanduser(path)) for path in writable]
        self._program = shutil.which("bwrap") or ""
        self.trouble = "the sandbox is off" if wish == "off" else self._try_it()
        if self.trouble and wish == "required":
            raise UmpireError(
                f"The sandbox is required, but {self.trouble}. Install bubblewrap, or give --sandbox auto."
            )
        self._git = [] if self.trouble else _git_folder(root)

    def wrap(self, argv: Sequence[str]) -> list[str]:
        """The command line that runs `argv` confined.

        The conversation has its own /tmp. What the workspace or the environment names in the real one stays visible.
        """
        if self.trouble:
            return list(argv)
        self._scratch = self._scratch or tempfile.mkdtemp(prefix="umpire-agent-")
        words = [self._program, *_ISOLATION, "--bind", self._scratch, "/tmp", "--setenv", "TMPDIR", "/tmp"]
        if os.geteuid() == 0:
            words += ["--cap-add", "CAP_DAC_OVERRIDE", "--cap-add", "CAP_FOWNER", "--cap-add", "CAP_CHOWN"]
        for path in sorted(set(self._named_in_tmp())):
            words += ["--ro-bind-try", path, path]
        for path in (str(self._root), *self._git, *self._writable):
            words += ["--bind-try", path, path]
        for path in (os.path.join(folder, name) for folder in self._git for name in _RUN_BY_GIT):
            words += ["--ro-bind-try", path, path]
        cache = Path(self._env.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")).resolve()
        if not any(map(cache.is_relative_to, self._writable)):
            words += ["--setenv", "XDG_CACHE_HOME", "/tmp/.cache", "--setenv", "npm_config_cache", "/tmp/.cache/npm"]
        return [*words, "--chdir", str(self._root), "--", *argv]

    def close(self) -> None:
        for top, folders, _ in os.walk(self._scratch):  # Go's caches are read-only
            for path in (os.path.join(top, name) for name in folders):
                if not os.path.islink(path) and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                    os.chmod(path, 0o700)
        if self._scratch:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _named_in_tmp(self) -> Iterator[str]:
        for value in (str(self._root), *self._git, *self._env.values()):
            for path in value.split(os.pathsep):
                match Path(os.path.normpath(path)).parts:
                    case ("/", "tmp", name, *_) if os.path.exists(f"/tmp/{name}"):
                        yield f"/tmp/{name}"

    def _try_it(self) -> str:
        if not self._program:
            return "bubblewrap is not installed"
        try:
            ended = children.run([self._program, *_ISOLATION, "--", "/bin/sh", "-c", ":"], env={}, timeout=10)
        except OSError as error:
            return f"bubblewrap does not start ({error.strerror})"
        return f"bubblewrap does not work here ({flatten(ended.stderr, 120)})" if ended.exit_code else ""


def _git_folder(root: Path) -> list[str]:
    """A commit writes there, and for a worktree or a subfolder it lies outside the workspace."""
    try:
        return [os.path.realpath(root / Git(str(root)).run("rev-parse", "--git-common-dir").removesuffix("\n"))]
    except GitError:
        return []
