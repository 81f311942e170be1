"""`init`, `uninstall` and `doctor`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from umpire.cli import here
from umpire.cli.output import Json, say, show_json, shown
from umpire.core.errors import UmpireError
from umpire.core.project import Project, find_project
from umpire.harnesses import REGISTRY

Harnesses = Annotated[
    list[str] | None, typer.Option("--harness", metavar="NAME", help=f"One of: {', '.join(REGISTRY)}. May be repeated.")
]
User = Annotated[bool, typer.Option("--user", help="Your own settings, for every project, instead of this project's.")]
MARKS = {"ok": ("✓ ", "green"), "warning": ("! ", "yellow"), "problem": ("✗ ", "red")}


def init(
    harness: Harnesses = None,
    warn: Annotated[bool, typer.Option("--warn", help="Deny nothing; record what would have been denied.")] = False,
    user: User = False,
    print_only: Annotated[bool, typer.Option("--print", help="Print the hooks, and change nothing.")] = False,
) -> None:
    """Install the guard's hooks."""
    from umpire.core.settings_editor import write_setting
    from umpire.harnesses.launcher import install_launcher
    from umpire.harnesses.setup import setup_for

    project = None if user else find_project(".") or Project(".")
    root = Path(project.root) if project else None
    setups = [setup_for(name, root) for name in dict.fromkeys(harness or REGISTRY)]
    if print_only:
        print("\n".join(setup.text() for setup in setups))
        return
    if project and not project.in_git and root == Path.home().resolve():
        raise UmpireError("This is your home folder. Run `umpire init` in a project, or `umpire init --user` for all.")
    here.settings(project)
    for setup in setups:
        changed = setup.install()
        say(MARKS["ok"], f"{setup.title}: hooks {'added to' if changed else 'already in'} {shown(setup.file)}")
    install_launcher()
    if warn:
        say(MARKS["ok"], f"Warn mode set in {shown(write_setting(project, 'guard.mode', 'warn'))}")
    if project:
        say(MARKS["ok"], f"Ledger in {shown(project.make_state_folder())}, which git ignores")
    if here.settings(project)["guard.mode"] == "warn":
        say("Nothing is denied until `umpire config set mode block`. `umpire stats` shows what would have been.")
    say("Start a new conversation with your agent. `umpire doctor` tests the hooks.")


def uninstall(harness: Harnesses = None, user: User = False) -> None:
    """Remove the guard's hooks. The ledger stays."""
    from umpire.harnesses.setup import setup_for

    root = None if user else Path((find_project(".") or Project(".")).root)
    removed = False
    for name in dict.fromkeys(harness or REGISTRY):
        if (setup := setup_for(name, root)).uninstall():
            removed = True
            say(MARKS["ok"], f"{setup.title}: hooks removed from {shown(setup.file)}")
        if root and setup_for(name, None).is_installed():
            say(
                MARKS["warning"],
                f"{setup.title} has them in your own settings: `umpire uninstall --user` removes those.",
            )
    if not removed:
        say(f"No hooks of Umpire's were in {'your own' if user else 'the project'} settings.")
    elif root and (root / ".umpire").is_dir():
        say(f"The ledger is still in {shown(root / '.umpire')}. Delete that folder to forget what was tried.")


def doctor(as_json: Json = False) -> None:
    """Test the installed hooks, the settings and the ledger. Exits 1 on a problem."""
    from dataclasses import asdict

    from umpire.harnesses.diagnosis import PROBLEM, examine

    findings = []
    for finding in examine(find_project(".")):
        findings.append(finding)
        if not as_json:
            say(MARKS[finding.status], (f"{finding.subject}: ", "bold"), finding.message.replace("\n", "\n    "))
    healthy = all(finding.status != PROBLEM for finding in findings)
    if as_json:
        show_json({"ok": healthy, "findings": [asdict(finding) for finding in findings]})
    raise typer.Exit(0 if healthy else 1)
