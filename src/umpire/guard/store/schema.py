"""The ledger's format: its migrations, and every way of writing to it."""

import zlib
from typing import Any

from umpire.guard.store.records import DECISION_COLUMNS, Attempt, Run

Write = tuple[str, list[Any]]  # a name in WRITES, and its values

MIGRATIONS = (
    """
    CREATE TABLE runs (
        id TEXT PRIMARY KEY, at REAL NOT NULL, family TEXT NOT NULL, scope TEXT NOT NULL, tree TEXT NOT NULL,
        origins TEXT NOT NULL, result TEXT NOT NULL, worktree TEXT NOT NULL, verdict TEXT NOT NULL);
    CREATE INDEX runs_by_time ON runs (worktree, at);

    CREATE TABLE attempts (
        id TEXT PRIMARY KEY, at REAL NOT NULL, worktree TEXT NOT NULL, change TEXT NOT NULL, verdict TEXT NOT NULL,
        family TEXT NOT NULL, signature TEXT NOT NULL, error TEXT NOT NULL, command TEXT NOT NULL,
        harness TEXT NOT NULL, session TEXT NOT NULL, model TEXT NOT NULL, source TEXT NOT NULL,
        previews TEXT NOT NULL, parts TEXT NOT NULL, proof TEXT NOT NULL,
        solved_at REAL, retired_at REAL, receipt TEXT NOT NULL, retired_by TEXT NOT NULL);
    CREATE INDEX attempts_by_change ON attempts (change, at);
    CREATE INDEX live_attempts ON attempts (at) WHERE change != '' AND retired_at IS NULL;

    CREATE TABLE marks (mark TEXT, at REAL, attempt TEXT, PRIMARY KEY (mark, at, attempt)) WITHOUT ROWID;

    CREATE TABLE decisions (
        id TEXT PRIMARY KEY, at REAL NOT NULL, kind TEXT NOT NULL, rule TEXT NOT NULL, path TEXT NOT NULL,
        change TEXT NOT NULL, harness TEXT NOT NULL, session TEXT NOT NULL, message TEXT NOT NULL);

    CREATE TABLE texts (id TEXT PRIMARY KEY, text BLOB NOT NULL);
    CREATE TABLE leases (id TEXT PRIMARY KEY, until REAL NOT NULL) WITHOUT ROWID;
    CREATE INDEX leases_by_end ON leases (until);

    CREATE TABLE memory (
        worktree TEXT, topic TEXT, name TEXT, value TEXT NOT NULL, PRIMARY KEY (worktree, topic, name)) WITHOUT ROWID
    """,
    """
    ALTER TABLE runs ADD COLUMN session TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN agent TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN role TEXT NOT NULL DEFAULT 'work';
    CREATE INDEX all_runs_by_time ON runs (at);
    UPDATE runs SET session = coalesce(json_extract(result, '$.session'), '');
    CREATE TABLE edits (
        worktree TEXT, path TEXT, session TEXT, agent TEXT, at REAL NOT NULL,
        PRIMARY KEY (worktree, path, session, agent)) WITHOUT ROWID;
    CREATE INDEX edits_by_time ON edits (worktree, at);
    CREATE TABLE notes (
        worktree TEXT, session TEXT, name TEXT, value TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (worktree, session, name)) WITHOUT ROWID;
    CREATE INDEX notes_by_time ON notes (at);
    CREATE TABLE flakes (
        family TEXT, key TEXT, test TEXT NOT NULL, shape TEXT, at REAL NOT NULL,
        PRIMARY KEY (family, key, shape)) WITHOUT ROWID;
    CREATE TABLE forgotten_runs (verdict TEXT PRIMARY KEY, number INTEGER NOT NULL) WITHOUT ROWID
    """,
    """
    CREATE TABLE steps (
        id TEXT PRIMARY KEY, at REAL NOT NULL, session TEXT NOT NULL, harness TEXT NOT NULL, step TEXT NOT NULL);
    CREATE INDEX steps_by_time ON steps (at)
    """,
)


def _insert(how: str, table: str, columns: str) -> str:
    placeholders = ", ".join("?" for _ in columns.split(","))
    return f"INSERT OR {how} INTO {table} ({columns}) VALUES ({placeholders})"


# Each one may be applied twice, or late, with the same result. A batch that waits in the spool holds only these names.
WRITES = {
    "run": _insert("REPLACE", "runs", "id, at, family, scope, tree, origins, result, worktree, verdict"),  # format 1's
    "agent's run": _insert("REPLACE", "runs", f"{Run.COLUMNS}, verdict"),
    "edit": "INSERT INTO edits VALUES (?1, ?2, ?3, ?4, ?5) "
    "ON CONFLICT (worktree, path, session, agent) DO UPDATE SET at = ?5 WHERE at < ?5",
    "expire edits": "DELETE FROM edits WHERE worktree = ? AND at < ?",
    "note": _insert("REPLACE", "notes", "worktree, session, name, value, at"),
    "drop note": "DELETE FROM notes WHERE worktree = ? AND session = ? AND name = ?",
    "expire notes": "DELETE FROM notes WHERE at < ?",
    "step": _insert("IGNORE", "steps", "id, at, session, harness, step"),
    "expire steps": "DELETE FROM steps WHERE at < ?1 "
    "OR at <= (SELECT at FROM steps ORDER BY at DESC LIMIT 1 OFFSET ?2)",
    "flake": _insert("REPLACE", "flakes", "family, key, test, shape, at"),
    "expire flakes": "DELETE FROM flakes WHERE at < ?",
    "count old runs": "INSERT INTO forgotten_runs SELECT verdict, count(*) FROM runs WHERE at < ?1 GROUP BY 1 "
    "ON CONFLICT (verdict) DO UPDATE SET number = number + excluded.number",
    "expire runs": "DELETE FROM runs WHERE at < ?",
    "attempt": _insert("IGNORE", "attempts", Attempt.COLUMNS),
    "withdraw": "DELETE FROM attempts WHERE id = ? AND source != ''",
    "mark": "INSERT OR IGNORE INTO marks SELECT ?, at, id FROM attempts WHERE id = ?",
    "solve": "UPDATE attempts SET solved_at = ?1 WHERE id = ?2 AND solved_at IS NULL",
    "retire": "UPDATE attempts SET retired_at = ?1, receipt = ?2 WHERE change = ?3 AND at <= ?1 AND retired_at IS NULL",
    "retire one": "UPDATE attempts SET retired_at = ?, receipt = ?, retired_by = ? WHERE id = ? AND retired_at IS NULL",
    "decision": _insert("IGNORE", "decisions", DECISION_COLUMNS),
    "text": _insert("IGNORE", "texts", "id, text"),
    "lease": "INSERT INTO leases VALUES (?1, ?2) ON CONFLICT (id) DO UPDATE SET until = ?2 WHERE until < ?2",
    # Not if an attempt has come since, which may need it.
    "release": "UPDATE leases SET until = ?2 WHERE id = ?1 AND (SELECT max(rowid) FROM attempts) IS ?3",
    "expire texts": "DELETE FROM texts WHERE id IN (SELECT id FROM leases WHERE until < ?)",
    "expire leases": "DELETE FROM leases WHERE until < ?",
    "remember": _insert("REPLACE", "memory", "worktree, topic, name, value"),
    "forget": "DELETE FROM memory WHERE worktree = ? AND topic = ? AND name = ?",
}
TABLES = (
    "runs",
    "forgotten_runs",
    "edits",
    "notes",
    "steps",
    "flakes",
    "attempts",
    "marks",
    "decisions",
    "texts",
    "leases",
    "memory",
)


def statements(writes: list[Write]) -> list[tuple[str, list[Any]]]:
    return [(WRITES[name], _encoded(name, values)) for name, values in writes]


def _encoded(name: str, values: list[Any]) -> list[Any]:
    if name == "text":
        return [values[0], zlib.compress(values[1].encode("utf-8", "surrogateescape"), 1)]
    return [value.encode("utf-8", "replace").decode() if isinstance(value, str) else value for value in values]
