"""Read-only access to a git repository. Nothing here writes the index, a ref or an object."""

from __future__ import annotations

import os

from umpire.system.processes.process import Child

# Set when a hook runs inside another git command, and then they name the wrong repository.
_REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _REDIRECTS}


class GitError(OSError):
    """Git is missing, or refused."""


class Git:
    def __init__(self, root: str) -> None:
        self.root = root
        self._objects: Child | None = None

    def start(self, *args: str) -> Child:
        """Starts a command, so that the caller can do other work before it calls `finish`."""
        env = environment() | {"GIT_NO_LAZY_FETCH": "1"}
        try:
            return Child(["git", "--no-optional-locks", "-C", self.root, *args], env)
        except OSError as error:
            raise GitError(f"git cannot be run: {error.strerror}") from None

    def finish(self, child: Child, what: str) -> str:
        code, output = child.finish()
        if code:
            raise GitError(f"`git {what}` exited {code} in {self.root}")
        return os.fsdecode(output)

    def run(self, *args: str) -> str:
        return self.finish(self.start(*args), args[0])

    def blob(self, commit: str, path: str, limit: int) -> bytes | str | None:
        """A file's bytes at a commit; its object id if it is over `limit`; None if it is not there."""
        if "\n" in path:
            return None
        if self._objects is None:
            self._objects = self.start("cat-file", "--batch")
        self._objects.stdin.write(os.fsencode(f"{commit}:{path}\n"))
        self._objects.stdin.flush()
        header = self._objects.stdout.readline().split()
        if not header:
            raise GitError(f"`git cat-file` stopped in {self.root}")
        if not header[-1].isdigit():
            return None
        if int(header[-1]) > limit or header[1] != b"blob":
            self.close()
            return header[0].decode()
        return self._objects.stdout.read(int(header[-1]) + 1)[:-1]

    def close(self) -> None:
        if self._objects:
            self._objects.stop()
            self._objects = None
