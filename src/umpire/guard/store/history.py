"""The human's view of the ledger, and the changes that only a human makes to it."""

import shutil
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from umpire.guard.store.ledger import ACTIVITY, SPOOL, Ledger, mark
from umpire.guard.store.records import DECISION_COLUMNS, Attempt, Decision, DecisionKind
from umpire.guard.store.schema import TABLES
from umpire.guard.store.scratch import FOLDER as SCRATCH
from umpire.system.errors import UmpireError
from umpire.system.incidents import FILE as INCIDENTS

_LIVE_DEAD_END = "change != '' AND retired_at IS NULL AND verdict IN ('failed', 'regressed')"


def attempts(ledger: Ledger, path: str | None, limit: int) -> list[Attempt]:
    """The latest first. A negative limit means all."""
    return ledger.marked(mark("file", path), limit) if path else ledger.attempts("1", limit=limit)


def by_error(found: Iterable[Attempt]) -> list[list[Attempt]]:
    """The failed attempts, grouped by error signature: the errors that took the most different fixes first."""
    groups: dict[str, list[Attempt]] = {}
    for attempt in found:
        if attempt.change:
            groups.setdefault(attempt.signature, []).append(attempt)
    return sorted(groups.values(), key=lambda group: -len({attempt.change for attempt in group}))


def decisions(ledger: Ledger, limit: int, *, unless: str = "") -> list[Decision]:
    sql = f"SELECT {DECISION_COLUMNS} FROM decisions WHERE kind != ? ORDER BY at DESC LIMIT ?"
    return [Decision(*row) for row in ledger.database.read(sql, unless, limit)]


def totals(ledger: Ledger) -> dict[str, Any]:
    def tally(table: str, column: str) -> dict[str, int]:
        return dict(ledger.database.read(f"SELECT {column}, count(*) FROM {table} GROUP BY 1"))

    def changes(where: str) -> int:
        return int(ledger.database.read(f"SELECT count(DISTINCT change) FROM attempts WHERE {where}")[0][0])

    forgotten = dict(ledger.database.read("SELECT verdict, number FROM forgotten_runs"))
    decided = tally("decisions", "kind")
    return {
        "checks": dict(Counter(tally("runs", "verdict")) + Counter(forgotten)),
        "attempts": tally("attempts", "verdict"),
        "dead_ends": changes(_LIVE_DEAD_END),
        "retired": changes("retired_at IS NOT NULL"),
        "blocks": decided.get(DecisionKind.DENY, 0),
        "would_be_blocks": decided.get(DecisionKind.WOULD_DENY, 0),
        "notes": decided.get(DecisionKind.NOTE, 0),
        "bounces": decided.get(DecisionKind.BOUNCE, 0),
    }


def unblock(ledger: Ledger, among: list[Attempt], subject: str, id: str | None, now: float) -> list[Attempt]:
    """Retires the dead ends among some attempts, or the one whose id starts with `id`. Returns one attempt of each."""
    live = [attempt for attempt in among if attempt.change and not attempt.retired_at]
    named = [attempt for attempt in live if not id or attempt.change.startswith(id) or attempt.id.startswith(id)]
    chosen = {attempt.change: attempt for attempt in named}
    if id and len(chosen) != 1:
        fault = f"{len(chosen)} dead ends have an id that starts with" if chosen else "no live dead end has the id"
        raise UmpireError(f"In {subject}, {fault} `{id}`. `umpire why {subject}` lists the ids.")
    for change in chosen:
        ledger.write("retire", max(now, *(attempt.at for attempt in live)), "a person unblocked it", change)
    ledger.commit()
    return list(chosen.values())


def clear(ledger: Ledger) -> None:
    for folder in (ACTIVITY, SPOOL, SCRATCH):
        shutil.rmtree(Path(ledger.folder, folder), ignore_errors=True)
    ledger.database.write([(f"DELETE FROM {table}", ()) for table in TABLES])
    ledger.database.read("VACUUM")
    for log in Path(ledger.folder).glob(INCIDENTS + "*"):
        log.unlink()


def remove_source(ledger: Ledger, source: str) -> int:
    """Forgets a source's attempts, and takes back the retirements that came from it. Returns how many it had."""
    sources = dict(ledger.database.read("SELECT source, count(*) FROM attempts WHERE source != '' GROUP BY 1"))
    if not source or (source not in sources and not ledger.attempts("retired_by = ?", source, limit=1)):
        known = f"The sources are: {', '.join(sources)}." if sources else "Nothing has been imported."
        raise UmpireError(f"Nothing here came from `{source}`. {known}")
    statements = (
        "DELETE FROM marks WHERE attempt IN (SELECT id FROM attempts WHERE source = ?)",
        "DELETE FROM attempts WHERE source = ?",
        "UPDATE attempts SET retired_at = NULL, retired_by = '', receipt = '' WHERE retired_by = ?",
    )
    ledger.database.write([(sql, (source,)) for sql in statements])
    return int(sources.get(source, 0))


def timestamp(seconds: float | None) -> str | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def describe(attempt: Attempt) -> dict[str, Any]:
    """An attempt as `--json` shows it."""
    return {
        "id": attempt.id,
        "change": attempt.change or None,
        "at": timestamp(attempt.at),
        "verdict": attempt.verdict,
        "dead_end": attempt.is_dead_end and not attempt.retired_at,
        "files": [{"path": path, "preview": preview} for path, preview in attempt.previews.items()],
        "command": attempt.command,
        "error": attempt.error or None,
        "signature": attempt.signature or None,
        "failed": [failure.test for failure in attempt.check.failures if failure.test],
        "harness": attempt.actor.harness,
        "model": attempt.actor.model or None,
        "session": attempt.actor.session or None,
        "source": attempt.source or None,
        "solved_at": timestamp(attempt.solved_at),
        "retired_at": timestamp(attempt.retired_at),
        "receipt": attempt.receipt or None,
        "retired_by": attempt.retired_by or None,
    }
