"""Starts or resumes a matrix, and says how it went."""

from __future__ import annotations

import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from umpire.bench import readiness, variants
from umpire.bench.matrix import Limits, Matrix, Slot
from umpire.bench.pools import LocalPool, Pool, run_matrix
from umpire.cli import here
from umpire.cli.fleet.territories import scenarios_for
from umpire.cli.output import say, show_json, show_table, shown, warn
from umpire.evidence.importing import import_paths
from umpire.evidence.trial import Trial
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Kind
from umpire.failures.retry import RetryPolicy
from umpire.sandbox.backends import Backend
from umpire.sandbox.entries import entrant_named
from umpire.sandbox.kinds import TerritoryKind
from umpire.settings.loading import Settings
from umpire.system.processes import interrupts
from umpire.system.project import find_project
from umpire.system.text import count, dollars, duration, flatten

_STYLES = {"passed": "green", "failed": "red", "unavailable": "yellow"}


@dataclass(frozen=True)
class Wish:
    scenarios: list[str]
    arms: list[str]
    defaults: dict[str, str]
    attempts: int
    limits: Limits
    out: Path | None
    until_sure: bool
    territory: TerritoryKind | None
    seed: str | None


def run(wish: Wish | Path, jobs: int | None, retries: int, address: str | None, as_json: bool) -> int:
    """A path is a matrix to resume."""
    settings = here.settings(find_project("."))
    here.mention_waiting(settings, "retry", "arms", "profiles", "agent")
    retry = replace(RetryPolicy.from_settings(settings), times=retries)
    matrix = None
    code = 0
    try:
        with interrupts.raising(), ExitStack() as stack:
            client = None
            if address:
                from umpire.bench import cluster

                client = stack.enter_context(cluster.connect(address))
            opened = _resumed(wish, not address) if isinstance(wish, Path) else _created(wish, settings, not address)
            stack.enter_context(opened.held())
            matrix = opened
            stack.callback(_import, matrix)
            pool: Pool = cluster.ClusterPool(client, matrix, jobs) if client else LocalPool(matrix, jobs)
            say(f"{count(len(matrix.open_slots()), 'trial')} to run, in {shown(matrix.folder)}", error=True)
            with _progress(matrix) as on_trial:
                run_matrix(matrix, pool, retry, on_trial)
    except KeyboardInterrupt:
        code = Kind.CANCELLED.exit_code
    if matrix:
        with suppress(OSError):  # after a hang-up there is nobody to tell
            _report(matrix, as_json)
    return code


def _created(wish: Wish, settings: Settings, is_local: bool) -> Matrix:
    backend, seed = Backend.named(wish.territory), variants.checked_seed(wish.seed or variants.new_seed())
    scenarios = scenarios_for(wish.scenarios, backend)
    entrants = [entrant_named(name, settings, wish.defaults) for name in dict.fromkeys(wish.arms)]
    readiness.check_plan(scenarios, entrants, wish.limits)
    if is_local:
        readiness.check_machine(scenarios, entrants, backend)
    return Matrix.create(
        wish.out,
        scenarios,
        entrants,
        wish.attempts,
        wish.limits,
        until_sure=wish.until_sure,
        backend=backend,
        seed=seed,
    )


def _resumed(folder: Path, is_local: bool) -> Matrix:
    matrix = Matrix.open(folder)
    if is_local:
        plan = matrix.plan
        readiness.check_machine(list(map(matrix.snapshot.scenario, plan.scenarios)), plan.entrants, plan.backend)
    return matrix


def _import(matrix: Matrix) -> None:
    with interrupts.deferred():
        for imported in import_paths([matrix.folder]):
            for warning in imported.warnings:
                warn(warning)


@contextmanager
def _progress(matrix: Matrix) -> Iterator[Callable[[Slot, Trial], None]]:
    """A line for each trial, and on a terminal a bar beneath them."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    total, done = len(matrix.open_slots()), set[str]()
    columns = SpinnerColumn(), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(file=sys.stderr)
    with Progress(*columns, console=console, transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("", total=total)

        def on_trial(slot: Slot, trial: Trial) -> None:
            done.add(slot.run_id)
            bar.update(task, completed=len(done))
            why = f": {trial.category}: {flatten(trial.message, 200)}" if trial.category else ""
            what = f"{slot.scenario}, {slot.entrant.label}, attempt {slot.attempt}{why}"
            with suppress(OSError):
                bar.stop()
                say(f"[{len(done)}/{total}] ", (f"{trial.status:<12}", _STYLES[trial.status]), what, error=True)
                bar.start()

        yield on_trial


def _report(matrix: Matrix, as_json: bool) -> None:
    slots = matrix.plan.slots()
    groups: dict[tuple[str, str], list[Slot]] = {}
    for slot in slots:
        groups.setdefault((slot.scenario, slot.entrant.label), []).append(slot)
    cells = [{"scenario": name, "arm": arm} | _figures(matrix, group) for (name, arm), group in groups.items()]
    whole, beaten = _figures(matrix, slots), sorted(matrix.beaten())
    if as_json:
        trials = [
            trial.model_dump(mode="json", exclude={"transcript", "diff"}) | {"id": trial.id}
            for trial in _results(matrix, slots)
        ]
        show_json(
            {
                "id": matrix.plan.id,
                "folder": str(matrix.folder),
                "seed": matrix.plan.seed or None,
                **whole,
                "beaten": beaten,
                "cells": cells,
                "trials": trials,
            }
        )
    else:
        if len(matrix.plan.scenarios) > 1:
            for entrant in matrix.plan.entrants:
                own = [slot for slot in slots if slot.entrant == entrant]
                cells.append({"scenario": "all", "arm": entrant.label} | _figures(matrix, own))
        show_table(("Scenario", "Arm", "Passed", "Unavailable", "Time", "Cost", "Failures"), list(map(_row, cells)))
    if lost := whole["tries_with_lost_spend"]:
        warn(f"The cost is not fully known: a worker or a process died during {count(lost, 'trial')}.")
    if not as_json and any(trial.seed for slot in slots for trial in matrix.tries(slot)):
        say(f"To give other arms the same variants, add: --seed {matrix.plan.seed}", error=True)
    if beaten:
        say(f"Clearly beaten, and given no more trials: {', '.join(beaten)}", error=True)
    if matrix.open_slots():
        left = f"{whole['unavailable']} unavailable and {whole['not_run']} not run"
        say(f"{left}. Go on with: umpire bench run --resume {shlex.quote(str(matrix.folder))}", error=True)
    elif not as_json:
        report = shlex.join(["umpire", "bench", "report", str(matrix.folder)])
        if sum(not entrant.is_control for entrant in matrix.plan.entrants) > 1:
            say(f"To see which arm is best: {report}", error=True)
        say("To see all your trials: umpire evidence summary, or umpire site serve", error=True)


def _results(matrix: Matrix, slots: list[Slot]) -> list[Trial]:
    return [result for result in map(matrix.result, slots) if result]


def _figures(matrix: Matrix, slots: list[Slot]) -> dict[str, Any]:
    """Each slot counts once, by its result. The cost also includes the trials that were retried."""
    results = _results(matrix, slots)
    evaluated = [trial for trial in results if trial.status != "unavailable"]
    tries = [trial for slot in slots for trial in matrix.tries(slot)]
    usages = (
        Usage(trial.input_tokens, trial.output_tokens, trial.cache_read_tokens, trial.cost_usd) for trial in tries
    )
    spent = sum(usages, Usage())
    is_unmetered = any(trial.cost_usd is None and trial.provider for trial in evaluated)
    lost = sum(bool(trial.is_spend_lost) for trial in tries)
    times = [trial.duration_s for trial in evaluated if trial.duration_s is not None]
    return {
        "evaluated": len(evaluated),
        "passed": sum(trial.status == "passed" for trial in evaluated),
        "unavailable": len(results) - len(evaluated),
        "not_run": len(slots) - len(results),
        "median_s": median(times) if times else None,
        "cost_usd": None if is_unmetered or lost else spent.cost_usd,
        "known_cost_usd": spent.cost_usd,
        "tries_with_lost_spend": lost,
        "categories": sorted({trial.category for trial in results if trial.category}),
    }


def _row(cell: dict[str, Any]) -> list[str]:
    time = "-" if cell["median_s"] is None else duration(cell["median_s"])
    is_a_floor = cell["tries_with_lost_spend"] and cell["known_cost_usd"]
    cost = f"at least {dollars(cell['known_cost_usd'])}" if is_a_floor else dollars(cell["cost_usd"])
    passed = f"{cell['passed']}/{cell['evaluated']}"
    return [cell["scenario"], cell["arm"], passed, str(cell["unavailable"]), time, cost, ", ".join(cell["categories"])]
