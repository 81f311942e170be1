"""Proves that a scenario is broken at first, that doing nothing fails, and that its oracle passes."""

from __future__ import annotations

import threading
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from umpire.bench.probe import DATA_LOSS
from umpire.bench.scenario import INSTRUCTION, Scenario
from umpire.bench.trial import NOT_BROKEN, Outcome, run_trial
from umpire.bench.variants import FAULT, near_misses
from umpire.sandbox.backends import Backend
from umpire.sandbox.entrant import NOP, ORACLE, Entrant
from umpire.sandbox.seat import Seat

CLAIMS = {"broken": "it is broken at first", "nop_fails": "doing nothing fails", "oracle_passes": "the oracle passes"}
Proofs = dict[str, bool | None]  # None where an earlier problem was in the way


@dataclass(frozen=True)
class Validation:
    scenario: str
    proofs: Proofs
    problems: list[str]
    faults: list[str]  # each was tried

    @property
    def is_valid(self) -> bool:
        return not self.problems


def validate(scenarios: Sequence[Scenario], jobs: int, backend: Backend, seed: str) -> Generator[Validation]:
    """Each fault of a scenario is tried, in the variants that this seed gives its first attempts."""
    stop = threading.Event()
    with ThreadPoolExecutor(jobs) as pool:

        def start(scenario: Scenario, attempt: int) -> _Started:
            variant = scenario.variant(seed, attempt)
            trial = partial(run_trial, scenario, variant=variant, backend=backend, stop=stop)
            nop, oracle = (pool.submit(trial, Seat(Entrant(harness=name, arm=name))) for name in (NOP, ORACLE))
            return _Started(variant.get(FAULT), nop, oracle)

        try:
            started = [
                [start(scenario, attempt) for attempt in range(1, max(1, len(scenario.faults)) + 1)]
                for scenario in scenarios
            ]
            for scenario, variants in zip(scenarios, started, strict=True):
                yield _over_all_faults(scenario, variants)
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)


class _Started(NamedTuple):
    fault: str | None
    nop: Future[Outcome]
    oracle: Future[Outcome]


def _over_all_faults(scenario: Scenario, variants: list[_Started]) -> Validation:
    proofs: Proofs = dict.fromkeys(CLAIMS, True)
    problems = [  # `oracle` and `nop` do not read the instruction, so no trial would show these
        f"{INSTRUCTION} has {written}, which is not filled. Write {{{{{name}}}}}."
        for written, name in near_misses(scenario.instruction, list(scenario.spec.variants)).items()
    ]
    for fault, nop, oracle in variants:
        proved, found = _conclude(nop.result(), oracle.result())
        proofs |= {claim: holds for claim, holds in proved.items() if proofs[claim] or holds is False}
        problems += [f"With the fault {fault}: {problem}" if fault else problem for problem in found]
    return Validation(scenario.name, proofs, problems, scenario.faults)


def _conclude(nop: Outcome, oracle: Outcome) -> tuple[Proofs, list[str]]:
    if not nop.work:
        return dict.fromkeys(CLAIMS) | {"broken": False if nop.category == NOT_BROKEN else None}, [nop.message]
    problems = []
    if nop.status == "passed":
        problems.append("Doing nothing passes: the system repairs itself. Make the fault last.")
    elif nop.status == "unavailable" or nop.category == DATA_LOSS:
        problems.append(f"Doing nothing gives {nop.category}: {nop.message}")
    proofs: Proofs = {
        "broken": True,
        "nop_fails": not problems,
        "oracle_passes": oracle.status == "passed",
    }
    if oracle.status != "passed":
        problems.append(f"The oracle gives {oracle.category}: {oracle.message}" if oracle.work else oracle.message)
    return proofs, problems
