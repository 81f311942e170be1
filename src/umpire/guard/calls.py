"""A shell call, as the guard reads it."""

import re
import shlex
from dataclasses import dataclass

from umpire.changes.roles import is_generated
from umpire.changes.shell_targets import reads_only, targets
from umpire.checks.commands import changes_environment, is_check
from umpire.core.digest import digest
from umpire.core.options import git_subcommand
from umpire.core.shell import Command, parse
from umpire.guard.events import CommandDetached, CommandEnded, CommandProposed, DetachedCommandEnded

ShellEvent = CommandProposed | CommandDetached | CommandEnded | DetachedCommandEnded

_COSMETIC = frozenset(
    "CI COLUMNS TERM NO_COLOR FORCE_COLOR PY_COLORS CARGO_TERM_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED "
    "RUST_BACKTRACE".split()
)
_EXPORT = re.compile(r"(?:^|[;\n]|&&)\s*export ")


class Call:
    def __init__(self, text: str, cwd: str, named_checks: list[str]) -> None:
        self.text = text
        self.named_checks = named_checks
        self.commands = parse(text, cwd)
        self.checks = [command for command in self.commands if is_check(command, named_checks)]
        self.loggers: list[Command] = []  # the checks' own pipelines, which only save their output
        self.writers: list[Command] = []  # any other command that is not a mere reader
        in_check = False
        for command in self.commands:
            in_check = command in self.checks or (in_check and command.before == "|")
            if in_check:
                self.loggers.append(command)
            elif command.outputs() or not reads_only(command):
                self.writers.append(command)
        self.installs = any(map(changes_environment, self.commands)) or self._sets_variables()

    @property
    def is_idle(self) -> bool:
        """It neither checks nor changes anything."""
        return bool(self.commands) and not (self.checks or self.writers or self.installs)

    @property
    def may_write(self) -> bool:
        return bool(self.writers) or not self.commands

    @property
    def check_line(self) -> str:
        """The checks alone. The rest of a call may hold source text."""
        return "; ".join(shlex.join(command.written) for command in self.checks)

    @property
    def variables_hash(self) -> str:
        """Of the variables that its checks are given."""
        variables = {pair for check in self.checks for pair in check.env.items() if pair[0] not in _COSMETIC}
        return digest(sorted(variables))

    @property
    def launcher_hash(self) -> str:
        """Of the words that start its checks, such as `uv run pytest`."""
        words = [word for check in self.checks for word in check.written[: len(check.written) - len(check.argv) + 1]]
        return digest(words)

    @property
    def writes_before_checks(self) -> bool:
        return any(self._position(writer) < self._position(self.checks[0]) for writer in self.writers)

    @property
    def writes_after_checks(self) -> bool:
        """Whether it may change the code once its first check has started."""
        return bool(self._late_writers())

    @property
    def writes_between_checks(self) -> bool:
        return any(self._position(writer) < self._position(self.checks[-1]) for writer in self._late_writers())

    def _late_writers(self) -> list[Command]:
        start = self._position(self.checks[0])
        return [writer for writer in self.writers if self._position(writer) > start and not _keeps_the_code(writer)]

    def _position(self, command: Command) -> int:
        return self.commands.index(command)

    def _sets_variables(self) -> bool:
        """For later calls, in a shell that lasts. Beside other work, the variables are taken to be for that work."""
        if self.checks or any(writer.program not in ("unset", "source", ".") for writer in self.writers):
            return False
        return bool(self.writers or _EXPORT.search(self.text))


@dataclass(frozen=True)
class Start:
    """What was noted when a check began. It waits in the scratch folder for the check's end."""

    started: float | None = None
    cwd: str = ""
    tree: str = ""  # the files as the check found them; empty if the call changed them first
    command: str = ""  # set once it has gone into the background


def pairing(event: ShellEvent) -> str:
    """A name that is the same at a command's start and at its end."""
    if isinstance(event, DetachedCommandEnded):
        return digest(event.actor.session, event.started_by)
    return digest(event.actor.session, event.call or event.command)


def _keeps_the_code(command: Command) -> bool:
    """It records history or tidies logs, and leaves the code as the check saw it."""
    if command.program == "git":
        return git_subcommand(command).program in ("add", "commit", "push", "tag") and not command.outputs()
    written = targets(command)
    return bool(written) and all(is_generated(path) or is_generated(path + "/") for path in written)
