"""Read-only access to a git repository.

Nothing here writes the index, a ref or an object. Nor does it run a program that a repository's own settings name:
an agent can write those, and the hook runs outside the agent's sandbox.
"""

import os
import subprocess
from contextlib import suppress
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from umpire.system.project import git_folders

# Set when a hook runs inside another git command, and then they name the wrong repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_EMPTY = "UMPIRE_EMPTY"  # a variable that holds nothing
_NO_FETCHING = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}  # an older git knows only the second
_NO_PROGRAMS = ("-c", "core.fsmonitor=", "-c", f"core.hooksPath={os.devnull}", "-c", "log.showSignature=false")
_SUBMODULE_MODE = 0o160000


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


def read_only_environment() -> dict[str, str]:
    return environment() | _NO_FETCHING | {_EMPTY: ""}


class GitError(OSError):
    """Git is missing, or refused."""


class Git:
    def __init__(self, root: str) -> None:
        self.root = root
        self._objects: subprocess.Popen[bytes] | None = None
        self._begun: dict[tuple[str, ...], subprocess.Popen[bytes]] = {}

    def command(self, *args: str) -> list[str]:
        """The command line for a git command. Run it with `read_only_environment`."""
        argv = ["git", "--no-optional-locks", "-C", self.root, *_NO_PROGRAMS]
        if args[0] == "status":  # it passes each touched file through its filter
            for key in sorted(self._own_filter_keys()):
                argv += [f"--config-env={key}={_EMPTY}"] if "=" in key else ["-c", f"{key}="]
        return [*argv, *args]

    def begin(self, *args: str) -> None:
        """Starts a command that `run` is about to be given, so that git works while the caller does."""
        if args not in self._begun:
            with suppress(GitError):  # `run` will raise the same error
                self._begun[args] = self._start(*args)

    def run(self, *args: str) -> str:
        child = self._begun.pop(args, None) or self._start(*args)
        try:
            output, _ = child.communicate()
        finally:
            _stop(child)
        if child.returncode:
            raise GitError(f"`git {args[0]}` exited {child.returncode} in {self.root}")
        return os.fsdecode(output)

    def first_commit(self) -> str:
        """The root commit, which identifies a repository across all its full clones."""
        return self.run("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").split()[-1]

    def blob(self, commit: str, path: str, limit: int) -> bytes | str | None:
        """A file's bytes at a commit; its object id if it is over `limit`; None if it is not there."""
        if "\n" in path:
            return None
        if self._objects is None:
            self._objects = self._start("cat-file", "--batch")
        questions, answers = self._objects.stdin, self._objects.stdout
        assert questions and answers
        questions.write(os.fsencode(f"{commit}:{path}\n"))
        questions.flush()
        header = answers.readline().split()
        if not header:
            raise GitError(f"`git cat-file` stopped in {self.root}")
        if not header[-1].isdigit():
            return None
        if int(header[-1]) > limit or header[1] != b"blob":
            self.close()
            return header[0].decode()
        return answers.read(int(header[-1]) + 1)[:-1]

    def close(self) -> None:
        if self._objects:
            _stop(self._objects)
            self._objects = None
        while self._begun:
            _stop(self._begun.popitem()[1])

    @cached_property
    def _environment(self) -> dict[str, str]:
        return read_only_environment()

    def _start(self, *args: str) -> subprocess.Popen[bytes]:
        argv, pipe = self.command(*args), subprocess.PIPE
        try:
            return subprocess.Popen(argv, env=self._environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        except OSError as error:
            raise GitError(f"git cannot be run: {error.strerror}") from None

    def _own_filter_keys(self) -> set[str]:
        """The `filter.*` settings of this repository and its submodules. The user's global ones are trusted."""
        keys = set()
        if self._may_hold("config*", b"filter", b"include"):
            with suppress(GitError):  # there are none
                listing = self.run("config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\.")
                fields = listing.split("\0")
                scoped = zip(fields[::2], fields[1::2], strict=False)
                keys = {key for scope, key in scoped if scope in ("local", "worktree")}
        for folder in self._submodules():
            keys |= Git(folder)._own_filter_keys()
        return keys | {key.rpartition(".")[0] + ".required" for key in keys}

    def _submodules(self) -> list[str]:
        if not self._may_hold("*index*", _SUBMODULE_MODE.to_bytes(4)):
            return []
        try:
            entries = self.run("ls-files", "-z", "--stage").split("\0")
        except GitError:
            return []
        names = [entry.partition("\t")[2] for entry in entries if entry.startswith(f"{_SUBMODULE_MODE:o} ")]
        folders = [os.path.join(self.root, name) for name in names]
        return [folder for folder in folders if not os.path.islink(folder) and git_folders(folder)]

    def _may_hold(self, pattern: str, *signs: bytes) -> bool:
        """Whether git's own files may hold one of the signs. In most repositories this saves starting git."""
        folders = git_folders(self.root)
        try:
            paths = [Path(folder, name) for folder in folders for name in os.listdir(folder) if fnmatch(name, pattern)]
            contents = [path.read_bytes().lower() for path in paths if path.is_file()]
        except OSError:
            return True
        return not folders or any(sign in content for content in contents for sign in signs)


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()
    child.wait()
