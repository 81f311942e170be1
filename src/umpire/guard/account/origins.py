"""Gives each failure its origin, by proof. The first that holds decides: environment, flaky, already, new."""

from dataclasses import replace

from umpire.changes.tree import Tree
from umpire.checks.model import FAIL, Check, Failure
from umpire.guard.account import flakes
from umpire.guard.account.environment import blames_the_environment, met_an_obstacle
from umpire.guard.account.model import Blame, Flake, Origin, Witness, key_of
from umpire.guard.account.past import Past
from umpire.guard.dead_ends.verdicts import failures_of, is_failing
from umpire.guard.store.records import Role, Run
from umpire.system.text import flatten

_MAX_EXAMINED = 200  # failures of one run; the rest are unknown


def blames(past: Past, run: Run, known_flakes: list[Flake], only: list[Failure] | None = None) -> list[Blame]:
    """One for each failing test, and one for all the failures that name none."""
    check, tree = run.check, past.tree_of(run)
    if met_an_obstacle(check):
        return [replace(_blame(run, None), origin=Origin.ENVIRONMENT, error=check.reason)]
    if check.verdict != FAIL:
        return []
    named: list[Blame] = []
    unnamed: list[Blame] = []
    for number, failure in enumerate(failures_of(check) if only is None else only):
        blame = _blame(run, failure)
        if blames_the_environment(failure.message):
            blame = replace(blame, origin=Origin.ENVIRONMENT)
        elif check.also_passed or flakes.is_known(known_flakes, check, failure):
            blame = replace(blame, origin=Origin.FLAKY)
        elif tree and run.role is not Role.UNPLACED and number < _MAX_EXAMINED:
            blame = _by_history(past, run, failure, tree, blame)
        (named if failure.test else unnamed).append(blame)
    if unnamed:
        return [*named, min(unnamed, key=_precedence)]
    return named


def _blame(run: Run, failure: Failure | None) -> Blame:
    check = run.check
    return Blame(
        key=key_of(check, failure),
        test=failure.test if failure else "",
        tool=check.tool,
        family=check.family,
        kind=check.kind,
        error=flatten(failure.message, 200) if failure else "",
        origin=Origin.UNKNOWN,
        failed_at=run.at,
        agent=run.agent,
    )


def _precedence(blame: Blame) -> int:
    """A check's complaints share one origin: new if any is, and already only if all are."""
    return (Origin.ENVIRONMENT, Origin.NEW, Origin.UNKNOWN, Origin.FLAKY, Origin.ALREADY).index(blame.origin)


def _by_history(past: Past, run: Run, failure: Failure, tree: Tree, blame: Blame) -> Blame:
    """Goes back through the failures since the test last passed, and then to that pass."""
    failed_before: list[Run] = []
    for other in [run, *(other for other in past.runs if other.id != run.id and other.role is not Role.UNPLACED)]:
        if other.family != run.family and other.scope != run.scope:
            continue
        failing = other is run or _result(other.check, failure, run.check)
        if failing and _fails_alike(other.check, failure) and past.lacks_the_changes(other, failure, tree):
            failed_before.append(other)
        elif failing is False and past.ran_there(other, failure, tree):
            if failed_before and not past.has_same_files(past.tree_of(other), tree):
                break
            if new := _since_pass(past, other, tree, blame):
                return new
            if past.is_here(other):
                return blame
    if not failed_before:
        return blame
    seen = [other for other in failed_before if past.witness_of(other) is Witness.THIS_AGENT]
    evidence = (seen or failed_before)[-1]
    return replace(blame, origin=Origin.ALREADY, evidence_at=evidence.at, witness=past.witness_of(evidence))


def _result(other: Check, failure: Failure, check: Check) -> bool | None:
    """A run that did not compile names other failures, and says nothing of whether this one was there."""
    if not failure.key and other.verdict == FAIL:
        return True if other.signature == check.signature else None
    if other.verdict == FAIL and (other.unread or check.unread or (not other.built and not failure.test)):
        return is_failing(other, failure, check) or None
    return is_failing(other, failure, check)


def _fails_alike(other: Check, failure: Failure) -> bool:
    """A filter may have cut the message from either run, and then a matching name is enough."""
    messages = [own.message for own in other.failures if own.key == failure.key]
    return not messages or not messages[0] or not failure.message or messages[0] == failure.message


def _since_pass(past: Past, passed: Run, tree: Tree, blame: Blame) -> Blame | None:
    """The failure as a new one, if the pass was on the conversation's first files or later, and they have changed."""
    start, then = past.start, past.tree_of(passed)
    files = past.differences(then, tree)
    if start is None or not files:
        return None
    is_since = past.is_here(passed) and passed.at >= start.at
    if not is_since and past.differences(then, start.tree) != []:
        return None
    author = past.author_of(files, passed.at if is_since else start.at)
    witness = past.witness_of(passed)
    return replace(blame, origin=Origin.NEW, evidence_at=passed.at, witness=witness, files=files, author=author)
