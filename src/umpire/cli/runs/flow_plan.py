"""What `flow run --dry-run` prints."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from umpire.cli.output import say, show_json
from umpire.flow import templates
from umpire.flow.plan import Plan
from umpire.flow.results import Result
from umpire.flow.setup.casting import Cast, casts
from umpire.flow.setup.stage import Stage
from umpire.flow.steps.scopes import scope_of
from umpire.flow.workflow import Step
from umpire.system.errors import UmpireError


def show_plan(plan: Plan, args: dict[str, str], stage: Stage, finished: Collection[str], as_json: bool) -> None:
    results = {name: Result(output=f"<output of {name}>") for name in plan.steps}
    scope = scope_of(plan, stage, args, results, is_concealed=True) | {"item": "<item>"}
    players, rows = casts(plan, stage, may_be_empty=True), []
    for name in plan.order:
        step = plan.steps[name]
        row = {"after": sorted(plan.needs[name]), "resumed": name in finished}
        details = stage.secrets.redact_within(row | _details(step, players.get(name), stage, scope))
        rows.append({"name": name, "type": step.type} | {key: value for key, value in details.items() if value})
    if as_json:
        show_json({"workflow": plan.name, "dry_run": True, **stage.names(), "steps": rows})
        return
    for noun, chosen in stage.names().items():
        if chosen:
            say((f"{noun}: {chosen}", "dim"))
    for row in rows:
        note = ", finished earlier" if row.pop("resumed", False) else ""
        say((str(row.pop("name")), "bold"), f" ({row.pop('type')}{note})")
        for key, value in row.items():
            text = ", ".join(value) if isinstance(value, list) else str(value)
            say((f"  {key:<10}", "dim"), text.replace("\n", "\n" + " " * 12))


def _details(step: Step, cast: Cast | None, stage: Stage, scope: templates.Scope) -> dict[str, Any]:
    details: dict[str, Any] = {"if": step.condition, "for_each": step.for_each}
    if cast:
        details |= {"role": step.role, "execution": cast.execution, "arms": list(cast.players)}
    for key, text in {"run": step.run, "prompt": step.prompt, "source": step.source, "verify": step.verify}.items():
        details[key] = _rendered(text or "", scope, is_prose=key == "prompt").strip()
    if step.type in ("apply", "run") and step.verify is None and stage.team:
        details["verify"] = stage.team.get("verify")
    if step.type == "store":
        details["memory"] = str(stage.memory_file)
    if step.type == "input":
        details["options"] = step.options
    return details


def _rendered(template: str, scope: templates.Scope, *, is_prose: bool) -> str:
    """One that needs a real output stands for itself."""
    with suppress(UmpireError):
        return templates.render(template, scope) if is_prose else templates.render_command(template, scope)[1]
    return template
