"""A shell call, as the guard reads it."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property

from umpire.changes.commands.shell_targets import reads_only, targets
from umpire.changes.roles import is_generated
from umpire.guard.events import CommandDetached, CommandEnded, CommandProposed, DetachedCommandEnded
from umpire.shell import Command, parse
from umpire.shell.options import Options, git_subcommand
from umpire.system.digest import digest

ReturnEvent = CommandDetached | CommandEnded | DetachedCommandEnded

_COSMETIC = frozenset(
    "CI COLUMNS TERM NO_COLOR FORCE_COLOR PY_COLORS CARGO_TERM_COLOR PYTHONDONTWRITEBYTECODE PYTHONUNBUFFERED "
    "RUST_BACKTRACE".split()
)
_EXPORT = re.compile(r"(?:^|[;\n]|&&)\s*export ")


class Call:
    def __init__(self, text: str, cwd: str, named_checks: list[str]) -> None:
        from umpire.checks.commands import changes_environment, is_check  # an edit needs none of the toolchains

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
        """A hash of the variables that its checks are given."""
        variables = {pair for check in self.checks for pair in check.env.items() if pair[0] not in _COSMETIC}
        return digest(sorted(variables))

    @property
    def launcher_hash(self) -> str:
        """A hash of the words that start its checks, such as `uv run pytest`."""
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

    @cached_property
    def git(self) -> list[Command]:
        """Its git commands that may write, each without the `git`, as in `commit -a`."""
        return [git_subcommand(writer) for writer in self.writers if writer.program == "git"]

    @property
    def stashes(self) -> bool:
        return any(_stash_action(command) in ("push", "save") for command in self.git)

    @property
    def stashes_everything(self) -> bool:
        return any(map(_stashes_everything, self.git))

    @property
    def only_stashes(self) -> bool:
        return self.stashes_everything and len(self.writers) == 1

    @property
    def unstashes(self) -> bool:
        return any(_stash_action(command) in ("pop", "apply") for command in self.git)

    @property
    def tests_a_stash(self) -> bool:
        """Whether it only stashes every change, runs its checks, and perhaps brings the changes back."""
        if not self.checks or len(self.git) != len(self.writers) or not self.stashes or self.writes_between_checks:
            return False
        first, *rest = self.git
        takes_all = _stashes_everything(first)
        restores = all(_stash_action(command) in ("pop", "apply", "drop") for command in rest)
        return takes_all and restores and self.writes_before_checks and len(self._late_writers()) == len(rest)

    @property
    def switches_branch(self) -> bool:
        return any(map(_switches_branch, self.git))

    @property
    def commits(self) -> bool:
        return any(command.program == "commit" for command in self.git)

    @property
    def records_history(self) -> bool:
        return any(command.program in ("commit", "push") for command in self.git)

    @property
    def skips_hooks(self) -> bool:
        flags = {"commit": "-n --no-verify", "push": "--no-verify"}
        return any(Options(command.argv[1:], "-m -F").has(flags.get(command.program, "")) for command in self.git)

    @property
    def may_change_results(self) -> bool:
        """Whether it does anything, beside its checks, that could make a test pass or fail."""
        return not self.commands or self.installs or not all(map(_keeps_the_code, self.writers))

    def _late_writers(self) -> list[Command]:
        start = self._position(self.checks[0])
        return [writer for writer in self.writers if self._position(writer) > start and not _keeps_the_code(writer)]

    def _position(self, command: Command) -> int:
        return self.commands.index(command)

    def _sets_variables(self) -> bool:
        """Whether it sets variables for later calls in the same shell.

        If the call does other work too, the variables are taken to be for that work alone.
        """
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


def pairing(event: CommandProposed | ReturnEvent) -> str:
    """A name that is the same at a command's start and at its end."""
    if isinstance(event, DetachedCommandEnded):
        return digest(event.actor.session, event.started_by)
    return digest(event.actor.session, event.call or event.command)


def _stash_action(command: Command) -> str:
    if command.program != "stash":
        return ""
    return next((word for word in command.argv[1:2] if not word.startswith("-")), "push")


def _stashes_everything(command: Command) -> bool:
    options = Options(command.argv[1:], "-m --message")
    takes_part = options.operands not in ([], ["push"]) or options.has("-k --keep-index -p --patch -S --staged")
    return _stash_action(command) == "push" and not takes_part


def _switches_branch(command: Command) -> bool:
    """`git checkout` with one word that is no path. A file with no dot in its name passes for a branch."""
    operands = Options(command.argv[1:]).operands
    is_one_name = len(operands) == 1 and "--" not in command.argv and "." not in operands[0]
    return command.program == "switch" or (command.program == "checkout" and is_one_name)


def _keeps_the_code(command: Command) -> bool:
    """It records history or tidies logs, and leaves the code as the check saw it."""
    if command.program == "git":
        return git_subcommand(command).program in ("add", "commit", "push", "tag") and not command.outputs()
    if command.program == "umpire":
        return not command.outputs() and "--apply" not in command.argv
    written = targets(command)
    return bool(written) and all(is_generated(path) or is_generated(path + "/") for path in written)
