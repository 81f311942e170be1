"""Plays a heat on a Dask worker. The arena travels with the work and the log travels back, so no disk is shared."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from umpire.arena import events as e
from umpire.arena.arena import Arena
from umpire.arena.log import Writer
from umpire.arena.race import Contender, Fixture, race
from umpire.arena.reducer import Match
from umpire.bench import cluster
from umpire.bench.readiness import check_machine
from umpire.bench.system import is_part
from umpire.sandbox import trees
from umpire.sandbox.backends import Backend
from umpire.sandbox.scratch import Scratch
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.processes.interrupts import pause

Packed = tuple[str, bytes]  # an arena's name, and its files


class Workers:
    """Raises UmpireError if a worker could not play these arenas with these contenders."""

    def __init__(self, client: Any, arenas: list[Arena], contenders: list[Contender], backend: Backend) -> None:
        self._client = client
        self.size = sum(client.nthreads().values())
        cluster.check_workers(client, _problem, list(map(_pack, arenas)), contenders, backend)

    def play(self, arena: Arena, fixture: Fixture, log: Path, stop: threading.Event) -> None:
        """Raises WorkerLost if its worker died. A heat that is cut off leaves a log of what it had spent."""
        from distributed import KilledWorker

        claim = cluster.new_claim()
        task = self._client.submit(_play, _pack(arena), fixture, log.name, claim, pure=False, retries=0)
        try:
            while not task.done():
                pause(0.1, stop)
            files = task.result()
        except BaseException as error:
            self._log_the_spend(claim, log)
            if isinstance(error, KilledWorker):
                raise cluster.WorkerLost from None
            if isinstance(error, UmpireError | cluster.WorkerLost | KeyboardInterrupt):
                raise
            raise cluster.lost(error, cluster.RUN_AGAIN) from None
        finally:
            task.cancel()
        for name in sorted(files, key=lambda name: name == log.name):  # the log goes last
            write_atomically(str(log.with_name(name)), files[name], 0o644, durable=True)

    def _log_the_spend(self, claim: str, log: Path) -> None:
        reported: Sequence[str] = ()
        with suppress(Exception):  # the scheduler has gone too
            reported = self._client.get_metadata(claim, ()) if self._client.status == "running" else ()
        if reported:
            with Writer(log, lambda event, match: None) as writer:
                for line in reported:
                    writer.append(e.EVENTS.validate_json(line))


def _pack(arena: Arena) -> Packed:
    return arena.name, trees.pack(arena.folder, is_part)


def _unpack(packed: Packed, scratch: Scratch) -> Arena:
    name, files = packed
    folder = scratch.path / "arenas" / name
    trees.unpack(files, folder)
    return Arena(folder)


def _problem(arenas: list[Packed], contenders: list[Contender], backend: Backend) -> str:
    with Scratch("arena") as scratch:
        try:
            check_machine(
                [_unpack(packed, scratch) for packed in arenas],
                [contender.entrant for contender in contenders],
                backend,
            )
        except UmpireError as error:
            return str(error)
    return ""


def _play(packed: Packed, fixture: Fixture, name: str, claim: str) -> dict[str, bytes]:
    report = cluster.stake(claim)

    def report_the_spend(event: e.Event, match: Match) -> None:
        if isinstance(event, e.MatchStarted | e.Spent):
            known = [match.start, *(seat.spent for seat in match.seats.values() if seat.spent)]
            with suppress(OSError):
                report([fact.model_dump_json() for fact in known])

    with Scratch("arena") as scratch:
        try:
            race(_unpack(packed, scratch), fixture, scratch.path / "logs" / name, report_the_spend, cluster.Unwanted())
        except KeyboardInterrupt:
            return {}
        return {file.name: file.read_bytes() for file in (scratch.path / "logs").iterdir()}
