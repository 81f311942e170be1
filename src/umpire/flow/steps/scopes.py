"""The values that a step's templates see."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from umpire.flow import templates
from umpire.flow.plan import Plan
from umpire.flow.results import Result
from umpire.flow.setup.stage import Stage

_NO_TEAM = "no team is detected here. Define one with `detect` under [teams.NAME], or choose one with --team"


def scope_of(
    plan: Plan, stage: Stage, args: Mapping[str, str], results: Mapping[str, Result], *, is_concealed: bool
) -> dict[str, Any]:
    """With `is_concealed` it holds no secret, if the results hold none."""
    steps = {name: result.for_templates for name, result in results.items()}
    steps |= {old: steps[present] for old, present in plan.renamed.items() if present in steps}
    return {
        "args": stage.secrets.conceal_within(dict(args)) if is_concealed else dict(args),
        "steps": steps,
        "workflow": plan.name,
        "env": templates.Variables(stage.secrets if is_concealed else None),
        "team": stage.team or templates.missing(_NO_TEAM),
        "ecosystem": stage.ecosystem,
    }
