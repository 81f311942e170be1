"""Runs the open slots of a matrix, on a pool of this machine's or of a cluster's."""

from __future__ import annotations

import os
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from random import Random
from typing import Protocol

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
        self.size, self._matrix = jobs or usual_jobs(matrix.plan.backend), matrix
        self._threads, self._stop = ThreadPoolExecutor(self.size), threading.Event()
        if not all(each.is_control for each in matrix.plan.entrants):
            matrix.snapshot.compile()

    def submit(self, order: Order) -> Future[Trial | None]:
        return self._threads.submit(carry_out, order, self._matrix.snapshot, self._stop)

    def stop(self) -> None:
        self._stop.set()
        self._threads.shutdown()


def run_matrix(matrix: Matrix, pool: Pool, retry: RetryPolicy, on_trial: Callable[[Slot, Trial], None]) -> None:
    """Only this process records a trial, and each submission gives at most one, however often a cluster runs it."""
    waiting, running = deque((0.0, slot) for slot in matrix.open_slots()), dict[Future[Trial | None], Slot]()
    tries, losses, random = Counter[str](), Counter[str](), Random()

    def collect(future: Future[Trial | None]) -> None:
        with deferred():
            slot = running.pop(future)
            if not (trial := future.result()):
                return
            matrix.record(trial)
        on_trial(slot, trial)
        if trial.category == WORKER_LOST:
            losses[slot.run_id] += 1
            if losses[slot.run_id] < MOST_LOST_WORKERS:
                waiting.appendleft((0.0, slot))
        elif trial.status == "unavailable":
            tries[slot.run_id] += 1
            cause = Failure(KINDS.get(trial.category or "", Kind.UNAVAILABLE))
            if (delay := retry.delay(cause, tries[slot.run_id], random)) is not None:
                waiting.append((time.monotonic() + delay, slot))
        beaten = matrix.beaten()
        for entry in [entry for entry in waiting if entry[1].entrant.label in beaten]:
            waiting.remove(entry)

    try:
        while waiting or running:
            while waiting and len(running) < pool.size and waiting[0][0] <= time.monotonic():
                with deferred():
                    slot = waiting.popleft()[1]
                    running[pool.submit(Order.of(matrix.plan, slot, matrix.folder))] = slot
            if not running:
                time.sleep(0.1)
            for future in wait(running, 0.2, FIRST_COMPLETED).done:
                collect(future)
    finally:
        with deferred():
            pool.stop()
            for future in [each for each in running if each.done() and not each.cancelled() and not each.exception()]:
                collect(future)
