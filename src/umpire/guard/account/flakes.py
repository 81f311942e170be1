"""Finds tests that both passed and failed on one tree, run the same way, with nothing done in between."""

import re

from umpire.checks.model import Check, Failure
from umpire.guard.account.environment import blames_the_environment
from umpire.guard.account.model import Flake
from umpire.guard.account.past import Past
from umpire.guard.dead_ends.hidden_files import may_hold_settings
from umpire.guard.dead_ends.verdicts import is_failing
from umpire.guard.store.records import Role, Run
from umpire.system.digest import digest

_COMPARED = 10  # runs


def discover(past: Past, run: Run) -> list[Flake]:
    """Compares a run that has just ended with those before it."""
    check = run.check
    flipped = [failure for failure in check.failures if failure.test] if check.also_passed else []
    for other in _twins(past, run):
        found = [*_flipped(check, other.check), *_flipped(other.check, check)]
        if found and not _settings_changed(past, other.at):
            flipped += found
    return [
        Flake(family=run.family, key=failure.key, test=failure.test, shape=shape_of(failure), at=run.at)
        for failure in flipped
    ]


def is_known(flakes: list[Flake], check: Check, failure: Failure) -> bool:
    shape = shape_of(failure)
    return any(
        (flake.family, flake.key) == (check.family, failure.key)
        and (flake.shape == shape or not shape or not flake.shape)
        for flake in flakes
    )


def shape_of(failure: Failure) -> str:
    """A hash of the failure's message, ignoring the numbers in it."""
    return failure.message and digest(re.sub(r"\d+", "", failure.message))


def _twins(past: Past, run: Run) -> list[Run]:
    """The earlier runs that were started the same way on the same files, and had another result."""

    def way(started: Run) -> tuple[str, ...]:
        return started.family, started.scope, started.check.setting, started.check.launcher, started.last_command

    if run.check.kind != "test" or run.role is not Role.WORK:
        return []
    alike = [
        other
        for other in past.runs
        if past.is_here(other) and other.role is not Role.UNPLACED and way(other) == way(run)
    ][:_COMPARED]
    trees = ((other, past.tree_of(other)) for other in alike if other.check.signature != run.check.signature)
    return [
        other
        for other, tree in trees
        if tree and tree.setup == past.tree.setup and past.has_same_files(tree, past.tree)
    ]


def _flipped(failing: Check, passing: Check) -> list[Failure]:
    real = [failure for failure in failing.failures if failure.test and not blames_the_environment(failure.message)]
    return [failure for failure in real if failing.built and is_failing(passing, failure, failing) is False]


def _settings_changed(past: Past, since: float) -> bool:
    """Whether a hidden file that may hold settings has changed, such as an ignored one that a person has repaired."""
    hidden = past.timeline.workspace.hidden_since(since)
    return any(may_hold_settings(path) for path in hidden if path not in past.tree.files)
