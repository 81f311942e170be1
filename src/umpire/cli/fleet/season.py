"""`season draw`, `run`, `verify` and `demo`."""

from __future__ import annotations

import shlex
import tempfile
import threading
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.fleet.territories import Territory
from umpire.cli.options import Cluster
from umpire.cli.output import Json, cancellable, complain, say, show_json, show_table, warn
from umpire.system.project import find_project
from umpire.system.text import count, dollars

if TYPE_CHECKING:
    from umpire.arena.arena import Arena
    from umpire.arena.bracket import HeatState
    from umpire.arena.draw import Draw
    from umpire.arena.race import Fixture
    from umpire.arena.week import Played
    from umpire.sandbox.kinds import TerritoryKind

app = typer.Typer(no_args_is_help=True, help="Draw, play and verify a weekly bracket.")


def _folder_of(path: Path) -> Path:
    return path.parent if path.name in ("draw.json", "week.json") and path.is_file() else path


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The week's folder.", callback=_folder_of)]


@app.command()
def draw(
    manifest: Annotated[Path, typer.Argument(help="The season's TOML file.")],
    week: Annotated[str, typer.Option(metavar="YYYY-Www", help="An ISO week, such as 2026-W37.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The week's folder.")],
    salt: Annotated[str, typer.Option(metavar="S", help="Public text that the draw also depends on.")] = "",
    territory: Territory = None,
    as_json: Json = False,
) -> None:
    """Decide who plays whom in a week, and write it to draw.json. No model is called."""
    from umpire.arena.tournament import draw_week

    made = draw_week(manifest, week, salt, out, territory)
    if as_json:
        show_json(made.fields() | {"sha256": made.sha256})
    else:
        _show_draw(made)
        say(f"The draw's SHA-256 is {made.sha256}.\nPublish draw.json, then play it: umpire season run {_typed(out)}")


@app.command()
def run(
    folder: Folder,
    jobs: Annotated[
        int | None, typer.Option("--jobs", "-j", min=1, max=1000, metavar="N", help="How many heats run at once.")
    ] = None,
    cluster: Cluster = None,
    territory: Territory = None,
    as_json: Json = False,
) -> None:
    """Play a week, or go on with it. Exits 1 if it ends with no champion."""
    played = _play(folder, jobs, cluster, territory)
    _show_week(played, as_json)
    raise typer.Exit(int(not played.week.champion))


@app.command()
def verify(folder: Folder, as_json: Json = False) -> None:
    """Derive the draw again, and check the seed and the standings against the logs. Exits 1 if anything differs."""
    from umpire.arena import tournament
    from umpire.arena.week import Tampered

    try:
        played, notes = tournament.verify(folder)
    except Tampered as error:
        if as_json:
            show_json({"ok": False, "problem": str(error)})
        else:
            complain(str(error))
        raise typer.Exit(1) from None
    for note in notes:
        warn(note)
    if as_json:
        show_json(
            {
                "ok": True,
                "problem": None,
                "status": played.week.status,
                "draw_sha256": played.draw.sha256,
                "logs": len(played.logs),
                "notes": notes,
            }
        )
        return
    say(("Verified", "bold green"), f": the draw {played.draw.sha256} follows from the season, the week and the salt.")
    if played.logs:
        seed = "The seed matches its hash." if played.seed else "The seed is secret until the week is over."
        say(f"The standings follow from {count(len(played.logs), 'log')}. {seed}")
    else:
        say("It holds no results.")


@app.command()
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The week's folder. By default a temporary one.")
    ] = None,
    territory: Territory = None,
    as_json: Json = False,
) -> None:
    """Play a small week with scripted players of different speeds. It needs no key."""
    from umpire.arena import tournament
    from umpire.sandbox.backends import Backend

    Backend.named(territory).require()
    folder = out or Path(tempfile.mkdtemp(prefix="umpire-week-"))
    made = tournament.draw_week(
        Path(tournament.__file__).with_name("demo.toml"), f"{date.today():%G-W%V}", "", folder, territory
    )
    if not as_json:
        _show_draw(made)
    _show_week(_play(folder, None, None, territory), as_json)
    say(f"\nCheck it: umpire season verify {_typed(folder)}\nSee it:   umpire site serve", error=as_json)


def _play(folder: Path, jobs: int | None, address: str | None, territory: TerritoryKind | None) -> Played:
    from umpire.arena import tournament
    from umpire.arena.race import race
    from umpire.arena.week import read_week
    from umpire.bench.readiness import check_machine
    from umpire.cli.fleet.race_view import watching

    def play_here(arena: Arena, fixture: Fixture, log: Path, stop: threading.Event) -> None:
        with watching(live=(jobs or 1) == 1, prefix=f"{log.stem} ") as watch:
            race(arena, fixture, log.absolute(), watch, stop)

    played = read_week(folder)
    backend = tournament.backend_of(played, territory)
    if not played.week.pending:
        return tournament.play_week(folder, {}, backend, play_here, 1, _show_attempt)
    arenas = list(tournament.arenas_of(played).values())
    contenders = tournament.contenders_of(played.draw, here.settings(find_project(".")))
    with cancellable(f"To go on: umpire season run {_typed(folder)}"), ExitStack() as stack:
        if not address:
            check_machine(arenas, [contender.entrant for contender in contenders.values()], backend)
            return tournament.play_week(folder, contenders, backend, play_here, jobs or 1, _show_attempt)
        from umpire.arena.remote import Workers
        from umpire.bench.cluster import connect

        workers = Workers(stack.enter_context(connect(address)), arenas, list(contenders.values()), backend)
        return tournament.play_week(folder, contenders, backend, workers.play, jobs or workers.size, _show_attempt)


def _typed(folder: Path) -> str:
    return shlex.quote(str(folder))


def _show_draw(made: Draw) -> None:
    for round in made.rounds:
        say((f"Round {round.number}", "bold"), f", on {round.arena}")
        for heat in round.heats:
            say(f"  {heat.id}  {', '.join(heat.seats)}")
        if round.byes:
            say(f"  bye   {', '.join(round.byes)}")


def _show_attempt(heat: HeatState) -> None:
    seats = ", ".join(
        f"{seat.agent} {seat.outcome} ({seat.points})" for seat in heat.results or heat.attempts[-1].standings
    )
    say(
        (f"{heat.id}: ", "bold"),
        seats,
        "" if heat.is_decided else ". A seat was unavailable, so it is replayed.",
        error=True,
    )


def _show_week(played: Played, as_json: bool) -> None:
    fields = played.fields()
    if as_json:
        show_json(fields)
        return
    numbers = "wins", "losses", "forfeits", "durable", "points"
    rows = [
        (
            row["entrant"],
            *(str(row[name]) for name in numbers),
            f"{row['evaluated']}/{row['seats']}",
            "unknown" if row["unpriced"] else dollars(row["cost_usd"]),
        )
        for row in fields["standings"]
    ]
    say()
    show_table(("Entrant", *map(str.capitalize, numbers), "Evaluated", "Spend"), rows)
    champion = played.week.champion
    say("\n", (f"Champion: {champion}" if champion else "The week is incomplete: forfeits left no champion.", "bold"))
