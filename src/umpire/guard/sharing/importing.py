"""Reads someone else's export into the ledger: all of it, or none."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from pydantic import ValidationError

from umpire.changes.imports import Files
from umpire.changes.source import Opaque, Summarised
from umpire.changes.syntax.part import Part
from umpire.changes.tree import Tree
from umpire.changes.workspace import Lost
from umpire.guard.events import Actor
from umpire.guard.sharing import format
from umpire.guard.sharing.export import content_hash, relevant
from umpire.guard.store.records import Attempt, Proof, Verdict
from umpire.guard.timeline import Timeline
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import decode, flatten

_OUTCOMES = {"fail": Verdict.FAILED, "failed": Verdict.FAILED, "pass": Verdict.PASSED, "passed": Verdict.PASSED}


@dataclass
class Tally:
    added: int = 0
    history_only: int = 0  # of those added: they lack what a block needs
    known: int = 0
    retired: int = 0
    unmatched: int = 0  # retirements of attempts that are not here
    on_missing_files: int = 0


def read_export(data: bytes, name: str) -> format.Export | format.RegressionLedgerExport:
    if len(data) > format.MAX_BYTES:
        raise UmpireError(f"{name} is over {format.MAX_BYTES >> 20} MiB, the most that can be imported.")
    text = decode(data)
    try:
        top = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UmpireError(f"{name} is not valid JSON ({error}). Export it again; nothing was imported.") from None
    foreign = isinstance(top, dict) and top.get("tool") == "regressionledger"
    if not foreign and not (isinstance(top, dict) and top.get("format") == format.FORMAT):
        raise UmpireError(f"{name} is not an export of Umpire or RegressionLedger. Make one with `umpire export FILE`.")
    version = top.get("version")
    if type(version) is int and version > format.VERSION:
        raise UmpireError(f"{name} has format version {version}, and this Umpire reads 1. Upgrade Umpire to import it.")
    try:
        return (format.RegressionLedgerExport if foreign else format.Export).model_validate_json(text)
    except ValidationError as error:
        fault = error.errors()[0]
        where = flatten(".".join(map(str, fault["loc"])), 200)
        raise UmpireError(f"{name}: `{where}`: {fault['msg']}. Export it again; nothing was imported.") from None


def apply_export(timeline: Timeline, export: format.Export | format.RegressionLedgerExport, source: str) -> Tally:
    ledger, tally = timeline.ledger, Tally()
    files = Files(timeline.workspace.listing())
    listed = export.retirements if isinstance(export, format.Export) else []
    retirements = {retirement.attempt: retirement for retirement in listed}
    written: set[str] = set()
    for id, make in _entries(timeline, export, files).items():
        known = next(iter(ledger.attempts("id = ?", id)), None)
        final = known and (known.source != source or known.retired_at or known.proof.tree)
        attempt = None if final else make()
        if not attempt or (known and not _tells_more(attempt, known)):
            tally.known += 1
            continue
        attempt.source = source
        attempt.at = known.at if known else min(attempt.at, timeline.now)
        ledger.write("withdraw", id)
        ledger.put_attempt(attempt)
        written.add(id)
        tally.added += 1
        if not (attempt.proof.tree or attempt.retired_at or id in retirements):
            tally.history_only += 1
        if not any(path in files for path in attempt.previews):
            tally.on_missing_files += 1
    for shared in export.attempts if isinstance(export, format.Export) else ():
        if shared.solved_at:
            ledger.write("solve", min(shared.solved_at, timeline.now), shared.id)
    for id, retirement in retirements.items():
        known = next(iter(ledger.attempts("id = ?", id)), None)
        if id in written or (known and not known.retired_at):
            retired_at = min(retirement.at, timeline.now) or 1  # 0 would read as not retired
            ledger.write("retire one", retired_at, _clean(retirement.receipt, 300), source, id)
            tally.retired += 1
        elif not known:
            tally.unmatched += 1
    ledger.commit()
    return tally


def _entries(
    timeline: Timeline, export: format.Export | format.RegressionLedgerExport, files: Files
) -> dict[str, Callable[[], Attempt]]:
    """Each attempt's id, and how to make it. Making one that is known already would be wasted work."""
    if isinstance(export, format.Export):
        base = timeline.workspace.snapshot().committed()
        return {shared.id: partial(_from_umpire, timeline, base, shared, export) for shared in export.attempts}
    ids = {digest("regressionledger", entry.id, entry.ts, entry.file, size=6): entry for entry in export.attempts}
    return {id: partial(_from_regression_ledger, id, entry, files) for id, entry in ids.items()}


def _tells_more(attempt: Attempt, known: Attempt) -> bool:
    """History is replaced when its outcome has changed, or when this clone has since got what a block needs."""
    return bool(attempt.verdict != known.verdict or attempt.retired_at or attempt.proof.tree)


def _from_umpire(timeline: Timeline, base: Tree, shared: format.Attempt, export: format.Export) -> Attempt:
    attempt = Attempt(
        id=shared.id,
        at=shared.at,
        verdict=Verdict(shared.verdict),
        actor=Actor(_clean(shared.harness, 40), "", _clean(shared.model, 80)),
        change=shared.change,
        family=shared.family,
        signature=_clean(shared.signature, 64),
        error=_clean(shared.error, 400),
        command=_clean(shared.command, 200),
        previews={path: _clean_lines(preview) for path, preview in shared.files.items()},
        solved_at=shared.solved_at and min(shared.solved_at, timeline.now),
    )
    proof = shared.proof
    if proof and {part.path for part in proof.parts} == set(shared.files):
        tree = _tree_then(timeline, base, proof, export)
        id = timeline.keep_tree(tree, forever=True) if tree else ""
        attempt.parts = tuple(Part.from_json(part.model_dump(mode="json")) for part in proof.parts)
        kept = proof.model_dump(mode="json", include=format.SHARED_PROOF)
        attempt.proof = Proof.from_json(kept | {"tree": id, "origin": id})
    return attempt


def _tree_then(timeline: Timeline, base: Tree, proof: format.Proof, export: format.Export) -> Tree | None:
    """The tree that it failed in, told as differences from a commit that this clone has. None if it cannot be."""
    workspace, files = timeline.workspace, dict(proof.files)
    try:
        if not proof.commit:
            raise Lost
        workspace.changed(base, Tree(proof.commit, {}, {}))
        base, files = Tree(proof.commit, {}, {}), {path: files.get(path) for path in proof.uncommitted}
    except Lost:
        if not proof.complete:
            return None
        files = dict.fromkeys(relevant(workspace.listing(), all_source=proof.all_source)) | files
        workspace.watch(files if base.head is None else ())
    contents: dict[str, str | None] = {}
    for path, key in files.items():
        if key != content_hash(workspace.content(base, path)):
            summary = export.summaries.get(key or "")
            contents[path] = Summarised(summary.model_dump_json()) if summary else key and Opaque("#" + key)
    return workspace.overlay(Tree(base.head), contents)


def _from_regression_ledger(id: str, entry: format.RegressionLedgerAttempt, files: Files) -> Attempt:
    verdict = _OUTCOMES.get(entry.outcome, Verdict.PENDING)
    attempt = Attempt(id=id, at=entry.ts / 1000, verdict=verdict, actor=Actor("regressionledger"))
    names = [name for name in _clean(entry.file, 1000).replace("\\", "/").split("/") if name not in ("", ".", "..")]
    tails = ["/".join(names[start:]) for start in range(len(names))] or ["(unknown)"]
    path = next((tail for tail in tails if tail in files), tails[0])  # it may hold another machine's paths
    preview = _clean_lines("\n".join(f"+ {line}" for line in (entry.preview or "")[:4000].splitlines()))
    attempt.previews[path] = f"in {_clean(entry.symbol, 100)}\n{preview}".strip() if entry.symbol else preview
    attempt.error = _clean(entry.error or "", 400)
    if attempt.verdict is Verdict.FAILED:
        attempt.change = digest(path, entry.symbol, entry.preview or id, size=6)
        attempt.signature = digest(attempt.error or id)
        if entry.retired:
            attempt.retired_at, attempt.receipt = attempt.at or 1, "RegressionLedger had retired it"
    return attempt


def _clean(text: str, limit: int) -> str:
    return flatten(redact(text[:4000]), limit)


def _clean_lines(text: str) -> str:
    lines = (flatten(line, 160) for line in redact(text).splitlines()[:9])
    return "\n".join(line for line in lines if line)
