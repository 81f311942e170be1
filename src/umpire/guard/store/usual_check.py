"""The check that is run in a project, kept so that `umpire run` can run it again."""

import os
import shlex

from umpire.checks.commands import is_check
from umpire.checks.model import INCONCLUSIVE, Check
from umpire.guard.store.ledger import FILE, Ledger
from umpire.settings.loading import load_settings
from umpire.shell import Command, Unknown, parse
from umpire.system.git import Git
from umpire.system.project import Project
from umpire.system.redact import redact

_TOPIC = "check"


def remember_check(ledger: Ledger, root: str, command: Command, check: Check, now: float) -> None:
    """Keeps the latest of each family, whole and narrowed, if it can be started again from its words alone."""
    if check.verdict == INCONCLUSIVE or check.kind == "format":
        return
    if any(isinstance(word, Unknown) for word in (command.written_in, *command.written, *command.env.values())):
        return
    variables = [f"{name}={shlex.quote(value)}" for name, value in command.env.items()]
    line = " ".join([*variables, shlex.join(command.written)])
    folder = os.path.relpath(os.path.realpath(command.written_in), root)
    if redact(line) == line and not folder.startswith(".."):
        scope = check.scope
        is_whole = not (scope.targets or scope.filters or scope.narrowed)
        entry = {"line": line, "folder": folder, "rank": [check.kind == "test", is_whole, now]}
        ledger.remember(_TOPIC, f"{check.family} {is_whole}", entry)


def usual_check(project: Project, folder: str) -> str | None:
    """The usual check, as a command to run from `folder`. It prefers tests, then whole suites, then the latest.

    A ledger that is committed to the repository cannot be trusted, so no command is taken from it.
    """
    if not os.path.exists(os.path.join(project.state, FILE)):
        return None
    if project.in_git and Git(project.root).run("ls-files", "--", os.path.basename(project.state)):
        return None
    with Ledger(project, patience=5) as ledger:
        entries = sorted(ledger.recall_all(_TOPIC).values(), key=lambda entry: entry["rank"], reverse=True)
    named = load_settings(project)["guard.checks"]
    for entry in entries:
        commands = parse(entry["line"], os.path.join(project.root, entry["folder"]))
        if len(commands) == 1 and is_check(commands[0], named):
            way = os.path.relpath(entry["folder"] or ".", folder)
            return str(entry["line"] if way == "." else f"cd {shlex.quote('./' + way)} && {entry['line']}")
    return None
