"""What the user keeps in git's index alone: staged changes, and the marks that hide a file's edits."""

import os
from dataclasses import dataclass, field
from typing import Self

from umpire.run.files.checkpoints import Checkpoint
from umpire.run.files.repository import Repository

_MARKS = {"--skip-worktree": "Ss", "--assume-unchanged": "hs"}  # with their tags in `git ls-files -v`


@dataclass
class Index:
    staged: dict[str, str] = field(default_factory=dict)  # "MODE BLOB" of each staged change; a deletion has zeros
    marks: dict[str, str] = field(default_factory=dict)  # the tag of each hidden file

    @classmethod
    def of(cls, repository: Repository, now: Checkpoint, staged_tree: str) -> Self:
        """`staged_tree` is a tree or a commit; it is empty during a conflict."""
        index = cls()
        if staged_tree:
            found = repository.fields(
                "diff-tree", "-r", "-z", "--no-renames", repository.tree_of(now.head), staged_tree
            )
            for facts, path in zip(found[::2], found[1::2], strict=True):
                _, mode, _, blob, _ = facts.split()
                index.staged[path] = f"{mode} {blob}"
        if hidden := now.listing.hidden & now.files.keys():
            index.marks = {
                entry[2:]: entry[0] for entry in repository.fields("ls-files", "-z", "-v") if entry[2:] in hidden
            }
        return index

    def unstaged(self, now: Checkpoint) -> list[str]:
        """The paths whose staged change is no longer in the index."""
        return [path for path, entry in self.staged.items() if now.listing.staged.get(path, "") != _blob(entry)]

    def lost(self, start: Checkpoint, now: Checkpoint) -> list[str]:
        """Those of them whose staged version was in no file, so that no copy has it."""
        on_disk = {path: file.id for path, file in start.files.items() if path in self.staged}
        return [path for path in self.unstaged(now) if _blob(self.staged[path]) not in ("", on_disk.get(path))]

    def put_back(self, repository: Repository, start: Checkpoint, now: Checkpoint) -> list[str]:
        """For the files that are as they were. Returns those whose changes it has staged again."""
        changed = now.changes_since(start, with_ignored=True)
        paths = [path for path in self.unstaged(now) if path not in changed] if now.head == start.head else []
        if paths:
            entries = b"".join(os.fsencode(f"{self.staged[path]}\t{path}\0") for path in paths)
            repository.output("update-index", "-z", "--index-info", given=entries)
        still_hidden = now.listing.hidden - {*paths}
        exposed = [path for path in self.marks if path in now.listing.staged and path not in still_hidden]
        for option, tags in _MARKS.items():
            if marked := [path for path in exposed if self.marks[path] in tags]:
                repository.git("update-index", option, "-z", "--stdin", paths=marked)
        return paths


def _blob(entry: str) -> str:
    """Empty for a deletion."""
    mode, blob = entry.split()
    return blob if int(mode) else ""
