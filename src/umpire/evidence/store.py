"""The evidence on disk. It only grows: nothing here changes or deletes a row."""

from __future__ import annotations

import os
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import Self, TypeVar

from pydantic import BaseModel, ValidationError

from umpire.evidence.records import Alias, Correction, Entry, Source
from umpire.evidence.trial import Trial
from umpire.system import home
from umpire.system.database import Database
from umpire.system.digest import digest
from umpire.system.errors import UmpireError

MIGRATIONS = (
    """
    CREATE TABLE sources (name TEXT PRIMARY KEY, record TEXT NOT NULL, seal TEXT NOT NULL);
    CREATE TABLE trials (
        id TEXT NOT NULL, source TEXT NOT NULL, record TEXT NOT NULL, seal TEXT NOT NULL, PRIMARY KEY (id, source));
    CREATE TABLE transcripts (id TEXT PRIMARY KEY, text BLOB NOT NULL);
    CREATE TABLE entries (record TEXT NOT NULL, seal TEXT NOT NULL)
    """,
    "CREATE TABLE diffs (id TEXT PRIMARY KEY, text BLOB NOT NULL)",
)
R = TypeVar("R", bound=BaseModel)


def size() -> int:
    """The number of trials. It creates no store."""
    if not os.path.exists(_file()):
        return 0
    with closing(Database(_file(), MIGRATIONS, patience=60)) as database:
        return int(database.read("SELECT count(DISTINCT id) FROM trials")[0][0])


def has_mined_trials() -> bool:
    """Whether any trial is on a mined task. It creates no store."""
    if not os.path.exists(_file()):
        return False
    with closing(Database(_file(), MIGRATIONS, patience=60)) as database:
        return bool(database.read("SELECT 1 FROM trials WHERE instr(record, '\"first_commit\":') LIMIT 1"))


def _file() -> str:
    return os.path.join(home.state_folder(), "evidence.db")


class Store:
    """A trial has one row for each source that holds it. Each row is sealed with its hash, and checked when read."""

    def __init__(self) -> None:
        self.path = _file()
        os.makedirs(os.path.dirname(self.path), 0o700, exist_ok=True)
        self._database = Database(self.path, MIGRATIONS, patience=60)

    def add(self, batches: Iterable[tuple[Source, Sequence[Trial]]]) -> list[int]:
        """Stores all the batches or none. Returns, for each batch, how many of its trials are new to the store."""
        statements: list[tuple[str, Sequence[object]]] = []
        new: set[str] = set()
        counts = []
        for source, trials in batches:
            before = len(new)
            statements += self._insertions(source, trials, new)
            counts.append(len(new) - before)
        self._database.write(statements)
        return counts

    def _insertions(
        self, source: Source, trials: Sequence[Trial], new: set[str]
    ) -> Iterator[tuple[str, Sequence[object]]]:
        """The statements that store one batch. It adds to `new` the ids that the store lacks."""
        yield "INSERT OR IGNORE INTO sources VALUES (?, ?, ?)", (source.name, *_sealed(source))
        seals = dict[str, str]()
        for trial in trials:
            id = trial.id
            record, seal = _sealed(trial.without_texts())
            known = dict(self._database.read("SELECT source, seal FROM trials WHERE id = ?", id))
            if seals.get(id, known.get(source.name, seal)) != seal:
                raise UmpireError(
                    f"{source.name} already has the trial {id} ({trial.run_id}), with other contents. Evidence is not "
                    "edited: restore the file, and record the change with `umpire evidence correct`."
                )
            if not known:
                new.add(id)
            seals[id] = seal
            yield "INSERT OR IGNORE INTO trials VALUES (?, ?, ?, ?)", (id, source.name, record, seal)
            for table, text in ("transcripts", trial.transcript), ("diffs", trial.diff):
                if text:
                    packed = zlib.compress(text.encode(errors="replace"))
                    yield f"INSERT OR IGNORE INTO {table} VALUES (?, ?)", (id, packed)

    def declare(self, what: Correction | Alias) -> None:
        self._database.write([("INSERT INTO entries VALUES (?, ?)", _sealed(Entry(at=time.time(), what=what)))])

    def sources(self) -> list[Source]:
        rows = self._database.read("SELECT name, record, seal FROM sources")
        return [self._opened(Source, record, seal, name) for name, record, seal in rows]

    def trials(self) -> Iterator[tuple[str, str, Trial]]:
        """Each with its id and its source's name, and without its transcript."""
        for id, source, record, seal in self._database.read("SELECT id, source, record, seal FROM trials"):
            yield id, source, self._opened(Trial, record, seal, f"the trial {id} of {source}")

    def entries(self) -> list[Entry]:
        rows = self._database.read("SELECT rowid, record, seal FROM entries ORDER BY rowid")
        return [self._opened(Entry, record, seal, f"entry {number}") for number, record, seal in rows]

    def transcribed(self) -> set[str]:
        return {id for (id,) in self._database.read("SELECT id FROM transcripts")}

    def diffed(self) -> set[str]:
        return {id for (id,) in self._database.read("SELECT id FROM diffs")}

    def revision(self) -> int:
        """A number that rises with every change, since rows are only added."""
        return sum(
            self._database.read(f"SELECT count(*) FROM {table}")[0][0] for table in ("sources", "trials", "entries")
        )

    def transcript(self, id: str) -> str | None:
        return self._text("transcript", id)

    def diff(self, id: str) -> str | None:
        return self._text("diff", id)

    def _text(self, kind: str, id: str) -> str | None:
        rows = self._database.read(f"SELECT text FROM {kind}s WHERE id = ?", id)
        try:
            return zlib.decompress(rows[0][0]).decode() if rows else None
        except (zlib.error, TypeError, ValueError):
            raise self._edited(f"the {kind} of {id}") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def _opened(self, kind: type[R], record: str, seal: str, what: str) -> R:
        try:
            if isinstance(record, str) and digest(record) == seal:
                return kind.model_validate_json(record)
        except ValidationError:
            pass
        raise self._edited(what)

    def _edited(self, what: str) -> UmpireError:
        return UmpireError(f"{self.path}: {what} has been edited or damaged. Move that file aside, and import again.")


def _sealed(record: BaseModel) -> tuple[str, str]:
    text = record.model_dump_json(exclude_none=True)
    return text, digest(text)
