"""An ecosystem's memory, in SQLite. Its tables and columns are those that llm-mux's workflows query."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from umpire.flow.memory.records import Entity, Fact, Records, Relationship
from umpire.system.database import Database, StoreError
from umpire.system.locks import locked

_PATIENCE = 60  # seconds to wait for another program's write
_MIGRATIONS = (
    """
    CREATE TABLE IF NOT EXISTS facts (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, fact TEXT NOT NULL, source TEXT NOT NULL, source_type TEXT,
        category TEXT, confidence REAL NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL,
        UNIQUE (ecosystem, fact, source));
    CREATE TABLE IF NOT EXISTS project_relationships (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, from_project TEXT NOT NULL, to_project TEXT NOT NULL,
        relationship_type TEXT NOT NULL, metadata TEXT, created_at TEXT NOT NULL,
        UNIQUE (ecosystem, from_project, to_project, relationship_type));
    CREATE TABLE IF NOT EXISTS entities (
        id INTEGER PRIMARY KEY, ecosystem TEXT NOT NULL, project TEXT NOT NULL, entity_type TEXT NOT NULL,
        entity_name TEXT NOT NULL, created_at TEXT NOT NULL, UNIQUE (ecosystem, project, entity_type, entity_name));
    CREATE TABLE IF NOT EXISTS entity_properties (
        id INTEGER PRIMARY KEY, entity_id INTEGER NOT NULL REFERENCES entities, property_name TEXT NOT NULL,
        property_value TEXT NOT NULL, source TEXT NOT NULL, source_type TEXT, confidence REAL NOT NULL,
        valid_from TEXT NOT NULL, valid_to TEXT, created_at TEXT NOT NULL,
        UNIQUE (entity_id, property_name, valid_from))
    """,
)
_ENTITY = "(SELECT id FROM entities WHERE (ecosystem, project, entity_type, entity_name) = (?1, ?2, ?3, ?4))"
_CURRENT = f"entity_id = {_ENTITY} AND property_name = ?5 AND valid_to IS NULL"

Statement = tuple[str, Sequence[object]]


class Memory:
    def __init__(self, path: Path, ecosystem: str) -> None:
        self.path, self._ecosystem = path, ecosystem

    def add(self, records: Records) -> None:
        """Adds all of them or none. Existing records are updated, and a property's old values are kept."""
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with locked(self.path.parent), closing(self._open()) as database:
            database.write(self._statements(records))

    def read(self) -> dict[str, list[dict[str, Any]]]:
        """All that the file holds, with each property's present value. It makes no file."""
        if not self.path.exists():
            return {"facts": [], "relationships": [], "entities": []}
        with locked(self.path.parent), closing(self._open()) as database:
            return {
                "facts": _facts(database),
                "relationships": _relationships(database),
                "entities": _entities(database),
            }

    def _open(self) -> Database:
        if self.path.exists():
            _adopt(self.path)
        return Database(str(self.path), _MIGRATIONS, patience=_PATIENCE)

    def _statements(self, records: Records) -> Iterator[Statement]:
        """The time is taken once the transaction has begun, so that a later write has a later time."""
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        for fact in records.facts:
            yield self._fact(fact, now)
        for relationship in records.relationships:
            yield self._relationship(relationship, now)
        for entity in records.entities:
            yield from self._entity(entity, now)

    def _fact(self, fact: Fact, now: str) -> Statement:
        origin = fact.origin
        return (
            "INSERT INTO facts (ecosystem, fact, source, source_type, category, confidence, created_at, updated_at) "
            "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7) ON CONFLICT (ecosystem, fact, source) DO UPDATE "
            "SET source_type = coalesce(?4, source_type), category = coalesce(?5, category), confidence = ?6, "
            "updated_at = ?7",
            (self._ecosystem, fact.text, origin.source, origin.source_type, fact.category, origin.confidence, now),
        )

    def _relationship(self, link: Relationship, now: str) -> Statement:
        metadata = link.evidence and json.dumps({"evidence": link.evidence}, ensure_ascii=False)
        return (
            "INSERT INTO project_relationships (ecosystem, from_project, to_project, relationship_type, metadata, "
            "created_at) VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (ecosystem, from_project, to_project, "
            "relationship_type) DO UPDATE SET metadata = coalesce(?5, metadata)",
            (self._ecosystem, link.start, link.end, link.type, metadata, now),
        )

    def _entity(self, entity: Entity, now: str) -> Iterator[Statement]:
        key, origin = (self._ecosystem, entity.project, entity.type, entity.name), entity.origin
        yield (
            "INSERT OR IGNORE INTO entities (ecosystem, project, entity_type, entity_name, created_at) "
            "VALUES (?, ?, ?, ?, ?)",
            (*key, now),
        )
        for name, value in entity.properties.items():
            values = (*key, name, value, now)
            yield f"UPDATE entity_properties SET valid_to = ?7 WHERE {_CURRENT} AND property_value != ?6", values
            yield (
                "INSERT OR REPLACE INTO entity_properties (entity_id, property_name, property_value, valid_from, "
                f"created_at, source, source_type, confidence) SELECT {_ENTITY}, ?5, ?6, ?7, ?7, ?8, ?9, ?10 "
                f"WHERE NOT EXISTS (SELECT 1 FROM entity_properties WHERE {_CURRENT})",
                (*values, origin.source, origin.source_type, origin.confidence),
            )


def _adopt(path: Path) -> None:
    """Marks a file with no version as format 1. llm-mux makes such files, and `sqlite3` leaves empty ones.

    Without this, `Database` would take the file for damaged. Real damage is left for `Database` to find.
    """
    try:
        with closing(sqlite3.connect(path, timeout=_PATIENCE)) as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
                connection.executescript(f"BEGIN IMMEDIATE; {_MIGRATIONS[0]}; PRAGMA user_version = 1; COMMIT")
    except sqlite3.OperationalError as error:
        raise StoreError(f"{path} cannot be used: {error}. Check that it is writable, and not in use.") from None
    except sqlite3.DatabaseError:
        return


def _facts(database: Database) -> list[dict[str, Any]]:
    keys = "fact", "source", "source_type", "category", "confidence"
    return [
        dict(zip(keys, row, strict=True)) for row in database.read(f"SELECT {', '.join(keys)} FROM facts ORDER BY id")
    ]


def _relationships(database: Database) -> list[dict[str, Any]]:
    rows = database.read(
        "SELECT from_project, to_project, relationship_type, "
        "CASE WHEN json_valid(metadata) THEN json_extract(metadata, '$.evidence') ELSE metadata END "
        "FROM project_relationships ORDER BY id"
    )
    return [dict(zip(("from", "to", "type", "evidence"), row, strict=True)) for row in rows]


def _entities(database: Database) -> list[dict[str, Any]]:
    entities = {
        number: {"project": project, "entity_type": kind, "entity_name": name, "properties": {}}
        for number, project, kind, name in database.read(
            "SELECT id, project, entity_type, entity_name FROM entities ORDER BY id"
        )
    }
    current = (
        "SELECT entity_id, property_name, property_value FROM entity_properties WHERE valid_to IS NULL ORDER BY id"
    )
    for number, name, value in database.read(current):
        if number in entities:
            entities[number]["properties"][name] = value
    return list(entities.values())
