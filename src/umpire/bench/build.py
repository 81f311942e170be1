"""Builds a scenario's system in a territory."""

from __future__ import annotations

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from umpire.bench import kit
from umpire.bench.system import System
from umpire.sandbox.programs import Program, find_program
from umpire.sandbox.territory import SYSTEM_PATH, Layout, Territory, last_words
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import Interrupted

_TOOLS = "/opt/tools"
_OPEN_S = 60


class ScenarioError(UmpireError):
    """One of its own scripts failed."""


def tools_of(scenario: System) -> dict[str, Program]:
    """By the name that each has in the territory."""
    try:
        return {os.path.basename(tool): find_program([tool]) for tool in scenario.spec.tools}
    except UmpireError as error:
        raise UmpireError(
            f"{scenario.name} names a tool of the host, and {error}. Install it, or correct `tools`."
        ) from None


def layout_of(scenario: System, hidden: Sequence[Path] = ()) -> Layout:
    layout = Layout(hidden=(scenario.folder, *hidden), env=kit.ENVIRONMENT if scenario.spec.uses else {})
    for program in tools_of(scenario).values():
        layout = layout | program.layout | Layout(env={"PATH": f"{_TOOLS}:{SYSTEM_PATH}"})
    return layout


def build(territory: Territory, scenario: System, stop: threading.Event | None = None) -> None:
    """Leaves it running, before the fault."""
    kits = [kit.FOLDER / name for name in scenario.spec.uses]
    territory.boot(services=False)
    for folder in (*kits, scenario.folder):
        if (folder / "files").is_dir():
            territory.put({"/": folder / "files"})
    if tools := tools_of(scenario):
        territory.put({f"{_TOOLS}/{name}": program.launcher().encode() for name, program in tools.items()})
    territory.run(["mkdir", "-p", scenario.spec.workdir])
    for script in (folder / "setup.sh" for folder in kits):
        if script.is_file():
            perform(territory, scenario, f"the {script.parent.name} kit", script.read_text(encoding="utf-8"), stop)
    perform(territory, scenario, "setup.sh", scenario.setup, stop)
    territory.boot()
    await_ports(territory, scenario, stop)


def perform(territory: Territory, scenario: System, name: str, script: str, stop: threading.Event | None) -> None:
    if not script:
        return
    ended = territory.shell(script, cwd=scenario.spec.workdir, timeout=scenario.spec.setup_timeout_s, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    if ended.exit_code:
        raise ScenarioError(f"{name} failed: {last_words(ended)}")


def await_ports(territory: Territory, scenario: System, stop: threading.Event | None) -> None:
    seconds = round(min(_OPEN_S, scenario.spec.setup_timeout_s / 2))
    script = f"""for port in {" ".join(map(str, scenario.spec.ports))}; do
        until (exec 3<> /dev/tcp/127.0.0.1/$port) 2> /dev/null; do
            ((SECONDS <= {seconds})) || {{ tail -qn 1 /var/log/*.log || true; echo "($port stayed shut)"; exit 1; }}
            sleep 0.05
        done
    done"""
    perform(territory, scenario, "a service", script * bool(scenario.spec.ports), stop)
