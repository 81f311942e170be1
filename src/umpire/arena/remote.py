"""Plays a heat on a Dask worker. The arena travels with the work and the log travels back, so no disk is shared."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import Any

from umpire.arena.arena import Arena
from umpire.arena.race import Contender, Fixture, race
from umpire.bench import cluster
from umpire.bench.readiness import check_machine
from umpire.bench.system import is_part
from umpire.sandbox import trees
from umpire.sandbox.scratch import Scratch
from umpire.system.errors import UmpireError
from umpire.system.files import write_atomically
from umpire.system.processes.interrupts import pause

Packed = tuple[str, bytes]  # an arena's name, and its files


class Workers:
    """Raises UmpireError if a worker could not play these arenas with these contenders."""

    def __init__(self, client: Any, arenas: list[Arena], contenders: list[Contender]) -> None:
        self._client, self.size = client, sum(client.nthreads().values())
        cluster.check_workers(client, _problem, list(map(_pack, arenas)), contenders)

    def play(self, arena: Arena, fixture: Fixture, log: Path, stop: threading.Event) -> None:
        """Dask plays a heat again if its worker dies, and only the log that comes back counts."""
        task = self._client.submit(_play, _pack(arena), fixture, log.name, pure=False, retries=0)
        try:
            while not task.done():
                pause(0.1, stop)
            files = task.result()
        except UmpireError:
            raise
        except Exception as error:
            raise cluster.lost(error, "Run the same command again to go on.") from None
        finally:
            task.cancel()
        for name in sorted(files, key=lambda name: name == log.name):
            write_atomically(str(log.with_name(name)), files[name], 0o644, durable=True)


def _pack(arena: Arena) -> Packed:
    return arena.name, trees.pack(arena.folder, is_part)


def _unpack(packed: Packed, scratch: Scratch) -> Arena:
    trees.unpack(packed[1], folder := scratch.path / "arenas" / packed[0])
    return Arena(folder)


def _problem(arenas: list[Packed], contenders: list[Contender]) -> str:
    with Scratch("arena") as scratch:
        try:
            check_machine([_unpack(each, scratch) for each in arenas], [each.entrant for each in contenders])
        except UmpireError as error:
            return str(error)
    return ""


def _play(packed: Packed, fixture: Fixture, name: str) -> dict[str, bytes]:
    with Scratch("arena") as scratch:
        try:
            race(_unpack(packed, scratch), fixture, scratch.path / "logs" / name, stop=cluster.Unwanted())
        except KeyboardInterrupt:
            return {}
        return {each.name: each.read_bytes() for each in (scratch.path / "logs").iterdir()}
