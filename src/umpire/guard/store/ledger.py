"""The project's ledger. Writes gather in memory and land in one short transaction."""

import json
import os
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from typing import Any, Self

from umpire.changes.tree import Tree
from umpire.guard.account.model import Flake
from umpire.guard.events import Actor
from umpire.guard.store import waiting
from umpire.guard.store.records import Attempt, Decision, Run, Verdict, to_text
from umpire.guard.store.schema import MIGRATIONS, Write, statements
from umpire.system.database import IN_MEMORY, Busy, Database
from umpire.system.digest import digest
from umpire.system.project import Project

FILE, SPOOL, ACTIVITY = "ledger.db", "spool", "activity"
_ANY_FILE = ""  # in place of a path, for a command whose effect is not known
HOOK_PATIENCE = 0.4  # seconds to wait for another writer
FOREVER = 1e12
DAY = 86400
LEASE = 30 * DAY  # how long a snapshot that no dead end needs stays readable
_HISTORY = 100
_LIVE = "change != '' AND retired_at IS NULL"


def mark(*subject: str) -> str:
    """The key under which attempts on a file, a definition, a statement or an error are indexed."""
    return digest(*subject)


def parts_mark(path: str, as_tokens: bool) -> str:
    """The mark of the attempts that hold a fingerprint of this file, as tokens or as syntax."""
    return mark("parts", path, str(as_tokens))


class Ledger:
    """Without a project it lives in memory, as for a transcript."""

    def __init__(self, project: Project | None, *, patience: float = HOOK_PATIENCE) -> None:
        self.folder = project.make_state_folder() if project else ""
        self.worktree = project.worktree if project else ""
        path = os.path.join(self.folder, FILE) if project else IN_MEMORY
        self.database = Database(path, MIGRATIONS, patience=patience)
        self._writes: list[Write] = []
        self._activity: list[Write] = []
        self._memory: dict[tuple[str, str], Any] = {}
        self._notes: dict[str, dict[str, Any]] = {}
        self._texts: dict[str, str] = {}
        self._locked = False
        if project:
            self._drain(SPOOL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def write(self, name: str, *values: object) -> None:
        self._writes.append((name, list(values)))

    @property
    def uncommitted(self) -> list[Write]:
        """What the next commit's transaction holds. Empty if it needs none."""
        return self._activity + self._writes if self._writes else []

    def commit(self) -> None:
        """Raises Busy if the ledger is locked. The writes are then kept, for `spool`."""
        try:
            if self._writes or (self._activity and not self.folder):
                if self._locked:
                    raise Busy(f"{self.database.path} is locked by another process.")
                self.database.write(statements(self._activity + self._writes))
                self._activity, self._writes = [], []
        finally:
            if self._activity and self.folder:  # there was no transaction for it to join
                self._leave(ACTIVITY, self._activity)
                self._activity = []

    def spool(self) -> None:
        """Leaves the writes in a file, for the next process that finds the ledger free."""
        self._leave(SPOOL, self._writes)
        self._writes = []

    def close(self) -> None:
        self.database.close()

    # What one worktree remembers between calls.

    def recall(self, topic: str, name: str = "") -> Any:
        if (topic, name) not in self._memory:
            sql = "SELECT value FROM memory WHERE worktree = ? AND topic = ? AND name = ?"
            rows = self.database.read(sql, _key(self.worktree), topic, _key(name))
            self._memory[topic, name] = json.loads(rows[0][0]) if rows else None
        return self._memory[topic, name]

    def recall_all(self, topic: str) -> dict[str, Any]:
        sql = "SELECT name, value FROM memory WHERE worktree = ? AND topic = ?"
        found = {
            json.loads(name): json.loads(value) for name, value in self.database.read(sql, _key(self.worktree), topic)
        }
        found |= {name: value for (its_topic, name), value in self._memory.items() if its_topic == topic}
        return {name: value for name, value in found.items() if value is not None}

    def remember(self, topic: str, name: str, value: object) -> None:
        """None forgets."""
        self._memory[topic, name] = value
        key = (_key(self.worktree), topic, _key(name))
        if value is None:
            self.write("forget", *key)
        else:
            self.write("remember", *key, to_text(value))

    # Snapshots.

    def text(self, id: str) -> str | None:
        rows = [] if id in self._texts else self.database.read("SELECT text FROM texts WHERE id = ?", id)
        try:
            return zlib.decompress(rows[0][0]).decode("utf-8", "surrogateescape") if rows else self._texts.get(id)
        except zlib.error:
            raise self.database.set_aside("a stored text cannot be read") from None

    def has_text(self, id: str) -> bool:
        return bool(self.database.read("SELECT 1 FROM leases WHERE id = ?", id))

    def put_text(self, id: str, text: str, *, forever: bool = False) -> None:
        """Unless `forever` is set, the text is stored only when a tree that holds it is stored."""
        self._texts[id] = text
        if forever:
            self._lease([id], FOREVER)

    def tree(self, id: str) -> Tree | None:
        text = self.text(id)
        return Tree.load(text) if text else None

    def put_tree(self, tree: Tree, now: float, *, forever: bool = False) -> str:
        self._texts[tree.id] = tree.dump()
        ids = [tree.id, *(id for id in tree.files.values() if id and not id.startswith("#"))]
        self._lease(ids, FOREVER if forever else now // DAY * DAY + LEASE)
        return tree.id

    def _lease(self, ids: Iterable[str], until: float) -> None:
        for id in ids:
            held = self.database.read("SELECT until FROM leases WHERE id = ?", id)
            if not held and id in self._texts:
                self.write("text", id, self._texts[id])
            if not held or held[0][0] < until or until == FOREVER:  # another process may be releasing it
                self.write("lease", id, until)

    # Who changed what. Nearly every call adds to this, so unless the call has other writes, it waits in a file until it
    # is asked for. That spares an ordinary call a transaction, and the wait for the disk that comes with it.

    def put_edit(self, path: str, actor: Actor, at: float) -> None:
        self._activity.append(("edit", [_key(self.worktree), _key(path), digest(actor.session), actor.agent, at]))

    def put_command(self, actor: Actor, at: float) -> None:
        """Records a command that may have changed any file, or a test's environment."""
        self.put_edit(_ANY_FILE, actor, at)

    def last_command(self, session: str | None = None) -> float:
        """When the latest such command ran in this worktree, in one conversation or in any. 0 if never."""
        self.catch_up()
        sql = "SELECT path, session, at FROM edits WHERE worktree = ? AND path = ?"
        rows = self.database.read(sql, _key(self.worktree), _key(_ANY_FILE))
        rows += [(path, by, at) for _, (_, path, by, _, at) in self._activity]
        return max((at for path, by, at in rows if path == _key(_ANY_FILE) and session in (None, by)), default=0)

    def catch_up(self) -> None:
        if self.folder:
            self._drain(ACTIVITY)

    def editors_since(self, moment: float) -> dict[str, set[str]]:
        """Each file that an agent has set out to change after a moment, with the conversations that did."""
        self.catch_up()
        sql = "SELECT path, session FROM edits WHERE worktree = ? AND at > ? AND path != ?"
        editors: dict[str, set[str]] = {}
        for path, session in self.database.read(sql, _key(self.worktree), moment, _key(_ANY_FILE)):
            editors.setdefault(json.loads(path), set()).add(session)
        return editors

    # What is remembered of each conversation. `session` is a hash of its id.

    def note(self, session: str, name: str) -> Any:
        return self._notes_of(session).get(name)

    def notes(self, session: str, prefix: str) -> dict[str, Any]:
        """The notes whose names start with `prefix`, keyed by the rest of their names."""
        return {
            name.removeprefix(prefix): value
            for name, value in self._notes_of(session).items()
            if name.startswith(prefix)
        }

    def put_note(self, session: str, name: str, value: object, now: float) -> None:
        """None forgets."""
        key = _key(self.worktree), session, _key(name)
        if value is None:
            self._notes_of(session).pop(name, None)
            self.write("drop note", *key)
        else:
            self._notes_of(session)[name] = value
            self.write("note", *key, to_text(value), now)

    def last_active(self, session: str) -> float:
        sql = "SELECT max(at) FROM notes WHERE worktree = ? AND session = ?"
        return max(self.database.read(sql, _key(self.worktree), session)[0][0] or 0.0, self.last_command(session))

    def latest_session(self) -> str | None:
        """The conversation that last edited or checked anything in this worktree or, failing that, last began."""
        self.catch_up()
        worktree = _key(self.worktree)
        known = "SELECT session FROM notes WHERE worktree = ?1 AND name = '\"start\"'"
        worked = (
            "SELECT session, at FROM edits WHERE worktree = ?1 AND path != '\"\"' "
            "UNION ALL SELECT session, at FROM runs WHERE worktree = ?1 AND role != 'baseline'"
        )
        sql = f"SELECT session FROM ({worked}) WHERE session IN ({known}) ORDER BY at DESC LIMIT 1"
        rows = self.database.read(sql, worktree) or self.database.read(f"{known} ORDER BY at DESC LIMIT 1", worktree)
        return rows[0][0] if rows else None

    def _notes_of(self, session: str) -> dict[str, Any]:
        if session not in self._notes:
            sql = "SELECT name, value FROM notes WHERE worktree = ? AND session = ?"
            rows = self.database.read(sql, _key(self.worktree), session)
            self._notes[session] = {json.loads(name): json.loads(value) for name, value in rows}
        return self._notes[session]

    # Each conversation's steps, for the site to draw. No rule reads them, so they wait as edits do.

    def put_step(self, id: str, actor: Actor, at: float, step: str) -> None:
        self._activity.append(("step", [id, at, digest(actor.session), actor.harness, step]))

    def latest_conversations(self, limit: int) -> list[tuple[str, str]]:
        """The hashed id and the harness of each recent conversation, in every worktree."""
        self.catch_up()
        sql = "SELECT session, harness, max(at) FROM steps GROUP BY session ORDER BY 3 DESC LIMIT ?"
        return [(session, harness) for session, harness, _ in self.database.read(sql, limit)]

    def steps(self, session: str) -> list[str]:
        return [
            step for (step,) in self.database.read("SELECT step FROM steps WHERE session = ? ORDER BY at, id", session)
        ]

    # Flaky tests.

    def flakes(self) -> list[Flake]:
        rows = self.database.read("SELECT family, key, test, shape, at FROM flakes ORDER BY at DESC")
        return [Flake(family=family, key=key, test=test, shape=shape, at=at) for family, key, test, shape, at in rows]

    def put_flake(self, flake: Flake) -> None:
        self.write("flake", *astuple(flake))

    # Runs, attempts and decisions.

    def runs(self, before: float) -> Iterator[Run]:
        """This worktree's latest conclusive runs, the latest first."""
        where = "worktree = ? AND at <= ? AND verdict != 'inconclusive' AND role = 'work'"
        sql = f"SELECT {Run.COLUMNS} FROM runs WHERE {where} ORDER BY at DESC LIMIT {_HISTORY}"
        return map(Run.from_row, self.database.read(sql, _key(self.worktree), before))

    def all_runs(self, before: float, limit: int = 2 * _HISTORY) -> list[Run]:
        """The latest conclusive runs in every worktree and role, the latest first."""
        sql = f"SELECT {Run.COLUMNS} FROM runs WHERE at <= ? AND verdict != 'inconclusive' ORDER BY at DESC LIMIT ?"
        return [Run.from_row(row) for row in self.database.read(sql, before, limit)]

    def put_run(self, run: Run) -> None:
        self.write("agent's run", *run.to_row(), run.check.verdict)

    def put_attempt(self, attempt: Attempt) -> None:
        self.write("attempt", *attempt.to_row())
        marks = {mark("file", path) for path in attempt.previews}
        if attempt.change:
            marks.add(mark("error", attempt.signature))
        if attempt.parts:
            marks |= {mark("family", attempt.family), mark("scope", attempt.check.scope.key)}
            if attempt.verdict is Verdict.FAILED:
                marks |= {mark("test", attempt.family, failure.key) for failure in attempt.check.failures[:20]}
            for part in attempt.parts:
                marks |= {parts_mark(part.path, part.as_tokens), mark("place", part.path, part.place)}
                marks |= {mark("code", part.path, part.place, key) for key in (part.added_keys() + part.removed)[:100]}
        for key in sorted(marks):
            self.write("mark", key, attempt.id)

    def has_mark(self, key: str) -> bool:
        return bool(self.database.read("SELECT 1 FROM marks WHERE mark = ? LIMIT 1", key))

    def marked(self, key: str, limit: int = -1) -> list[Attempt]:
        """The latest attempts under a mark, the latest first."""
        newest = "SELECT attempt FROM marks WHERE mark = ? ORDER BY at DESC LIMIT ?"
        return self.attempts(f"id IN ({newest})", key, limit)

    def failures(self, change: str, limit: int = 20) -> list[Attempt]:
        """The live attempts that made one change, the latest first."""
        return self.attempts("change = ? AND retired_at IS NULL", change, limit=limit)

    def live(self, limit: int) -> list[Attempt]:
        return self.attempts(_LIVE, limit=limit)

    def attempts(self, where: str, *values: object, limit: int = -1) -> list[Attempt]:
        sql = f"SELECT {Attempt.COLUMNS} FROM attempts WHERE {where} ORDER BY at DESC LIMIT ?"
        return [Attempt.from_row(row) for row in self.database.read(sql, *values, limit)]

    def put_decision(self, decision: Decision) -> None:
        self.write("decision", *decision.to_row())

    def has_decision(self, id: str) -> bool:
        return bool(self.database.read("SELECT 1 FROM decisions WHERE id = ?", id))

    def _leave(self, name: str, writes: list[Write]) -> None:
        waiting.leave(os.path.join(self.folder, name), writes)

    def _drain(self, name: str) -> None:
        if self._locked:
            return
        try:
            waiting.drain(os.path.join(self.folder, name), self.database)
        except Busy:
            self._locked = True


def _key(name: str) -> str:
    """As JSON, since a file's name need not be valid Unicode."""
    return to_text(name)
