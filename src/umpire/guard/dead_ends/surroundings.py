"""Whether the code around a dead end is still as it was when it failed."""

from dataclasses import dataclass
from enum import Enum, auto

from umpire.changes.roles import DATA, INERT, MANIFEST, is_generated, role_of
from umpire.changes.syntax.outline import EXISTENCE, Outline
from umpire.changes.tree import IGNORED, INSTALL, UNSEEN, UNSEEN_EDIT, Tree
from umpire.changes.workspace import Lost
from umpire.checks.model import Check
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.dead_ends.hidden_files import changed_since
from umpire.guard.dead_ends.references import is_referred_to
from umpire.guard.dead_ends.verdicts import ran_same_tests, was_run_otherwise
from umpire.guard.store.records import Attempt, Verdict
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest

_MAX_FILES = 200
_SETUP_CHANGES = {INSTALL: "an install, a rebuild or an `export` ran", UNSEEN: "a command may have changed the files"}


class Aspect(Enum):
    DEPENDENCIES = auto()
    TESTS = auto()
    CODE = auto()
    UNKNOWN = auto()


@dataclass(frozen=True)
class Difference:
    aspect: Aspect
    description: str


def difference(timeline: Timeline, attempt: Attempt, now: Tree) -> Difference | None:
    """The weightiest way in which `now` differs from what the attempt failed in; None if there is none."""
    latest = None if attempt.source else latest_run(timeline, attempt)
    known = {attempt.signature, attempt.proof.shown_before} - {None}
    if latest and was_run_otherwise(attempt.check, latest) and latest.signature not in known:
        return Difference(Aspect.DEPENDENCIES, "the tests have been run another way, with another result")
    try:
        surroundings = _Surroundings(timeline, attempt, now)
        return surroundings.in_setup() or surroundings.in_files()
    except Lost:
        return Difference(Aspect.UNKNOWN, "the code around it may have changed")


def latest_run(timeline: Timeline, attempt: Attempt) -> Check | None:
    """The latest result here of the tests that an attempt failed."""
    checks = (run.check for run in timeline.ledger.runs(timeline.now) if run.family == attempt.family)
    return next((check for check in checks if ran_same_tests(check, attempt.check)), None)


class _Surroundings:
    def __init__(self, timeline: Timeline, attempt: Attempt, now: Tree) -> None:
        self.timeline = timeline
        self.attempt = attempt
        self.now = now
        self.then = timeline.tree(attempt.proof.tree)
        self.focus = Focus(attempt.check, self.then, now, timeline.workspace, timeline.outlines)
        self.prints = attempt.proof.prints
        self.edited = {(part.path, part.place) for part in attempt.parts}

    def in_setup(self) -> Difference | None:
        if self.attempt.source:
            return None  # another machine's set-up is not comparable
        name = self._changed_setup() or changed_since(self.focus, self.attempt, self.now)
        return Difference(Aspect.DEPENDENCIES, _SETUP_CHANGES.get(name, f"{name} changed")) if name else None

    def in_files(self) -> Difference | None:
        workspace = self.timeline.workspace
        paths = [path for path in workspace.changed(self.then, self.now) if role_of(path) != INERT]
        if len(paths) > _MAX_FILES:
            return Difference(Aspect.UNKNOWN, f"{len(paths)} files changed")
        in_code: Difference | None = None
        distant: list[tuple[Outline, Outline, str]] = []  # these count only if the failure leads to them
        for old, new in filter(None, map(self._versions, paths)):
            places = old.differences(new, prints=self.prints)
            if old.directives(lint=self._is_lint) != new.directives(lint=self._is_lint):
                in_code = in_code or Difference(Aspect.CODE, f"a directive in {old.path} changed")
            elif not places:  # proving that takes a walk of both files, so it is done once
                self.timeline.ledger.remember("reformatted", old.path, self._pair_id(old.content, new.content))
            for place in places:
                outline = new if place in new.definitions else old
                description = f"{old.path} changed" if place[0] == "(" else f"{place} in {old.path} changed"
                if role_of(old.path) == MANIFEST:
                    return Difference(Aspect.DEPENDENCIES, f"{old.path} changed")
                if self._is_test_that_matters(outline, place):
                    return Difference(Aspect.TESTS, description)
                if in_code or self.focus.is_other_test(outline, place):
                    continue
                if self._is_close(old, place):
                    in_code = Difference(Aspect.CODE, description)
                elif place != EXISTENCE:
                    distant.append((old, new, place))
        if in_code or not distant:
            return in_code
        if not workspace.shows_everything or is_referred_to(self.focus, distant, self.edited, in_doubt=True):
            return Difference(Aspect.CODE, f"code that it uses changed, in {distant[0][0].path}")
        return None

    @property
    def _is_lint(self) -> bool:
        return self.focus.check.kind != "test"

    def _versions(self, path: str) -> tuple[Outline, Outline] | None:
        """A file then and now, unless it cannot matter."""
        before, after = (self.timeline.workspace.content(tree, path) for tree in (self.then, self.now))
        is_edited = any(path == edited for edited, _ in self.edited)
        if before == after or not (is_edited or self.focus.reaches(path)):
            return None
        if self.timeline.ledger.recall("reformatted", path) == self._pair_id(before, after):
            return None
        return self.timeline.outlines.pair(path, before, after)

    def _pair_id(self, before: str | None, after: str | None) -> str:
        return digest(before, after, self.prints, self._is_lint)

    def _is_test_that_matters(self, outline: Outline, place: str) -> bool:
        """Breaking code again, for a test that was written since, is how one proves that the test can fail."""
        if self.attempt.verdict is Verdict.REGRESSED and self.focus.is_other_test(outline, place):
            return True
        return self.focus.is_failing_test(outline, place)

    def _is_close(self, old: Outline, place: str) -> bool:
        if (old.path, place) in self.edited or role_of(old.path) == DATA or self.focus.names(old.path, place):
            return True
        return self._changed_while_working(old, place)

    def _changed_setup(self) -> str | None:
        then, now = self.then.setup, self.now.setup
        for name in sorted((then | now).keys() - {UNSEEN_EDIT}):
            if then.get(name) == now.get(name):
                continue
            path = name.removeprefix(IGNORED)
            if path == name or (role_of(path) != INERT and not is_generated(path) and self.focus.reaches(path)):
                return name
        return None

    def _changed_while_working(self, old: Outline, place: str) -> bool:
        """Whether the definition changed during this work, and did not just arrive in a commit from other work."""
        timeline, then, now = self.timeline, self.then, self.now
        if then.head == now.head:
            return True

        def code(tree: Tree) -> str:
            content = timeline.workspace.content(tree, old.path)
            outline = timeline.outlines.of(old.path, content, as_tokens=old.as_tokens)
            return outline.fingerprint(place, prints=self.prints)

        earlier = then.committed(), timeline.ledger.tree(self.attempt.proof.origin) or then
        return code(now) != code(now.committed()) or any(code(then) != code(tree) for tree in earlier)
