"""A week as it stands: a pure reading of its draw and of the matches played so far."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from umpire.arena.draw import Draw, Round
from umpire.arena.reducer import EVALUATED, Match, Seat, merit

ATTEMPTS = 2  # the first, and one replay


@dataclass(frozen=True)
class HeatState:
    id: str
    arena: str
    seats: list[str]  # entrants, or the draw's words for those that are not known yet
    attempts: Sequence[Match] = ()
    is_ready: bool = False  # its entrants are known

    @property
    def is_decided(self) -> bool:
        if not self.is_ready:
            return False
        if not self.attempts:
            return not self.seats  # forfeits have left it empty
        return len(self.attempts) >= ATTEMPTS or all(seat.outcome in EVALUATED for seat in self.attempts[-1].standings)

    @property
    def results(self) -> list[Seat]:
        """The best first. A seat that is unavailable once the replay has been used forfeits."""
        seats = self.attempts[-1].standings if self.is_decided and self.attempts else []
        return [seat if seat.outcome in EVALUATED else replace(seat, outcome="forfeit") for seat in seats]

    @property
    def winner(self) -> str | None:
        return next((seat.agent for seat in self.results if seat.rank == 1), None)


@dataclass(frozen=True)
class RoundState:
    number: int
    arena: str
    heats: list[HeatState]
    byes: list[str]
    wildcards: list[str]  # the losers who go on


@dataclass(frozen=True)
class Week:
    draw: Draw
    rounds: list[RoundState]

    @property
    def heats(self) -> list[HeatState]:
        return [heat for round in self.rounds for heat in round.heats]

    @property
    def pending(self) -> list[HeatState]:
        return [heat for heat in self.heats if heat.is_ready and not heat.is_decided]

    @property
    def champion(self) -> str | None:
        return self.heats[-1].winner

    @property
    def status(self) -> Literal["running", "complete", "incomplete"]:
        if self.pending:
            return "running"
        return "complete" if self.champion else "incomplete"


def week_of(draw: Draw, attempts: Mapping[str, Sequence[Match]]) -> Week:
    """A round begins when the one before it is decided. A place that forfeits have emptied stays empty."""
    places: dict[str, str | None] = {player.id: player.id for player in draw.fleet}
    rounds = []
    is_ready = True

    def known(names: list[str]) -> list[str]:
        entrants = [places.get(name, name) for name in names]
        return [entrant for entrant in entrants if entrant]

    for round in draw.rounds:
        heats = [
            HeatState(heat.id, round.arena, known(heat.seats), attempts.get(heat.id, ()), is_ready)
            for heat in round.heats
        ]
        places |= {f"winner:{heat.id}": heat.winner for heat in heats if heat.is_decided}
        is_ready = all(heat.is_decided for heat in heats)
        wildcards = _wildcards(round, heats) if is_ready else {}
        going_on = [entrant for entrant in wildcards.values() if entrant]
        rounds.append(RoundState(round.number, round.arena, heats, known(round.byes), going_on))
        places |= wildcards
    return Week(draw, rounds)


def _wildcards(round: Round, heats: list[HeatState]) -> dict[str, str | None]:
    """The best losers, by the places that the draw keeps for them. A place is None if there are too few."""
    losers = sorted((seat for heat in heats for seat in heat.results if (seat.rank or 0) > 1), key=merit)
    places = [f"wildcard:{round.number}:{number}" for number in range(1, round.wildcards + 1)]
    return dict.fromkeys(places) | {place: seat.agent for place, seat in zip(places, losers, strict=False)}


def standings(weeks: Iterable[tuple[Week, Sequence[Match]]]) -> list[dict[str, Any]]:
    """Each week comes with all its matches, interrupted ones too: whatever was spent counts as spend.

    A forfeit does not count as a loss. The evaluated rate counts every seat of every finished attempt.
    """
    rows: dict[str, dict[str, Any]] = {}
    counted = "titles wins losses forfeits durable points seats evaluated unpriced".split()
    for week, matches in weeks:
        for player in week.draw.fleet:
            row = rows.setdefault(player.id, {"entrant": player.id, **dict.fromkeys(counted, 0), "cost_usd": None})
            row["titles"] += player.id == week.champion
        for heat in week.heats:
            for seat in heat.results:
                row = rows[seat.agent]
                row[_column_for(seat)] += 1
                row["durable"] += seat.outcome == "durable"
                row["points"] += seat.points if seat.rank else 0
            for seat in (seat for match in heat.attempts for seat in match.seats.values()):
                rows[seat.agent]["seats"] += 1
                rows[seat.agent]["evaluated"] += seat.outcome in EVALUATED
        for seat in (seat for match in matches for seat in match.seats.values()):
            row = rows[seat.agent]
            if seat.cost_usd is not None:
                row["cost_usd"] = round((row["cost_usd"] or 0) + seat.cost_usd, 6)
            row["unpriced"] += seat.is_unpriced
    for row in rows.values():
        row["evaluated_rate"] = round(row["evaluated"] / row["seats"], 4) if row["seats"] else None
    return sorted(rows.values(), key=lambda row: (-row["titles"], -row["wins"], -row["points"], row["entrant"]))


def _column_for(seat: Seat) -> str:
    if seat.rank is None:
        return "forfeits"
    return "wins" if seat.rank == 1 else "losses"
