"""Proves that an arena can be won, and that it gives nothing away."""

from __future__ import annotations

import threading
from concurrent.futures import ThreadPoolExecutor

from umpire.arena import seeds
from umpire.arena.arena import Arena
from umpire.arena.race import Contender, Fixture, race
from umpire.arena.reducer import Seat
from umpire.arena.season import Rules
from umpire.evidence.trial import CONTROLS
from umpire.sandbox.entrant import Entrant
from umpire.sandbox.scratch import Scratch


def problems_of(arena: Arena) -> list[str]:
    """The oracle and `nop` each play it alone."""
    stop = threading.Event()

    def alone(control: str) -> Seat:
        fixture = Fixture([Contender(control, Entrant(harness=control, arm=control))], Rules(), seeds.new_seed())
        with Scratch("match") as scratch:
            return race(arena, fixture, scratch.path / "log.jsonl", stop=stop).seats[control]

    with ThreadPoolExecutor(len(CONTROLS)) as pool:
        try:
            oracle, nop = pool.map(alone, CONTROLS)
        finally:
            stop.set()
    if broken := next((seat.trouble for seat in (oracle, nop) if seat.trouble and seat.trouble.blame == "arena"), None):
        return [f"The arena itself fails: {broken.detail}"]
    problems = [f"Doing nothing passes {', '.join(nop.passed)}."] * bool(nop.passed)
    return problems + [f"The oracle does not become durable: {oracle.doing}"] * (oracle.outcome != "durable")
