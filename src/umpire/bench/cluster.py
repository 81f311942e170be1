"""Runs trials on Dask. The snapshot travels with the work and each result travels back, so no disk is shared."""

from __future__ import annotations

import atexit
import logging
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from typing import Any

from umpire import __version__
from umpire.bench.matrix import Matrix, Plan
from umpire.bench.order import Order, carry_out, record
from umpire.bench.readiness import check_machine
from umpire.bench.snapshot import Snapshot
from umpire.bench.trial import WORKER_LOST, Outcome
from umpire.evidence.trial import Trial
from umpire.sandbox import trees
from umpire.sandbox.scratch import Scratch
from umpire.system.errors import UmpireError
from umpire.system.text import flatten

_CONNECT_S, _WORKERS_S = 10, 60
INSTALL_DASK = "Install Umpire again with its `cluster` extra; in a clone: uv tool install --force '.[cluster]'"
RUN_AGAIN = "Run the same command again to go on."
_unpacked: dict[str, Snapshot] = {}
_unpacking = threading.Lock()


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a scheduler that has a worker."""
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise UmpireError(f"--cluster needs Dask. {INSTALL_DASK}") from None
    for name in ("distributed", "distributed.client"):  # they log tracebacks of what is reported here in one line
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        distributed.comm.get_address_host_port(address)  # a client with a bad address hangs as it is collected
        client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        cause = flatten(str(error), 200)
        raise UmpireError(f"No Dask scheduler answers ({cause}). Give its address, such as tcp://host:8786.") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_WORKERS_S)
        except TimeoutError:
            raise UmpireError(f"The cluster has no worker. Start one with `dask worker {address}`.") from None
        yield client
    finally:
        with suppress(OSError, RuntimeError):
            client.close(timeout=_CONNECT_S)


def check_workers(client: Any, problem: Callable[..., str], *arguments: object) -> None:
    """Raises UmpireError unless each worker has this version of Umpire, and `problem` returns nothing there."""
    # A lambda is sent by value, so a worker needs no Umpire to answer.
    answers = client.run(lambda: __import__("umpire").__version__, on_error="return")
    if others := sorted(address for address, version in answers.items() if version != __version__):
        raise UmpireError(f"Umpire {__version__} is not on the workers {', '.join(others)}. Install it there.")
    problems = client.run(problem, *arguments, on_error="return")
    if lines := [f"The worker {address}: {said}" for address, said in sorted(problems.items()) if said]:
        raise UmpireError("\n".join(lines))


class ClusterPool:
    """Raises UmpireError if a worker could not run this matrix."""

    def __init__(self, client: Any, matrix: Matrix, jobs: int | None) -> None:
        self._client = client
        self._matrix = matrix
        packed = trees.pack(matrix.snapshot.folder)
        check_workers(client, _problem, matrix.plan.model_dump_json(), packed)
        self.size = jobs or sum(client.nthreads().values())
        self._packed = client.submit(bytes, packed, pure=False)  # unlike scattered data, it outlives its worker
        self._tasks: set[Any] = set()

    def submit(self, order: Order) -> Future[Trial | None]:
        from distributed import KilledWorker

        future = Future[Trial | None]()
        started = datetime.now(UTC)
        claim = new_claim()

        def settle(task: Any) -> None:
            try:
                written = task.result()
                future.set_result(Trial.model_validate_json(written) if written else None)
            except (WorkerLost, KilledWorker):
                outcome = Outcome("unavailable", WORKER_LOST, "The worker that ran it died.", is_spend_lost=True)
                future.set_result(record(order, self._matrix.snapshot, started, outcome))
            except BaseException as error:
                future.set_exception(error if isinstance(error, UmpireError) else lost(error))
            self._tasks.discard(task)

        try:
            task = self._client.submit(_try, order.model_dump_json(), self._packed, claim, pure=False, retries=0)
        except Exception as error:
            raise lost(error) from None
        self._tasks.add(task)
        task.add_done_callback(settle)
        return future

    def stop(self) -> None:
        with suppress(Exception):  # a scheduler that has gone has dropped them already
            if self._client.status == "running":
                self._client.cancel(list(self._tasks))


class WorkerLost(Exception):
    """An earlier run of this task died with its worker."""


def new_claim() -> str:
    """A name under which the scheduler keeps what one task has reported."""
    return f"umpire-{secrets.token_hex(8)}"


def stake(claim: str) -> Callable[[object], None]:
    """Claims a task on a worker, and returns a function that leaves a report with the scheduler.

    Dask silently runs a task again if its worker dies, which would hide what the first run spent. So a second run
    raises WorkerLost.
    """
    from distributed import get_client

    client: Any = get_client()
    if client.get_metadata(claim, None) is not None:
        raise WorkerLost
    client.set_metadata(claim, [])
    return partial(client.set_metadata, claim)


def lost(error: BaseException, advice: str = "Go on with --resume.") -> UmpireError:
    return UmpireError(f"The cluster failed ({flatten(f'{type(error).__name__}: {error}', 300)}). {advice}")


def _problem(written: str, packed: bytes) -> str:
    plan = Plan.model_validate_json(written)
    try:
        snapshot = _snapshot(plan.snapshot, packed)
        check_machine(list(map(snapshot.scenario, plan.scenarios)), plan.entrants, plan.backend)
    except UmpireError as error:
        return str(error)
    return ""


def _try(written: str, packed: bytes, claim: str) -> str | None:
    stake(claim)
    order = Order.model_validate_json(written)
    snapshot = _snapshot(order.snapshot, packed)
    if not order.entrant.is_control:
        with _unpacking:
            snapshot.compile()
    trial = carry_out(order, snapshot, Unwanted())
    return trial.model_dump_json() if trial else None


def _snapshot(digest: str, packed: bytes) -> Snapshot:
    with _unpacking:
        if digest not in _unpacked or not _unpacked[digest].folder.is_dir():
            scratch = Scratch("snapshot")
            atexit.register(scratch.close)
            trees.unpack(packed, scratch.path)
            _unpacked[digest] = Snapshot(scratch.path)
        return _unpacked[digest]


class Unwanted(threading.Event):
    """Dask cannot interrupt a task. This counts as set once nobody waits for it, as when the client was killed."""

    def __init__(self) -> None:
        from distributed import get_worker

        super().__init__()
        self._worker = get_worker()
        self._key = self._worker.get_current_task()

    def is_set(self) -> bool:
        task = self._worker.state.tasks.get(self._key)
        return task is None or task.state == "cancelled" or self._worker.status.name in ("closing", "closed", "failed")
