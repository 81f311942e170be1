"""Runs the open slots of a matrix, on a pool of this machine's or of a cluster's."""

from __future__ import annotations

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from random import Random
from typing import NamedTuple, Protocol

from umpire.bench.matrix import Matrix, Slot
from umpire.bench.order import Order, carry_out
from umpire.bench.trial import WORKER_LOST
from umpire.evidence.trial import Trial
from umpire.failures.kinds import KINDS, Failure, Kind
from umpire.failures.retry import RetryPolicy
from umpire.sandbox.backends import Backend
from umpire.system.processes.interrupts import deferred

MOST_LOST_WORKERS = 3  # for one slot or heat, which may be what kills them


class Pool(Protocol):
    size: int

    def submit(self, order: Order) -> Future[Trial | None]: ...

    def stop(self) -> None:
        """Ends the trials that are under way."""


def usual_jobs(backend: Backend) -> int:
    if backend.image:  # a virtual machine keeps a core busy
        return min(8, os.cpu_count() or 1)
    return max(4, min(8, os.cpu_count() or 1))  # a trial mostly waits


class LocalPool:
    def __init__(self, matrix: Matrix, jobs: int | None) -> None:
        self.size = jobs or usual_jobs(matrix.plan.backend)
        self._matrix = matrix
        self._threads = ThreadPoolExecutor(self.size)
        self._stop = threading.Event()
        if not all(entrant.is_control for entrant in matrix.plan.entrants):
            matrix.snapshot.compile()

    def submit(self, order: Order) -> Future[Trial | None]:
        return self._threads.submit(carry_out, order, self._matrix.snapshot, self._stop)

    def stop(self) -> None:
        self._stop.set()
        self._threads.shutdown()


class _Waiting(NamedTuple):
    slot: Slot
    due: float = 0.0  # by `time.monotonic`


def run_matrix(matrix: Matrix, pool: Pool, retry: RetryPolicy, on_trial: Callable[[Slot, Trial], None]) -> None:
    """Only this process records a trial, and each submission gives at most one, however often a cluster runs it."""
    waiting = deque(_Waiting(slot) for slot in matrix.open_slots())
    running: dict[Future[Trial | None], Slot] = {}
    outages = Counter[str]()  # for each slot
    losses = Counter[str]()  # of workers, for each slot
    random = Random()

    def collect(future: Future[Trial | None]) -> None:
        with deferred():
            slot = running.pop(future)
            trial = future.result()
            if not trial:
                return
            matrix.record(trial)
        on_trial(slot, trial)
        if trial.category == WORKER_LOST:
            losses[slot.run_id] += 1
            if losses[slot.run_id] < MOST_LOST_WORKERS:
                waiting.appendleft(_Waiting(slot))
        elif trial.status == "unavailable":
            outages[slot.run_id] += 1
            cause = Failure(KINDS.get(trial.category or "", Kind.UNAVAILABLE))
            delay = retry.delay(cause, outages[slot.run_id], random)
            if delay is not None:
                waiting.append(_Waiting(slot, due=time.monotonic() + delay))
        beaten = matrix.beaten()
        for entry in [entry for entry in waiting if entry.slot.entrant.label in beaten]:
            waiting.remove(entry)

    try:
        while waiting or running:
            while waiting and len(running) < pool.size and waiting[0].due <= time.monotonic():
                with deferred():
                    slot = waiting.popleft().slot
                    running[pool.submit(Order.of(matrix.plan, slot, matrix.folder))] = slot
            if not running:
                time.sleep(0.1)
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                collect(future)
    finally:
        with deferred():
            pool.stop()
            for future in list(running):
                if future.done() and not future.cancelled() and not future.exception():
                    collect(future)
