"""Records a check: the run, the attempt that it closes, and the dead ends that it retires."""

from dataclasses import replace

from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost, Workspace
from umpire.checks.model import FAIL, INCONCLUSIVE, Check
from umpire.core.digest import digest
from umpire.core.redact import redact
from umpire.core.text import flatten
from umpire.guard.dead_ends import measure
from umpire.guard.dead_ends.baselines import Base, base_of, compare_with_history
from umpire.guard.dead_ends.fingerprints import fingerprint
from umpire.guard.dead_ends.retirement import retire
from umpire.guard.dead_ends.verdicts import Comparison
from umpire.guard.facts import Outcome
from umpire.guard.store.ledger import mark
from umpire.guard.store.records import Attempt, Run, Verdict
from umpire.guard.timeline import Timeline

# What a compiler would have caught, in languages that have none. Getting past one is "it now compiles".
_UNRESOLVED = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "ReferenceError")
_MAX_PLACES, _MAX_NAMESAKES, _MAX_SAME_ERROR = 10, 5, 100


def settle(workspace: Workspace, check: Check) -> None:
    """Takes secrets out of a check, notes code that did not load, and finds the files that it names."""
    scope, failures = check.scope, check.failures
    scope.key = redact(scope.key)
    scope.targets = _redacted(scope.targets)
    scope.filters = _redacted(scope.filters)
    check.unsettled = _redacted(check.unsettled)
    if failures and all(failure.test and failure.message.startswith(_UNRESOLVED) for failure in failures):
        check.built = False
    keys = _redacted([failure.key for failure in failures])
    tests = _redacted([failure.test for failure in failures])
    for failure, key, test in zip(failures, keys, tests, strict=True):
        failure.key = key
        failure.test = test
        failure.places = [
            (path, line)
            for name, line in failure.places[:_MAX_PLACES]
            for path in workspace.locate(name)[:_MAX_NAMESAKES]
        ]


def record(timeline: Timeline, checks: list[Check], tree: Tree, command: str) -> list[Outcome]:
    history = list(timeline.ledger.runs(timeline.now))
    command = flatten(redact(command[:4000]), 200)
    timeline.keep_tree(tree)
    outcomes = [_record_one(timeline, check, tree, command, history) for check in checks]
    timeline.ledger.expire(timeline.now)
    return [outcome for outcome in outcomes if outcome]


def _record_one(timeline: Timeline, check: Check, tree: Tree, command: str, history: list[Run]) -> Outcome | None:
    ledger = timeline.ledger
    comparison = compare_with_history(timeline, check, tree, history)
    base = base_of(timeline, check, tree, comparison.baseline, history)
    comparison = replace(comparison, baseline=base.run)
    is_settled = comparison.verdict is not Verdict.PENDING
    # A filtered run that settles nothing must not take the place of the fuller one before it.
    if is_settled or check.verdict == INCONCLUSIVE or check.unread:
        ledger.put_run(_run(timeline, check, tree, _onward_origins(comparison, base, tree)))
    if is_settled:
        retire(timeline, check, tree, base.paths, comparison.gone, command)

    attempt = _attempt(timeline, check, tree, comparison, command)
    try:
        attempt.previews = measure.previews(timeline, base.tree, tree, base.paths[: measure.MAX_FILES])
        if comparison.verdict.is_failure or comparison.verdict is Verdict.MIXED:
            attempt = fingerprint(timeline, attempt, check, tree, base)
    except Lost:
        return None
    if is_settled:
        _forget_reapplied(timeline, check.family)
    if not attempt.previews or _adds_nothing(timeline, attempt):
        return None
    ledger.put_attempt(attempt)
    if not attempt.is_dead_end:
        return Outcome(attempt=attempt, gone=comparison.gone, new=comparison.new)
    earlier = [failure for failure in ledger.failures(attempt.change) if failure.id != attempt.id]
    same_error = ledger.marked(mark("error", attempt.signature), _MAX_SAME_ERROR)[::-1]
    return Outcome(attempt=attempt, failures=len(earlier) + 1, new=comparison.new, same_error=same_error)


def _run(timeline: Timeline, check: Check, tree: Tree, origins: list[str]) -> Run:
    return Run(
        id=digest(timeline.event_id, tree.id, check.family, check.scope.key, check.signature),
        at=timeline.now,
        family=check.family,
        scope=digest(check.scope.key),
        tree=tree.id,
        origins=origins,
        session=digest(timeline.actor.session),
        agent=timeline.actor.agent,
        check=check,
    )


def _onward_origins(comparison: Comparison, base: Base, tree: Tree) -> list[str]:
    """Other failures are another piece of work, which starts from here. The very first origin is kept too."""
    was_red = base.run is not None and base.run.check.verdict == FAIL
    if comparison.verdict is Verdict.FAILED or not was_red:
        return base.origins
    return [tree.id, *base.origins[:-1][:1], *base.origins[-1:]]


def _attempt(timeline: Timeline, check: Check, tree: Tree, comparison: Comparison, command: str) -> Attempt:
    since = comparison.baseline.at if comparison.baseline else None
    id = digest(timeline.workspace.root, since, tree.id, check.family, check.scope.key, size=6)
    return Attempt(
        id=digest(id, size=6) if comparison.verdict is Verdict.PENDING else id,
        at=timeline.now,
        worktree=timeline.ledger.worktree,
        verdict=comparison.verdict,
        actor=timeline.actor,
        family=check.family,
        signature=check.signature or "",
        command=command,
        error=flatten(redact(check.reason if check.verdict == INCONCLUSIVE else check.error), 400),
    )


def _forget_reapplied(timeline: Timeline, family: str) -> None:
    for id, its_family in timeline.ledger.recall_all("reapplied").items():
        if its_family == family:
            timeline.ledger.remember("reapplied", id, None)


def _adds_nothing(timeline: Timeline, attempt: Attempt) -> bool:
    """A second check that passes on the same change is no second attempt."""
    if attempt.verdict is not Verdict.PASSED:
        return False
    latest = timeline.ledger.marked(mark("file", next(iter(attempt.previews))), 1)
    return any(other.verdict is Verdict.PASSED and other.previews == attempt.previews for other in latest)


def _redacted(texts: list[str]) -> list[str]:
    joined = "\n".join(texts)
    return texts if redact(joined) == joined else [redact(text) for text in texts]
