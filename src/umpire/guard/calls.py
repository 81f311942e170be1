"""A shell call, as the guard reads it."""

from __future__ import annotations

import os

from umpire.changes.roles import BUILD_FOLDERS, is_code, is_generated
from umpire.changes.shell_targets import reads_only, targets
from umpire.checks.commands import changes_environment, is_check
from umpire.core.digest import digest
from umpire.core.options import git_subcommand
from umpire.core.shell import Command, parse

_CAPTURES = (".txt", ".out", ".err", ".patch", ".diff")
_COSMETIC = frozenset(
    "CI COLUMNS TERM NO_COLOR FORCE_COLOR PY_COLORS CARGO_TERM_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED "
    "RUST_BACKTRACE".split()
)
_REPORTS = ("report", "coverage", "result", "junit", "log", "out", "cache", "lcov")


class Call:
    def __init__(self, text: str, cwd: str, named_checks: list[str]) -> None:
        self.text, self.commands, self.named_checks = text, parse(text, cwd), named_checks
        self.checks = [each for each in self.commands if is_check(each, named_checks)]
        self.installs = any(changes_environment(each) for each in self.commands)
        # A check's own pipeline only saves its output. Any other command that is not a mere reader may write.
        self.loggers, self.writers, in_check = [], [], False
        for command in self.commands:
            in_check = command in self.checks or (in_check and command.before == "|")
            if in_check:
                self.loggers.append(command)
            elif command.outputs() or not reads_only(command):
                self.writers.append(command)
        self.installs |= self._sets_variables()

    def _sets_variables(self) -> bool:
        """For later calls, in a shell that lasts. Beside other work, the variables are taken to be for that work."""
        if self.checks or any(each.program not in ("unset", "source", ".") for each in self.writers):
            return False
        steps = self.text.replace("&&", ";").replace("\n", ";").split(";")
        return bool(self.writers) or any(step.lstrip().startswith("export ") for step in steps)

    @property
    def check_line(self) -> str:
        """The checks alone. The rest of a call may hold source text."""
        from shlex import join

        return "; ".join(join(command.written) for command in self.checks)

    def manner(self) -> tuple[str, str]:
        """Hashes of the variables that its checks are given, and of the programs that launch them."""
        variables = {each for check in self.checks for each in check.env.items() if each[0] not in _COSMETIC}
        wrappers = [word for check in self.checks for word in check.written[: len(check.written) - len(check.argv) + 1]]
        return digest(sorted(variables)), digest(wrappers)

    def captures(self) -> list[str]:
        """Text files into which it saves what a program prints, as in `git diff > try.patch`."""
        programs = [each for each in self.writers if each.program not in ("cat", "echo", "printf")]
        paths = [each.path(redirect.target) for each in programs for redirect in each.outputs()]
        return [path for path in paths if path and path.endswith(_CAPTURES)]

    def writers_around_checks(self) -> tuple[list[Command], list[Command]]:
        """What may change the files before the first check starts, and what may change them after that."""
        start = self.commands.index(self.checks[0])
        early = [each for each in self.writers if self.commands.index(each) < start]
        return early, [each for each in self.writers if each not in early and not _keeps_the_code(each)]

    @property
    def is_idle(self) -> bool:
        """It neither checks nor changes anything."""
        return bool(self.commands) and not (self.checks or self.writers or self.installs)

    def wrote_in_passing(self, root: str, name: str, tracked: bool, started: float | None) -> bool:
        """Whether a changed file is a log, report or cache of the check, and not the agent's work."""
        path = os.path.normpath(os.path.join(root, name))
        if any(path in targets(command) for command in self.loggers):
            return True
        if not tracked and not is_code(name) and not BUILD_FOLDERS.isdisjoint(name.split("/")[:-1]):
            return True
        if started is None or os.lstat(path).st_ctime < started:
            return False
        if not self.writers:
            return not (tracked and is_code(path))
        name = os.path.basename(path)
        if (
            tracked
            or is_code(path)
            or any(name in " ".join(each.argv) or path in targets(each) for each in self.writers)
        ):
            return False
        folder = os.path.basename(os.path.dirname(path))
        return any(word in f"{folder}/{name}".lower() for word in _REPORTS) or os.access(path, os.X_OK)


def _keeps_the_code(command: Command) -> bool:
    """It records history or tidies logs, and leaves the code as the check saw it."""
    if command.program == "git":
        return git_subcommand(command).program in ("add", "commit", "push", "tag") and not command.outputs()
    written = targets(command)
    return bool(written) and all(is_generated(path) or is_generated(path + "/") for path in written)
