"""What has been spent, and the limits on turns, time and cost."""

from __future__ import annotations

import math
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from umpire.agent.events import Emit, Warned
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.system.processes.interrupts import Interrupted
from umpire.system.text import count


class Stop(Exception):
    """The agent cannot go on. Every way of stopping short, except an interruption, is one of these."""

    def __init__(self, failure: Failure, attempts: int = 1) -> None:
        super().__init__(failure.message)
        self.failure, self.attempts = failure, attempts


def ends_conversation(interruption: KeyboardInterrupt) -> bool:
    """SIGTERM and SIGHUP end the conversation. Ctrl-C ends only the turn."""
    return isinstance(interruption, Interrupted) and interruption.signal is not signal.SIGINT


@dataclass
class Meter:
    """Counts spending, a sub-agent's included. Turns and time count for each prompt, and cost for the whole run.

    A limit of 0 is no limit.
    """

    emit: Emit
    max_turns: int = 0
    timeout_s: float = 0
    max_cost: float = 0
    by_model: dict[str, Usage] = field(default_factory=dict)
    known_cost: float = 0
    _unpriced: set[str] = field(default_factory=set)
    _turns: int = 0
    _ends_at: float = math.inf

    @property
    def usage(self) -> Usage:
        if not self.by_model:
            return Usage(0, 0, 0)
        total = sum(self.by_model.values(), Usage())
        return replace(total, cost_usd=None if self._unpriced else round(self.known_cost, 8))

    @property
    def seconds_left(self) -> float:
        return self._ends_at - time.monotonic()

    def charge(self, model: str, usage: Usage) -> None:
        self.known_cost += usage.cost_usd or 0
        if usage.cost_usd is None and model not in self._unpriced:
            self._unpriced.add(model)
            if self.max_cost:
                cause = (
                    f"the price of {model} is unknown. Set `input_price` and `output_price` in a profile."
                    if usage.is_unpriced
                    else f"{model} reports no usage."
                )
                self.emit(Warned(f"The cost limit cannot be enforced: {cause}"))
        total = self.by_model.get(model, Usage()) + usage
        self.by_model[model] = replace(total, cost_usd=None) if model in self._unpriced else total

    def take_turn(self) -> None:
        if self.max_turns and self._turns >= self.max_turns:
            raise _reached(count(self.max_turns, "turn"), "--max-turns")
        if self.max_cost and self.known_cost >= self.max_cost:
            raise _reached(f"${self.max_cost:g} (${self.known_cost:.4f} spent)", "--max-cost")
        self._turns += 1

    @contextmanager
    def timing(self) -> Iterator[None]:
        """Applies the limits on turns and time to the work on one prompt."""
        self._turns, self._ends_at = 0, time.monotonic() + (self.timeout_s or math.inf)
        try:
            with deadline(self.timeout_s, _reached(f"{self.timeout_s:g} s", "--timeout")):
                yield
        finally:
            self._ends_at = math.inf


def _reached(limit: str, flag: str) -> Stop:
    return Stop(Failure(Kind.TIMEOUT, f"The limit of {limit} was reached. Raise {flag} to allow more."))


@contextmanager
def deadline(seconds: float, expired: Exception) -> Iterator[None]:
    """Interrupts the block as Ctrl-C would, so that it cleans up in the same way, and then raises `expired`.

    Use it only on the main thread. Deadlines nest, and 0 seconds means no deadline.
    """
    outer, _ = signal.getitimer(signal.ITIMER_REAL)
    started = time.monotonic()
    rung = False
    if not seconds or 0 < outer <= seconds:
        yield
        return

    def ring(number: int, frame: object) -> None:
        nonlocal rung
        rung = True
        signal.raise_signal(signal.SIGINT)

    previous = signal.signal(signal.SIGALRM, ring)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        yield
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        if not rung:
            raise
        raise expired from None
    finally:
        signal.setitimer(signal.ITIMER_REAL, outer and max(outer - (time.monotonic() - started), 0.01))
        signal.signal(signal.SIGALRM, previous)
