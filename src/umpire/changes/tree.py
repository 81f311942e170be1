"""The working tree at one moment: a commit, and how the files differ from it."""

from __future__ import annotations

from umpire.core.digest import digest
from umpire.core.fastjson import dumps, loads

IGNORED = "ignored file "  # in `setup`, before the path of an edited file that git ignores


class Tree:
    def __init__(self, head: str | None, files: dict[str, str | None], setup: dict[str, str]) -> None:
        self.head = head  # "" before the first commit, None where there is no git
        self.files = files  # a stored text's id, a hash that starts with "#", or None for a deleted file
        self.setup = setup  # hashes of what git does not show: `.env` files, ignored files, modes, the last install

    @property
    def id(self) -> str:
        return digest(self.dump())

    def dump(self) -> str:
        return dumps([self.head, self.files, self.setup])

    @classmethod
    def load(cls, text: str) -> Tree:
        return cls(*loads(text))

    def committed(self) -> Tree:
        """The same tree without its uncommitted changes."""
        return Tree(self.head, {}, self.setup)


class Status:
    """The output of `git status --porcelain=v2 --branch -z --no-renames`."""

    def __init__(self, output: str) -> None:
        self.head = ""
        self.tracked: list[str] = []
        self.untracked: list[str] = []
        self.modes: dict[str, str] = {}  # of files whose permissions changed
        self.nested: list[str] = []  # submodules and other repositories inside this one
        for entry in output.split("\0"):
            if entry.startswith("# branch.oid "):
                self.head = "" if entry.endswith("(initial)") else entry.rpartition(" ")[2]
            elif entry.startswith("? "):
                (self.nested if entry.endswith("/") else self.untracked).append(entry[2:].rstrip("/"))
            elif entry.startswith("u "):
                self.tracked.append(entry.split(" ", 10)[10])
            elif entry.startswith("1 "):
                _, _, submodule, committed_mode, _, mode, _, _, path = entry.split(" ", 8)
                (self.nested if submodule.startswith("S") else self.tracked).append(path)
                if {committed_mode, mode} == {"100644", "100755"}:
                    self.modes[path] = mode
