"""Whether a change was aimed at a failure that it neither caused nor moved."""

import posixpath
import re
from dataclasses import replace

from umpire.changes.roles import is_code
from umpire.changes.syntax.outline import SEPARATOR
from umpire.changes.syntax.part import Part
from umpire.checks.model import Check, Failure
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.dead_ends.measure import Span
from umpire.guard.dead_ends.references import is_referred_to

_MAX_TOLD_APART = 10  # failures


def moved(check: Check, before: Check | None) -> list[Failure]:
    """The failures that were there before with another message."""
    earlier = {failure.key: failure.message for failure in before.failures} if before else {}
    return [
        failure
        for failure in check.failures
        if failure.message and earlier.get(failure.key) and earlier[failure.key] != failure.message
    ]


def was_run_by_name(check: Check) -> bool:
    names = {re.split(r"::|[./]", target)[-1] for target in check.scope.targets if "::" in target}
    return bool(check.scope.filters) or any(failure.key.rpartition("::")[2] in names for failure in check.failures)


def aimed(
    span: Span, focus: Focus, parts: list[Part], output: str, *, is_first: bool
) -> tuple[list[Part], list[Failure]]:
    """The parts that a failure's test or trace leads to, and those failures. Sharing a file is not enough."""

    def reached_by(focus: Focus) -> list[Part]:
        return [part for part in parts if _is_reached(span, focus, part, output, is_first)]

    check = focus.check
    parts = reached_by(focus)
    if not parts or not 1 < len(check.failures) <= _MAX_TOLD_APART or check.kind != "test":
        return parts, check.failures
    own = [failure for failure in check.failures if reached_by(focus.on(replace(check, failures=[failure])))]
    return parts, own or check.failures


def _is_reached(span: Span, focus: Focus, part: Part, output: str, is_first: bool) -> bool:
    check = focus.check
    if focus.names(part.path, part.place):
        return True
    if check.kind != "test":
        if not all(failure.places for failure in check.failures):
            return True
        if check.kind == "lint":
            return False
    elif not is_code(part.path):
        return True  # no call leads to settings or data, so nothing can rule them out
    elif not focus.workspace.shows_everything and not focus.shows_its_tests():
        return _is_suggested(focus, part, output, is_first)
    return is_referred_to(focus, [(*span.pair(part.path), part.place)], set(), in_doubt=False)


def _is_suggested(focus: Focus, part: Part, output: str, is_first: bool) -> bool:
    """Guesses whether the failure reaches the part, for a transcript that does not show the test.

    It goes by the names in the test's output or, in the test's first run, by the name of its file.
    """
    name = part.place.rpartition(SEPARATOR)[2].rpartition(".")[2]
    tests = " ".join(failure.test for failure in focus.check.failures).lower()
    if name.isidentifier() and len(name) > 2 and (f"{name}(" in output or name.lower() in tests):
        return True
    stem = posixpath.basename(part.path).partition(".")[0]
    return is_first and any(stem in re.split(r"[/._-]", path) for path in focus.test_files)
