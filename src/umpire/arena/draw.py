"""A week's draw, derived from the season's id, the week and a salt alone. docs/seasons.md gives the procedure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from umpire.arena.log import canonical, sha256
from umpire.arena.season import Id, Player, Rules

BOUND = ("season", "week", "salt", "fleet", "rules", "arenas", "seed_sha256", "rounds")


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)


class Ground(_Part):
    """An arena as the draw records it, with the hash of its files."""

    id: Id
    source: str  # a shipped name, or a path from the draw's folder
    territories: int = Field(ge=2)
    sha256: str


class Heat(_Part):
    id: str
    seats: list[str]  # an entrant's id, `winner:HEAT` or `wildcard:ROUND:N`


class Round(_Part):
    number: int
    arena: str
    heats: list[Heat]
    byes: list[str]
    wildcards: int  # how many of its losers go on


class Draw(_Part):
    schema_version: Literal[1] = 1
    season: Id
    week: str
    salt: str
    fleet: list[Player] = Field(min_length=2)
    rules: Rules
    arenas: list[Ground] = Field(min_length=1)
    seed_sha256: str
    rounds: list[Round]
    hashes: dict[str, str]  # of each of the fields above

    @property
    def sha256(self) -> str:
        return sha256(canonical(self.hashes))

    def fields(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_none=True)

    def derived_again(self) -> Draw:
        return make(self.season, self.week, self.salt, self.fleet, self.rules, self.arenas, self.seed_sha256)


def make(
    season: str, week: str, salt: str, fleet: list[Player], rules: Rules, arenas: list[Ground], seed_sha256: str
) -> Draw:
    sizes = {arena.id: arena.territories for arena in arenas}
    rounds = derive(season, week, salt, [player.id for player in fleet], sizes)
    parts = dict(zip(BOUND, (season, week, salt, fleet, rules, arenas, seed_sha256, rounds), strict=True))
    fields = Draw.model_validate(parts | {"hashes": {}}).fields()
    return Draw.model_validate(parts | {"hashes": {name: sha256(canonical(fields[name])) for name in BOUND}})


def derive(season: str, week: str, salt: str, entrants: Sequence[str], seats: Mapping[str, int]) -> list[Round]:
    """The rounds of the bracket. `seats` is the number of territories in each arena."""

    def shuffled(purpose: str, names: Sequence[str]) -> list[str]:
        return sorted(names, key=lambda name: sha256("\0".join(("umpire-draw-1", season, week, salt, purpose, name))))

    arenas = shuffled("arena", list(seats))
    field = list(entrants)
    rounds = []
    for number in count(1):
        arena = arenas[(number - 1) % len(arenas)]
        next_arena = arenas[number % len(arenas)]
        order = shuffled(f"round-{number}", field)
        size = min(seats[arena], len(order))
        seated = len(order) // size * size
        heats = [Heat(id=f"r{number}h{at // size + 1}", seats=order[at : at + size]) for at in range(0, seated, size)]
        field = [f"winner:{heat.id}" for heat in heats] + order[seated:]
        empty_seats = -len(field) % seats[next_arena]
        wildcards = empty_seats if len(field) > 1 and len(field) + empty_seats < len(order) else 0
        rounds.append(Round(number=number, arena=arena, heats=heats, byes=order[seated:], wildcards=wildcards))
        if len(field) == 1:
            break
        field += [f"wildcard:{number}:{place}" for place in range(1, wildcards + 1)]
    return rounds
