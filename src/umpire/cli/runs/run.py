"""`run`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Arms, Category, Dollars, Format, OutputFormat, seconds
from umpire.cli.output import Json, say, show_json, tell, warn
from umpire.cli.runs.priors import priors_here
from umpire.flow.journal import recover
from umpire.run.history.closing import settle_killed
from umpire.run.judging import receipt
from umpire.run.records import Report, Task, all_of
from umpire.run.routing import launchable
from umpire.run.supervisor import WARNING, supervise
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.processes import interrupts
from umpire.system.project import find_project
from umpire.system.text import count, decode, dollars, flatten

_MAX_TASK_BYTES = 1024 * 1024
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress.")]


def run(
    task: Annotated[
        str | None, typer.Argument(help="What to do. `-` reads it from standard input.", show_default=False)
    ] = None,
    check: Annotated[
        list[str] | None, typer.Option(metavar="CMD", help="The shell command that verifies the work. May be repeated.")
    ] = None,
    allow_failing: Annotated[
        bool, typer.Option("--allow-failing", help="Let tests go on failing, unless the task names them.")
    ] = False,
    arms: Arms = None,
    category: Category = None,
    worktree: Annotated[bool, typer.Option("--worktree", help="Work in a new worktree, on a branch.")] = False,
    setup: Annotated[
        str | None, typer.Option(metavar="CMD", help="The shell command that prepares a worktree.")
    ] = None,
    tasks: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Do each task of a .toml, .jsonl or .md file in a worktree.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=64, metavar="N", help="How many of --tasks run at once. By default one.")
    ] = None,
    max_attempts: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The most attempts to make. Retries are not counted.")
    ] = None,
    timeout: Annotated[float | None, seconds("The time for a task, such as 90, 15m or 2h.")] = None,
    attempt_timeout: Annotated[float | None, seconds("The time for one attempt, with its retries.")] = None,
    idle_timeout: Annotated[float | None, seconds("End an arm that prints nothing for this long.")] = None,
    max_cost: Dollars = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Make the router's random choice repeatable.")] = None,
    output_format: OutputFormat = Format.TEXT,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Give a task to an arm (a harness and a model), and verify its work. If that fails, try another arm."""
    if (task is None) == (tasks is None):
        raise UmpireError('Give either a task or --tasks FILE. For one task: umpire run "fix the failing test"')
    if not all(command.strip() for command in check or []):
        raise UmpireError('--check is empty. Give it a command, such as --check "pytest -q".')
    if jobs and not tasks:
        raise UmpireError("--jobs is for many tasks. Add --tasks FILE, or leave it out.")
    if setup and not (worktree or tasks):
        raise UmpireError("--setup prepares a worktree. Add --worktree, or leave it out.")
    wanted = Task(
        prompt="" if task is None else _read_task(task),
        check=all_of(check) if check else None,
        arms=tuple(arms or ()),
        category=category,
        worktree=worktree,
        max_attempts=max_attempts,
        timeout_s=timeout,
        attempt_timeout_s=attempt_timeout,
        idle_s=idle_timeout,
        max_cost=None if tasks else max_cost,
        seed=seed,
        setup=setup,
        allow_failing=allow_failing,
    )
    as_json = as_json or output_format is Format.JSON
    if tasks:
        from umpire.cli.runs.tasks import run_tasks  # one task has no need of its parsers

        raise typer.Exit(
            run_tasks(tasks, wanted, prepare(), jobs=jobs or 1, max_cost=max_cost, as_json=as_json, quiet=quiet)
        )
    raise typer.Exit(run_one(wanted, Path.cwd(), prepare(), as_json=as_json, quiet=quiet))


def prepare() -> Settings:
    """Also tidies up after any run or workflow that was killed."""
    settings = here.settings(find_project("."))
    here.mention_waiting(settings, "route", "retry", "run", "arms", "profiles")
    project = here.project_or_folder()
    recover(project, warn)
    for warning in settle_killed(project):
        warn(warning)
    return settings


def run_one(task: Task, cwd: Path, settings: Settings, *, as_json: bool, quiet: bool) -> int:
    """Returns the exit code."""

    def show(line: str) -> None:
        if line.startswith(WARNING):
            warn(line.removeprefix(WARNING))
        elif not quiet:
            tell((line, _style_of(line)))

    with interrupts.raising():
        report = supervise(task, cwd, settings, show, priors=priors_here(launchable(task.arms, settings), settings))
    if as_json:
        show_json(report.fields())
    elif report.envelope.status == "completed" and report.envelope.result:
        say(report.envelope.result.rstrip())
    _summarise(report)
    return report.envelope.exit_code


def _style_of(line: str) -> str:
    if line.startswith("Attempt"):
        return "bold"
    return "dim" if line.startswith("    ") else ""


def _read_task(given: str) -> str:
    if given == "-":
        if sys.stdin.isatty():
            tell("Type the task, then press Ctrl-D.")
        data = sys.stdin.buffer.read(_MAX_TASK_BYTES + 1)
        if len(data) > _MAX_TASK_BYTES:
            raise UmpireError(f"The task is over {_MAX_TASK_BYTES >> 20} MiB. Put the bulk in a file, and name that.")
        given = decode(data)
    if not given.strip() or "\0" in given:
        raise UmpireError('The task is empty or is not text. Say what to do: umpire run "fix the failing test"')
    return given.encode(errors="replace").decode()


def _summarise(report: Report) -> None:
    verdict, detail = _verdict(report)
    tell(verdict, f": {detail.rstrip('.')}." if detail else "")
    ruling = report.judged and report.judged.ruling
    for line in receipt.lines(ruling.receipt, report.reason or "") if ruling else ():
        tell(line)
    if changes := report.work.changes:
        tell(f"Changed {count(len(changes), 'file')}: {flatten(', '.join(changes), 300)}")
    if cost := report.envelope.usage.cost_usd:
        tell(f"Cost: {'about ' if report.envelope.usage.cost_is_estimate else ''}{dollars(cost)}")
    for note in report.notes:
        tell(note)
    if report.verified or not report.work.changes or report.work.branch:
        return
    if report.envelope.status == "completed":
        tell(f"To grade it yourself: umpire runs accept {report.id}, or umpire runs discard {report.id}")
    else:
        tell(f"Those changes are still in your files. To undo them: umpire runs discard {report.id}")


def _verdict(report: Report) -> tuple[tuple[str, str], str]:
    """A word with its style, and why."""
    envelope = report.envelope
    if failure := envelope.failure:
        kind = "" if failure.kind == envelope.status else f" ({failure.kind})"
        return (envelope.status.capitalize() + kind, "bold red"), failure.message
    if envelope.missed:
        if report.verified is False and report.reason:
            return ("Failed", "bold red"), report.reason
        return ("Failed", "bold red"), f"{envelope.arm} gave up"
    if report.verified:
        return ("Verified", "bold green"), f"{envelope.arm} did it: {report.reason}"
    why = report.reason or "there is no --check, and none in the ledger"
    return ("Unverified", "bold yellow"), f"{envelope.arm} finished; {why}"
