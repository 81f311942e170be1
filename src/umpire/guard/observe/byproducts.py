"""Tells the logs, reports and caches that a call leaves from the agent's work."""

import os

from umpire.changes.commands.shell_targets import targets
from umpire.changes.roles import BUILD_FOLDERS, is_code, is_report
from umpire.guard.calls import Call

_CAPTURES = (".txt", ".out", ".err", ".patch", ".diff")


def is_byproduct(call: Call, root: str, started: float | None, name: str, tracked: bool) -> bool:
    """Whether a check's call wrote this changed file in passing."""
    path = os.path.normpath(os.path.join(root, name))
    if any(path in targets(command) for command in call.loggers):
        return True
    if not tracked and not is_code(name) and not BUILD_FOLDERS.isdisjoint(name.split("/")[:-1]):
        return True
    if started is None or os.lstat(path).st_ctime < started:
        return False
    if not call.writers:
        return not (tracked and is_code(path))
    base = os.path.basename(path)
    named = any(base in " ".join(writer.argv) or path in targets(writer) for writer in call.writers)
    if tracked or is_code(path) or named:
        return False
    return is_report(path) or os.access(path, os.X_OK)


def captures(call: Call) -> list[str]:
    """Text files into which a call saves what a program prints, as in `git diff > try.patch`."""
    programs = [writer for writer in call.writers if writer.program not in ("cat", "echo", "printf")]
    paths = [program.path(redirect.target) for program in programs for redirect in program.outputs()]
    return [path for path in paths if path and path.endswith(_CAPTURES)]
