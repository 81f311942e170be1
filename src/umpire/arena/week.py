"""A week's folder: `draw.json`, the logs, and `week.json`. Reading one checks it all."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from umpire.arena import log
from umpire.arena.bracket import ATTEMPTS, HeatState, Week, standings, week_of
from umpire.arena.draw import BOUND, Draw
from umpire.arena.events import MatchEnded, MatchStarted, Occasion
from umpire.arena.log import Log, sha256
from umpire.system.errors import UmpireError
from umpire.system.files import read_bytes, write_atomically
from umpire.system.text import decode, flatten

DRAW, WEEK, LOGS = "draw.json", "week.json", "logs"
_VERSION = 1
_MAX_BYTES = 64 * 1024 * 1024
_LOG_NAME = re.compile(r"(?P<heat>r[0-9]+h[0-9]+)-(?P<attempt>[0-9])(?P<interrupted>-interrupted-[0-9]+)?\.jsonl")


class Tampered(UmpireError):
    """A week's files do not agree with each other. The message says where."""


@dataclass(frozen=True)
class Played:
    """A draw and its logs, by their names: `r1h2-1.jsonl`, or `r1h2-1-interrupted-1.jsonl` for one that was cut off."""

    folder: Path
    draw: Draw
    logs: dict[str, Log]
    seed: str | None = None  # once it has been revealed

    @cached_property
    def week(self) -> Week:
        attempts = {heat.id: self.attempts(heat.id) for round in self.draw.rounds for heat in round.heats}
        return week_of(self.draw, {id: [self.logs[name].match for name in names] for id, names in attempts.items()})

    @property
    def territory(self) -> str | None:
        """The kind that the draw names, or else that its first heat was played on."""
        return self.draw.rules.territory or next((read.match.start.territory for read in self.logs.values()), None)

    @property
    def image(self) -> str | None:
        """The virtual machines' image in its first heat. None on bubblewrap, or if no heat has been played."""
        return next((read.match.start.image for read in self.logs.values()), None)

    def attempts(self, heat: str) -> list[str]:
        names = [log_name(heat, number) for number in range(1, ATTEMPTS + 1)]
        return [name for name in names if name in self.logs]

    def interrupted(self, heat: str) -> list[str]:
        return sorted(name for name in self.logs if name.startswith(f"{heat}-") and "interrupted" in name)

    def with_log(self, name: str) -> Played:
        """The log must be the one that the bracket calls for next."""
        path = self.folder / LOGS / name
        found = _LOG_NAME.fullmatch(name)
        heat = next((heat for heat in self.week.pending if found and heat.id == found["heat"]), None)
        if not found or not heat or int(found["attempt"]) != len(heat.attempts) + 1:
            raise Tampered(f"{path}: the bracket has no place for this log.")
        read = _read_log(path)
        if not found["interrupted"] and not read.match.frozen:
            raise Tampered(f"{path}: the log stops before the end of its match.")
        if wrong := self._wrong_fields(read.match.start, heat):
            raise Tampered(f"{path}:1: `{wrong[0]}` is not what the draw gives for {heat.id}.")
        return Played(self.folder, self.draw, self.logs | {name: read}, self.seed)

    def _wrong_fields(self, start: MatchStarted, heat: HeatState) -> list[str]:
        arena = next(ground for ground in self.draw.arenas if ground.id == heat.arena)
        expected: dict[str, object] = {"occasion": self.occasion(heat), "arena": arena.id, "arena_sha256": arena.sha256}
        if self.territory:
            expected["territory"] = self.territory
        if self.logs:
            expected["image"] = self.image
        wrong = [key for key, value in expected.items() if getattr(start, key) != value]
        if [seat.agent for seat in start.seats] != heat.seats:
            wrong.append("seats")
        return wrong

    def occasion(self, heat: HeatState) -> Occasion:
        """The place in the season of the heat's next attempt."""
        return Occasion(draw_sha256=self.draw.sha256, heat=heat.id, attempt=len(heat.attempts) + 1)

    def checkpoint(self, seed: str) -> Played:
        played = Played(self.folder, self.draw, self.logs, None if self.week.pending else seed)
        write_json(self.folder / WEEK, played.fields())
        return played

    def fields(self) -> dict[str, Any]:
        week = self.week
        rounds = [vars(round) | {"heats": [self._heat_fields(heat) for heat in round.heats]} for round in week.rounds]
        return {
            "schema_version": _VERSION,
            "season": self.draw.season,
            "week": self.draw.week,
            "draw_sha256": self.draw.sha256,
            "status": week.status,
            "champion": week.champion,
            "seed": self.seed,
            "rounds": rounds,
            "standings": standings([(week, [read.match for read in self.logs.values()])]),
            "logs": {name: read.seal for name, read in self.logs.items()},
        }

    def _heat_fields(self, heat: HeatState) -> dict[str, Any]:
        def described(name: str) -> dict[str, Any]:
            return {"log": f"{LOGS}/{name}", **self.logs[name].match.fields()}

        return {
            "id": heat.id,
            "seats": heat.seats,
            "winner": heat.winner,
            "results": [seat.fields() for seat in heat.results],
            "attempts": [described(name) for name in self.attempts(heat.id)],
            "interrupted": [described(name) for name in self.interrupted(heat.id)],
        }


def log_name(heat: str, attempt: int) -> str:
    return f"{heat}-{attempt}.jsonl"


def logs_on_disk(folder: Path) -> set[str]:
    """The names of the logs in a week's folder, whether or not its checkpoint records them."""
    return {path.name for path in (folder / LOGS).glob("*.jsonl")}


def write_json(path: Path, fields: dict[str, Any]) -> None:
    write_atomically(os.fspath(path), (json.dumps(fields, indent=2) + "\n").encode(), 0o644, durable=True)


def read_draw(folder: Path) -> Draw:
    """Raises Tampered unless deriving the draw again gives the same one."""
    path = folder / DRAW
    given = _read_json(path)
    if given is None:
        raise UmpireError(f"{folder} holds no {DRAW}. Make one with `umpire season draw`.")
    try:
        again = Draw.model_validate(given).derived_again().fields()
    except ValidationError as error:
        first = error.errors()[0]
        raise Tampered(f"{path}: {flatten('.'.join(map(str, first['loc'])), 100)}: {first['msg']}.") from None
    for name in BOUND:  # a changed field first, since the rounds may differ because of it
        if name != "rounds" and given["hashes"].get(name) != again["hashes"][name]:
            raise Tampered(f"{path}: `{name}` is not what was drawn: its hash differs.")
    _compare(path, given, again, "the derivation gives")
    return Draw.model_validate(given)


def read_week(folder: Path) -> Played:
    """The week at its last checkpoint. Raises Tampered unless the draw, logs, results and seed all agree."""
    played = Played(folder, read_draw(folder), {})
    path = folder / WEEK
    given = _read_json(path)
    on_disk = sorted(logs_on_disk(folder))
    if given is None:
        if on_disk:
            raise Tampered(f"{path} is missing, though matches have been played.")
        return played
    if given.get("draw_sha256") != played.draw.sha256:
        raise Tampered(f"{path}: `draw_sha256` is not the hash of {DRAW}. One of the two has been changed.")
    seals = given["logs"] if isinstance(given.get("logs"), dict) else {}
    for name in sorted(seals, key=playing_order):
        played = played.with_log(name)
        if played.logs[name].seal != seals[name]:
            raise Tampered(f"{folder / LOGS / name} is not the log that {WEEK} recorded: its last seal differs.")
    if not played.week.pending:
        if sha256(str(given.get("seed"))) != played.draw.seed_sha256:
            raise Tampered(f"{path}: `seed` is not the seed whose hash the draw holds.")
        played = Played(folder, played.draw, played.logs, given["seed"])
        if extra := [name for name in on_disk if name not in played.logs]:
            raise Tampered(f"{folder / LOGS / extra[0]}: the bracket has no place for this log.")
    _compare(path, given, json.loads(json.dumps(played.fields())), "the logs give")
    return played


def playing_order(name: str) -> tuple[list[int], bool]:
    return [int(number) for number in re.findall(r"[0-9]{1,9}", name)[:3]], "interrupted" not in name


def _read_log(path: Path) -> Log:
    """Transcripts may be left out of what is published, but not changed."""
    if not path.is_file():
        raise Tampered(f"{path} is missing, though {WEEK} records it.")
    try:
        read = log.read(path)
    except UmpireError as error:
        raise Tampered(str(error)) from None
    last = read.events[-1]
    if isinstance(last, MatchEnded) and last.transcripts is not None:
        for seat in range(1, len(read.match.seats) + 1):
            transcript = path.with_name(f"{path.stem}.{seat}.txt")
            if transcript.is_file() and log.transcript_hash(transcript) != last.transcripts.get(str(seat)):
                raise Tampered(f"{transcript} is not the transcript that {path.name} recorded: its hash differs.")
    return read


def _read_json(path: Path) -> dict[str, Any] | None:
    data = read_bytes(os.fspath(path), _MAX_BYTES)
    if data is None:
        return None
    try:
        fields = log.parse(decode(data))
    except (ValueError, RecursionError) as error:
        raise Tampered(f"{path} is not JSON: {flatten(str(error), 100)}.") from None
    if not isinstance(fields, dict):
        raise Tampered(f"{path} is not a JSON object.")
    version = fields.get("schema_version")
    if type(version) is int and version > _VERSION:
        raise UmpireError(f"{path} has format {version}, and this Umpire reads format {_VERSION}. Upgrade it.")
    return fields


def _compare(path: Path, given: Any, expected: Any, source: str, place: str = "") -> None:
    """Raises Tampered at the first place where two JSON values differ."""
    if isinstance(given, dict) and isinstance(expected, dict) and given.keys() == expected.keys():
        for key in expected:
            _compare(path, given[key], expected[key], source, f"{place}.{key}")
    elif isinstance(given, list) and isinstance(expected, list) and len(given) == len(expected):
        for at, pair in enumerate(zip(given, expected, strict=True)):
            _compare(path, pair[0], pair[1], source, f"{place}[{at}]")
    elif isinstance(given, dict) and isinstance(expected, dict):
        key = flatten(min(given.keys() ^ expected.keys()), 60)
        raise Tampered(f"{path}: `{f'{place}.{key}'[1:]}` has been added or taken out.")
    elif given != expected or isinstance(given, bool) != isinstance(expected, bool):
        found, wanted = (flatten(json.dumps(value), 80) for value in (given, expected))
        raise Tampered(f"{path}: `{place[1:]}` is {found}, and {source} {wanted}.")
