"""Who plays each step's role."""

from __future__ import annotations

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from umpire.flow.plan import Plan
from umpire.flow.setup.backends import Player, player_for
from umpire.flow.setup.stage import Stage
from umpire.flow.workflow import Role, Step, Workflow
from umpire.harnesses.running.arms import COMMAND, HARNESSES, arm_named
from umpire.run.routing import NoArms, launchable
from umpire.system.errors import UmpireError

_LLM_MUX_NAMES = {"claude": "claude-code"}


@dataclass(frozen=True)
class Cast:
    players: dict[str, Player]  # by the names of their arms
    execution: str
    min_success: int


def casts(plan: Plan, stage: Stage, *, may_be_empty: bool = False) -> dict[str, Cast]:
    """By step. With `may_be_empty`, a machine that has no arms is no error."""
    found = {}
    for at, step in enumerate(plan.workflow.steps):
        try:
            if step.type in ("query", "run"):
                found[step.name] = _cast(step, plan.workflow, stage)
        except UmpireError as error:
            if not (may_be_empty and isinstance(error, NoArms)):
                raise plan.manifest.error([(("steps", at, "role"), str(error))]) from None
    return found


def _cast(step: Step, workflow: Workflow, stage: Stage) -> Cast:
    role = Role.model_validate(_role(step.role, workflow, stage))
    players = _players(step, role, stage)
    execution = "parallel" if step.parallel and step.type == "query" else role.execution
    if execution == "first" and any(player.is_backend for player in players):
        execution = "fallback"  # llm-mux's `first` is the first that answers
    cast = Cast({player.arm.name: player for player in players}, execution, step.min_success or role.min_success)
    if execution == "parallel" and cast.min_success > len(cast.players):
        raise UmpireError(f"{cast.min_success} arms must answer, and the role `{step.role}` has {len(cast.players)}.")
    return cast


def _role(name: str, workflow: Workflow, stage: Stage) -> dict[str, Any]:
    """A role that nothing defines is routed among the usual arms."""
    settings = stage.settings
    defined: dict[str, Any] | None = settings["roles"].get(name)
    override = stage.team.override(name) if stage.team else None
    if override is not None:
        names_its_own = override.keys() & {"arms", "backends"}
        cleared: dict[str, Any] = {"arms": [], "backends": []} if names_its_own else {}
        if "execution" in override:
            cleared["min_success"] = 1
        return (defined or {}) | cleared | override
    if name not in workflow.roles and name in settings.waiting.get("roles", {}):
        raise _waits("role", name, "umpire.toml")
    if defined is not None:
        return defined
    if not settings["route.arms"]:  # so the prompt would go to whatever harness is installed
        if file := stage.file_that_waits("roles", name):
            raise _waits("role", name, file)
        if stage.brought.problems:
            raise UmpireError(f"there is no role `{name}`, unless llm-mux's settings have it. Correct them first.")
    unused = workflow.roles.keys() - {step.role for step in workflow.steps}
    if close := get_close_matches(name, sorted(unused), 1):
        raise UmpireError(f"there is no role `{name}`. Did you mean `{close[0]}`?")
    return {"execution": "routed"}


def _players(step: Step, role: Role, stage: Stage) -> list[Player]:
    """A `run` step must edit files, so there a backend with a harness's name is that harness."""
    backends = stage.settings["backends"]
    if not role.arms and not role.backends:
        return [Player(arm.name, arm) for arm in launchable([], stage.settings).values()]
    players = [_arm_as_player(arm, stage) for arm in role.arms]
    for backend in role.backends:
        is_a_harness = step.type == "run" and _LLM_MUX_NAMES.get(backend, backend) in HARNESSES
        if backend not in backends or is_a_harness:
            players.append(_arm_as_player(backend, stage))
        elif backends[backend].get("enabled", True):
            players.append(player_for(backend, backends[backend]))
    if not players:
        raise UmpireError(f"every backend of the role `{step.role}` has `enabled = false`. Enable one.")
    return players


def _arm_as_player(name: str, stage: Stage) -> Player:
    full_name = _LLM_MUX_NAMES.get(name, name)
    if ":" not in full_name and full_name not in HARNESSES:
        if name in stage.settings["arms"]:
            return Player(name, arm_named(f"{COMMAND}:{name}", stage.settings))
        if file := stage.file_that_waits("backends", name):
            raise _waits("backend", name, file)
        raise UmpireError(
            f"`{name}` is not an arm or a backend. Define it under [backends.{name}] and list it in `backends`, "
            f"or start with one of: {', '.join(HARNESSES)}."
        )
    arm = arm_named(full_name, stage.settings)
    return Player(arm.name, arm)


def _waits(noun: str, name: str, file: str) -> UmpireError:
    return UmpireError(f"The {noun} `{name}` in {file} waits for trust. Read it, then run `umpire trust`.")
