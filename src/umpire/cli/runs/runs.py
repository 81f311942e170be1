"""`runs`, and its `show`, `accept`, `discard`, `retry` and `restore`."""

import os
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Arms, Dollars
from umpire.cli.output import Json, complain, say, show_json, show_table, warn
from umpire.cli.runs import run_view
from umpire.cli.runs.run import Quiet, prepare, run_one
from umpire.run.files.versions import Conflict
from umpire.run.files.work import named
from umpire.run.history import review
from umpire.run.history.closing import settle_killed
from umpire.run.history.store import Record, Store
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.project import find_project
from umpire.system.text import ago, flatten

app = typer.Typer(help="List the runs of this project, and accept or discard their work.")

Id = Annotated[str, typer.Argument(metavar="ID", help="A run's id, or its first letters.", show_default=False)]
_LISTED = 50
_CONFLICT = 1


@app.callback(invoke_without_command=True)
def runs(
    context: typer.Context,
    every: Annotated[bool, typer.Option("--all", help=f"List all of them, and not only the latest {_LISTED}.")] = False,
    as_json: Json = False,
) -> None:
    if context.invoked_subcommand:
        if as_json or every:
            raise UmpireError(f"Options go after the id: umpire runs {context.invoked_subcommand} ID --json")
        return
    records = _store().all(warn)
    if as_json:
        show_json({"runs": list(map(run_view.fields, records))})
    elif records:
        _list(records if every else records[:_LISTED], len(records))
    else:
        say('There has been no run here. To start one: umpire run "fix the failing test"')


@app.command()
def show(run: Id, as_json: Json = False) -> None:
    """Show a run's receipt, attempts, diff and transcript."""
    store = _store()
    record = store.load(store.find(run))
    patch, transcript = store.versions(record.id).read_patch(), store.transcript(record.id)
    if as_json:
        show_json(run_view.fields(record) | {"diff": patch, "transcript": transcript})
    else:
        run_view.show(record, patch, transcript)


@app.command()
def accept(run: Id, as_json: Json = False) -> None:
    """Bring a run's work into the current branch. On a conflict it changes nothing, and exits 1."""
    _review(review.accept, run, as_json)


@app.command()
def discard(run: Id, as_json: Json = False) -> None:
    """Remove a run's branch, or undo its changes to your files. On a conflict it changes nothing, and exits 1."""
    _review(review.discard, run, as_json)


@app.command()
def retry(run: Id, arms: Arms = None, max_cost: Dollars = None, as_json: Json = False, quiet: Quiet = False) -> None:
    """Do a run's task again, as a new run on the files as they are now."""
    settings, store = prepare(), Store(here.project_or_folder())
    record = store.load(store.find(run))
    if not record.is_exact:
        raise UmpireError(
            f"The task of run {record.id} held a secret, which was not stored. Give it to `umpire run` again."
        )
    task = record.task
    limit = max_cost or (None if task.has_a_share else task.max_cost)
    task = replace(task, arms=tuple(arms or task.arms), max_cost=limit, has_a_share=False, seed=None)
    cwd = Path(store.project.root, record.folder)
    if not cwd.is_dir():
        raise UmpireError(f"Run {record.id} was started in {cwd}, which has gone. Give its task to `umpire run` again.")
    os.chdir(cwd)
    raise typer.Exit(run_one(task, cwd, settings, as_json=as_json, quiet=quiet))


@app.command()
def restore(
    run: Id,
    files: Annotated[
        list[str] | None, typer.Argument(help="By default, the files whose uncommitted changes the run lost.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Put back your files as they were before a run, byte for byte."""
    store = Store(here.project_or_folder())
    settle_killed(store.project)
    with store.reviewing(run) as record:
        restored = review.restore(store, record, [here.file_in_project(name) for name in files or ()])
    if as_json:
        show_json({"id": record.id, "restored": restored})
    elif restored:
        say(f"Put back: {named(restored)}. What was there is kept in {store.versions(record.id).folder}")
    else:
        say(f"Run {record.id} discarded none of your work. To put back a file that it changed, name that file.")


def _store() -> Store:
    project = here.project_or_folder()
    for warning in settle_killed(project):
        warn(warning)
    return Store(project)


def _review(action: Callable[[Store, Record, Settings, review.Warn], str], run: str, as_json: bool) -> None:
    store, settings = _store(), here.settings(find_project("."))
    with store.reviewing(run) as record:
        try:
            message, conflicts = action(store, record, settings, warn), None
        except Conflict as conflict:
            where = f" in {named(conflict.files)}" if conflict.files else ""
            way_on = f" To merge by hand: git merge {record.work.branch}" if conflict.is_between_commits else ""
            message, conflicts = f"Nothing was changed. There is a conflict{where}: {conflict}.{way_on}", conflict.files
    if as_json:
        show_json(run_view.fields(record) | {"message": message, "conflicts": conflicts})
    if conflicts is not None:
        complain(message)
        raise typer.Exit(_CONFLICT)
    if not as_json:
        say(message)


def _list(records: list[Record], total: int) -> None:
    """On a terminal, the last column has the room that is left."""
    now = time.time()
    heads = "Id", "State", "Started", "Arm", "Cost", "Task", "Why"
    rows = [
        [
            record.id,
            record.state,
            ago(now - record.started_at),
            flatten(record.report.get("arm") or "-", 28),
            run_view.cost(record.report.get("usage", {})),
            flatten(record.title, 36),
        ]
        for record in records
    ]
    taken = sum(max(map(len, column)) + 2 for column in zip(heads, *rows, strict=False))
    room = max(shutil.get_terminal_size().columns - taken, 24) if sys.stdout.isatty() else 200
    show_table(heads, [[*row, flatten(record.receipt_line, room)] for row, record in zip(rows, records, strict=True)])
    more = f"{total - len(records)} older ones are listed with --all. " if total > len(records) else ""
    say((f"\n{more}For one run: umpire runs show ID, then accept, discard or retry.", "dim"))
