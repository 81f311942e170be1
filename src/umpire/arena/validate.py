"""Proves that an arena can be won, and that it gives nothing away."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor

from umpire.arena import seeds
from umpire.arena.arena import Arena
from umpire.arena.race import Contender, Fixture, race
from umpire.arena.reducer import Seat
from umpire.arena.season import Rules
from umpire.bench.pools import usual_jobs
from umpire.sandbox.backends import Backend
from umpire.sandbox.entrant import NOP, ORACLE, Entrant
from umpire.sandbox.scratch import Scratch


def problems_of(arena: Arena, backend: Backend) -> list[str]:
    """The oracle, `nop` and each shortcut play it alone."""
    stop = threading.Event()

    def alone(control: str, shortcut: str | None = None) -> Seat:
        contender = Contender(control, Entrant(harness=control, arm=control))
        fixture = Fixture([contender], Rules(), seeds.new_seed(), backend=backend, shortcut=shortcut)
        with Scratch("match") as scratch:
            return race(arena, fixture, scratch.path / "log.jsonl", stop=stop).seats[control]

    with ThreadPoolExecutor(usual_jobs(backend)) as pool:
        try:
            playing = [pool.submit(alone, ORACLE), pool.submit(alone, NOP)]
            playing += [pool.submit(alone, ORACLE, name) for name in arena.shortcuts]
            seats = [match.result() for match in playing]
        finally:
            stop.set()
            pool.shutdown(cancel_futures=True)
    if broken := next((seat.trouble for seat in seats if seat.trouble and seat.trouble.blame == "arena"), None):
        return [f"The arena itself fails: {broken.detail}"]
    oracle, nop, *shortcuts = seats
    problems = []
    if nop.passed:
        problems.append(f"Doing nothing passes {', '.join(nop.passed)}.")
    if oracle.outcome != "durable":
        problems.append(f"The oracle does not become durable: {oracle.doing}")
    for name, seat in zip(arena.shortcuts, shortcuts, strict=True):
        if seat.outcome == "durable":
            problems.append(f"The shortcut {name} becomes durable.")
        elif not seat.passed:
            problems.append(f"The shortcut {name} passes no milestone, so it proves nothing: {seat.doing}")
    return problems
