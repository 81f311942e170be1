"""The guard for someone whom no hook watches: a person, or an agent that has no hooks."""

from __future__ import annotations

import os
import shlex

from umpire.checks.commands import is_check
from umpire.checks.judge import judge, summarise
from umpire.checks.model import Check
from umpire.core.settings import Settings
from umpire.core.shell import parse
from umpire.core.text import count
from umpire.guard import messages, steps
from umpire.guard.api import Guard
from umpire.guard.context import Context


class ManualGuard(Guard):
    """Whatever it is asked to run is a check. Having seen no edit, it measures a first attempt from HEAD."""

    def __init__(self, cwd: str | os.PathLike[str] = ".", *, harness: str = "umpire check", model: str = "") -> None:
        super().__init__(cwd, harness=harness, model=model)
        self._started = self._clock()

    def starting(self, command: str) -> str:
        """Returns the command as the guard will know it: a script in which it sees no check is one check, whole."""
        commands = parse(command, self._cwd)
        if len(commands) != 1 and not any(is_check(each, []) for each in commands):
            command = shlex.join(["script", command])

        def begin(context: Context) -> tuple[None, list[str]]:
            if (call := self._read_call(command, self._cwd)[2]).checks:
                steps.begin(context, call, self._cwd)
            return None, []

        self._safely(lambda: self._consult(self._project(), None, "", begin, command))
        return command

    def judge(self, command: str, exit_code: int, output: str, *, cut: bool) -> Check | None:
        """How `after_command` calls it. Nothing is recorded."""
        project, _, call = self._read_call(command, self._cwd)
        return summarise(judge(call.commands, exit_code, output, root=project.root, named=call.named_checks, cut=cut))

    def outcome(self) -> str:
        """What the check that has just ended added to the ledger."""
        return self._safely(
            lambda: self._consult(self._project(), None, "", lambda each: (None, self._lines(each)))
        ).message

    def _lines(self, context: Context) -> list[str]:
        ledger = context.ledger
        lines = []
        for attempt in ledger.attempts(
            "at >= ? AND harness = ? AND worktree = ?", self._started, self._actor.harness, context.project.worktree
        ):
            line = f"the change to {messages.where(attempt)}: {attempt.verdict}"
            if attempt.is_dead_end:
                failures = count(len(ledger.failures(attempt.change)), "failure")
                line += f". It is dead end {attempt.change[:8]}, after {failures}"
            lines.append(line + ".")
        runs = ledger.database.read("SELECT DISTINCT verdict FROM runs WHERE at >= ?", self._started)
        return lines or [f"{verdict}, with no new change to judge." for (verdict,) in runs]

    def _named_checks(self, settings: Settings, text: str) -> list[str]:
        named, commands = super()._named_checks(settings, text), parse(text, self._cwd)
        if not commands or any(is_check(each, named) for each in commands):
            return named
        return [*named, shlex.join(commands[-1].argv[:1])]
