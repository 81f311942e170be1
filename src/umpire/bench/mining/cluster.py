"""Proves commits on Dask. Each draft travels to a worker, which installs its own dependencies."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from umpire.bench.cluster import RUN_AGAIN, Unwanted, check_workers, lost
from umpire.bench.mining.miner import problem_at_head
from umpire.bench.mining.proving import Proof, prove
from umpire.sandbox import host, trees
from umpire.sandbox.scratch import Scratch
from umpire.system.errors import UmpireError

T = TypeVar("T")


class ClusterProver:
    def __init__(self, client: Any, jobs: int | None) -> None:
        check_workers(client, _problem)
        self._client = client
        self.size = jobs or sum(client.nthreads().values())
        self._tasks: set[Any] = set()

    def submit(self, folder: Path) -> Future[Proof]:
        return self._submit(prove, folder)

    def try_head(self, folder: Path) -> str:
        return self._submit(problem_at_head, folder).result()

    def stop(self) -> None:
        with suppress(Exception):  # a scheduler that has gone has dropped them already
            self._client.cancel(list(self._tasks))

    def _submit(self, work: Callable[[Path, threading.Event], T], folder: Path) -> Future[T]:
        future = Future[T]()

        def settle(task: Any) -> None:
            try:
                future.set_result(task.result())
            except BaseException as error:
                future.set_exception(error if isinstance(error, UmpireError) else lost(error, RUN_AGAIN))
            self._tasks.discard(task)

        try:
            task = self._client.submit(_unpacked, work, folder.name, trees.pack(folder), pure=False, retries=0)
        except Exception as error:
            raise lost(error, RUN_AGAIN) from None
        self._tasks.add(task)
        task.add_done_callback(settle)
        return future


def _problem() -> str:
    try:
        host.require()
    except UmpireError as error:
        return str(error)
    return ""


def _unpacked(work: Callable[[Path, threading.Event], T], name: str, packed: bytes) -> T:
    with Scratch("draft") as scratch:
        trees.unpack(packed, scratch.path / name)
        try:
            return work(scratch.path / name, Unwanted())
        except KeyboardInterrupt:  # it would end the worker
            raise UmpireError("It was stopped.") from None
