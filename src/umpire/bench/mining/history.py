"""Finds the commits that change both source and tests. It only reads the repository."""

import os
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from umpire.changes.roles import SOURCE, TEST, holds_runner_settings, holds_secrets, is_among_tests, role_of
from umpire.changes.testcode.beside import holds_snapshots
from umpire.system.errors import UmpireError
from umpire.system.git import Git, GitError
from umpire.system.text import flatten

MAX_COMMITS = 5_000  # that are looked through
MAX_TREE_BYTES = 200 * 1024 * 1024
_LINK, _SUBMODULE = "120000", "160000"


class Unusable(Exception):
    """A commit cannot become a task. The message says why."""


@dataclass(frozen=True)
class Commit:
    id: str
    parent: str
    message: str
    files: tuple[str, ...]  # that it changes

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def source(self) -> list[str]:
        return [path for path in self.files if is_source(path)]

    @property
    def is_candidate(self) -> bool:
        return bool(self.source) and any(role_of(path) == TEST for path in self.files)


def judges(path: str) -> bool:
    """Whether it is a test, or the data or settings of one."""
    return role_of(path) == TEST or is_among_tests(path) or holds_snapshots(path) or holds_runner_settings(path)


def is_source(path: str) -> bool:
    return role_of(path) == SOURCE and not judges(path)


class History:
    def __init__(self, folder: Path) -> None:
        try:
            self.root = Path(Git(str(folder)).run("rev-parse", "--show-toplevel").removesuffix("\n"))
            self._git = Git(str(self.root))
            self.head = self._git.run("rev-parse", "--verify", "HEAD").strip()
        except GitError:
            raise UmpireError(f"{folder} is not a git checkout with commits. Name your repository's folder.") from None
        self.is_shallow = self._git.run("rev-parse", "--is-shallow-repository").strip() == "true"
        self.first_commit = self._git.first_commit()

    def commits(self, since: str | None) -> list[Commit]:
        """The latest first, without merges."""
        start = [f"^{self._commit(since)}"] if since else []
        options = "--no-merges", "--min-parents=1", "--no-renames", "--name-only", "--no-show-signature", "-z"
        log = self._git.run("log", *options, f"-{MAX_COMMITS}", "--format=%x00%x00%H %P%x00%B", self.head, *start, "--")
        return list(_commits_in(log))

    def write(self, commit: str, folder: Path, only: set[str] | None = None) -> set[str]:
        """The files of a commit, without submodules or credentials. Returns their names. Raises Unusable."""
        entries = [entry.partition("\t") for entry in self._git.run("ls-tree", "-r", "-z", commit).split("\0") if entry]
        modes = {name: facts[:6] for facts, _, name in entries if only is None or name in only}
        modes = {name: mode for name, mode in modes.items() if mode != _SUBMODULE and not holds_secrets(name)}
        size = 0
        with closing(Git(str(self.root))) as git:
            for name, mode in sorted(modes.items(), key=lambda entry: entry[1] == _LINK):  # nothing goes through a link
                content = git.blob(commit, name, MAX_TREE_BYTES - size)
                if isinstance(content, str):
                    raise Unusable(f"its files are over {MAX_TREE_BYTES >> 20} MiB")
                if content is None or {"..", ".git"} & {*name.split("/")}:
                    raise Unusable(f"{flatten(name, 80)} cannot be read, as in a partial clone")
                size += len(content)
                write_blob(folder / name, content, mode)
        return set(modes)

    def _commit(self, name: str) -> str:
        try:
            return self._git.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").strip()
        except GitError:
            raise UmpireError(
                f"`{flatten(name, 80)}` is not a commit of {self.root}. Give --since a tag or an id."
            ) from None


def _commits_in(log: str) -> Iterator[Commit]:
    """An entry is two empty fields, the ids, the message, and then a field for each file."""
    fields = log.split("\0")
    starts = [at for at in range(2, len(fields)) if fields[at] and not fields[at - 1] and not fields[at - 2]]
    for start, end in zip(starts, [*starts[1:], len(fields)], strict=False):
        ids, message, *files = fields[start:end]
        commit, parent = ids.split()
        yield Commit(commit, parent, message.strip(), tuple(name.removeprefix("\n") for name in files if name))


def write_blob(file: Path, content: bytes, mode: str) -> None:
    """Writes a file or a link, as git's `mode` says."""
    file.parent.mkdir(parents=True, exist_ok=True)
    if mode == _LINK:
        file.symlink_to(os.fsdecode(content))
    else:
        file.write_bytes(content)
        file.chmod(int(mode, 8) & 0o755)
