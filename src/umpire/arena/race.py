"""Plays one match: builds the territories, starts the seats together, freezes it, and drains it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umpire.arena import events as e
from umpire.arena import seeds
from umpire.arena.arena import Arena
from umpire.arena.lane import Course, Lane
from umpire.arena.log import Writer, transcript_hash
from umpire.arena.reducer import Match
from umpire.arena.season import Rules
from umpire.bench.build import ScenarioError, build, layout_of
from umpire.bench.verifier import VerifierError
from umpire.sandbox.backends import BUBBLEWRAP, Backend
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.scratch import Scratch
from umpire.sandbox.seat import Seat, Task
from umpire.sandbox.territory import SERVICES, TerritoryError
from umpire.sandbox.witness import Budget
from umpire.system.processes.interrupts import Interrupted, deferred
from umpire.system.redact import redact
from umpire.system.text import flatten

Watch = Callable[[e.Event, Match], None]

_TERMS = (
    "You are racing other agents, each on a machine like this one. You own its files; there is no sudo and no "
    f"internet, and nobody will answer questions. Services run under runit, from {SERVICES}. A referee keeps testing "
    "from outside. Once the rest holds, it restarts the services and then reboots the machine. The first deployment "
    "to pass wins."
)


@dataclass(frozen=True)
class Contender:
    name: str
    entrant: Entrant
    delay_s: float = 0.0


@dataclass(frozen=True)
class Fixture:
    """All that a match needs beside its arena."""

    contenders: Sequence[Contender]
    rules: Rules
    seed: str
    occasion: e.Occasion | None = None
    backend: Backend = BUBBLEWRAP
    shortcut: str | None = None  # the one that an oracle plays, in place of its solution


def race(
    arena: Arena,
    fixture: Fixture,
    log: Path,
    watch: Watch = lambda event, match: None,
    stop: threading.Event | None = None,
) -> Match:
    """Writes the log, and each seat's transcript beside it. An interrupt, or `stop`, ends the log and is raised."""
    seats = [Seat(contender.entrant) for contender in fixture.contenders]
    with ExitStack() as stack:
        controller = _Controller(arena, fixture, stop or threading.Event())
        for contender, seat in zip(fixture.contenders, seats, strict=True):
            territory = stack.enter_context(fixture.backend.territory(layout_of(arena, [log.parent]) | seat.layout))
            state = stack.enter_context(Scratch("verifier")).path
            lane = Lane(contender.name, seat, contender.delay_s, territory, state, controller.course)
            controller.lanes.append(stack.enter_context(closing(lane)))
        return controller.run(log, watch)


class _Controller:
    def __init__(self, arena: Arena, fixture: Fixture, stop: threading.Event) -> None:
        self._arena = arena
        self._fixture = fixture
        self._stop = stop
        self._deadline_s = fixture.rules.deadline_s or arena.spec.deadline_s
        occasion = fixture.occasion
        oracle = arena.folder / "oracle"
        task = Task(
            f"{arena.contract}\n\n{_TERMS}",
            self._deadline_s + fixture.rules.drain_s,
            arena.spec.workdir,
            Budget(cost_usd=fixture.rules.max_cost_usd),
            oracle=arena.shortcuts[fixture.shortcut] if fixture.shortcut else arena.oracle,
            oracle_files={"/": oracle} if oracle.is_dir() and not fixture.shortcut else {},
        )
        env = dict.fromkeys(seeds.VARIABLES, fixture.seed)
        env["UMPIRE_MATCH"] = f"{occasion.heat}-{occasion.attempt}" if occasion else "match"
        self.course = Course(arena, task, env, self._log, threading.Event())
        self.lanes: list[Lane] = []
        self._lock = threading.RLock()
        self._started = 0.0

    def run(self, path: Path, watch: Watch) -> Match:
        with ThreadPoolExecutor(2 * len(self.lanes)) as pool:
            try:
                faults = self._results([pool.submit(self._prepare, lane) for lane in self.lanes])
                faults = [fault or self._begin_traffic(lane) for lane, fault in zip(self.lanes, faults, strict=True)]
            except BaseException:
                self.course.frozen.set()
                raise
            with Writer(path, watch) as self._writer:
                self._started = time.monotonic()
                self._log(self._opening())
                playing: list[Future[None]] = []
                refereeing: list[Future[bool]] = []
                try:
                    for lane, fault in zip(self.lanes, faults, strict=True):
                        if fault:
                            self._log(e.Finished(agent=lane.name, blame="arena", detail=fault))
                            lane.has_ended.set()
                        else:
                            playing.append(pool.submit(lane.play))
                            refereeing.append(pool.submit(lane.referee))
                    self._until_over(playing, refereeing)
                finally:
                    with deferred():
                        self._close(path, playing, refereeing)
        assert self._writer.match
        return self._writer.match

    def _until_over(self, playing: list[Future[None]], refereeing: list[Future[bool]]) -> None:
        threads: list[Future[Any]] = [*playing, *refereeing]
        while not self.course.frozen.wait(0.05):
            if self._stop.is_set():
                raise Interrupted
            for thread in threads:
                if thread.done():
                    thread.result()  # raises what the thread raised
            with self._lock:
                for lane in self.lanes:
                    lane.log_spend()
            if all(thread.done() for thread in threads):
                self._log(e.Frozen(reason="settled"))
            elif time.monotonic() - self._started >= self._deadline_s:
                self._log(e.Frozen(reason="deadline"))
                return
        drained = time.monotonic() + self._fixture.rules.drain_s
        while wait(playing, 0.05).not_done and time.monotonic() < drained and not self._stop.is_set():
            pass

    def _close(self, path: Path, playing: list[Future[None]], refereeing: list[Future[bool]]) -> None:
        for lane in self.lanes:
            if not self.course.frozen.is_set():
                lane.kill("the match was cancelled")
            lane.halt.set()
        self.course.frozen.set()
        wait(playing)
        wait(refereeing)
        hashes = {}
        for number, lane in enumerate(self.lanes, 1):
            if lane.work and lane.is_a_model:
                transcript = path.with_name(f"{path.stem}.{number}.txt")
                transcript.write_text(lane.work.transcript.text(), encoding="utf-8", errors="replace")
                hashes[str(number)] = transcript_hash(transcript)
        self._log(e.MatchEnded(transcripts=hashes))

    def _prepare(self, lane: Lane) -> str:
        try:
            build(lane.territory, self._arena, self.course.frozen)
        except (ScenarioError, TerritoryError) as error:
            return str(error)[:500]
        return ""

    def _begin_traffic(self, lane: Lane) -> str:
        """Called once every territory is built, since building them may starve the host."""
        try:
            if lane.visitors:
                lane.visitors.start()
        except VerifierError as error:
            return str(error)[:500]
        return ""

    def _results(self, futures: list[Future[str]]) -> list[str]:
        while wait(futures, 0.05).not_done:
            if self._stop.is_set():
                raise Interrupted
        return [future.result() for future in futures]

    def _log(self, event: e.Event) -> None:
        """Before the event that freezes the match, it logs each seat's latest spend, traffic and outage."""
        with self._lock:
            is_freezing = isinstance(event, e.Durable | e.Frozen)
            if is_freezing and self.course.frozen.is_set():
                return
            if is_freezing:
                for lane in self.lanes:
                    lane.log_spend()
                    lane.log_traffic()
                    lane.log_outage(is_deadline=isinstance(event, e.Frozen))
            changes: dict[str, object] = {"at_ms": round((time.monotonic() - self._started) * 1000)}
            if detail := getattr(event, "detail", ""):
                changes["detail"] = flatten(redact(seeds.scrub(detail, self._fixture.seed)), 500)
            self._writer.append(event.model_copy(update=changes))
            if is_freezing:
                self.course.frozen.set()

    def _opening(self) -> e.MatchStarted:
        arena = self._arena
        described = {"harness", "provider", "model", "reasoning"}
        seats = [
            e.Entrant(agent=contender.name, **contender.entrant.model_dump(include=described))
            for contender in self._fixture.contenders
        ]
        return e.MatchStarted(
            arena=arena.name,
            title=arena.spec.title,
            arena_sha256=arena.sha256,
            started_at=round(time.time(), 3),
            milestones=[
                e.Goal(id=milestone.id, title=milestone.title, points=milestone.points)
                for milestone in arena.milestones
            ],
            seats=seats,
            occasion=self._fixture.occasion,
            image=self._fixture.backend.image,
        )
