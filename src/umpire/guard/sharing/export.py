"""Writes this project's own dead ends, with enough hashes of their surroundings to deny them elsewhere."""

from typing import Any

from umpire.changes.outline import Outlines
from umpire.changes.roles import DATA, INERT, MANIFEST, is_code, is_generated, role_of
from umpire.changes.source import Opaque
from umpire.changes.summary import summarise
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.guard.dead_ends.focus import Focus
from umpire.guard.sharing.format import FORMAT, MAX_ATTEMPTS, SHARED_PROOF, VERSION
from umpire.guard.store.records import Attempt
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest

MAX_PROOFS = 500  # older dead ends go as history, which cannot deny
_MAX_LISTED = 400


def export(timeline: Timeline, *, with_source: bool) -> dict[str, Any]:
    ledger = timeline.ledger
    summaries: dict[str, Any] = {}
    attempts = []
    proofs = 0
    for attempt in ledger.attempts("change != '' AND source = ''", limit=MAX_ATTEMPTS):
        proof = _proof(timeline, attempt, summaries) if not attempt.retired_at and proofs < MAX_PROOFS else None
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
        "summaries": summaries,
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


def _proof(timeline: Timeline, attempt: Attempt, summaries: dict[str, Any]) -> dict[str, Any] | None:
    workspace, outlines = timeline.workspace, Outlines()
    try:
        then = timeline.tree(attempt.proof.tree)
        if then.head:
            workspace.changed(Tree("", {}, {}), then.committed())  # raises Lost if the commit has been collected
        focus = Focus(attempt.check, then, then, workspace, outlines)
        uncommitted = [path for path in then.files if role_of(path) != INERT and path.isprintable()]
        close = [*attempt.previews, *(path for failure in focus.check.failures for path, _ in failure.places)]
        reached = focus.reach.all()
        others = (reached or []) + relevant(workspace.listing(), all_source=reached is None)
        complete = len(others) <= _MAX_LISTED and all(path.isprintable() for path in others)
        files: dict[str, str | None] = {}
        for path in dict.fromkeys([*close, *uncommitted, *(others if complete else ())]):
            content = workspace.content(then, path)
            key = files[path] = content_hash(content)
            detailed = path in close or (path in uncommitted and focus.reaches(path)) or len(files) <= 40
            if key and detailed and not isinstance(content, Opaque) and key not in summaries:
                summaries[key] = summarise(outlines.of(path, content))
    except Lost:
        return None
    kept = {name: value for name, value in attempt.proof.to_json().items() if name in SHARED_PROOF}
    return kept | {
        "parts": [part.blurred().to_json() for part in attempt.parts],
        "commit": then.head or None,
        "uncommitted": uncommitted,
        "files": files,
        "complete": complete,
        "all_source": reached is None,
    }
