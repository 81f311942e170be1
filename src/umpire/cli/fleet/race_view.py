"""A match on the terminal: live, and once it is over."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from umpire.arena import events
from umpire.arena.race import Watch
from umpire.arena.reducer import Match, Seat, describe
from umpire.arena.series import Standing
from umpire.cli.output import say, show_table
from umpire.system.text import count, dollars, duration, flatten

_COLOURS = {"durable": "bold green", "outraced": "yellow", "incomplete": "yellow", "failed": "red"}


@contextmanager
def watching(*, live: bool = True, prefix: str = "") -> Iterator[Watch]:
    """On a terminal, a board that is drawn again at each event. Elsewhere, a line for each that matters."""
    if live and sys.stderr.isatty():
        with Live(console=Console(stderr=True), transient=True, redirect_stdout=False) as board:
            yield lambda event, match: board.update(_board(match))
        return

    def line(event: events.Event, match: Match) -> None:
        if isinstance(event, events.Progress | events.MilestoneFailed):
            return
        if text := describe(event, match):
            who = f"{event.agent}: " if isinstance(event, events.SeatEvent) else ""
            say(f"{prefix}{event.at_ms / 1000:6.1f} s  {who}{text}", error=True)

    yield line


def show_seats(seats: Sequence[Seat], milestones: int) -> None:
    rows = [
        (
            str(seat.rank or "-"),
            flatten(seat.agent, 60),
            seat.outcome or "undecided",
            f"{len(seat.passed)}/{milestones}",
            str(seat.points),
            "-" if seat.reached_ms is None else duration(seat.reached_ms / 1000),
            dollars(seat.cost_usd),
            flatten(describe(seat.trouble), 80) if seat.trouble and seat.outcome != "durable" else "",
        )
        for seat in seats
    ]
    show_table(("Rank", "Agent", "Outcome", "Milestones", "Points", "Time", "Cost", ""), rows)
    for seat in seats:
        if seat.traffic and seat.traffic.sent:
            say(f"{flatten(seat.agent, 60)} lost {seat.traffic.lost:,} of {count(seat.traffic.sent, 'request')}.")


def show_standings(standings: Sequence[Standing]) -> None:
    rows = [
        (
            flatten(row.agent, 60),
            *map(str, (row.evaluated, row.wins, row.durable, row.points)),
            "-" if row.median_durable_s is None else duration(row.median_durable_s),
            dollars(row.cost_usd),
        )
        for row in standings
    ]
    show_table(("Agent", "Rounds", "Wins", "Durable", "Points", "Median time", "Cost"), rows)


def _board(match: Match) -> Table:
    heat = f"{match.start.occasion.heat}: " if match.start.occasion else ""
    title = Text(flatten(heat + match.start.title, 100), "bold")
    table = Table(title=title, title_justify="left", box=None, show_header=False, expand=True)
    for ratio in (None, None, None, 1):
        table.add_column(no_wrap=True, ratio=ratio)
    for seat in match.seats.values():
        marks = (("● ", "green") if goal.id in seat.passed else ("○ ", "dim") for goal in match.start.milestones)
        doing = (
            Text(seat.outcome, _COLOURS.get(seat.outcome, ""))
            if seat.outcome
            else Text(flatten(seat.doing, 200), "dim")
        )
        table.add_row(Text(flatten(seat.agent, 40)), Text.assemble(*marks), f"{seat.points:>3}", doing)
    return table
