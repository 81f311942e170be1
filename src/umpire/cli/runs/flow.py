"""`flow run`, `validate`, `list` and `memory`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Format, OutputFormat
from umpire.cli.output import Json, say, show_json, shown, warn
from umpire.system.errors import UmpireError
from umpire.system.project import Project
from umpire.system.text import count

if TYPE_CHECKING:
    from umpire.flow.plan import Plan
    from umpire.flow.setup.stage import Stage

app = typer.Typer(no_args_is_help=True, help="Run workflows of commands, questions to models and edits.")

Name = Annotated[str, typer.Argument(metavar="FILE_OR_NAME", help="A TOML file, or a name from `flow list`.")]
Team = Annotated[str | None, typer.Option(metavar="NAME", help="The team, in place of the one that is detected.")]
Ecosystem = Annotated[
    str | None, typer.Option(metavar="NAME", help="The ecosystem, in place of the one that holds this folder.")
]


@app.command()
def run(
    workflow: Name,
    words: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its arguments.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and do nothing.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with its last unfinished run here, and skip the finished steps.")
    ] = False,
    team: Team = None,
    ecosystem: Ecosystem = None,
    output_format: OutputFormat = Format.TEXT,
    as_json: Json = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only failures.")] = False,
) -> None:
    """Run a workflow. Naming its file is your consent to run its commands."""
    from umpire.cli.runs import flow_plan, flow_report
    from umpire.flow import journal
    from umpire.flow.engine import Flow
    from umpire.flow.plan import Plan
    from umpire.flow.resuming.invocation import Invocation
    from umpire.flow.resuming.record import Record
    from umpire.flow.resuming.shelf import Shelf
    from umpire.flow.setup.catalog import locate
    from umpire.system.processes import interrupts

    project = here.project_or_folder()
    as_json = as_json or output_format is Format.JSON
    if not dry_run:
        journal.recover(project, warn)
    plan = Plan(locate(workflow))
    invocation = Invocation.of(plan, words or [], team, ecosystem)
    earlier = None
    if resume:
        earlier = Shelf(plan.path, Path.cwd()).to_resume(invocation.args)
        invocation = invocation.after(earlier.invocation, plan)
    stage = _stage(project, plan, invocation.team, invocation.ecosystem)
    args = plan.arguments(invocation.args)
    record = Record(plan, stage, args, earlier.folder if earlier else None)
    if dry_run:
        record.read()
        flow_plan.show_plan(plan, args, stage, record.finished, as_json)
        return
    progress = flow_report.Progress(quiet, stage.secrets)
    flow = Flow(plan, args, stage, progress)
    with interrupts.raising(), record.keeping(invocation, warn) as succeed, progress:
        envelope = flow.run(record)
        if not envelope.exit_code:
            succeed()
    is_resumable = bool(envelope.exit_code) and record.holds_work
    flow_report.show_ending(plan, stage, envelope, flow.results, workflow if is_resumable else None, as_json)
    raise typer.Exit(envelope.exit_code)


@app.command()
def validate(workflow: Name, team: Team = None, as_json: Json = False) -> None:
    """Check a workflow's keys, steps, templates, schemas and arms, without running it."""
    from umpire.flow.plan import Plan
    from umpire.flow.setup.casting import casts
    from umpire.flow.setup.catalog import locate

    plan = Plan(locate(workflow))
    casts(plan, _stage(here.project_or_folder(), plan, team, None), may_be_empty=True)
    if as_json:
        show_json({"workflow": plan.name, "steps": plan.order, "warnings": plan.warnings})
    else:
        say(f"{plan.name} is valid: {count(len(plan.order), 'step')}.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """List the shipped workflows and your own, with their arguments."""
    from umpire.flow.plan import Plan
    from umpire.flow.setup.catalog import known

    rows = []
    for name, path in known().items():
        try:
            workflow = Plan(path).workflow
        except UmpireError as error:
            warn(str(error))
            continue
        args = {key: argument.model_dump() for key, argument in workflow.args.items()}
        rows.append({"name": name, "path": str(path), "description": workflow.description, "args": args})
        if not as_json:
            say((name, "bold"), f": {workflow.description}", (f"\n  {shown(path)}", "dim"))
            for key, argument in workflow.args.items():
                say(f"  {key}={argument.default or '...'}", (f"  {argument.description}", "dim"))
    if as_json:
        show_json({"workflows": rows})


@app.command()
def memory(ecosystem: Ecosystem = None, as_json: Json = False) -> None:
    """Show what `store` steps have kept for this folder's ecosystem."""
    from umpire.cli.runs import flow_report
    from umpire.flow.memory.store import Memory

    stage = _stage(here.project_or_folder(), None, None, ecosystem)
    name = str(stage.ecosystem)
    contents = stage.secrets.redact_within(Memory(stage.memory_file, name).read())
    if as_json:
        show_json({"ecosystem": name, "path": str(stage.memory_file)} | contents)
    else:
        flow_report.show_memory(name, stage.memory_file, contents)


def _stage(project: Project, plan: Plan | None, team: str | None, ecosystem: str | None) -> Stage:
    """llm-mux's settings are mentioned only where they could matter."""
    from umpire.flow.setup.stage import set_stage
    from umpire.settings import llm_mux
    from umpire.settings.flow import TABLES

    settings = here.settings(project)
    here.mention_waiting(settings, "route", "retry", "run", "arms", "profiles", "flow", *TABLES)
    stage = set_stage(project, Path.cwd(), settings, plan.workflow if plan else None, team=team, ecosystem=ecosystem)
    for warning in plan.warnings if plan else ():
        warn(warning)
    if not plan or plan.uses_settings():
        for problem in stage.brought.problems:
            warn(problem)
        if waiting := ", ".join(stage.brought.waiting):
            warn(f"{shown(llm_mux.project_file(project))} sets {waiting}, and waits for `umpire trust`.")
    return stage
