"""Where a run's work is. It is stored with the run, so that another process can finish for a killed one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from umpire.run.files.checkpoints import Changes
from umpire.system.text import flatten

_NAMED = 8


@dataclass
class Work:
    changes: Changes = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the user
    tips: dict[str, str] = field(default_factory=dict)  # of the branches and the stash, when it began
    # In the user's own tree.
    saved_as: str = ""  # the ref that holds the user's uncommitted work
    staged_as: str = ""  # the commit, under that ref, that holds what was staged
    discarded: list[str] = field(default_factory=list)  # files whose uncommitted work has gone
    ignored: list[str] = field(default_factory=list)  # files of the user's that git ignores, and that it changed
    # In a worktree.
    worktree: str = ""  # its folder, while it exists
    branch: str = ""
    base: str = ""  # the commit that the arms started from
    tip: str = ""  # the commit that holds their work
    stays: bool = False  # the worktree holds something that is nowhere else
    loose: list[str] = field(default_factory=list)  # changed files that no commit of this repository may hold


def named(paths: Iterable[str]) -> str:
    names = [flatten(path, 120) for path in paths]
    rest = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + rest
