"""A series: the same contenders play one arena several times, and move up a seat each round."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Literal, Self, TypeVar

from pydantic import BaseModel

from umpire.arena import log, seeds
from umpire.arena.arena import Arena
from umpire.arena.race import Fixture
from umpire.arena.reducer import EVALUATED, Match
from umpire.arena.week import write_json
from umpire.system.errors import UmpireError
from umpire.system.locks import locked

SERIES = "series.json"
T = TypeVar("T")
_DIFFERENCES = {
    "arena": "on another arena",
    "arena_sha256": "before the arena's files were changed",
    "seats": "with other arms, or with the arms in another order",
    "delays_s": "with other delays",
    "rules": "with another --timeout, --drain or --max-cost",
    "image": "with another --territory",
}


class Terms(BaseModel):
    """The format of `series.json`. A series goes on only on the same terms."""

    schema_version: Literal[1] = 1
    arena: str
    arena_sha256: str
    seats: list[str]  # in the first round
    delays_s: list[float]
    rules: dict[str, float | str | None]
    image: str | None

    @classmethod
    def of(cls, arena: Arena, fixture: Fixture) -> Self:
        return cls(
            arena=arena.name,
            arena_sha256=arena.sha256,
            seats=[contender.name for contender in fixture.contenders],
            delays_s=[contender.delay_s for contender in fixture.contenders],
            rules=dict(fixture.rules),
            image=fixture.backend.image,
        )


@dataclass(frozen=True)
class Standing:
    agent: str
    evaluated: int  # the rounds in which it was not unavailable
    wins: int
    durable: int
    points: int
    median_durable_s: float | None
    cost_usd: float | None  # None if the cost of any round is unknown


def seating(contenders: Sequence[T], number: int) -> list[T]:
    """The order of the seats in round `number`, counted from 1."""
    first = (number - 1) % len(contenders)
    return [*contenders[first:], *contenders[:first]]


def play_series(
    arena: Arena, fixture: Fixture, rounds: int, folder: Path, play: Callable[[Fixture, Path], object]
) -> dict[Path, Match]:
    """Plays the rounds that the folder lacks. Returns every log's match, those that were cut off too."""
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder, f"A series is being played in {folder}. Wait for it to end."):
        _agree_on(Terms.of(arena, fixture), folder)
        for number in range(1, rounds + 1):
            path = folder / f"round-{number}.jsonl"
            is_decided = path.exists() and log.set_aside_unless_decided(path) == path
            if not is_decided:
                seated = seating(fixture.contenders, number)
                play(replace(fixture, contenders=seated, seed=seeds.new_seed()), path)
        paths = sorted(folder.glob("round-*.jsonl"), key=lambda path: (len(path.name), path.name))
        return {path: log.read(path).match for path in paths}


def image_of(folder: Path) -> str | None:
    """The image that a series in virtual machines began with."""
    return _read_terms(folder).image if (folder / SERIES).exists() else None


def standings(matches: Sequence[Match]) -> list[Standing]:
    """The best first. A round that was cut off counts only as spend."""
    rows = []
    for agent in matches[0].seats:
        seats = [match.seats[agent] for match in matches]
        evaluated = [seat for seat in seats if seat.outcome in EVALUATED]
        times = [(seat.reached_ms or 0) / 1000 for seat in seats if seat.outcome == "durable"]
        costs = [seat.cost_usd for seat in seats if seat.cost_usd is not None]
        rows.append(
            Standing(
                agent,
                evaluated=len(evaluated),
                wins=sum(seat.rank == 1 and seat.points > 0 for seat in evaluated),
                durable=len(times),
                points=sum(seat.points for seat in evaluated),
                median_durable_s=median(times) if times else None,
                cost_usd=sum(costs) if costs and not any(seat.is_unpriced for seat in seats) else None,
            )
        )
    return sorted(rows, key=lambda row: (-row.durable, -row.wins, -row.points))


def _agree_on(terms: Terms, folder: Path) -> None:
    file = folder / SERIES
    if not file.exists():
        if any(folder.iterdir()):
            raise UmpireError(f"{folder} is not empty, and holds no series. Name a new folder.")
        write_json(file, terms.model_dump())
    earlier = _read_terms(folder)
    if changed := [name for name, value in terms if value != getattr(earlier, name)]:
        raise UmpireError(
            f"The series in {folder} began {_DIFFERENCES[changed[0]]}; see {SERIES}. "
            "Give the same arena and options, or name a new folder."
        )


def _read_terms(folder: Path) -> Terms:
    file = folder / SERIES
    try:
        return Terms.model_validate_json(file.read_bytes())
    except ValueError:
        raise UmpireError(f"{file} is damaged, or from a newer Umpire. Restore it, or name a new folder.") from None
