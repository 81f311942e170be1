"""Brings a worktree run's work into the user's tree. Either all of it comes, or nothing changes."""

import os
from collections.abc import Iterable

from umpire.run.files.repository import GitFailed, Repository
from umpire.run.files.versions import Conflict, Versions, carry_out, merged
from umpire.run.files.work import Work, named
from umpire.system.errors import UmpireError
from umpire.system.text import count, flatten

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")


def bring(own: Repository, work: Work, versions: Versions, title: str) -> str:
    """As a commit, unless the user has uncommitted changes in the same files. Returns what it did. Raises Conflict."""
    _require_rest(own)
    tip = own.resolve(f"refs/heads/{work.branch}") or own.resolve(work.tip + "^{commit}")
    if not tip:
        raise UmpireError(f"The branch {work.branch} has gone, and so has its commit.")
    committed = own.fields("diff-tree", "-r", "-z", "--name-only", "--no-renames", work.base, tip)
    is_merged = not own.git("rev-list", "-1", tip, "--not", "HEAD")
    in_the_way = [] if is_merged else _uncommitted_among(own, committed)
    if in_the_way and tip != work.tip:
        raise Conflict(
            "you have uncommitted changes there, and the run's branch has moved. Commit or stash them", in_the_way
        )
    by_hand = list(work.changes) if in_the_way else work.loose
    with merged(own.root, by_hand, versions.before, versions.after) as plan:
        done = "Its branch was merged already."
        if in_the_way:
            done = f"Its changes are in your files, uncommitted, since you had uncommitted work in {named(in_the_way)}."
        elif not is_merged:
            done = _commit(own, work.base, tip, title, committed)
        carry_out(plan, own.root, versions.new_aside())
    if work.loose and not in_the_way:
        done += f" Its changes to {named(work.loose)} are in your files, uncommitted."
    return done


def _require_rest(own: Repository) -> None:
    places = own.git("rev-parse", *(word for name in _UNDER_WAY for word in ("--git-path", name))).split("\n")
    if any((own.root / place).exists() for place in places):
        raise UmpireError("A merge, rebase or cherry-pick is under way here. Finish it or abort it first.")
    if not own.head():
        raise UmpireError("The current branch has no commit. Switch to the branch that the work is for.")


def _uncommitted_among(own: Repository, paths: Iterable[str]) -> list[str]:
    """`git status` does not show a hidden edit, or an ignored file that the work would overwrite."""
    changed = {entry[3:] for entry in own.fields("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules")}
    tags = {entry[2:]: entry[0] for entry in own.fields("ls-files", "-z", "-v")}
    exists = {path: os.path.islink(own.root / path) or os.path.isfile(own.root / path) for path in paths}
    return [path for path in exists if path in changed or (exists[path] and tags.get(path) != "H")]


def _commit(own: Repository, base: str, tip: str, title: str, paths: list[str]) -> str:
    """A fast-forward if HEAD is where the run began, and otherwise one commit on top of HEAD."""
    head = own.head()
    target = tip if head == base else own.commit(_replayed(own, base, tip, head, paths), head, title)
    if target == head:
        return "It had nothing to commit."
    try:
        own.git("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", target)
    except GitFailed as error:
        raise Conflict(f"git refused: {flatten(error.stderr, 300)}") from None
    branch = own.ask("symbolic-ref", "--short", "HEAD") or "HEAD"
    return f"{branch} is now at {target[:8]}, with {count(len(paths), 'file')} changed."


def _replayed(own: Repository, base: str, tip: str, head: str, paths: list[str]) -> str:
    """The tree of `head`, with the step from `base` to `tip`."""
    patch = own.output("diff-tree", "-p", "--binary", "--full-index", "--no-renames", base, tip)
    with own.scratch_index(head) as index:
        try:
            own.output("apply", "--cached", "--3way", "--allow-empty", "--whitespace=nowarn", given=patch, index=index)
        except GitFailed as error:
            clashing = [path for path in paths if f"U {path}\n" in error.stderr or f" {path}:" in error.stderr]
            cause = "the same places have changed on this branch since"
            raise Conflict(cause, clashing or paths, is_between_commits=True) from None
        return own.git("write-tree", "--missing-ok", index=index)
