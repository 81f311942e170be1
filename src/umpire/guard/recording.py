"""Records a check: the run, the attempt that it closes, and the dead ends that it retires."""

from __future__ import annotations

import os

from umpire.changes.roles import INERT, MANIFEST, role_of
from umpire.changes.workspace import Lost
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS
from umpire.core.digest import digest
from umpire.core.redact import redact
from umpire.core.text import flatten
from umpire.guard import arrivals, measure, messages
from umpire.guard.briefing import WALL
from umpire.guard.focus import Focus
from umpire.guard.ledger import mark
from umpire.guard.presence import is_present
from umpire.guard.progress import got_further
from umpire.guard.records import FAILED, MIXED, NOTE, PENDING, PROGRESSED, REGRESSED, Attempt, check_to_json
from umpire.guard.retirement import retire
from umpire.guard.surroundings import difference
from umpire.guard.verdicts import Comparison, compare, failures_of, is_failing, was_run_otherwise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from umpire.changes.part import Part
    from umpire.changes.tree import Tree
    from umpire.checks.model import Check
    from umpire.guard.context import Context
    from umpire.guard.records import Run

# What a compiler would have caught, in languages that have none. Getting past one is "it now compiles".
_UNRESOLVED = ("NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError", "ReferenceError")


def record(context: Context, checks: list[Check], tree: Tree, command: str) -> list[str]:
    """Returns what the agent should be told."""
    ledger = context.ledger
    history, told = ledger.runs(context.now), []
    ledger.put_tree(tree, context.now)
    for check in checks:
        _settle(context, check)
        recording = _Recording(context, check, tree, flatten(redact(command[:4000]), 200))
        if check.verdict == INCONCLUSIVE:
            recording.close(
                Comparison(next((run for run in history if run.family == check.family), None), PENDING, [], [])
            )
        else:
            told += recording.close(_compared(context, check, tree, history))
    ledger.expire(context.now)
    return told


def _compared(context: Context, check: Check, tree: Tree, history: list[Run]) -> Comparison:
    found = compare(check, tree.id, history)
    if found.verdict in (FAILED, REGRESSED) and found.baseline and got_further(context, found.baseline, check, tree):
        found.verdict = PROGRESSED if found.verdict == FAILED else MIXED
    return found


def _settle(context: Context, check: Check) -> None:
    """Takes secrets out of the check, notes code that did not load, and finds the files that it names."""
    scope, files = check.scope, None
    scope.key, scope.targets, scope.filters = redact(scope.key), _redacted(scope.targets), _redacted(scope.filters)
    check.unsettled = _redacted(check.unsettled)
    if check.failures and all(each.test and each.message.startswith(_UNRESOLVED) for each in check.failures):
        check.built = False
    for failure, key, test in zip(
        check.failures,
        _redacted([each.key for each in check.failures]),
        _redacted([each.test for each in check.failures]),
        strict=True,
    ):
        failure.key, failure.test, places = key, test, []
        for path, line in failure.places[:10]:
            if os.path.isfile(os.path.join(context.project.root, path)):
                places.append((path, line))
                continue
            from umpire.changes.imports import Files

            files = files or Files(context.workspace.listing())
            places += [(each, line) for each in files.ending(path)[:5]]
        failure.places = places


def _redacted(texts: list[str]) -> list[str]:
    joined = "\n".join(texts)
    return texts if redact(joined) == joined else [redact(text) for text in texts]


class _Recording:
    def __init__(self, context: Context, check: Check, tree: Tree, command: str) -> None:
        self.context, self.ledger, self.check, self.tree, self.command = context, context.ledger, check, tree, command

    def close(self, comparison: Comparison) -> list[str]:
        context, check, tree = self.context, self.check, self.tree
        base, paths = self._base(comparison)
        baseline = comparison.baseline
        was_red = bool(baseline and baseline.check.verdict == FAIL)
        origins = baseline.origins if baseline and was_red else [self.ledger.put_tree(base, context.now)]
        # Other failures are another piece of work, which starts from here. The very first origin is kept too.
        onward = origins if comparison.verdict == FAILED or not was_red else [tree.id, *origins[:-1][:1], *origins[-1:]]
        run = digest(context.call, tree.id, check.family, check.scope.key, check.signature)
        if comparison.verdict != PENDING or check.verdict == INCONCLUSIVE:
            self.ledger.put_run(run, context.now, check, tree.id, onward, context.actor.session)
        if comparison.verdict != PENDING:
            retire(context, check, tree, paths, comparison.gone, self.command)

        id = digest(context.project.root, baseline and baseline.at, tree.id, check.family, check.scope.key, size=6)
        attempt = Attempt(
            id if comparison.verdict != PENDING else digest(id, size=6),
            context.now,
            context.project.worktree,
            comparison.verdict,
            context.actor,
        )
        attempt.family, attempt.signature, attempt.command = check.family, check.signature or "", self.command
        attempt.error = flatten(redact(check.reason if check.verdict == INCONCLUSIVE else check.error), 400)
        try:
            for path in paths[: measure.MAX_FILES]:
                versions = context.workspace.content(base, path), context.workspace.content(tree, path)
                if versions[0] != versions[1]:
                    attempt.previews[path] = measure.preview(*versions)
            if comparison.verdict in (FAILED, REGRESSED, MIXED) and len(paths) <= measure.MAX_FILES:
                self._fingerprint(attempt, comparison, base, origins)
        except Lost:
            return []
        if comparison.verdict != PENDING:
            self._forget_reapplied()
        if attempt.previews and not self._adds_nothing(attempt):
            self.ledger.put_attempt(attempt)
        return self._advice(attempt, comparison)

    def _base(self, comparison: Comparison) -> tuple[Tree, list[str]]:
        """Where the attempt began. After a far jump, such as another branch, that is the present commit."""
        context, tree = self.context, self.tree
        try:
            base = context.tree(
                comparison.baseline.tree if comparison.baseline else self.ledger.recall("first tree") or ""
            )
            paths = [path for path in context.workspace.changed(base, tree) if role_of(path) != INERT]
            if len(paths) <= measure.MAX_FILES or base.head == tree.head:
                return base, paths
        except Lost:
            pass
        comparison.baseline = None
        return tree.committed(), [path for path in sorted(tree.files) if role_of(path) != INERT]

    def _fingerprint(self, attempt: Attempt, comparison: Comparison, base: Tree, origins: list[str]) -> None:
        context, check, tree = self.context, self.check, self.tree
        if check.kind == "format" or check.layout_only:
            return  # layout is exactly what fingerprints leave out
        before = comparison.baseline.check if comparison.baseline else None
        if before and comparison.verdict == REGRESSED and was_run_otherwise(check, before):
            return
        if before and not check.failures and comparison.verdict == FAILED:
            check.failures = before.failures  # the output was cut, and the count is the same
        focus = Focus(check, tree, tree, context.workspace, context.outlines)
        prints = focus.prints_count() if attempt.previews else False
        starts = [each for each in map(self.ledger.tree, origins) if each] or [base]
        paths, workspace = list(attempt.previews), context.workspace
        base = arrivals.after_last_jump(workspace, base, tree)
        undone = [*starts, *(each.committed() for each in [*starts, base] if each.head)]
        moved = arrivals.moves(workspace, base, tree, paths)
        base, *undone = (arrivals.with_moves(workspace, each, moved) for each in (base, *undone))
        parts = measure.parts_of(context, focus, paths, (base, tree), undone, prints=prints)
        if check.kind != "test" and comparison.verdict == FAILED:
            parts = measure.aimed_at(context, focus, parts, (base, tree))
        previews = {
            path: measure.preview_of(
                context, [each for each in parts if each.path == path], (base, tree), prints=prints
            )
            for path in dict.fromkeys(part.path for part in parts)
        }
        if not parts and (earlier := self._failed_again(paths)):
            parts, previews, prints = earlier.parts, earlier.previews, earlier.proof["prints"]
            attempt.verdict = earlier.verdict
        if not parts:
            return
        attempt.previews.clear()
        attempt.previews.update(previews)
        self._watch(focus)
        attempt.parts.extend(parts)
        attempt.proof.update(
            check=check_to_json(check),
            tree=self.ledger.put_tree(tree, context.now, forever=True),
            origin=self.ledger.put_tree(starts[0], context.now, forever=True),
            prints=prints,
            first=not before or before.verdict == PASS,  # the tests were not failing yet, or had not been run
            shown_before=before.signature if before else None,
        )
        attempt.change, failures = self._identify(parts)
        same = (each for each in failures[:5] if not difference(context, each, tree))
        attempt.proof["surroundings"] = next((each.proof["surroundings"] for each in same), attempt.id)

    def _identify(self, parts: list[Part]) -> tuple[str, list[Attempt]]:
        """The id of the change, and its earlier failures. The same statements in another position get another id."""
        identities = [part.identity() for part in parts]
        for change in (digest(identities, size=6), digest(identities, [part.after for part in parts], size=6)):
            earlier = self.ledger.attempts("change = ?", change, limit=1)
            if not earlier or is_present(self.context, earlier[0], self.tree):
                break
        return change, self.ledger.failures(change)

    def _failed_again(self, changed: list[str]) -> Attempt | None:
        """A dead end that is no part of the net change, yet has failed anew.

        It was undone and made again since the last run, or another one beside it was undone.
        """
        context, ledger, check = self.context, self.ledger, self.check
        candidates = [each for id in ledger.recall_all("reapplied") for each in ledger.attempts("id = ?", id)]
        reapplied = len(candidates)
        latest = ledger.live(3) if changed else []
        if any(not each.previews.keys().isdisjoint(changed) for each in latest):
            candidates += [each for each in latest if each.is_dead_end and each.parts and not each.solved_at]
        for at, attempt in enumerate(candidates):
            origin = attempt.check
            again = any(is_failing(check, each, origin) for each in failures_of(origin))
            if (
                attempt.family == check.family
                and (again or attempt.signature == check.signature)
                and is_present(context, attempt, self.tree)
                and (
                    at < reapplied
                    or all(difference(context, each, self.tree) for each in ledger.failures(attempt.change, 5))
                )
            ):
                return attempt
        return None

    def _forget_reapplied(self) -> None:
        for id, family in self.ledger.recall_all("reapplied").items():
            if family == self.check.family:
                self.ledger.remember("reapplied", id, None)

    def _watch(self, focus: Focus) -> None:
        """Follows what git would not show: nearby `.env` files or, without git, all that the failure depends on."""
        workspace, folder = self.context.workspace, self.check.scope.folder
        folders = (
            ["/".join(folder.split("/")[: end + 1]) + "/" for end in range(folder.count("/") + 1)] if folder else []
        )
        if not workspace.git:
            listed = [path for path in workspace.listing() if role_of(path) != INERT]
            reached = focus.reach.all() or listed
            workspace.watch([*(path for path in listed if role_of(path) == MANIFEST), *reached][:300])
        workspace.watch(folders)

    def _adds_nothing(self, attempt: Attempt) -> bool:
        """A second check that passes on the same change is no second attempt."""
        if attempt.verdict == PENDING or self.check.verdict != PASS:
            return False
        latest = self.ledger.marked(mark("file", next(iter(attempt.previews))), 1)
        return any(each.verdict == attempt.verdict and each.previews == attempt.previews for each in latest)

    def _advice(self, attempt: Attempt, comparison: Comparison) -> list[str]:
        context = self.context
        if attempt.change and attempt.verdict == MIXED:
            message = messages.mixed(comparison.gone, comparison.new)
            return [context.decide(NOTE, "mixed", message, path=attempt.parts[0].path, change=attempt.change)]
        if not attempt.is_dead_end:
            return []
        earlier = self.ledger.marked(mark("error", attempt.signature), 100)
        wall = {
            each.change: each for each in earlier[::-1] if each.is_dead_end and not (each.retired_at or each.solved_at)
        }
        wall[attempt.change] = attempt
        if len(wall) % WALL:
            return []
        message = messages.wall(list(wall.values()))
        return [context.decide(NOTE, "wall", message, path=attempt.parts[0].path, change=attempt.change)]
