"""`run --tasks`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

from umpire.cli import here
from umpire.cli.output import show_json, tell, warn
from umpire.cli.runs import run_view
from umpire.cli.runs.priors import priors_here
from umpire.failures.envelope import UNVERIFIED_EXIT
from umpire.failures.kinds import Kind
from umpire.run.history.store import State, Store
from umpire.run.records import Task
from umpire.run.routing import launchable
from umpire.run.tasks.batch import REFUSED, WAITING, Batch, Entry
from umpire.run.tasks.reading import read_tasks
from umpire.settings.loading import Settings
from umpire.system.processes import interrupts
from umpire.system.text import count, dollars, duration, flatten

_USAGE_ERROR = 2
_GOOD = (State.VERIFIED, State.UNVERIFIED, State.ACCEPTED, State.DISCARDED)


def run_tasks(
    file: Path, defaults: Task, settings: Settings, *, jobs: int, max_cost: float | None, as_json: bool, quiet: bool
) -> int:
    """Returns the exit code."""
    listed = read_tasks(file, defaults)
    if defaults.seed is not None:  # or every task would make the same draw
        listed = [replace(item, task=replace(item.task, seed=defaults.seed + at)) for at, item in enumerate(listed)]
    batch = Batch(Store(here.project_or_folder()), Path.cwd(), settings, jobs, max_cost, warn)
    batch.load(listed)
    arms = {arm for names in {item.task.arms for item in listed} for arm in launchable(names, settings)}
    batch.priors = priors_here(arms, settings)
    try:
        with interrupts.raising(), _progress(batch, quiet) as on_change:
            batch.play(on_change)
    except KeyboardInterrupt as interrupt:
        batch.halt, batch.exit_code = str(interrupt) or "Stopped.", Kind.CANCELLED.exit_code
    if as_json:
        tasks = [_fields(entry) for entry in batch.entries]
        show_json({"tasks": tasks, "cost_usd": sum(batch.costs), "stopped": batch.halt or None})
    _summarise(batch, quiet)
    return _exit_code(batch)


@contextmanager
def _progress(batch: Batch, quiet: bool) -> Iterator[Callable[[Entry | None], None]]:
    """A line for each task that ends and, on a terminal, a live table of those at work."""
    console, said_pause = Console(stderr=True), False
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def on_change(entry: Entry | None) -> None:
        nonlocal said_pause
        if entry and not quiet:
            _tell_ending(entry)
        if live.is_started:
            live.update(_table(batch), refresh=True)
        elif batch.pause and not (said_pause or quiet):
            tell(batch.pause)
        said_pause = bool(batch.pause)

    if sys.stderr.isatty() and not quiet:
        live.start()
    try:
        yield on_change
    finally:
        live.stop()


def _table(batch: Batch) -> Table:
    caption = Text(f"{_tally(batch)}. {batch.pause}".strip())
    table = Table(box=None, pad_edge=False, expand=True, caption=caption, caption_justify="left", caption_style="bold")
    for head, ratio in ("Task", 2), ("Time", None), ("Now", 3):
        table.add_column(head, ratio=ratio, no_wrap=True, overflow="ellipsis")
    for entry in batch.entries:
        if started_at := entry.started_at:
            cells = f"{entry.name}  {entry.task.title}", duration(round(time.monotonic() - started_at)), entry.doing
            table.add_row(*(Text(flatten(cell, 200)) for cell in cells))
    return table


def _tell_ending(entry: Entry) -> None:
    record, state = entry.record, entry.state
    detail = entry.refusal or (record.receipt_line if record else "")
    run = f"{record.id}  " if record and not entry.refusal else ""
    tell((f"{state:<12}", run_view.STYLES.get(state, "red")), run, f"{entry.name}  {entry.task.title}")
    if state != State.VERIFIED and detail:
        tell((f"{'':<12}{detail}", "dim"))


def _tally(batch: Batch) -> str:
    states = Counter(str(entry.state) for entry in batch.entries)
    parts = [f"{states[state]} {state}" for state in (*State, REFUSED, WAITING) if states[state]]
    is_estimate = any(entry.record.cost_is_estimate for entry in batch.entries if entry.record)
    spent = f"; {dollars(sum(batch.costs), is_estimate=is_estimate)} spent" if any(batch.costs) else ""
    return f"{count(len(batch.entries), 'task')}: {', '.join(parts)}{spent}"


def _summarise(batch: Batch, quiet: bool) -> None:
    earlier = sum(entry.was_done_before for entry in batch.entries)
    tell((_tally(batch), "bold"), f". {earlier} of them had finished before." if earlier else ".")
    if batch.halt:
        tell(batch.halt)
    for refusal in dict.fromkeys(entry.refusal for entry in batch.entries if entry.refusal and quiet):
        warn(refusal)
    if left := sum(not entry.is_finished for entry in batch.entries):
        tell(f"To go on with the {count(left, 'task')} left, run the command again.")
    if left < len(batch.entries):
        tell("To review the work: umpire runs")


def _fields(entry: Entry) -> dict[str, Any]:
    own = {"name": entry.name, "state": entry.state, "error": entry.refusal or None, "resumed": entry.was_done_before}
    if entry.record and not entry.refusal:
        return run_view.fields(entry.record) | own
    return {"id": None, "task": entry.task.without_secrets().prompt, "verified": None} | own


def _exit_code(batch: Batch) -> int:
    if all(entry.state in _GOOD for entry in batch.entries):
        return 0
    if all(entry.refusal for entry in batch.entries):
        return _USAGE_ERROR
    return batch.exit_code or UNVERIFIED_EXIT
