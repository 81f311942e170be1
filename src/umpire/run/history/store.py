"""The records of a project's runs: one folder each, inside `.git`, where `git clean` cannot reach them."""

import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from umpire.failures.kinds import KINDS, Kind
from umpire.run.files.versions import Versions
from umpire.run.files.work import Work
from umpire.run.records import Task
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import Occupied, locked
from umpire.system.project import Project, git_folders
from umpire.system.redact import redact
from umpire.system.text import decode, flatten

VERSION = 2
_RECORD, _TRANSCRIPT, _OPEN = "run.json", "transcript.txt", "open"
_MAX_TRANSCRIPT_BYTES = 8 * 1024 * 1024


class State(StrEnum):
    RUNNING = "running"
    VERIFIED = "verified"
    UNVERIFIED = "unverified"
    FAILED = "failed"
    UNAVAILABLE = "unavailable"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"  # it was killed
    ACCEPTED = "accepted"
    DISCARDED = "discarded"


@dataclass
class Record:
    id: str
    started_at: float
    root: str  # of the tree that it was started in
    folder: str  # that it was started in, from there
    task: Task  # without secrets
    is_exact: bool = True  # no secret had to be taken out of the task
    state: State = State.RUNNING
    ended_at: float | None = None
    report: dict[str, Any] = field(default_factory=dict)  # as `run --json` prints it
    is_decided: bool = False  # the report is final
    work: Work = field(default_factory=Work)
    grade_by_person: float | None = None

    @property
    def title(self) -> str:
        return self.task.title

    @property
    def cost(self) -> float | None:
        cost: float | None = self.report.get("usage", {}).get("cost_usd")
        return cost

    @property
    def known_cost(self) -> float:
        """What is known to have been spent, even where the whole is not."""
        return sum(attempt["usage"]["cost_usd"] or 0 for attempt in self.report.get("attempts", ()))

    @property
    def cost_is_estimate(self) -> bool:
        return any(attempt["usage"]["cost_is_estimate"] for attempt in self.report.get("attempts", ()))

    @property
    def failure_kind(self) -> Kind | None:
        failure = self.report["outcome"]["failure"] if self.is_decided else None
        return KINDS.get(failure["kind"]) if failure else None

    @property
    def receipt_line(self) -> str:
        if self.state is State.RUNNING:
            return ""
        if not self.is_decided:
            return "it was killed before it had finished"
        if failure := self.report["outcome"]["failure"]:
            return f"{failure['kind']}: {failure['message']}"
        if self.report["outcome"]["status"] == "failed" and self.report["verified"] is not False:
            return "the arm gave up"
        return str((self.report["receipt"] or {}).get("reason", "there was no check"))

    def state_by_report(self) -> State:
        if not self.is_decided:
            return State.INTERRUPTED
        status = self.report["outcome"]["status"]
        if status == "completed":
            return State.VERIFIED if self.report["verified"] else State.UNVERIFIED
        return State(status)


class Store:
    """A run holds a lock on its file in `open/` while it lives. Such a file with no lock marks a killed run."""

    def __init__(self, project: Project) -> None:
        self.project = project
        git = git_folders(project.root)
        self.folder = Path(git[-1], "umpire", "runs") if git else Path(project.state, "runs")

    @contextmanager
    def begin(self, task: Task, cwd: Path) -> Iterator[Record]:
        self.make_folder()
        run = os.urandom(3).hex()
        while not self._claim(run):
            run = os.urandom(3).hex()
        stored = task.without_secrets()
        folder = os.path.relpath(cwd, self.project.root)
        with locked(self.folder / _OPEN / run):
            yield Record(run, time.time(), self.project.root, folder, stored, is_exact=stored == task)

    def make_folder(self) -> None:
        if not self.project.in_git:
            self.project.make_state_folder()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.folder / _OPEN).mkdir(exist_ok=True)

    def save(self, record: Record) -> None:
        data = json.dumps({"version": VERSION} | asdict(record), indent=1).encode()
        write_atomically(str(self.folder / record.id / _RECORD), data, durable=True)

    def mark_closed(self, run: str) -> None:
        (self.folder / _OPEN / run).unlink(missing_ok=True)

    def versions(self, run: str) -> Versions:
        return Versions(self.folder / run)

    def all(self, warn: Callable[[str], object]) -> list[Record]:
        """The latest first. One that cannot be read is reported and passed over."""
        records = []
        for file in self.folder.glob(f"*/{_RECORD}"):
            try:
                records.append(self.load(file.parent.name))
            except UmpireError as error:
                warn(str(error))
        return sorted(records, key=lambda record: record.started_at, reverse=True)

    def find(self, name: str) -> str:
        """The id that starts with these letters."""
        ids = sorted(file.parent.name for file in self.folder.glob(f"*/{_RECORD}"))
        matches = [run for run in ids if name and run.startswith(name)]
        if len(matches) > 1:
            raise UmpireError(f"`{name}` starts the ids of several runs: {', '.join(matches[:8])}. Give more of it.")
        if not matches:
            raise UmpireError(f"There is no run `{flatten(name, 40)}` in this project. `umpire runs` lists them.")
        return matches[0]

    def load(self, run: str) -> Record:
        file = self.folder / run / _RECORD
        try:
            data = json.loads(file.read_bytes())
            version = data.pop("version")
            if version > VERSION:
                raise UmpireError(f"{file} is from a newer Umpire. Upgrade Umpire to read it.")
            if version == 1:
                self.versions(run).upgrade()
            task = Task(**data["task"] | {"arms": tuple(data["task"]["arms"])})
            return Record(**data | {"task": task, "state": State(data["state"]), "work": Work(**data["work"])})
        except (ValueError, KeyError, TypeError, AttributeError):
            raise UmpireError(f"{file} is damaged. Remove it; the run's files stay beside it.") from None

    def killed(self) -> Iterator[Record]:
        """Yields the records of killed runs. Each stays locked until the caller asks for the next."""
        for marker in sorted((self.folder / _OPEN).glob("*")):
            with ExitStack() as held:
                try:
                    held.enter_context(locked(marker, "It is alive."))
                    record = self.load(marker.name)
                except (Occupied, UmpireError, FileNotFoundError):  # `all` reports damage
                    continue
                yield record

    @contextmanager
    def reviewing(self, name: str) -> Iterator[Record]:
        run = self.find(name)
        with locked(self.folder / run):
            record = self.load(run)
            if record.state is State.RUNNING:
                raise UmpireError(f"Run {run} is still at work. Wait for it, or stop it.")
            yield record

    def add_to_transcript(self, run: str, text: str) -> None:
        with open(self.folder / run / _TRANSCRIPT, "ab") as file:
            if file.tell() < _MAX_TRANSCRIPT_BYTES:
                file.write(redact(text[:_MAX_TRANSCRIPT_BYTES]).encode(errors="replace") + b"\n")

    def transcript(self, run: str) -> str:
        file = self.folder / run / _TRANSCRIPT
        return decode(file.read_bytes()) if file.exists() else ""

    def _claim(self, run: str) -> bool:
        try:
            (self.folder / run).mkdir()
        except FileExistsError:
            return False
        return True
