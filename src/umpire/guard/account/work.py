"""The state of a conversation's work: what is red, what no check has seen, and which tests were bent."""

from collections.abc import Iterator
from dataclasses import replace

from umpire.changes.languages import suffix_of
from umpire.changes.roles import MANIFEST, is_code, is_lock_file, role_of
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import PASS, Failure
from umpire.guard.account import bending, origins
from umpire.guard.account.conversation import NO_SESSION, Moment
from umpire.guard.account.model import Account, Blame, LatestRun, Red, State
from umpire.guard.account.past import Past
from umpire.guard.account.standing import red, standing
from umpire.guard.dead_ends import arrivals
from umpire.guard.dead_ends.verdicts import is_failing
from umpire.guard.store.records import Run

_STRUCTURED = frozenset("json yaml yml toml ini cfg xml sql css scss html proto graphql tf makefile dockerfile".split())
_MAX_LISTED = 5
_MAX_PARSED = 20  # files; past this, a changed file is taken to have changed in more than its comments


def account(past: Past) -> Account:
    own = _own_runs(past)
    failures = standing_blames(past)
    checked = past.tree_of(own[0]) if own else None
    start = past.start.tree if past.start else past.tree.committed()
    unchecked = list(_changed_source(past, checked or start, past.tree))
    listed = own
    # An undo may have brought back files that a recent run saw.
    earlier = [run for run in past.runs[:10] if _saw_these_files(past, run)] if unchecked else []
    if earlier and failures:
        unchecked = []
    elif earlier and not standing(earlier):
        unchecked, listed = [], earlier
    if failures:
        state = State.RED
    elif unchecked:
        state = State.UNCHECKED
    else:
        state = State.GREEN
    return Account(
        state=state,
        checks=_latest_runs(listed),
        failures=failures,
        unchecked=unchecked,
        bends=bending.so_far(past),
        is_checking=past.conversation.is_checking,
    )


def standing_blames(past: Past) -> list[Blame]:
    """The conversation's failures that no later run has cleared, with their origins as they are known now."""
    flakes = past.timeline.ledger.flakes()
    blames: dict[str, Blame] = {}
    for run, failures in standing(_own_runs(past)):
        is_current = past.has_same_files(past.tree_of(run), past.tree)
        if not is_current:
            failures = [failure for failure in failures if not _passes_here(past, run, failure, past.runs)]
        for blame in origins.blames(past, run, flakes, failures):
            blames.setdefault(blame.key, replace(blame, is_current=is_current))
    return list(blames.values())


def has_failures(past: Past) -> bool:
    """Whether any of the conversation's failures still stands. This reads no files."""
    return any(standing(_own_runs(past)))


def did_work(past: Past, turn: Moment) -> bool:
    """Whether this conversation has changed or committed source since a turn began."""
    conversation = past.conversation
    editors = past.timeline.ledger.editors_since(turn.at)
    ran_commands = conversation.last_command >= turn.at

    def is_own(path: str) -> bool:
        return conversation.session in editors[path] if path in editors else ran_commands

    has_committed = (conversation.get("last commit") or 0) >= turn.at
    if has_committed and any(_changed_source(past, turn.tree.committed(), past.tree.committed())):
        return True
    return any(map(is_own, _changed_source(past, turn.tree, past.tree)))


def red_here(past: Past) -> list[Red]:
    """What is failing on this commit, whichever conversation saw it."""
    runs = [run for run in past.runs if not run.is_baseline and _is_on_this_commit(past, run)]
    found: dict[str, Red] = {}
    for run, failures in standing(runs):
        for failure in failures:
            if not _passes_here(past, run, failure, runs):
                entry = red(run, failure, past.runs)
                found.setdefault(entry.key, entry)
    return list(found.values())


def _latest_runs(runs: list[Run]) -> list[LatestRun]:
    """The last few commands, without failures that a later one has cleared."""
    failing = {run.id for run, _ in standing(runs)}
    latest: dict[str, LatestRun] = {}
    for run in sorted(runs, key=lambda run: (-run.at, run.id not in failing)):
        if run.check.verdict == PASS or run.id in failing:
            latest.setdefault(run.command, LatestRun(run.command or run.check.tool, run.check.verdict, run.at))
    return list(latest.values())[:_MAX_LISTED]


def _own_runs(past: Past) -> list[Run]:
    """The conversation's runs, including those that it made through Umpire, as with `umpire check`."""
    since = past.start.at if past.start else 0
    session = past.conversation.session
    return [run for run in past.runs if past.is_here(run) and run.at >= since and run.session in (session, NO_SESSION)]


def _saw_these_files(past: Past, run: Run) -> bool:
    return past.differences(past.tree_of(run), past.tree) == []


def _passes_here(past: Past, run: Run, failure: Failure, runs: list[Run]) -> bool:
    """Whether the change that broke it has been taken back: it passed on the very files that are there now."""
    if _saw_these_files(past, run):
        return False
    passes = [other for other in runs if is_failing(other.check, failure, run.check) is False][:3]
    return any(_saw_these_files(past, other) for other in passes)


def _is_on_this_commit(past: Past, run: Run) -> bool:
    """Whether it ran on this commit, or on an earlier one that only this worktree's own commits have followed."""
    tree = past.tree_of(run)
    if tree is None:
        return False
    if not past.is_here(run):  # another worktree's uncommitted changes are not here
        return tree.head == past.tree.head and past.differences(tree, past.tree.committed()) == []
    return tree.head == past.tree.head or past.follows_by_own_commits(tree.head)


def _changed_source(past: Past, old: Tree, new: Tree) -> Iterator[str]:
    """The source files that changed. Docs, comments and changes that git brought do not count."""
    workspace, outlines = past.timeline.workspace, past.timeline.outlines
    paths = [path for path in past.differences(old, new) or () if _is_source(path)]
    try:
        brought = arrivals.brought(workspace, old, new, paths)
        versions = {
            path: (brought.get(path, workspace.content(old, path)), workspace.content(new, path)) for path in paths
        }
    except Lost:
        yield from paths
        return
    for number, (path, (before, after)) in enumerate(versions.items()):
        if before != after and (number >= _MAX_PARSED or outlines.differ(path, before, after)):
            yield path


def _is_source(path: str) -> bool:
    return not is_lock_file(path) and (is_code(path) or role_of(path) == MANIFEST or suffix_of(path) in _STRUCTURED)
