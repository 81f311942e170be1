"""`arena list`, `new`, `validate`, `run`, `series`, `replay` and `import`."""

from __future__ import annotations

import re
import shlex
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.fleet.territories import Territory, still_needed
from umpire.cli.options import dollars, seconds
from umpire.cli.output import Json, cancellable, say, show_json, show_table, shown, warn
from umpire.sandbox.kinds import TerritoryKind
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import count

if TYPE_CHECKING:
    from umpire.arena.arena import Arena
    from umpire.arena.race import Contender, Fixture
    from umpire.arena.reducer import Match

app = typer.Typer(no_args_is_help=True, help="Race agents to build a service that survives a restart and a reboot.")

ArenaName = Annotated[str, typer.Argument(help="A shipped name, or a folder.")]
Arms = Annotated[
    list[str],
    typer.Option("--arm", metavar="ARM", help="An arm, as for `bench run`, or `oracle,delay_s=N`. One for each seat."),
]
Deadline = Annotated[float | None, seconds("The deadline, in place of the arena's.")]
Drain = Annotated[float, typer.Option(min=0, max=600, metavar="SECONDS", help="How long the others go on after a win.")]
MaxCost = Annotated[float | None, dollars("The most that each seat may spend.")]


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the shipped arenas."""
    from umpire.arena.arena import find_arena, shipped

    arenas = list(map(find_arena, shipped()))
    if as_json:
        rows = [
            {"name": arena.name, "path": str(arena.folder), "sha256": arena.sha256} | arena.spec.model_dump()
            for arena in arenas
        ]
        show_json({"arenas": rows})
    else:
        cells = [(arena.name, arena.spec.title, str(arena.spec.territories), still_needed(arena)) for arena in arenas]
        show_table(("Arena", "Title", "Seats", "Needs"), cells)


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="Where to make it. Its name is the arena's.")],
    as_json: Json = False,
) -> None:
    """Make an arena: a small example to change."""
    from umpire.arena.arena import TEMPLATE, Arena
    from umpire.bench.scaffold import creating
    from umpire.sandbox import trees

    with creating(folder.absolute(), Arena):
        trees.copy(TEMPLATE, folder)
    if as_json:
        show_json({"name": folder.name, "path": str(folder.absolute())})
    else:
        say(f"Made {shown(folder)}. Write its contract.md, and run: umpire arena validate {shlex.quote(str(folder))}")


@app.command()
def validate(
    arenas: Annotated[list[str] | None, typer.Argument(metavar="[ARENA]...", help="Shipped names or folders.")] = None,
    territory: Territory = None,
    as_json: Json = False,
) -> None:
    """Test arenas: the known solution must win, and no shortcut or idle seat may. Exits 1 if not."""
    from umpire.arena.arena import find_arena, shipped
    from umpire.arena.validate import problems_of
    from umpire.bench.readiness import check_machine
    from umpire.sandbox.backends import Backend

    found, backend = list(map(find_arena, arenas or shipped())), Backend.named(territory)
    check_machine(found, [], backend)
    rows = []
    for arena in found:
        with cancellable():
            problems = problems_of(arena, backend)
        rows.append({"arena": arena.name, "valid": not problems, "problems": problems})
        proved = " ".join(problems) or "doing nothing scores nothing, and the oracle becomes durable"
        if arena.shortcuts and not problems:
            proved += f". Its shortcuts fail: {', '.join(arena.shortcuts)}"
        say(("invalid ", "bold red") if problems else ("valid   ", "green"), f"{arena.name}: {proved}", error=as_json)
    is_valid = all(row["valid"] for row in rows)
    if as_json:
        show_json({"valid": is_valid, "image": backend.image, "arenas": rows})
    raise typer.Exit(int(not is_valid))


@app.command()
def run(
    arena: ArenaName,
    arms: Arms,
    timeout: Deadline = None,
    drain: Drain = 10,
    max_cost: MaxCost = None,
    territory: Territory = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The log to write. It must be new.")] = None,
    as_json: Json = False,
) -> None:
    """Play one match, show the race, and add it to the site. Exits 1 if no seat becomes durable."""
    from umpire.arena import archive, seeds
    from umpire.arena.arena import find_arena
    from umpire.arena.race import race
    from umpire.cli.fleet.race_view import watching
    from umpire.system import home

    ground = find_arena(arena)
    path = out or Path(
        home.state_folder(), "matches", f"{ground.name}-{time.strftime('%Y%m%d-%H%M%S')}-{seeds.new_seed()[:4]}.jsonl"
    )
    if path.exists():
        raise UmpireError(f"{path} exists, and a log is never overwritten. Give another --out.")
    fixture = _fixture(ground, arms, timeout, drain, max_cost, territory)
    with cancellable(f"What was played is in {shown(path)}."), watching() as watch:
        match = race(ground, fixture, path.absolute(), watch)
    archive.add_match(path)
    _show(match, path, as_json)
    say(f"The log is {shown(path)}.", error=True)
    raise typer.Exit(int(match.frozen != "durable"))


@app.command()
def series(
    arena: ArenaName,
    arms: Arms,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The series' folder. Name it again to go on.")],
    rounds: Annotated[
        int | None, typer.Option(min=1, max=1000, metavar="N", help="How many matches. By default, one for each arm.")
    ] = None,
    timeout: Deadline = None,
    drain: Drain = 10,
    max_cost: MaxCost = None,
    territory: Territory = None,
    as_json: Json = False,
) -> None:
    """Play several matches, and move each arm up a seat between them. Exits 1 if no seat ever becomes durable."""
    from umpire.arena import archive
    from umpire.arena.arena import find_arena
    from umpire.arena.race import race
    from umpire.arena.series import image_of, play_series, standings
    from umpire.cli.fleet.race_view import show_standings, watching

    def play(seated: Fixture, log: Path) -> None:
        with watching(prefix=f"{log.stem} ") as watch:
            race(ground, seated, log, watch)
        archive.add_match(log)

    ground = find_arena(arena)
    image = image_of(out) if territory is TerritoryKind.QEMU else None
    fixture = _fixture(ground, arms, timeout, drain, max_cost, territory, image)
    with cancellable("Run the same command again to go on."):
        matches = play_series(ground, fixture, rounds or len(arms), out.absolute(), play)
    table = standings(list(matches.values()))
    if as_json:
        played = [match.fields() | {"log": str(log)} for log, match in matches.items() if match.frozen]
        show_json({"arena": ground.name, "rounds": played, "standings": list(map(asdict, table))})
    else:
        show_standings(table)
    say(f"The logs are in {shown(out)}.", error=True)
    raise typer.Exit(int(not any(row.durable for row in table)))


@app.command()
def replay(
    log: Annotated[Path, typer.Argument(help="A match's log: Umpire's, or Agents of Empires'.")],
    events: Annotated[bool, typer.Option("--events", help="Also list what happened.")] = False,
    as_json: Json = False,
) -> None:
    """Work out a match's result from its log."""
    from umpire.arena.log import read
    from umpire.arena.reducer import step
    from umpire.cli.fleet.race_view import watching

    found = read(log)
    if events:
        match = None
        with watching(live=False) as watch:
            for event in found.events:
                match = step(match, event)
                watch(event, match)
    if not found.match.frozen:
        warn("The log ends before the match was decided, so no seat has an outcome.")
    _show(found.match, log, as_json)


@app.command("import")
def import_(
    paths: Annotated[list[Path], typer.Argument(metavar="PATHS...", help="Matches' logs, or weeks' folders.")],
    as_json: Json = False,
) -> None:
    """Add matches and weeks that were played elsewhere to the site. The files stay as they are."""
    from umpire.arena import archive, log, week

    weeks = [week.read_week(path) for path in paths if (path / week.DRAW).exists()]
    others = [path for path in paths if not (path / week.DRAW).exists()]
    logs = [file for path in others for file in sorted(path.glob("*.jsonl")) or [path]]
    for path in logs:
        log.read(path)
    for played in weeks:
        archive.add_week(played)
    for path in logs:
        archive.add_match(path)
    if as_json:
        show_json({"weeks": len(weeks), "matches": len(logs)})
    else:
        say(f"Added {count(len(weeks), 'week')} and {count(len(logs), 'match')}. `umpire site serve` shows them.")


def _fixture(
    arena: Arena,
    arms: list[str],
    timeout: float | None,
    drain: float,
    max_cost: float | None,
    territory: TerritoryKind | None,
    image: str | None = None,
) -> Fixture:
    """Raises UmpireError if this machine could not play it. `image` takes the place of the one that was built last."""
    from umpire.arena import seeds
    from umpire.arena.race import Fixture
    from umpire.arena.season import Rules
    from umpire.bench.readiness import check_machine
    from umpire.sandbox.backends import Backend

    if len(arms) > arena.spec.territories:
        raise UmpireError(f"{arena.name} has {arena.spec.territories} territories. Give --arm that many times at most.")
    contenders, backend = _contenders(arms), Backend(image=image) if image else Backend.named(territory)
    check_machine([arena], [contender.entrant for contender in contenders], backend)
    rules = Rules.model_construct(deadline_s=timeout, drain_s=drain, max_cost_usd=max_cost)
    return Fixture(contenders, rules, seeds.new_seed(), backend=backend)


def _contenders(arms: list[str]) -> list[Contender]:
    from umpire.arena.race import Contender
    from umpire.sandbox.entries import entrant_named

    settings = here.settings(find_project("."))
    found = []
    seats_taken = Counter[str]()
    for arm in arms:
        slowed = re.fullmatch(r"(oracle),delay_s=([0-9]{1,5}(?:\.[0-9]+)?)", arm)
        entrant = entrant_named(slowed[1] if slowed else arm, settings)
        seats_taken[entrant.label] += 1
        number = seats_taken[entrant.label]
        name = f"{entrant.label}-{number}" if number > 1 else entrant.label
        found.append(Contender(name, entrant, float(slowed[2]) if slowed else 0))
    return found


def _show(match: Match, log: Path, as_json: bool) -> None:
    from umpire.cli.fleet.race_view import show_seats

    if as_json:
        show_json(match.fields() | {"log": str(log.absolute())})
    else:
        show_seats(match.standings, len(match.start.milestones))
