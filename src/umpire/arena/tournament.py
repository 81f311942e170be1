"""Draws a week, and plays the heats that its bracket calls for."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from pathlib import Path

from umpire.arena import archive, draw, log, seeds
from umpire.arena.arena import MANIFEST, Arena, find_arena, shipped
from umpire.arena.bracket import HeatState
from umpire.arena.draw import Draw, Ground
from umpire.arena.race import Contender, Fixture
from umpire.arena.season import Season, iso_week
from umpire.arena.week import (
    DRAW,
    LOGS,
    WEEK,
    Played,
    Tampered,
    log_name,
    logs_on_disk,
    playing_order,
    read_week,
    write_json,
)
from umpire.bench.cluster import RUN_AGAIN, WorkerLost
from umpire.bench.pools import MOST_LOST_WORKERS
from umpire.sandbox.backends import Backend
from umpire.sandbox.entries import entrant_named
from umpire.sandbox.kinds import TerritoryKind
from umpire.settings.loading import Settings
from umpire.system.documents.manifests import Manifest
from umpire.system.errors import UmpireError
from umpire.system.locks import locked
from umpire.system.processes.interrupts import deferred
from umpire.system.redact import redact

Play = Callable[[Arena, Fixture, Path, threading.Event], object]  # writes a match's log at that path


def draw_week(manifest_file: Path, week: str, salt: str, folder: Path, territory: TerritoryKind | None = None) -> Draw:
    manifest = Manifest(manifest_file)
    season = manifest.parse(Season)
    grounds: dict[str, Ground] = {}
    if not salt.isprintable() or len(salt) > 200 or redact(salt) != salt:
        raise UmpireError("The salt is published. Give up to 200 printable characters that hold no secret.")
    for at, given in enumerate(season.arenas):
        try:
            arena = find_arena(given, manifest_file.parent)
            source = given if given in shipped() else os.path.join(".", os.path.relpath(arena.folder, folder.resolve()))
            ground = Ground(id=arena.name, source=source, territories=arena.spec.territories, sha256=arena.sha256)
            if grounds.setdefault(arena.name, ground) is not ground:
                raise UmpireError(f"two arenas are called `{arena.name}`. Remove or rename one.")
        except UmpireError as error:
            raise manifest.error([(("arenas", at), str(error))]) from None
    seed = seeds.new_seed()
    rules = season.rules.model_copy(update={"territory": territory.value}) if territory else season.rules
    made = draw.make(season.id, iso_week(week), salt, season.fleet, rules, [*grounds.values()], log.sha256(seed))
    folder.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder), deferred():
        if taken := [name for name in (DRAW, WEEK, LOGS) if os.path.lexists(folder / name)]:
            raise UmpireError(f"{folder / taken[0]} exists, and a draw is never overwritten. Give another --out.")
        seeds.keep(made, seed)
        write_json(folder / DRAW, made.fields())
    return made


def arenas_of(played: Played) -> dict[str, Arena]:
    """Raises Tampered if an arena has changed since the draw."""
    return {ground.id: _unchanged(ground, played.folder) for ground in played.draw.arenas}


def backend_of(played: Played, asked: TerritoryKind | None) -> Backend:
    """A week is played on one kind of territory, and one image: those of its draw, or else of its first heat."""
    kind = played.territory
    if kind and asked and kind != asked:
        raise UmpireError(f"This week is played on {kind}. Leave out `--territory {asked}`.")
    if played.logs:
        return Backend(image=played.image)
    return Backend.named(TerritoryKind(kind) if kind else asked)


def contenders_of(drawn: Draw, settings: Settings) -> dict[str, Contender]:
    return {
        player.id: Contender(player.id, entrant_named(player.arm, settings), player.delay_s or 0)
        for player in drawn.fleet
    }


def verify(folder: Path) -> tuple[Played, list[str]]:
    """Returns the week, and notes on what could not be checked. A newer Umpire may have changed a shipped arena."""
    played = read_week(folder)
    notes = []
    seeds.check_origin(played.draw, folder)
    for name in sorted(logs_on_disk(folder) - played.logs.keys()):
        notes.append(f"{folder / LOGS / name} is not in {WEEK} yet, so it was not checked.")
    for ground in played.draw.arenas:
        try:
            _unchanged(ground, folder)
        except UmpireError as error:
            if isinstance(error, Tampered) and ground.source not in shipped():
                raise
            notes.append(
                f"The arena {ground.id} is missing or has changed since the draw, so its files were not checked."
            )
    return played, notes


def play_week(
    folder: Path,
    contenders: dict[str, Contender],
    backend: Backend,
    play: Play,
    jobs: int,
    on_attempt: Callable[[HeatState], None],
) -> Played:
    """Each attempt is checkpointed as it ends. One that an earlier run left undecided is kept, and played again."""
    with _alone_in(folder):
        played = read_week(folder)
        seeds.check_origin(played.draw, folder)
        seed = played.seed or seeds.recall(played.draw)
        stop = threading.Event()
        running: dict[Future[object], HeatState] = {}
        losses = Counter[str]()  # of workers, for each heat

        def running_ids() -> set[str]:
            return {heat.id for heat in running.values()}

        def take_in_logs() -> None:
            nonlocal played
            with deferred():
                played = _with_new_logs(played, skipping=running_ids()).checkpoint(seed)
                archive.add_week(played)

        def start_heats(pool: ThreadPoolExecutor) -> None:
            waiting = [heat for heat in played.week.pending if heat.id not in running_ids()]
            for heat in waiting[: jobs - len(running)]:
                entered = [contenders[id] for id in heat.seats]
                fixture = Fixture(entered, played.draw.rules, seed, played.occasion(heat), backend)
                path = folder / LOGS / log_name(heat.id, len(heat.attempts) + 1)
                running[pool.submit(play, arenas_of(played)[heat.arena], fixture, path, stop)] = heat

        def collect(attempt: Future[object]) -> None:
            id = running.pop(attempt).id
            is_lost = _is_lost(attempt, losses[id])
            take_in_logs()
            if is_lost:
                losses[id] += 1
            else:
                on_attempt(next(heat for heat in played.week.heats if heat.id == id))

        take_in_logs()
        try:
            with ThreadPoolExecutor(jobs) as pool:
                try:
                    while played.week.pending:
                        start_heats(pool)
                        for attempt in wait(running, return_when=FIRST_COMPLETED).done:
                            collect(attempt)
                finally:
                    stop.set()
        finally:
            running.clear()
            take_in_logs()
        return played


def _is_lost(attempt: Future[object], earlier_losses: int) -> bool:
    """Whether the attempt died with its worker. Any other error of the attempt is raised."""
    try:
        attempt.result()
    except WorkerLost:
        if earlier_losses + 1 < MOST_LOST_WORKERS:
            return True
        raise UmpireError(
            f"{MOST_LOST_WORKERS} workers died while playing one heat. Read their logs. {RUN_AGAIN}"
        ) from None
    return False


def _with_new_logs(played: Played, skipping: set[str]) -> Played:
    for name in sorted(logs_on_disk(played.folder) - played.logs.keys(), key=playing_order):
        if name.partition("-")[0] in skipping:
            continue
        if path := log.set_aside_unless_decided(played.folder / LOGS / name):
            played = played.with_log(path.name)
    return played


def _unchanged(ground: Ground, folder: Path) -> Arena:
    """A week that has been moved away from its arena may hold a copy of it."""
    source = f"./{ground.id}" if (folder / ground.id / MANIFEST).exists() else ground.source
    place = (folder / source).resolve()
    if source not in shipped() and not (place / MANIFEST).exists():
        raise UmpireError(f"The arena {ground.id} is not at {place}. Copy its folder to {folder / ground.id}.")
    arena = find_arena(source, folder)
    if arena.sha256 != ground.sha256:
        raise Tampered(f"{arena.folder} is not the arena that {DRAW} records: its hash differs. Restore it.")
    return arena


def _alone_in(folder: Path) -> AbstractContextManager[None]:
    return locked(folder, f"Another process is at work in {folder}. Wait for it to end.")
