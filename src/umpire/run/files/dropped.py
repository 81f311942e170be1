"""Finds commits that were on a branch or in the stash when a run began, and that nothing leads to any more."""

import shlex

from umpire.run.files.repository import Repository
from umpire.system.redact import redact
from umpire.system.text import count, flatten

BRANCH_PREFIX = "umpire/"  # of runs' own branches, which come and go
_HEAD, _STASH = "HEAD", "the stash"


def tips(repository: Repository, *, in_worktree: bool) -> dict[str, str]:
    """Each commit that something ends in, with that thing's name.

    While an arm is in a worktree, the stash and the branches that are checked out are the user's to rewrite.
    """
    found = {}
    if not in_worktree:
        found = dict.fromkeys(_stashes(repository), _STASH) | {repository.head(): _HEAD}
    for line in repository.git(
        "for-each-ref", "--format=%(objectname) %(refname:lstrip=2) %(worktreepath)", "refs/heads"
    ).splitlines():
        commit, name, checked_out_in = line.split(" ", 2)
        if not name.startswith(BRANCH_PREFIX) and not (in_worktree and checked_out_in):
            found[commit] = name
    found.pop("", None)
    return found


def rescue(repository: Repository, before: dict[str, str], run: str, *, in_worktree: bool) -> list[str]:
    """Keeps each dropped commit under a ref, and returns what to tell the user."""
    notes = []
    still_there = tips(repository, in_worktree=in_worktree) if before else {}
    for commit, name in before.items():
        if commit in still_there:
            continue
        others = "--branches", "--tags", "--remotes", *still_there
        subjects = repository.ask("log", "--format=%s", "--first-parent", commit, "--not", *others).splitlines()
        if not subjects:
            continue
        ref = f"refs/umpire/dropped/{run}-{commit[:8]}"
        repository.git("update-ref", ref, commit)
        subject = flatten(redact(subjects[0]), 60)
        if name == _STASH:
            notes.append(
                f"An entry of the stash was dropped ({subject}). To get it back: git stash store {commit[:12]}"
            )
        else:
            way_back = shlex.join(["git", "branch", f"rescued-{commit[:8]}", ref])
            what = count(len(subjects), "unpushed commit")
            notes.append(f"{name} has lost {what}, up to {commit[:8]} ({subject}). To get it back: {way_back}")
    return notes


def _stashes(repository: Repository) -> list[str]:
    return repository.ask("rev-list", "--walk-reflogs", "refs/stash", "--").split()
