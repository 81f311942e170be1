"""`init`, `uninstall` and `doctor`."""

from __future__ import annotations

from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from umpire.cli import here
from umpire.cli.findings import MARKS, report
from umpire.cli.options import completing
from umpire.cli.output import Json, complain, say, shown
from umpire.harnesses import REGISTRY
from umpire.resident.folder import Folder
from umpire.system.errors import UmpireError
from umpire.system.findings import WARNING, Finding
from umpire.system.project import find_project

if TYPE_CHECKING:
    from umpire.harnesses.installing.setup import Setup

T = TypeVar("T")
Harnesses = Annotated[
    list[str] | None,
    typer.Option(
        "--harness",
        metavar="NAME",
        help=f"One of: {', '.join(REGISTRY)}. May be repeated.",
        autocompletion=completing(REGISTRY),
    ),
]
User = Annotated[bool, typer.Option("--user", help="For all your projects, and not only this one.")]


def init(
    harness: Harnesses = None,
    warn: Annotated[bool, typer.Option("--warn", help="Block nothing; record what would have been blocked.")] = False,
    user: User = False,
    trust: Annotated[bool, typer.Option("--trust", help="Also tell each harness to trust the hooks.")] = False,
    print_only: Annotated[bool, typer.Option("--print", help="Print the hooks, and change nothing.")] = False,
) -> None:
    """Install the guard's hooks, for each harness in use or those named."""
    from umpire.resident.launcher import install_launcher
    from umpire.settings.editor import write_setting

    project = None if user else here.project_or_folder()
    root = Path(project.root) if project else None
    setups = [setup for setup in _setups(harness, root) if harness or setup.is_in_use()]
    if not setups:
        names = ", ".join(REGISTRY)
        raise UmpireError(f"No harness was found here. Name yours with `umpire init --harness NAME`: {names}.")
    if print_only:
        texts = {path: text for setup in setups for path, text in setup.texts().items()}
        if len(texts) > 1:
            texts = {path: f"==> {shown(path)} <==\n{text}" for path, text in texts.items()}
        print("\n".join(texts.values()), end="")
        return
    if project and not project.in_git and root == Path.home().resolve():
        raise UmpireError("This is your home folder. Run `umpire init` in a project, or `umpire init --user` for all.")
    here.settings(project)
    install_launcher()
    if results := _for_each(setups, lambda setup: _install(setup, trust)):
        if warn:
            say(MARKS["ok"], f"Warn mode set in {shown(write_setting(project, 'guard.mode', 'warn'))}")
        if project:
            say(MARKS["ok"], f"Ledger in {shown(project.make_state_folder())}, which git ignores")
        if here.settings(project)["guard.mode"] == "warn":
            say("Nothing is blocked until `umpire config set mode block`. `umpire stats` shows what would have been.")
        for step in chain.from_iterable(results):
            say(MARKS["warning"], step)
        say("Start a new conversation with your agent. `umpire doctor` tests the hooks.")
    raise typer.Exit(0 if len(results) == len(setups) else 2)


def uninstall(harness: Harnesses = None, user: User = False) -> None:
    """Remove the guard's hooks, and the trust that `init --trust` recorded. The ledger stays."""
    root = None if user else Path(here.project_or_folder().root)
    setups = _setups(harness, root)
    results = _for_each(setups, _uninstall)
    if Folder().stop():
        say(MARKS["ok"], "Resident process ended. Hooks that you have elsewhere will start it again.")
    if len(results) < len(setups):
        raise typer.Exit(2)
    if not any(results):
        say(f"No hooks of Umpire's were in {'your own' if user else 'the project'} settings.")
    elif root and (root / ".umpire").is_dir():
        say(f"The ledger is still in {shown(root / '.umpire')}. Delete that folder to forget what was tried.")


def doctor(as_json: Json = False) -> None:
    """Test the installed hooks, the settings and the ledger. Exits 1 on a problem."""
    from umpire.harnesses.installing.diagnosis import examine
    from umpire.run.history.closing import settle_killed

    project = find_project(".")
    losses = [Finding("Runs", WARNING, warning) for warning in settle_killed(project)] if project else []
    report(chain(examine(project), losses), as_json)


def _setups(names: list[str] | None, root: Path | None) -> list[Setup]:
    from umpire.harnesses.installing.setup import setup_for

    return [setup_for(name, root) for name in dict.fromkeys(names or REGISTRY)]


def _for_each(setups: list[Setup], action: Callable[[Setup], T]) -> list[T]:
    """The results for those that could be done. Trouble with one harness's files does not hold up the others."""
    results = []
    for setup in setups:
        try:
            results.append(action(setup))
        except UmpireError as error:
            complain(f"{setup.title}: {error}")
    return results


def _install(setup: Setup, trust: bool) -> list[str]:
    """Returns the steps that the user must still take."""
    say(MARKS["ok"], f"{setup.title}: hooks {'added to' if setup.install() else 'already in'} {_files(setup)}")
    try:
        if trust and setup.trust():
            say(MARKS["ok"], f"{setup.title}: trust recorded in {shown(setup.trust_file)}")
        untrusted = [] if setup.is_trusted() else [f"{setup.title} {setup.trust_advice()}"]
        return untrusted + [f"{setup.title}: {problem}" for problem in setup.problems()]
    except UmpireError as error:
        if trust:
            raise
        return [f"{setup.title}: {error}"]


def _uninstall(setup: Setup) -> bool:
    files = _files(setup)
    if removed := setup.uninstall():
        say(MARKS["ok"], f"{setup.title}: hooks removed from {files}")
    if setup.root and type(setup)(None).is_installed():
        say(MARKS["warning"], f"{setup.title} has them in your own settings: `umpire uninstall --user` removes those.")
    return removed


def _files(setup: Setup) -> str:
    """The files worth naming: the one with the hooks, and any settings. A plugin's other files are left out."""
    return " and ".join(shown(path) for path in setup.texts() if path == setup.file or path.suffix == ".toml")
