"""Whether to try again after a failure, and how long to wait first."""

from __future__ import annotations

from dataclasses import dataclass
from random import Random
from typing import Self

from umpire.failures.kinds import Failure
from umpire.settings.loading import Settings

_JITTER = 0.25


@dataclass(frozen=True)
class RetryPolicy:
    times: int
    first_wait_s: float
    max_wait_s: float

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(settings["retry.times"], settings["retry.first_wait_s"], settings["retry.max_wait_s"])

    def delay(self, failure: Failure, attempts: int, random: Random) -> float | None:
        """The seconds to wait after this many failed attempts, or None to give up.

        It waits at least as long as the provider asked, up to `max_wait_s`. Jitter keeps many clients from
        retrying at the same moment.
        """
        if failure.retry != "yes" or attempts > self.times:
            return None
        backoff = self.first_wait_s * 2.0 ** (attempts - 1)
        wait = backoff if failure.retry_after_s is None else failure.retry_after_s
        return min(wait + backoff * _JITTER * random.random(), self.max_wait_s)
