"""A matrix: scenarios by arms by attempts, and the folder that holds its plan, its snapshot and its trials."""

from __future__ import annotations

import json
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import product
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

from pydantic import BaseModel, ConfigDict

from umpire.bench.scenario import Scenario
from umpire.bench.snapshot import Snapshot
from umpire.evidence.comparison import compare
from umpire.evidence.trial import Trial
from umpire.sandbox.backends import BUBBLEWRAP, Backend
from umpire.sandbox.entrant import Entrant
from umpire.system import home
from umpire.system.digest import digest
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred

PLAN = "matrix.json"
M = TypeVar("M", bound=BaseModel)


class Limits(BaseModel):
    """The limits of each trial."""

    timeout_s: float | None = None  # None leaves it to the scenario
    max_cost: float | None = None
    max_tokens: int | None = None


class Slot(NamedTuple):
    """One attempt of an arm at a scenario. It may take several trials, if they meet outages."""

    run_id: str
    scenario: str
    entrant: Entrant
    attempt: int


class Plan(BaseModel):
    """The format of `matrix.json`."""

    model_config = ConfigDict(frozen=True)

    schema_version: Literal[1] = 1
    id: str
    scenarios: list[str]
    entrants: list[Entrant]
    attempts: int
    limits: Limits
    snapshot: str  # its SHA-256
    origins: list[Path]  # where the scenarios came from, which no agent may see either
    until_sure: bool = False  # an arm that is clearly beaten gets no more trials
    backend: Backend = BUBBLEWRAP
    seed: str = ""  # of the scenarios' variants

    def slots(self) -> list[Slot]:
        """Attempt by attempt, so that a matrix cut short is as even as it can be."""
        attempts = range(1, self.attempts + 1)
        marks = {entrant.label: digest(entrant.label, size=4) for entrant in self.entrants}
        return [
            Slot(f"{self.id}.{scenario}.{entrant.harness}-{marks[entrant.label]}.{attempt}", scenario, entrant, attempt)
            for attempt, scenario, entrant in product(attempts, self.scenarios, self.entrants)
        ]


class Matrix:
    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder = folder
        self.plan = plan
        self.snapshot = Snapshot(folder / "snapshot")
        self._tries: dict[str, list[Trial]] = {}

    @classmethod
    def create(
        cls,
        out: Path | None,
        scenarios: Sequence[Scenario],
        entrants: Sequence[Entrant],
        attempts: int,
        limits: Limits,
        *,
        until_sure: bool = False,
        backend: Backend = BUBBLEWRAP,
        seed: str = "",
    ) -> Matrix:
        id = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
        folder = (out or Path(home.state_folder(), "matrices", id)).resolve()
        if (folder / PLAN).exists():
            raise UmpireError(f"{out} already holds a matrix. Go on with `--resume {out}`, or name another folder.")
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise UmpireError(f"{out} is not an empty folder. Name a new one.")
        if holder := next((scenario for scenario in scenarios if folder.is_relative_to(scenario.folder)), None):
            raise UmpireError(f"{folder} is inside the scenario {holder.name}. Name a folder outside it with --out.")
        with deferred():
            (folder / "trials").mkdir(parents=True)
            plan = Plan(
                id=id,
                scenarios=[scenario.name for scenario in scenarios],
                entrants=list(entrants),
                attempts=attempts,
                limits=limits,
                snapshot=Snapshot(folder / "snapshot").freeze(scenarios),
                origins=[scenario.folder for scenario in scenarios],
                until_sure=until_sure,
                backend=backend,
                seed=seed,
            )
            write_atomically(str(folder / PLAN), plan.model_dump_json(indent=2).encode(), 0o644, durable=True)
        return cls(folder, plan)

    @classmethod
    def open(cls, folder: Path) -> Matrix:
        """Raises UmpireError if its snapshot has changed."""
        folder = folder.parent if folder.name == PLAN else folder
        file = folder / PLAN
        if not file.is_file():
            raise UmpireError(f"{folder} has no {PLAN}. Name the folder that `umpire bench run` printed.")
        matrix = cls(folder.resolve(), _read(file, Plan, "Start a new matrix."))
        matrix.snapshot.insist_on(matrix.plan.snapshot)
        return matrix

    @contextmanager
    def held(self) -> Iterator[None]:
        """Reads its trials, and keeps a second run from doing the same ones."""
        with locked(self.folder, f"The matrix in {self.folder} is being run. Wait for that run, or end it."):
            self.read_trials()
            yield

    def read_trials(self) -> None:
        self._tries.clear()
        for file in (self.folder / "trials").glob("*.json"):
            self._note(read_trial(file))

    def record(self, trial: Trial) -> None:
        with deferred():
            file = self.folder / "trials" / f"{trial.id}.json"
            write_atomically(str(file), trial.model_dump_json().encode(), 0o644, durable=True)
            self._note(trial)

    def tries(self, slot: Slot) -> list[Trial]:
        """The trials of a slot, without their transcripts."""
        return self._tries.get(slot.run_id, [])

    def result(self, slot: Slot) -> Trial | None:
        """The trial that was evaluated, or else the last. Time alone cannot tell, since workers' clocks may differ."""
        return max(self.tries(slot), key=lambda trial: (trial.status != "unavailable", trial.started_at), default=None)

    def open_slots(self) -> list[Slot]:
        beaten = self.beaten()
        return [slot for slot in self.plan.slots() if slot.entrant.label not in beaten and not self._is_done(slot)]

    def _is_done(self, slot: Slot) -> bool:
        return any(trial.status != "unavailable" for trial in self.tries(slot))

    def beaten(self) -> set[str]:
        """The labels of the arms that get no more trials."""
        if not self.plan.until_sure:
            return set()
        results = [(slot.entrant.label, self.result(slot)) for slot in self.plan.slots()]
        comparison = compare((label, trial) for label, trial in results if trial)
        return comparison.beaten if comparison else set()

    def _note(self, trial: Trial) -> None:
        self._tries.setdefault(trial.run_id, []).append(trial.without_texts())


def read_trial(file: Path) -> Trial:
    return _read(file, Trial, "Remove it, and its trial will be run again.")


def _read(file: Path, model: type[M], fix: str) -> M:
    try:
        document = json.loads(file.read_bytes())
        version = document.get("schema_version") if isinstance(document, dict) else None
        if isinstance(version, int) and version > 1:
            raise UmpireError(f"{file} was written by a newer Umpire. Upgrade this one.")
        return model.model_validate(document)
    except (ValueError, RecursionError):
        raise UmpireError(f"{file} is damaged. {fix}") from None
