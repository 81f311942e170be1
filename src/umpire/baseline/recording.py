"""`umpire baseline`: runs a check on the files as they were, and adds the result to the timeline."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from umpire.baseline.elsewhere import Ran, Staged, Unavailable, run_on
from umpire.baseline.staging import add_ignored
from umpire.changes.exact import write_tree
from umpire.changes.roles import is_code
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost, Workspace
from umpire.checks.judge import summarise
from umpire.checks.model import Check
from umpire.guard import results
from umpire.guard.account import work
from umpire.guard.account.conversation import NO_SESSION, Conversation
from umpire.guard.account.model import Blame
from umpire.guard.account.review import latest_past
from umpire.guard.events import Result
from umpire.guard.manual import as_check
from umpire.guard.placement import Placement
from umpire.guard.store.records import Role
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.git import Git, GitError


@dataclass(frozen=True)
class Version:
    tree: Tree
    began_at: float | None = None  # set if it is where a conversation started


@dataclass(frozen=True)
class Baseline:
    ran: Ran
    check: Check | None  # the one that sums up the command's result
    failed: list[str]  # tests
    blames: list[Blame]  # today's failures, with their origins as they are known now


def version_to_test(timeline: Timeline, revision: str | None) -> Version:
    """Without a revision, the files from when the work started. If those are unknown or HEAD has jumped since, HEAD."""
    past = latest_past(timeline)
    start = past.conversation.start
    if revision is None and start and start.tree.head is not None and past.follows_by_own_commits(start.tree.head):
        return Version(start.tree, start.at)
    name = revision or "HEAD"
    try:
        git = Git(timeline.workspace.root)
        commit = git.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}").strip()
    except (GitError, ValueError):
        raise UmpireError(
            f"`{name}` is not a commit in a git repository here. Give --at a branch, tag or commit."
        ) from None
    return Version(Tree(commit, {}, past.tree.setup))


def take(
    timeline: Timeline, version: Version, command: str, cwd: str, on_line: Callable[[str], None] | None
) -> Baseline:
    fill = partial(_stage, timeline.workspace, version.tree)
    try:
        ran = run_on(Path(timeline.workspace.root), fill, command, cwd, on_line=on_line)
    except Lost:
        raise UmpireError("The files from the start of the work are no longer stored. Add --at HEAD.") from None
    if ran.refusal:
        return Baseline(ran, None, [], [])
    call = as_check(command, cwd)
    timeline = replace(timeline, now=time.time(), event_id=digest(time.time()))
    checks = results.read_checks(timeline.workspace, call, Result(ran.exit_code, ran.output, ran.cut))
    placed = Placement(version.tree, timeline.now, Role.BASELINE)
    results.record(Conversation(timeline, NO_SESSION), checks, placed, call.check_line, ran.output)
    timeline.store([], denied=False)
    families = {check.family for check in checks}
    blames = [blame for blame in work.standing_blames(latest_past(timeline)) if blame.family in families]
    failed = [failure.test for check in checks for failure in check.failures if failure.test]
    return Baseline(ran, summarise(checks), failed, blames)


def _stage(workspace: Workspace, tree: Tree, folder: Path) -> Staged:
    """The tree's files, with today's ignored ones and submodules. Raises Lost."""
    lost = write_tree(workspace, tree, folder)
    if code := [path for path in lost if is_code(path)]:
        raise Unavailable(f"that version of {code[0]} was not stored exactly")
    root, git = Path(workspace.root), Git(workspace.root)
    listed = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    lent = add_ignored(root, folder, (name.rstrip("/") for name in listed.split("\0") if name))
    entries = git.run("ls-files", "-z", "--stage").split("\0")
    submodules = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000 ")]
    return Staged(lent + [name for name in submodules if (root / name).is_dir()], lost)
