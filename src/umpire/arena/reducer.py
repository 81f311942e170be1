"""Folds a match's events into its state. The live view, replay, seasons and the site all go through `step`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from math import inf
from typing import Any, Literal

from umpire.arena import events as e

Outcome = Literal["durable", "outraced", "incomplete", "failed", "unavailable", "forfeit"]
EVALUATED = ("durable", "outraced", "incomplete", "failed")


class Inconsistent(ValueError):
    """The event cannot follow those before it."""


@dataclass(frozen=True)
class Seat:
    entrant: e.Entrant
    passed: dict[str, int] = field(default_factory=dict)  # each milestone that it holds, and since when
    points: int = 0
    doing: str = "working"
    trouble: e.Finished | None = None  # from before the freeze
    spent: e.Spent | None = None
    traffic: e.Traffic | None = None
    outcome: Outcome | None = None  # these two are set by the freeze, and never change
    rank: int | None = None  # None for a seat that was not evaluated

    @property
    def agent(self) -> str:
        return self.entrant.agent

    @property
    def reached_ms(self) -> int | None:
        return max(self.passed.values(), default=None)

    @property
    def cost_usd(self) -> float | None:
        return self.spent.cost_usd if self.spent else None

    @property
    def is_unpriced(self) -> bool:
        """Whether it used tokens at an unknown cost."""
        return self.cost_usd is None and bool(self.spent and self.spent.output_tokens)

    def fields(self) -> dict[str, Any]:
        """A week is verified against these, so a key may be added only for what no earlier log holds."""
        traffic = {"traffic": self.traffic.model_dump(include={"sent", "lost"})} if self.traffic else {}
        trouble = self.trouble if self.outcome in ("failed", "unavailable", "forfeit") else None
        return self.entrant.model_dump() | {
            "outcome": self.outcome,
            "rank": self.rank,
            "milestones": list(self.passed),
            "points": self.points,
            "reached_ms": self.reached_ms,
            "cost_usd": self.cost_usd,
            "failure": trouble and {"blame": trouble.blame, "kind": trouble.failure, "message": trouble.detail},
            **traffic,
        }


@dataclass(frozen=True)
class Match:
    start: e.MatchStarted
    seats: dict[str, Seat]  # by agent, in the order of the seats
    at_ms: int = 0
    frozen: Literal["durable", "deadline", "settled"] | None = None
    has_ended: bool = False

    @property
    def standings(self) -> list[Seat]:
        return sorted(self.seats.values(), key=lambda seat: seat.rank or inf)

    @property
    def winner(self) -> str | None:
        return next((seat.agent for seat in self.seats.values() if seat.rank == 1), None)

    def fields(self) -> dict[str, Any]:
        seats = [seat.fields() for seat in self.seats.values()]
        machines = {"territory": self.start.territory, "image": self.start.image} if self.start.image else {}
        return {"arena": self.start.arena, "decided_by": self.frozen, "winner": self.winner, "seats": seats} | machines


def play(events: Iterable[e.Event]) -> Match:
    match = reduce(step, events, None)
    if match is None:
        raise Inconsistent("there is no event")
    return match


def step(match: Match | None, event: e.Event) -> Match:
    if isinstance(event, e.MatchStarted) and match is None:
        seats = {entrant.agent: Seat(entrant) for entrant in event.seats}
        if len(seats) < len(event.seats):
            raise Inconsistent("two seats have one name")
        return Match(event, seats)
    if match is None or match.has_ended or isinstance(event, e.MatchStarted):
        raise Inconsistent(f"`{event.kind}` cannot come here")
    match = replace(match, at_ms=max(match.at_ms, event.at_ms))
    if isinstance(event, e.MatchEnded):
        return replace(match, has_ended=True)
    if isinstance(event, e.Frozen):
        return match if match.frozen else _freeze(match, event.reason)
    if event.agent not in match.seats:
        raise Inconsistent(f"no seat is called {event.agent}")
    seat = match.seats[event.agent]
    if describe(event) and not seat.trouble:
        seat = replace(seat, doing=describe(event, match))
    if isinstance(event, e.Spent):
        seat = replace(seat, spent=event)
    if not match.frozen:
        seat = _score(seat, event, match)
    match = replace(match, seats=match.seats | {event.agent: seat})
    if isinstance(event, e.Durable) and not match.frozen:
        return _freeze(match, "durable", event.agent)
    return match


def merit(seat: Seat) -> tuple[bool, int, float, float]:
    """A sort key that puts the best first: durable, then points, time and cost. An unknown cost sorts last."""
    time, cost = (inf if figure is None else figure for figure in (seat.reached_ms, seat.cost_usd))
    return seat.outcome != "durable", -seat.points, time, cost


def describe(event: e.Event, match: Match | None = None) -> str:
    """`match` is as it stood at that event."""
    match event:
        case e.MilestonePassed() if match and match.frozen:
            return f"passed {event.milestone}, too late to count"
        case e.MilestonePassed():
            return f"passed {event.milestone}"
        case e.MilestoneFailed():
            return _with_detail(f"{event.milestone} does not hold", event.detail)
        case e.Progress():
            return event.detail
        case e.RefereeActed():
            return "the referee reboots it" if event.action == "reboot" else "the referee restarts its services"
        case e.Finished(blame=""):
            return "finished"
        case e.Finished():
            return _with_detail(str(event.failure or f"{event.blame} failure"), event.detail)
        case e.Killed():
            return f"killed by the controller: {event.detail}"
        case e.Frozen():
            return "the deadline has come" if event.reason == "deadline" else "every agent has ended"
    return _PLAIN.get(event.kind, "")


def _with_detail(text: str, detail: str) -> str:
    return f"{text}: {detail}" if detail else text


_PLAIN = {
    "agent_interrupted": "interrupted by the referee's reboot",
    "agent_resumed": "continues",
    "agent_stopped": "stopped, as the race is over",
    "durable": "durable",
}


def _score(seat: Seat, event: e.SeatEvent, match: Match) -> Seat:
    if isinstance(event, e.Finished):
        return replace(seat, trouble=seat.trouble or (event if event.blame else None))
    if isinstance(event, e.Traffic):
        return replace(seat, traffic=event)
    if isinstance(event, e.Killed):
        return replace(
            seat, trouble=seat.trouble or e.Finished(agent=seat.agent, blame="arena", detail=describe(event))
        )
    if not isinstance(event, e.MilestonePassed | e.MilestoneFailed):
        return seat
    points = {goal.id: goal.points for goal in match.start.milestones}
    if event.milestone not in points:
        raise Inconsistent(f"no milestone is called {event.milestone}")
    passed = seat.passed | {event.milestone: seat.passed.get(event.milestone, event.at_ms)}
    if isinstance(event, e.MilestoneFailed):
        del passed[event.milestone]
    return replace(seat, passed=passed, points=sum(points[id] for id in passed))


def _freeze(match: Match, reason: Literal["durable", "deadline", "settled"], durable: str | None = None) -> Match:
    """Gives each seat its outcome and rank. Seats that tie in everything keep their order."""

    def outcome(seat: Seat) -> Outcome:
        if seat.agent == durable:
            return "durable"
        if seat.trouble:
            return "failed" if seat.trouble.blame == "agent" else "unavailable"
        return "outraced" if durable else "incomplete"

    seats = {agent: replace(seat, outcome=outcome(seat)) for agent, seat in match.seats.items()}
    ranked = sorted((seat for seat in seats.values() if seat.outcome in EVALUATED), key=merit)
    seats |= {seat.agent: replace(seat, rank=rank) for rank, seat in enumerate(ranked, 1)}
    return replace(match, seats=seats, frozen=reason)
