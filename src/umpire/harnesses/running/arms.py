"""An arm: a harness and a model, with the settings that say how to start it."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.setup import setup_for
from umpire.settings.loading import Settings
from umpire.system.errors import UmpireError
from umpire.system.redact import redact
from umpire.system.text import flatten

COMMAND, BUILT_IN, DEFAULT = "command", "umpire", "default"
HARNESSES = (*REGISTRY, BUILT_IN, COMMAND)


@dataclass(frozen=True)
class Arm:
    name: str
    harness: str
    model: str | None = None  # None leaves it to the harness
    command: tuple[str, ...] = ()  # in place of the harness's own program
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict, hash=False, repr=False)
    pass_env: tuple[str, ...] = ()


def arm_named(name: str, settings: Settings) -> Arm:
    harness, colon, model = name.partition(":")
    if harness not in HARNESSES:
        raise _refusal(name, f"Umpire knows no such harness. Start with one of: {', '.join(HARNESSES)}")
    if harness == COMMAND and not model.strip():
        raise _refusal(name, "it names no program. Use `command:NAME`, or a line such as `command:./agent.sh --fast`")
    model = model if colon else DEFAULT
    is_malformed = harness != COMMAND and (model.startswith("-") or model != model.strip())
    if not model or not model.isprintable() or is_malformed:
        raise _refusal(name, f"the colon must be followed by a model's name. Give one, or use `{harness}:{DEFAULT}`")
    if harness == BUILT_IN:
        _check_built_in(name, model, settings)
    name = f"{harness}:{model}"
    table = _table(settings["arms"], harness, model)
    command = table.get("command") or ()
    if harness == COMMAND and not command:
        command = _words(name, model)
    return Arm(
        name=name,
        harness=harness,
        model=None if harness == COMMAND or model == DEFAULT else model,
        command=tuple(command),
        args=tuple(table.get("args", ())),
        env=table["env"],
        pass_env=tuple(table.get("pass_env", ())),
    )


def full_name(name: str) -> str:
    """A harness's name alone stands for its default model."""
    return f"{name}:{DEFAULT}" if name in (*REGISTRY, BUILT_IN) else name


def arms_on_path() -> list[str]:
    return [f"{name}:{DEFAULT}" for name in REGISTRY if shutil.which(setup_for(name, None).program)]


def _table(tables: Mapping[str, dict[str, Any]], harness: str, model: str) -> dict[str, Any]:
    """The arm's settings over its harness's. Their `env` tables are merged variable by variable."""
    general, own = tables.get(harness, {}), tables.get(f"{harness}:{model}", {})
    if harness == COMMAND and not own and model not in HARNESSES:
        own = tables.get(model, {})
    return general | own | {"env": general.get("env", {}) | own.get("env", {})}


def _check_built_in(name: str, model: str, settings: Settings) -> None:
    if model == DEFAULT or model in settings["profiles"] or all(model.partition(":")):
        return
    profiles = ", ".join(settings["profiles"]) or "there is none in your settings"
    raise _refusal(name, f"it names no profile ({profiles}). Use `umpire:PROFILE` or `umpire:PROVIDER:MODEL`")


def _words(name: str, line: str) -> list[str]:
    try:
        return shlex.split(line)
    except ValueError as error:
        raise _refusal(name, f"its command line cannot be read ({str(error).lower()}). Correct its quoting") from None


def _refusal(name: str, reason: str) -> UmpireError:
    return UmpireError(f"`{flatten(redact(name), 80)}` is not an arm: {reason}.")
