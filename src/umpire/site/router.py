"""The page of the router's history."""

from __future__ import annotations

import time
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from umpire.route.beliefs import believe
from umpire.route.choice import standings
from umpire.route.events import OVERALL, Observation
from umpire.route.history import History
from umpire.route.policy import Policy
from umpire.route.router import history_file
from umpire.route.state import State, apply

_POINTS, _LISTED, _ARMS = 200, 100, 50


@dataclass
class Line:
    """An arm over time. Each x is the share of all events that had happened."""

    beliefs: list[tuple[float, float, float, float]] = field(default_factory=list)  # x, mean, low, high
    outages: set[float] = field(default_factory=set)
    floors: set[float] = field(default_factory=set)

    def path(self, *, band: bool) -> str:
        there = [(x, high if band else mean) for x, mean, _, high in self.beliefs]
        back = [(x, low) for x, _, low, _ in reversed(self.beliefs)] * band
        return " ".join(f"{x * 1000:.1f},{(1 - y) * 100:.1f}" for x, y in there + back)


def context(policy: Policy) -> dict[str, Any]:
    with closing(History(history_file(), policy)) as history:
        return _replayed(history, policy)


def _replayed(history: History, policy: Policy) -> dict[str, Any]:
    """Plays the history again, and samples every arm's belief on the way."""
    total, state, lines, incidents = sum(1 for _ in history.events()), State(), dict[str, Line](), list[Any]()
    stride, times = max(1, total // _POINTS), []
    for number, event in enumerate(history.events(), 1):
        verdict, x = apply(state, event, policy), round((number - 1) / max(1, total - 1), 3)
        line = lines.setdefault(event.arm, Line())
        if isinstance(event, Observation) and verdict != "UPDATE" and event.failure != "cancelled":
            arm, is_outage = state.arm(event.arm), bool(event.failure and event.failure.counts_as == "unavailable")
            (line.outages if is_outage else line.floors).add(x)
            cooled = arm.cooldown.until - event.at if is_outage and arm.cooldown else None
            incidents = [
                {"seen": event, "verdict": verdict, "streak": arm.streak, "cooled": cooled},
                *incidents[: _LISTED - 1],
            ]
        if number % stride == 0 or number in (1, total):
            times.append(event.at)
            for name, belief in believe(state, list(lines), OVERALL, policy).items():
                lines[name].beliefs.append((x, belief.mean, *belief.interval))
    for line in lines.values():
        line.beliefs.append((1, *line.beliefs[-1][1:]))
    now = standings(state, list(dict.fromkeys([*state.arms, *state.priors])), OVERALL, policy, time.time())
    arms = sorted(now, key=lambda each: -each.belief.mean)
    return {
        "arms": arms[:_ARMS],
        "more": len(arms[_ARMS:]),
        "lines": lines,
        "incidents": incidents,
        "total": total,
        "times": times,
    }
