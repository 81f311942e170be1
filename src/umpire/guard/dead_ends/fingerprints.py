"""Makes a dead end of a failed attempt: the parts by which it will be known again, and the proof of its failure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from umpire.changes.roles import INERT, MANIFEST, role_of
from umpire.changes.syntax.part import Part
from umpire.changes.tree import Tree
from umpire.checks.model import PASS, Check, Failure
from umpire.checks.reading.messages import describe
from umpire.guard.account.model import key_of
from umpire.guard.dead_ends import aim, arrivals, measure
from umpire.guard.dead_ends.baselines import Base
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.dead_ends.presence import is_present
from umpire.guard.dead_ends.surroundings import difference
from umpire.guard.dead_ends.verdicts import failures_of, is_failing, was_run_otherwise
from umpire.guard.store.records import Attempt, Proof, Verdict
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest
from umpire.system.text import flatten

_COMPARED = 5  # earlier failures of one change whose surroundings are looked at
_MAX_WATCHED = 300


@dataclass(frozen=True)
class Trial:
    """A check, as evidence about the latest change."""

    check: Check
    tree: Tree
    output: str
    new: set[str]  # the keys of the failures whose origin is `new`


def fingerprint(timeline: Timeline, attempt: Attempt, trial: Trial, base: Base, caused: Sequence[Failure]) -> Attempt:
    """Returns the attempt unchanged if no part can be blamed. `caused` are the failures that its baseline lacked."""
    check, tree = trial.check, trial.tree
    before = base.run.check if base.run else None
    if len(base.paths) > measure.MAX_FILES:
        return attempt
    if check.kind == "format" or check.layout_only:
        return attempt  # layout is exactly what fingerprints leave out
    if before and attempt.verdict is Verdict.REGRESSED and was_run_otherwise(check, before):
        return attempt
    if before and not check.failures and attempt.verdict is Verdict.FAILED:
        check = replace(check, failures=before.failures)  # the output was cut, and the count is the same
    if not check.failures or (check.unread and check.kind != "test"):
        return attempt  # what was not read may be a formatter's complaint, or a missing service

    origins = [origin for origin in map(timeline.ledger.tree, base.origins) if origin] or [base.tree]
    concerned = _concerned(trial, check, attempt.verdict, before, caused)
    focus = Focus(
        replace(check, failures=concerned or check.failures), tree, tree, timeline.workspace, timeline.outlines
    )
    span, parts = _measured(timeline, list(attempt.previews), focus, base.tree, origins)
    if not concerned:
        parts, concerned = aim.aimed(span, focus, parts, trial.output, is_first=before is None)
    blamed = replace(attempt, parts=tuple(parts), previews=span.previews(parts), proof=Proof(prints=span.prints))
    earlier = None if parts else _failed_again(timeline, check, tree, list(attempt.previews))
    if earlier:
        blamed = replace(attempt, verdict=earlier.verdict, proof=earlier.proof)
        blamed.parts = earlier.parts
        blamed.previews = earlier.previews
    if not blamed.parts:
        return attempt
    if len(concerned) < len(check.failures):
        check = replace(check, failures=concerned)
        blamed.error = flatten(describe(concerned, 0), 400)

    _watch(timeline, focus, tree)
    change = _identify(timeline, blamed.parts, tree)
    failures = timeline.ledger.failures(change, _COMPARED)
    alike = (failure.proof.surroundings for failure in failures if not difference(timeline, failure, tree))
    proof = Proof(
        check=check,
        tree=timeline.keep_tree(tree, forever=True),
        origin=timeline.keep_tree(origins[0], forever=True),
        prints=blamed.proof.prints,
        first=before is None or before.verdict == PASS,
        shown_before=before.signature if before else None,
        surroundings=next(alike, attempt.id),
    )
    return replace(blamed, change=change, proof=proof)


def _concerned(
    trial: Trial, check: Check, verdict: Verdict, before: Check | None, caused: Sequence[Failure]
) -> list[Failure]:
    """The failures that the whole change is blamed for. If there are none, only the parts aimed at one are blamed."""
    if verdict is Verdict.REGRESSED:
        return list(caused) or check.failures
    if verdict is Verdict.MIXED:
        return check.failures
    if check.kind != "test":
        return []
    if aim.was_run_by_name(check):
        return check.failures
    if before is None:
        return [failure for failure in check.failures if key_of(check, failure) in trial.new]
    return aim.moved(check, before)


def _measured(
    timeline: Timeline, paths: list[str], focus: Focus, start: Tree, origins: list[Tree]
) -> tuple[measure.Span, list[Part]]:
    """The parts of the attempt that could have mattered to the failure."""
    workspace, tree = timeline.workspace, focus.failed
    if not paths:
        return measure.Span(timeline, start, tree, prints=False), []
    brought = arrivals.brought(workspace, start, tree, paths)
    undone = [*origins, *(origin.committed() for origin in [*origins, start] if origin.head)]
    if brought:
        undone.append(workspace.overlay(start.committed(), brought))
        start = workspace.overlay(start, brought)
    moved = arrivals.moves(workspace, start, tree, paths)
    start = arrivals.with_moves(workspace, start, moved)
    undone = [arrivals.with_moves(workspace, earlier, moved) for earlier in undone]

    span = measure.Span(timeline, start, tree, prints=focus.prints_count())
    return span, span.parts(focus, paths, undone)


def _identify(timeline: Timeline, parts: tuple[Part, ...], tree: Tree) -> str:
    """The id of the change. The same statements in another position get another id."""
    identities = [part.identity() for part in parts]
    change = digest(identities, size=6)
    namesakes = timeline.ledger.attempts("change = ?", change, limit=1)
    if not namesakes or is_present(timeline, namesakes[0], tree):
        return change
    return digest(identities, [part.after for part in parts], size=6)


def _failed_again(timeline: Timeline, check: Check, tree: Tree, changed: list[str]) -> Attempt | None:
    """A dead end that is no part of the net change, yet has failed anew.

    It was undone and made again since the last run, or another one beside it was undone.
    """
    ledger = timeline.ledger

    def fails_here(attempt: Attempt) -> bool:
        again = any(is_failing(check, failure, attempt.check) for failure in failures_of(attempt.check))
        same_failure = again or attempt.signature == check.signature
        return attempt.family == check.family and same_failure and is_present(timeline, attempt, tree)

    def is_in_new_surroundings(attempt: Attempt) -> bool:
        return all(difference(timeline, failure, tree) for failure in ledger.failures(attempt.change, _COMPARED))

    for id in ledger.recall_all("reapplied"):
        for attempt in ledger.attempts("id = ?", id):
            if fails_here(attempt):
                return attempt
    latest = ledger.live(3) if changed else []
    if all(attempt.previews.keys().isdisjoint(changed) for attempt in latest):
        return None
    unsolved = (attempt for attempt in latest if attempt.is_dead_end and attempt.parts and not attempt.solved_at)
    return next((attempt for attempt in unsolved if fails_here(attempt) and is_in_new_surroundings(attempt)), None)


def _watch(timeline: Timeline, focus: Focus, tree: Tree) -> None:
    """Follows what git would not show: nearby `.env` files or, without git, all that the failure depends on."""
    workspace = timeline.workspace
    if tree.head is None:
        listed = [path for path in workspace.listing() if role_of(path) != INERT]
        manifests = [path for path in listed if role_of(path) == MANIFEST]
        workspace.watch([*manifests, *(focus.reach.all() or listed)][:_MAX_WATCHED])
    folder = focus.check.scope.folder
    names = folder.split("/") if folder else []
    workspace.watch("/".join(names[: end + 1]) + "/" for end in range(len(names)))
