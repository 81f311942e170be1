"""The attempts, time and money that a run has left."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence

from umpire.failures.envelope import Usage
from umpire.run.records import Attempt, Task
from umpire.run.verify import Verification
from umpire.settings.loading import Settings
from umpire.system.text import duration

_FAIR_SHARE = 0.25  # an arm that starts with less of the budget is not blamed for running out
_LEAST_FOR_A_CHECK_S = 10.0


class Budget:
    def __init__(self, task: Task, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self.attempts: int = task.max_attempts or settings["run.max_attempts"]
        self.idle_s: float = task.idle_s or settings["run.idle_s"]
        self._time: float = task.timeout_s or settings["run.timeout_s"]
        self._check_time: float = settings["run.check_timeout_s"]
        self._attempt_time, self._cost = task.attempt_timeout_s or self._time, task.max_cost
        self._has_a_share = task.has_a_share
        self._clock, self._end = clock, clock() + self._time

    def time_left(self) -> float:
        return self._end - self._clock()

    def deadline(self) -> float:
        """When an attempt that starts now must end."""
        return min(self._end, self._clock() + self._attempt_time)

    def check_time(self, earlier: Verification | None, *, first: bool = False) -> float:
        """Work that ran out of time may still be right, so its check may run past the end."""
        if first:
            return min(self._check_time, self.time_left())
        needed = max(_LEAST_FOR_A_CHECK_S, 4.5 * earlier.seconds if earlier else 0)
        return min(self._check_time, max(self.time_left(), needed))

    def cost_left(self, attempts: Sequence[Attempt], more: Usage | None = None) -> float | None:
        usages = [*(attempt.envelope.usage for attempt in attempts), more or Usage()]
        return None if self._cost is None else max(0.0, self._cost - sum(usage.cost_usd or 0 for usage in usages))

    def exhausted(self, attempts: Sequence[Attempt]) -> str | None:
        """Why no further attempt may start. An unknown cost is not zero."""
        if self.time_left() <= 0:
            return f"The time limit of {duration(self._time)} was reached."
        if self.cost_left(attempts) == 0:
            return f"The cost limit of ${self._cost:g} was reached."
        unpriced = [attempt.arm for attempt in attempts if attempt.is_unpriced]
        if self._cost is not None and unpriced:
            return f"{unpriced[0]} reported no cost, so no further attempt starts: it might exceed ${self._cost:g}."
        return None

    def has_spent_its_share(self, attempts: Sequence[Attempt]) -> bool:
        """Whether the task has spent its share of a batch's money. The arm is not to blame for that limit."""
        return self._has_a_share and self.cost_left(attempts) == 0

    def is_ample(self, attempts: Sequence[Attempt]) -> bool:
        has_time = self.time_left() >= min(self._attempt_time, _FAIR_SHARE * self._time)
        return has_time and (self._cost is None or (self.cost_left(attempts) or 0) >= _FAIR_SHARE * self._cost)
