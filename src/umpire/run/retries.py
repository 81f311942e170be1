"""Starts an arm again after a transient failure."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import replace
from random import Random

from umpire.failures.envelope import Envelope
from umpire.failures.retry import RetryPolicy
from umpire.system.processes.interrupts import pause
from umpire.system.text import duration


def with_retries(
    launch: Callable[[], Envelope],
    policy: RetryPolicy,
    *,
    allowed: Callable[[Envelope, float], bool],
    tell: Callable[[str], object],
    stop: threading.Event | None = None,
) -> Envelope:
    """`allowed` gets the launches so far as one envelope, and the wait. The harness's own retries count too."""
    total, random = launch(), Random()
    while total.failure:
        wait = policy.delay(total.failure, total.attempts, random)
        if wait is None or not allowed(total, wait):
            break
        tell(f"{total.failure.kind}; retry {total.attempts} of {policy.times} in {duration(wait)}")
        pause(wait, stop)
        latest = launch()
        total = replace(latest, attempts=total.attempts + latest.attempts, usage=total.usage + latest.usage)
    return total
