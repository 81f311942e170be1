"""Proves that a scenario is broken at first, that doing nothing fails, and that its oracle passes."""

from __future__ import annotations

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from umpire.bench.probe import DATA_LOSS
from umpire.bench.scenario import Scenario
from umpire.bench.trial import NOT_BROKEN, Outcome, run_trial
from umpire.sandbox.entrant import NOP, ORACLE, Entrant
from umpire.sandbox.seat import Seat

CLAIMS = {"broken": "it is broken at first", "nop_fails": "doing nothing fails", "oracle_passes": "the oracle passes"}


@dataclass(frozen=True)
class Validation:
    scenario: str
    proofs: dict[str, bool | None]  # None where an earlier problem was in the way
    problems: list[str]

    @property
    def is_valid(self) -> bool:
        return not self.problems


def validate(scenarios: Sequence[Scenario], jobs: int) -> Generator[Validation]:
    stop = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:
        try:
            started = [
                [
                    pool.submit(run_trial, each, Seat(Entrant(harness=name, arm=name)), stop=stop)
                    for name in (NOP, ORACLE)
                ]
                for each in scenarios
            ]
            for scenario, (nop, oracle) in zip(scenarios, started, strict=True):
                yield _conclude(scenario.name, nop.result(), oracle.result())
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


def _conclude(name: str, nop: Outcome, oracle: Outcome) -> Validation:
    if not nop.work:
        return Validation(
            name, dict.fromkeys(CLAIMS) | {"broken": False if nop.category == NOT_BROKEN else None}, [nop.message]
        )
    problems = []
    if nop.status == "passed":
        problems.append("Doing nothing passes: the system mends itself. Make the fault last.")
    elif nop.status == "unavailable" or nop.category == DATA_LOSS:
        problems.append(f"Doing nothing gives {nop.category}: {nop.message}")
    proofs: dict[str, bool | None] = {
        "broken": True,
        "nop_fails": not problems,
        "oracle_passes": oracle.status == "passed",
    }
    if oracle.status != "passed":
        problems.append(f"The oracle gives {oracle.category}: {oracle.message}" if oracle.work else oracle.message)
    return Validation(name, proofs, problems)
