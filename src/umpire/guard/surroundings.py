"""Whether the code around a dead end is still as it was when it failed."""

from __future__ import annotations

from umpire.changes.outline import EXISTENCE
from umpire.changes.roles import DATA, INERT, MANIFEST, is_generated, role_of
from umpire.changes.tree import IGNORED
from umpire.changes.workspace import Lost
from umpire.core.digest import digest
from umpire.guard.focus import Focus
from umpire.guard.unseen import changed_since
from umpire.guard.verdicts import ran_same_tests, was_run_otherwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.outline import Outline
    from umpire.changes.tree import Tree
    from umpire.checks.model import Check
    from umpire.guard.context import Context
    from umpire.guard.records import Attempt

DEPENDENCIES, TESTS, CODE, UNKNOWN = "dependencies", "tests", "code", "unknown"
_MAX_FILES = 200


class Difference:
    """`kind` is what changed; `where` names a place for a message."""

    def __init__(self, kind: str, where: str) -> None:
        self.kind, self.where = kind, where


def difference(context: Context, attempt: Attempt, now: Tree) -> Difference | None:
    """The weightiest way in which `now` differs from what the attempt failed in; None if there is none."""
    latest = None if attempt.source else latest_run(context, attempt)
    known = attempt.signature, attempt.proof["shown_before"]
    if latest and was_run_otherwise(attempt.check, latest) and (not latest.signature or latest.signature not in known):
        return Difference(DEPENDENCIES, "the tests have been run another way, with another result")
    try:
        return _Comparison(context, attempt, now).first()
    except Lost:
        return Difference(UNKNOWN, "its surroundings may have changed")


def latest_run(context: Context, attempt: Attempt) -> Check | None:
    """The latest result here of the tests that an attempt failed."""
    failed = attempt.check
    checks = (run.check for run in context.ledger.runs(context.now) if run.family == attempt.family)
    return next((each for each in checks if ran_same_tests(each, failed)), None)


class _Comparison:
    def __init__(self, context: Context, attempt: Attempt, now: Tree) -> None:
        self.context, self.attempt, self.now = context, attempt, now
        self.then = context.tree(attempt.proof["tree"])
        self.prints = attempt.proof["prints"]
        self.edited = {(part.path, part.place) for part in attempt.parts}

    def first(self) -> Difference | None:
        then, now, context = self.then, self.now, self.context
        focus = Focus(self.attempt.check, then, now, context.workspace, context.outlines)
        local = not self.attempt.source  # another machine's set-up is not comparable
        if local and (name := self._changed_setup(focus) or changed_since(focus, self.attempt, now)):
            where = "an install, a rebuild or an `export` ran" if name == "install" else f"{name} changed"
            return Difference(DEPENDENCIES, where)
        paths = [path for path in context.workspace.changed(then, now) if role_of(path) != INERT]
        if len(paths) > _MAX_FILES:
            return Difference(UNKNOWN, f"{len(paths)} files changed")
        lint = focus.check.kind != "test"
        found: list[Difference] = []
        distant: list[tuple[Outline, Outline, str]] = []
        for path in paths:
            before, after = context.workspace.content(then, path), context.workspace.content(now, path)
            if before == after or not (any(path == each for each, _ in self.edited) or focus.reaches(path)):
                continue
            versions = digest(before, after, self.prints, lint)
            if context.ledger.recall("reformatted", path) == versions:
                continue
            old, new = context.outlines.pair(path, before, after)
            places = old.differences(new, prints=self.prints)
            if old.directives(lint=lint) != new.directives(lint=lint):
                found.append(Difference(CODE, f"a directive in {path} changed"))
            elif not places:  # proving that takes a walk of both files, so it is done once
                context.ledger.remember("reformatted", path, versions)
            for place in places:
                outline = new if place in new.definitions else old
                if role_of(path) == MANIFEST:
                    return Difference(DEPENDENCIES, f"{path} changed")
                if focus.is_other_test(outline, place):
                    continue
                where = f"{path} changed" if place[0] == "(" else f"{place} in {path} changed"
                if focus.is_failing_test(outline, place):
                    return Difference(TESTS, where)
                direct = (path, place) in self.edited or role_of(path) == DATA or focus.names(path, place)
                if found or direct or self._changed_while_working(old, place):
                    found.append(Difference(CODE, where))
                elif place != EXISTENCE:
                    distant.append((old, new, place))
        if distant and not found:
            from umpire.guard.references import is_referred_to

            if is_referred_to(focus, distant, self.edited):
                return Difference(CODE, f"code that it uses changed, in {distant[0][0].path}")
        return found[0] if found else None

    def _changed_setup(self, focus: Focus) -> str | None:
        for name in sorted(self.then.setup | self.now.setup):
            path = name.removeprefix(IGNORED)
            if self.then.setup.get(name) != self.now.setup.get(name) and (
                path == name or (role_of(path) != INERT and not is_generated(path) and focus.reaches(path))
            ):
                return name
        return None

    def _changed_while_working(self, old: Outline, place: str) -> bool:
        """As against arriving in a commit, from other work."""
        then, now = self.then, self.now
        if then.head == now.head:
            return True

        def code(tree: Tree) -> str:
            content = self.context.workspace.content(tree, old.path)
            outline = self.context.outlines.of(old.path, content, as_tokens=old.as_tokens)
            return outline.fingerprint(place, prints=self.prints)

        earlier = then.committed(), self.context.ledger.tree(self.attempt.proof["origin"]) or then
        return code(now) != code(now.committed()) or any(code(then) != code(each) for each in earlier)
