"""Writes this project's own dead ends, with enough hashes of their surroundings to block them elsewhere."""

from functools import cache
from typing import Any

from umpire.changes.roles import DATA, INERT, MANIFEST, is_code, is_generated, role_of
from umpire.changes.source import Opaque
from umpire.changes.syntax.outline import Outlines
from umpire.changes.syntax.summary import summarise
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.sharing.format import FORMAT, MAX_ATTEMPTS, SHARED_PROOF, VERSION
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest

MAX_PROOFS = 500  # older dead ends go as history, which cannot block
_MAX_LISTED = 400


def export(timeline: Timeline, *, with_source: bool) -> dict[str, Any]:
    ledger = timeline.ledger
    prover = _Prover(timeline)
    attempts = []
    proofs = 0
    for attempt in ledger.attempts("change != '' AND source = ''", limit=MAX_ATTEMPTS):
        proof = prover.proof(attempt) if not attempt.retired_at and proofs < MAX_PROOFS else None
        proofs += bool(proof)
        fields = {
            name: getattr(attempt, name) for name in "id change at verdict family signature error command".split()
        }
        files = {path: preview if with_source else "" for path, preview in attempt.previews.items()}
        who = {"harness": attempt.actor.harness, "model": attempt.actor.model}
        attempts.append(fields | who | {"files": files, "solved_at": attempt.solved_at, "proof": proof})
    retired = ledger.attempts("retired_at IS NOT NULL AND retired_by = ''", limit=MAX_ATTEMPTS)
    return {
        "format": FORMAT,
        "version": VERSION,
        "attempts": attempts,
        "retirements": [{"attempt": old.id, "at": old.retired_at, "receipt": old.receipt} for old in retired],
        "summaries": prover.summaries,
    }


def content_hash(content: str | None) -> str | None:
    if isinstance(content, Opaque) and len(content) == len(digest()) + 1:
        return content[1:]  # it is a hash already
    return None if content is None else digest(content)


def relevant(paths: list[str], *, all_source: bool) -> list[str]:
    """The files that matter to any failure, whatever its tests import."""
    return [
        path
        for path in dict.fromkeys(paths)
        if (role_of(path) in (DATA, MANIFEST) or (all_source and is_code(path))) and not is_generated(path)
    ]


class _Prover:
    """Dead ends share most of their surroundings, so each commit, listing and file is looked at once."""

    def __init__(self, timeline: Timeline) -> None:
        self.summaries: dict[str, Any] = {}
        self._timeline, self._workspace, self._outlines = timeline, timeline.workspace, Outlines()
        self._has_commit = cache(self._find_commit)
        self._relevant = cache(lambda all_source: relevant(self._workspace.listing(), all_source=all_source))

    def proof(self, attempt: Attempt) -> dict[str, Any] | None:
        try:
            then = self._timeline.tree(attempt.proof.tree)
            if then.head and not self._has_commit(then.head):
                return None
            surroundings = self._surroundings(attempt, then)
        except Lost:
            return None
        kept = {name: value for name, value in attempt.proof.to_json().items() if name in SHARED_PROOF}
        parts = [part.blurred().to_json() for part in attempt.parts]
        return kept | {"parts": parts, "commit": then.head or None} | surroundings

    def _find_commit(self, head: str) -> bool:
        try:
            self._workspace.changed(Tree(""), Tree(head))
        except Lost:  # git has collected it
            return False
        return True

    def _surroundings(self, attempt: Attempt, then: Tree) -> dict[str, Any]:
        focus = Focus(attempt.check, then, then, self._workspace, self._outlines)
        uncommitted = [path for path in then.files if role_of(path) != INERT and path.isprintable()]
        close = [*attempt.previews, *(path for failure in focus.check.failures for path, _ in failure.places)]
        reached = focus.reach.all()
        others = (reached or []) + self._relevant(reached is None)
        complete = len(others) <= _MAX_LISTED and all(path.isprintable() for path in others)
        files: dict[str, str | None] = {}
        for path in dict.fromkeys([*close, *uncommitted, *(others if complete else ())]):
            content = self._workspace.content(then, path)
            key = files[path] = content_hash(content)
            if not key or key in self.summaries or isinstance(content, Opaque):
                continue
            if path in close or len(files) <= 40 or (path in then.files and focus.reaches(path)):
                self.summaries[key] = summarise(self._outlines.of(path, content))
        return {"uncommitted": uncommitted, "files": files, "complete": complete, "all_source": reached is None}
