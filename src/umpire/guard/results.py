"""Adds a check's results to the timeline: the run, each failure's origin, and the attempt that it closes."""

from dataclasses import dataclass, field, replace

from umpire.changes.workspace import Workspace
from umpire.checks.judge import judge
from umpire.checks.model import FAIL, INCONCLUSIVE, Check
from umpire.guard.account import bending, flakes, origins
from umpire.guard.account.conversation import Conversation
from umpire.guard.account.model import Bend, Blame, Flake, Origin, key_of
from umpire.guard.account.past import Past
from umpire.guard.calls import Call
from umpire.guard.dead_ends import attempts, retirement
from umpire.guard.dead_ends.fingerprints import Trial
from umpire.guard.events import Result
from umpire.guard.facts import Outcome
from umpire.guard.placement import Placement
from umpire.guard.store.expiry import expire
from umpire.guard.store.records import Role, Run
from umpire.system.digest import digest
from umpire.system.redact import redact
from umpire.system.text import flatten

# What a compiler would have caught, in languages that have none. Getting past one is "it now compiles".
_UNRESOLVED = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "ReferenceError")
_MAX_PLACES, _MAX_NAMESAKES, _MAX_MESSAGE = 10, 5, 300
_NOT_THE_CODE = "its failures are flaky, or come from the environment"


@dataclass
class Results:
    blames: list[Blame] = field(default_factory=list)
    outcomes: list[Outcome] = field(default_factory=list)
    bends: list[Bend] = field(default_factory=list)


def read_checks(workspace: Workspace, call: Call, result: Result) -> list[Check]:
    """The checks that a call ran, with secrets redacted and the files that they name located in the project."""
    root, named = workspace.root, call.named_checks
    checks = judge(call.commands, result.exit_code, result.output, root=root, named=named, cut=result.cut)
    for check in checks:
        check.setting = digest(check.scope.folder, call.variables_hash)
        check.launcher = call.launcher_hash
        _settle(workspace, check)
    return checks


def record(conversation: Conversation, checks: list[Check], placed: Placement, command: str, output: str) -> Results:
    timeline = replace(conversation.timeline, now=placed.at)
    past = Past(Conversation(timeline, conversation.session), placed.tree)
    ledger, results = timeline.ledger, Results()
    command = flatten(redact(command[:4000]), 200)
    timeline.keep_tree(placed.tree)
    for check in checks:
        run = _run(past, check, placed, command)
        blames = origins.blames(past, run, _flakes(past, run))
        results.blames += blames
        if placed.role is Role.BASELINE:
            ledger.put_run(run)
            retirement.acquit(timeline, check, placed.tree, command)
            continue
        bending.watch(past, run)
        new = {blame.key for blame in blames if blame.origin is Origin.NEW}
        trial = Trial(_evidence(check, blames, placed.doubt), placed.tree, output, new)
        history = [earlier for earlier in past.runs if earlier.role is Role.WORK and past.is_here(earlier)]
        if outcome := attempts.record(timeline, run, trial, history):
            results.outcomes.append(outcome)
    if placed.role is not Role.BASELINE:
        results.bends = bending.so_far(past)
    expire(ledger, timeline.now)
    return results


def _run(past: Past, check: Check, placed: Placement, command: str) -> Run:
    timeline = past.timeline
    return Run(
        id=digest(timeline.event_id, placed.tree.id, check.family, check.scope.key, check.signature),
        at=placed.at,
        worktree=timeline.ledger.worktree,
        family=check.family,
        scope=digest(check.scope.key),
        tree=placed.tree.id,
        session=past.conversation.session,
        agent=timeline.actor.agent,
        role=placed.role,
        command=command,
        last_command=str(timeline.ledger.last_command()),
        check=check,
    )


def _flakes(past: Past, run: Run) -> list[Flake]:
    """The flaky tests that were known already, and those that this run reveals."""
    ledger = past.timeline.ledger
    found = flakes.discover(past, run)
    for flake in found:
        ledger.put_flake(flake)
        retirement.excuse(past.timeline, flake)
    return found + ledger.flakes() if run.check.verdict == FAIL else []


def _evidence(check: Check, blames: list[Blame], doubt: str) -> Check:
    """The check, without the failures that say nothing about the latest change."""
    if doubt:
        return replace(check, verdict=INCONCLUSIVE, reason=doubt)
    excused = {blame.key for blame in blames if blame.origin in (Origin.FLAKY, Origin.ENVIRONMENT)}
    if check.verdict != FAIL or not excused:
        return check
    left = [failure for failure in check.failures if key_of(check, failure) not in excused]
    if not left:
        return replace(check, verdict=INCONCLUSIVE, reason=_NOT_THE_CODE)
    unsettled = check.unsettled + [failure.key for failure in check.failures if failure not in left]
    return replace(check, failures=left, unsettled=unsettled, failed_count=None)


def _settle(workspace: Workspace, check: Check) -> None:
    scope, failures = check.scope, check.failures
    scope.key, *scope.targets = _redacted([scope.key, *scope.targets])
    scope.filters = _redacted(scope.filters)
    check.unsettled = _redacted(check.unsettled)
    if failures and all(failure.test and failure.message.startswith(_UNRESOLVED) for failure in failures):
        check.built = False
    texts = iter(_redacted([text for failure in failures for text in (failure.key, failure.test, failure.message)]))
    for failure in failures:
        failure.key, failure.test, failure.message = next(texts), next(texts), next(texts)[:_MAX_MESSAGE]
        failure.places = [
            (path, line)
            for name, line in failure.places[:_MAX_PLACES]
            for path in workspace.locate(name)[:_MAX_NAMESAKES]
        ]


def _redacted(texts: list[str]) -> list[str]:
    joined = "\n".join(texts)
    return texts if redact(joined) == joined else [redact(text) for text in texts]
