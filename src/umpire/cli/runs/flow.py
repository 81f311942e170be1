"""`flow run`, `validate` and `list`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.options import Format, OutputFormat
from umpire.cli.output import Json, say, show_json, shown, tell, warn
from umpire.system.errors import UmpireError
from umpire.system.project import Project, find_project
from umpire.system.redact import redact
from umpire.system.text import count

app = typer.Typer(no_args_is_help=True, help="Run workflows of commands, queries and edits.")

Name = Annotated[str, typer.Argument(metavar="FILE_OR_NAME", help="A TOML file, or a name from `flow list`.")]


@app.command()
def run(
    workflow: Name,
    words: Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its arguments.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan, and do nothing.")] = False,
    output_format: OutputFormat = Format.TEXT,
    as_json: Json = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Show only failures.")] = False,
) -> None:
    """Run a workflow. Naming its file is your consent to run its commands."""
    from umpire.cli.runs import flow_report
    from umpire.flow import engine, journal
    from umpire.flow.plan import Plan, locate
    from umpire.system.processes import interrupts

    project, as_json = find_project(".") or Project("."), as_json or output_format is Format.JSON
    if not dry_run:
        journal.recover(project, warn)
    plan, settings = Plan(locate(workflow)), here.settings(project)
    here.mention_waiting(settings, "route", "retry", "run", "arms", "roles", "profiles", "flow")
    args = plan.arguments(words or [])
    if dry_run:
        flow_report.show_plan(plan, args, settings, as_json)
        return
    flow = engine.Flow(plan, args, project, Path.cwd(), settings)
    with interrupts.raising(), flow_report.Progress(quiet) as progress:
        envelope = flow.run(progress)
    if as_json:
        fields = envelope.fields() | {
            "arm": None,
            "result": envelope.fields()["result"] and redact(envelope.result or ""),
        }
        steps = [{"name": name} | result.fields() for name, result in flow.results.items()]
        show_json(fields | {"workflow": plan.name, "steps": steps})
    elif envelope.result:
        say(redact(envelope.result))
    if left := [name for name, result in flow.results.items() if result.status == "not_run"]:
        tell(f"Not run: {', '.join(left)}")
    raise typer.Exit(envelope.exit_code)


@app.command()
def validate(workflow: Name, as_json: Json = False) -> None:
    """Check a workflow's keys, steps, templates and arms, without running it."""
    from umpire.flow.engine import casts
    from umpire.flow.plan import Plan, locate

    plan = Plan(locate(workflow))
    casts(plan, here.settings(find_project(".")), may_be_empty=True)
    if as_json:
        show_json({"workflow": plan.name, "steps": plan.order})
    else:
        say(f"{plan.name} is valid: {count(len(plan.order), 'step')}.")


@app.command("list")
def list_(as_json: Json = False) -> None:
    """Show the workflows that have names, with their arguments."""
    from umpire.flow.plan import Plan, known

    rows = []
    for name, path in known().items():
        try:
            workflow = Plan(path).workflow
        except UmpireError as error:
            warn(str(error))
            continue
        args = {key: each.model_dump() for key, each in workflow.args.items()}
        rows.append({"name": name, "path": str(path), "description": workflow.description, "args": args})
        if not as_json:
            say((name, "bold"), f": {workflow.description}", (f"\n  {shown(path)}", "dim"))
            for key, each in workflow.args.items():
                say(f"  {key}={each.default or '...'}", (f"  {each.description}", "dim"))
    if as_json:
        show_json({"workflows": rows})
