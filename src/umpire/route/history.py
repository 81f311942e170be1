"""The history on disk: a log of events that only grows, and checkpoints that spare a reader its beginning.

A writer only appends, so writers cannot undo each other. Each reader folds the events in the order of their ids.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from umpire.failures.kinds import KINDS
from umpire.route.events import Event, Observation, Prior, Reset
from umpire.route.policy import Policy
from umpire.route.state import State, Verdict, apply
from umpire.system.database import IN_MEMORY, Busy, Database
from umpire.system.digest import digest

MIGRATIONS = (
    """
    CREATE TABLE events (
        id INTEGER PRIMARY KEY,
        action TEXT NOT NULL,  -- record, reset or forget
        at REAL NOT NULL,
        arm TEXT NOT NULL,
        grade REAL,
        failure TEXT,
        category TEXT,
        cost REAL,
        retry_after_s REAL,
        message TEXT
    );
    CREATE TABLE checkpoints (
        policy TEXT PRIMARY KEY,
        position INTEGER NOT NULL,  -- the last event that the state includes
        state TEXT NOT NULL,
        checksum TEXT NOT NULL
    )
    """,
    "ALTER TABLE events ADD COLUMN weight REAL  /* of the action `prior` */",
    "ALTER TABLE events ADD COLUMN cost_is_estimate INTEGER",
)
_RULES = 3  # raise it when State or `apply` changes, so that checkpoints are rebuilt
_PATIENCE_S = 30
_BATCH = 10_000
_CHECKPOINT_EVERY = 200
_CHECKPOINTS_KEPT = 16  # one for each policy in use


class History:
    """Any method may raise Damaged. The next call then starts a new history."""

    def __init__(self, path: str, policy: Policy) -> None:
        self._database = Database(path, MIGRATIONS, patience=_PATIENCE_S)
        self._policy = policy
        self._key = json.dumps(vars(policy) | {"cost_weight": None, "rules": _RULES})
        self._state: State | None = None
        self._position = self._saved = 0

    def state(self) -> State:
        """With all that any process has recorded so far."""
        state = self._open()
        self._catch_up(state)
        return state

    def append(self, event: Event) -> Verdict:
        state = self._open()
        self._database.write([insertion(event)])
        return self._catch_up(state, self._database.read("SELECT last_insert_rowid()")[0][0])

    def events(self) -> Iterator[Event]:
        """All of them, the earliest first."""
        self.state()
        return (_event(*row) for _, *row in self._rows_after(0))

    def verify(self) -> None:
        self._open()
        self._database.verify()

    def close(self) -> None:
        self._database.close()
        self._state = None

    def _open(self) -> State:
        if self._state is None or self._database.is_replaced():
            self.close()
            if self._database.path != IN_MEMORY:
                os.makedirs(os.path.dirname(self._database.path), 0o700, exist_ok=True)
            self._position, self._state = self._load_checkpoint()
            self._saved = self._position
        return self._state

    def _catch_up(self, state: State, wanted: int = 0) -> Verdict:
        """Returns the verdict on the event whose id is `wanted`."""
        found = Verdict.SKIP
        for position, *row in self._rows_after(self._position):
            try:
                verdict = apply(state, _event(*row), self._policy)
            except (TypeError, ValueError, KeyError):
                raise self._database.set_aside(f"event {position} makes no sense") from None
            self._position = position
            if position == wanted:
                found = verdict
        if self._position - self._saved >= _CHECKPOINT_EVERY:
            self._save_checkpoint(state)
        return found

    def _rows_after(self, position: int) -> Iterator[Any]:
        while True:
            rows = self._database.read("SELECT * FROM events WHERE id > ? ORDER BY id LIMIT ?", position, _BATCH)
            yield from rows
            if len(rows) < _BATCH:
                return
            position = rows[-1][0]

    def _load_checkpoint(self) -> tuple[int, State]:
        """A checkpoint that is missing or wrong loses nothing: the events are read again."""
        sql = "SELECT position, state, checksum FROM checkpoints WHERE policy = ?"
        for position, text, checksum in self._database.read(sql, self._key):
            if checksum == digest(f"{position} {text}"):
                return position, State.from_json(json.loads(text))
        return 0, State()

    def _save_checkpoint(self, state: State) -> None:
        text = json.dumps(state.to_json())
        row = self._key, self._position, text, digest(f"{self._position} {text}")
        latest = f"SELECT rowid FROM checkpoints ORDER BY rowid DESC LIMIT {_CHECKPOINTS_KEPT}"
        with suppress(Busy):
            self._database.write(
                [
                    ("REPLACE INTO checkpoints VALUES (?, ?, ?, ?)", row),
                    (f"DELETE FROM checkpoints WHERE rowid NOT IN ({latest})", ()),
                ]
            )
        self._saved = self._position


def insertion(event: Event) -> tuple[str, tuple[object, ...]]:
    if isinstance(event, Reset):
        action = "forget" if event.forget else "reset"
        return "INSERT INTO events (action, at, arm) VALUES (?, ?, ?)", (action, event.at, event.arm)
    if isinstance(event, Prior):
        return "INSERT INTO events (action, at, arm, grade, weight) VALUES ('prior', ?, ?, ?, ?)", event
    return "INSERT INTO events VALUES (NULL, 'record', ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)", event


def _event(action: str, at: float, arm: str, grade: float, failure: str | None, *rest: Any) -> Event:
    if action in ("reset", "forget"):
        return Reset(at, arm, forget=action == "forget")
    if action not in ("record", "prior") or not isinstance(arm, str) or not 0 <= grade <= 1:
        raise ValueError(action)
    category, cost, retry_after_s, message, weight, is_estimate = rest
    if action == "prior":
        return Prior(at, arm, grade, float(weight))
    kind = KINDS[failure] if failure else None
    return Observation(at, arm, grade, kind, category, cost, retry_after_s, message, bool(is_estimate))
