"""The tournament hub, and a page for each season, week and match."""

from __future__ import annotations

from collections import Counter
from typing import Any

from umpire.arena import events as e
from umpire.arena.bracket import standings
from umpire.arena.log import Log
from umpire.arena.reducer import Match, describe, step
from umpire.arena.week import DRAW, LOGS, WEEK, Played
from umpire.site.output import Output

LINK = "Tournaments", "tournaments/index.html"
_MOST_CHATTER = 2000  # frames of progress and usage; all others are always kept


def publish(weeks: list[Played], matches: dict[str, Log], output: Output) -> None:
    seasons: dict[str, list[Played]] = {}
    for played in weeks:
        seasons.setdefault(played.draw.season, []).append(played)
    tables = {name: _standings(own) for name, own in seasons.items()}
    output.page("tournaments/index.html", "hub.html", seasons=seasons, tables=tables, matches=matches, key=_key)
    for name, own in seasons.items():
        players = {player.id: player for played in own for player in played.draw.fleet}
        redrawn = [week for week, times in Counter(played.draw.week for played in own).items() if times > 1]
        context = {"season": name, "weeks": own, "table": tables[name], "players": players, "redrawn": redrawn}
        output.page(f"tournaments/season-{name}.html", "season.html", **context, key=_key)
    for played in weeks:
        players = {player.id: player for player in played.draw.fleet}
        table = _standings([played])
        path = f"tournaments/week-{_key(played)}.html"
        output.page(path, "week.html", played=played, table=table, players=players, key=_key)
        files = [DRAW]
        if played.logs:
            files += [WEEK, *(f"{LOGS}/{name}" for name in played.logs)]
        for name in files:
            output.file(f"tournaments/{_key(played)}/{name}", (played.folder / name).read_text())
        for name, log in played.logs.items():
            _match_page(f"{_key(played)}-{name.removesuffix('.jsonl')}", log, played, output)
    for name, log in matches.items():
        _match_page(name, log, None, output)


def _key(played: Played) -> str:
    return played.draw.sha256[:12]


def _standings(weeks: list[Played]) -> list[dict[str, Any]]:
    return standings((played.week, [log.match for log in played.logs.values()]) for played in weeks)


def _match_page(name: str, log: Log, played: Played | None, output: Output) -> None:
    """The page's script knows no rule. It shows frames, each of which is what the reducer made of one more event."""
    heats = played.week.heats if played else []
    results = next((heat.results for heat in heats if heat.attempts and heat.attempts[-1] is log.match), [])
    forfeits = [seat.agent for seat in results if seat.outcome == "forfeit"]
    output.data(f"tournaments/match-{name}.js", _frames(log.events))
    output.page(
        f"tournaments/match-{name}.html",
        "match.html",
        name=name,
        match=log.match,
        played=played,
        forfeits=forfeits,
        key=_key,
    )


def _frames(events: list[e.Event]) -> list[dict[str, Any]]:
    frames: list[dict[str, Any]] = []
    match: Match | None = None
    for event in events:
        before, match = match, step(match, event)
        if isinstance(event, e.Progress | e.Spent | e.Traffic) and len(frames) > _MOST_CHATTER:
            continue
        changed = [
            (at, seat) for at, seat in enumerate(match.seats.values()) if not before or before.seats[seat.agent] != seat
        ]
        seats = {at: [list(seat.passed), seat.points, seat.doing, seat.outcome, seat.cost_usd] for at, seat in changed}
        edges = {"match_started": "the seats start", "match_ended": "the match ends"}
        said = edges.get(event.kind, describe(event, match))
        frames.append(
            {"at": match.at_ms, "kind": event.kind, "agent": getattr(event, "agent", ""), "text": said, "seats": seats}
        )
    return frames
