"""Keeps the ledger bounded, by dropping what is old and no longer needed."""

import json

from umpire.guard.store.ledger import DAY, FOREVER, LEASE, Ledger
from umpire.guard.store.records import to_text

_HOUR = 3600
_MAX_RUNS = 5000  # older ones are only counted
_MAX_STEPS = 20_000


def expire(ledger: Ledger, now: float) -> None:
    """At most once an hour."""
    if now - (ledger.recall("expired") or 0) < _HOUR:
        return
    ledger.remember("expired", "", now)
    _release_retired(ledger, now)
    ledger.write("expire texts", now)
    ledger.write("expire leases", now)
    ledger.write("expire edits", to_text(ledger.worktree), now - LEASE)
    ledger.write("expire notes", now - LEASE)
    ledger.write("expire steps", now - LEASE, _MAX_STEPS)
    ledger.write("expire flakes", now - LEASE)
    for (oldest,) in ledger.database.read("SELECT at FROM runs ORDER BY at DESC LIMIT 1 OFFSET ?", _MAX_RUNS - 1):
        ledger.write("count old runs", oldest)
        ledger.write("expire runs", oldest)


def _release_retired(ledger: Ledger, now: float) -> None:
    """Lets the snapshots that only retired dead ends need expire. This reads every live one, so it runs once a day."""
    last = ledger.recall("released") or {"at": 0, "retired": 0}
    if now - last["at"] < DAY:
        return
    newest, retired = ledger.database.read("SELECT max(rowid), count(retired_at) FROM attempts")[0]
    ledger.remember("released", "", {"at": now, "retired": retired})
    if retired != last["retired"]:
        held = {id for (id,) in ledger.database.read("SELECT id FROM leases WHERE until = ?", FOREVER)}
        for id in sorted(held - _needed(ledger)):
            ledger.write("release", id, now + LEASE, newest)


def _needed(ledger: Ledger) -> set[str]:
    """The trees and texts that a live dead end, or any worktree's memory, refers to."""
    columns = "json_extract(proof, '$.tree'), json_extract(proof, '$.origin')"
    sql = f"SELECT {columns} FROM attempts WHERE retired_at IS NULL"
    trees = {id for row in ledger.database.read(sql) for id in row if id}
    trees |= {json.loads(id) for (id,) in ledger.database.read("SELECT value FROM memory WHERE topic = 'first tree'")}
    needed = set(trees)
    for tree in filter(None, map(ledger.tree, trees)):
        needed.update(filter(None, tree.files.values()))
    for (entry,) in ledger.database.read("SELECT value FROM memory WHERE topic IN ('watched', 'read late')"):
        needed.update(value for value in json.loads(entry).values() if isinstance(value, str))
    return needed
