"""Shares one limit of cost among tasks that run side by side. Pure."""

from collections.abc import Sequence

_HEADROOM = 2  # a task should be able to spend this many times what a task has cost on average


def share(left: float, free_jobs: int, costs_so_far: Sequence[float], *, others_run: bool) -> float | None:
    """What the next task may spend, of the money that is neither spent nor promised. None if it should wait.

    The shares never add up to more than the limit. Near it fewer tasks run at once, so that none is starved.
    """
    needed = _HEADROOM * sum(costs_so_far) / len(costs_so_far) if costs_so_far else 0
    if left < 1e-6 or (others_run and left < needed):
        return None
    return min(left, max(left / free_jobs, needed))
