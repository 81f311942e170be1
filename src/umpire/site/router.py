"""The page of the router's history."""

from __future__ import annotations

import time
from collections import deque
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from umpire.route.beliefs import believe
from umpire.route.choice import standings
from umpire.route.events import OVERALL, Observation
from umpire.route.history import History
from umpire.route.policy import Policy
from umpire.route.router import history_file
from umpire.route.state import State, apply

_POINTS, _LISTED, _ARMS = 200, 100, 50


class Point(NamedTuple):
    """The belief in an arm at one moment, with its interval."""

    x: float
    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Incident:
    """An outage, or a grade at the floor."""

    seen: Observation
    verdict: str | None
    streak: int
    cooldown_s: float | None


@dataclass
class Line:
    """An arm over time. Each x is the share of all events that had happened."""

    beliefs: list[Point] = field(default_factory=list)
    outages: set[float] = field(default_factory=set)
    floors: set[float] = field(default_factory=set)

    def path(self, *, band: bool) -> str:
        """The SVG points of the mean or, with `band`, of the outline of the interval."""
        if band:
            corners = [(point.x, point.high) for point in self.beliefs]
            corners += [(point.x, point.low) for point in reversed(self.beliefs)]
        else:
            corners = [(point.x, point.mean) for point in self.beliefs]
        return " ".join(f"{x * 1000:.1f},{(1 - y) * 100:.1f}" for x, y in corners)


def context(policy: Policy) -> dict[str, Any]:
    with closing(History(history_file(), policy)) as history:
        return _replayed(history, policy)


def _replayed(history: History, policy: Policy) -> dict[str, Any]:
    """Plays the history again, and samples every arm's belief on the way."""
    total = sum(1 for _ in history.events())
    stride = max(1, total // _POINTS)
    state = State()
    lines: dict[str, Line] = {}
    incidents: deque[Incident] = deque(maxlen=_LISTED)  # the latest first
    times = []
    for number, event in enumerate(history.events(), 1):
        verdict = apply(state, event, policy)
        x = round((number - 1) / max(1, total - 1), 3)
        line = lines.setdefault(event.arm, Line())
        if isinstance(event, Observation) and verdict != "UPDATE" and event.failure != "cancelled":
            arm = state.arm(event.arm)
            is_outage = bool(event.failure and event.failure.counts_as == "unavailable")
            (line.outages if is_outage else line.floors).add(x)
            cooldown_s = arm.cooldown.until - event.at if is_outage and arm.cooldown else None
            incidents.appendleft(Incident(event, verdict, arm.streak, cooldown_s))
        if number % stride == 0 or number in (1, total):
            times.append(event.at)
            for name, belief in believe(state, list(lines), OVERALL, policy).items():
                lines[name].beliefs.append(Point(x, belief.mean, *belief.interval))
    for line in lines.values():
        line.beliefs.append(line.beliefs[-1]._replace(x=1))
    now = standings(state, list(dict.fromkeys([*state.arms, *state.priors])), OVERALL, policy, time.time())
    arms = sorted(now, key=lambda standing: -standing.belief.mean)
    return {
        "arms": arms[:_ARMS],
        "more": len(arms[_ARMS:]),
        "lines": lines,
        "incidents": incidents,
        "total": total,
        "times": times,
    }
