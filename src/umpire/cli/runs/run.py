"""`run`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Dollars, Format, OutputFormat, seconds
from umpire.cli.output import Json, say, show_json, tell, warn
from umpire.system.errors import UmpireError
from umpire.system.project import Project, find_project
from umpire.system.text import count, decode, dollars, flatten

if TYPE_CHECKING:
    from umpire.run.records import Report

_MAX_TASK_BYTES = 1024 * 1024


def run(
    task: Annotated[str, typer.Argument(help="What to do. `-` reads it from standard input.", show_default=False)],
    check: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="The shell command that verifies the work. May be repeated.")
    ] = None,
    arms: Annotated[
        list[str] | None, typer.Option("--arm", metavar="ARM", help="Pick only among these. May be repeated.")
    ] = None,
    category: Annotated[str | None, typer.Option(help="The kind of task, in a word of your own.")] = None,
    worktree: Annotated[bool, typer.Option("--worktree", help="Leave your files alone, and make a branch.")] = False,
    max_attempts: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="How many turns arms may take. Retries are not counted.")
    ] = None,
    timeout: Annotated[float | None, seconds("The time for the whole run, such as 90, 15m or 2h.")] = None,
    attempt_timeout: Annotated[float | None, seconds("The time for one attempt, with its retries.")] = None,
    idle_timeout: Annotated[float | None, seconds("How long an arm may print nothing.")] = None,
    max_cost: Dollars = None,
    seed: Annotated[int | None, typer.Option(help="Make the router's draws repeatable.")] = None,
    output_format: OutputFormat = Format.TEXT,
    as_json: Json = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")] = False,
) -> None:
    """Give a task to the best arm, verify its work, learn from it, and fail over."""
    from umpire.flow.journal import recover
    from umpire.run.records import Task
    from umpire.run.supervisor import supervise
    from umpire.system.processes import interrupts

    settings = here.settings(find_project("."))
    here.mention_waiting(settings, "route", "retry", "run", "arms", "profiles")
    if not all(each.strip() for each in check or []):
        raise UmpireError('--check is empty. Give it a command, such as --check "pytest -q".')
    wanted = Task(
        prompt=_read_task(task),
        check=(check and (check[0] if len(check) == 1 else " && ".join(f"({each})" for each in check))) or None,
        arms=tuple(arms or ()),
        category=category,
        worktree=worktree,
        max_attempts=max_attempts,
        timeout_s=timeout,
        attempt_timeout_s=attempt_timeout,
        idle_s=idle_timeout,
        max_cost=max_cost,
        seed=seed,
    )
    recover(find_project(".") or Project("."), warn)
    with interrupts.raising():
        report = supervise(wanted, Path.cwd(), settings, (lambda line: None) if quiet else _progress)
    if as_json or output_format is Format.JSON:
        show_json(report.fields())
    elif report.envelope.status == "completed" and report.envelope.result:
        say(report.envelope.result.rstrip())
    _summarise(report)
    raise typer.Exit(report.envelope.exit_code)


def _read_task(given: str) -> str:
    if given == "-":
        if sys.stdin.isatty():
            tell("Type the task, then press Ctrl-D.")
        if len(data := sys.stdin.buffer.read(_MAX_TASK_BYTES + 1)) > _MAX_TASK_BYTES:
            raise UmpireError(f"The task is over {_MAX_TASK_BYTES >> 20} MiB. Put the bulk in a file, and name that.")
        given = decode(data)
    if not given.strip() or "\0" in given:
        raise UmpireError('The task is empty or is not text. Say what to do: umpire run "fix the failing test"')
    return given.encode(errors="replace").decode()


def _progress(line: str) -> None:
    tell((line, "dim" if line.startswith("    ") else "bold" if line.startswith("Attempt") else ""))


def _summarise(report: Report) -> None:
    envelope, check = report.envelope, report.check
    if failure := envelope.failure:
        why = f" ({failure.kind})" * (failure.kind != envelope.status)
        verdict, detail = (envelope.status.capitalize() + why, "bold red"), failure.message
    elif envelope.missed:
        verdict = "Not verified", "bold red"
        detail = f"the check {check.describe()}" if check and not check.passed else f"{envelope.arm} gave up"
    elif report.verified:
        verdict, detail = ("Verified", "bold green"), f"{envelope.arm} did it"
    else:
        why = "the check passed before, and no file changed" if check else "there is no --check, and none in the ledger"
        verdict, detail = ("Unverified", "bold yellow"), f"{envelope.arm} finished, but {why}. Nothing was learned"
    tell(verdict, f": {detail.rstrip('.')}." if detail else "")
    if report.changes:
        tell(f"Changed {count(len(report.changes), 'file')}: {flatten(', '.join(report.changes), 300)}")
    if cost := envelope.usage.cost_usd:
        tell(f"Cost: {dollars(cost)}")
    for line in report.advice:
        tell(line)
