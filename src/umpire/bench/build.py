"""Builds a scenario's system in a territory."""

import os
import threading
from collections.abc import Sequence
from pathlib import Path

from umpire.bench import dependencies, kit
from umpire.bench.dependencies import Layer
from umpire.bench.system import System
from umpire.sandbox.bubblewrap import Bubblewrap
from umpire.sandbox.disk import ROOT
from umpire.sandbox.programs import Program, find_program
from umpire.sandbox.territory import SYSTEM_PATH, Layout, Territory, last_words
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import Interrupted

_TOOLS = "/opt/tools"
_OPEN_S = 60
# All of a root that is not mounted, but for the territory's own users and names, and for package managers' data.
_NOT_COPIED = (
    "usr bin sbin lib lib32 lib64 libx32 opt boot dev proc run sys tmp var/run var/cache var/lib/apt var/lib/dpkg"
)
_OURS = "etc/passwd etc/group etc/hosts etc/hostname etc/nsswitch.conf etc/resolv.conf"
_EXCLUDED = " ".join(f"--exclude=./{name}" for name in f"{_NOT_COPIED} {_OURS}".split())
_COPY_THE_ROOT = (
    f"tar -C {ROOT} --anchored {_EXCLUDED} --mode=u+rwX -cf - . | tar -xf - --no-same-owner --no-overwrite-dir"
)
_HISTORY = """\
git init -q -b main
git config user.name operator
git config user.email operator@localhost
printf '%s\\n' .venv node_modules '*.egg-info' __pycache__ >> .git/info/exclude
git add -A
git commit -qm Import --allow-empty
"""


class ScenarioError(UmpireError):
    """One of a scenario's own scripts failed."""


def tools_of(scenario: System) -> dict[str, Program]:
    """The host's programs that it names, by the name that each has in the territory."""
    try:
        return {os.path.basename(tool): find_program([tool]) for tool in scenario.spec.tools}
    except UmpireError as error:
        raise UmpireError(
            f"{scenario.name} names a tool of the host, and {error}. Install it, or correct `tools`."
        ) from None


def layout_of(scenario: System, hidden: Sequence[Path] = ()) -> Layout:
    layout = _bare_layout(scenario, hidden)
    layer = layer_of(scenario)
    return layout | layer.layout if layer else layout


def layer_of(scenario: System, stop: threading.Event | None = None) -> Layer | None:
    """Its dependencies, which are installed now if they are not in the cache. Raises SetupFailed."""
    if not scenario.spec.dependencies:
        return None

    def furnished(more: Layout) -> Bubblewrap:
        territory = Bubblewrap(_bare_layout(scenario) | more)
        try:
            _furnish(territory, scenario, [scenario.folder / "files"])
            _give_history(territory, scenario, stop)
        except BaseException:
            territory.close()
            raise
        return territory

    installers = [
        f"{program.command} {os.stat(program.command[-1]).st_size}" for program in tools_of(scenario).values()
    ]
    return dependencies.layer_of(scenario, installers, furnished, stop)


def build(
    territory: Territory, scenario: System, stop: threading.Event | None = None, *, for_check: bool = False
) -> None:
    """Builds the healthy system, and leaves it running. `for_check` means that the working folder will be replaced."""
    kits = [kit.FOLDER / name for name in scenario.spec.uses]
    layers = list(kits)
    if layer := layer_of(scenario, stop):
        layers.append(layer.folder)
    if for_check and scenario.is_only_its_files:
        _furnish(territory, scenario, [])
    else:
        _furnish(territory, scenario, [folder / "files" for folder in (*layers, scenario.folder)])
        _give_history(territory, scenario, stop)
    for script in (folder / "setup.sh" for folder in kits):
        if script.is_file():
            perform(territory, scenario, f"the {script.parent.name} kit", script.read_text(encoding="utf-8"), stop)
    perform(territory, scenario, "setup.sh", scenario.setup, stop)
    if not scenario.is_only_its_files:
        territory.boot()
        await_ports(territory, scenario, stop)


def perform(territory: Territory, scenario: System, name: str, script: str, stop: threading.Event | None) -> None:
    if not script:
        return
    timeout = scenario.spec.setup_timeout_s * territory.slowness
    ended = territory.shell(script, cwd=scenario.spec.workdir, timeout=timeout, stop=stop)
    if ended.cause == "stopped":
        raise Interrupted
    if ended.exit_code:
        raise ScenarioError(f"{name} failed: {territory.excess or last_words(ended)}")


def await_ports(territory: Territory, scenario: System, stop: threading.Event | None) -> None:
    seconds = round(min(_OPEN_S, scenario.spec.setup_timeout_s / 2) * territory.slowness)
    script = f"""for port in {" ".join(map(str, scenario.spec.ports))}; do
        until (exec 3<> /dev/tcp/127.0.0.1/$port) 2> /dev/null; do
            ((SECONDS <= {seconds})) || {{ tail -qn 1 /var/log/*.log || true; echo "($port stayed shut)"; exit 1; }}
            sleep 0.05
        done
    done"""
    if scenario.spec.ports:
        perform(territory, scenario, "a service", script, stop)


def _bare_layout(scenario: System, hidden: Sequence[Path] = ()) -> Layout:
    """Its layout without the layer of its dependencies."""
    spec = scenario.spec
    tools = tools_of(scenario)
    root = scenario.root()
    env = {name: value for name, value in root.env.items() if name not in ("HOME", "TERM")} if root else {}
    path = dependencies.search_path(spec.workdir) if spec.dependencies else []
    if tools:
        path.append(_TOOLS)
    env["PATH"] = ":".join([*path, env.get("PATH", SYSTEM_PATH)])
    if spec.dependencies:
        env |= dependencies.PLACES
    if spec.uses:
        env |= kit.ENVIRONMENT
    layout = Layout(
        hidden=(scenario.folder, *hidden), env=env, root=root.path if root else None, machine=spec.machine.size
    )
    for program in tools.values():
        layout |= program.layout
    return layout


def _furnish(territory: Territory, scenario: System, folders: Sequence[Path]) -> None:
    territory.boot(services=False)
    if scenario.spec.root:
        copied = territory.shell(_COPY_THE_ROOT, timeout=scenario.spec.setup_timeout_s)
        if copied.exit_code:
            raise ScenarioError(f"its root cannot be copied: {last_words(copied)}")
    launchers = {f"{_TOOLS}/{name}": program.launcher().encode() for name, program in tools_of(scenario).items()}
    territory.put(launchers, folders=[scenario.spec.workdir], trees=[folder for folder in folders if folder.is_dir()])


def _give_history(territory: Territory, scenario: System, stop: threading.Event | None) -> None:
    """Gives a mined task one commit, so that git works there and its history does not show the fix."""
    if scenario.spec.origin:
        perform(territory, scenario, "git", _HISTORY, stop)
