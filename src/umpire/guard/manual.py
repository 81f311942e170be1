"""The guard without hooks: for a person, or for an agent whose harness has none."""

import os
import shlex
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass

from umpire.checks.commands import is_check
from umpire.checks.judge import judge, summarise
from umpire.checks.model import FAIL, INCONCLUSIVE, PASS, Check
from umpire.guard import events
from umpire.guard.account.model import Blame
from umpire.guard.api import Guard
from umpire.guard.calls import Call, pairing
from umpire.guard.engine import Hearing
from umpire.guard.events import Result
from umpire.guard.facts import Outcome
from umpire.guard.observe.live import LiveObserver, open_timeline
from umpire.guard.recording import begin_check
from umpire.guard.rules.wording import where
from umpire.settings.loading import Settings
from umpire.shell import parse

_ENDINGS = {PASS: "passed", FAIL: "failed", INCONCLUSIVE: "was inconclusive"}


@dataclass(frozen=True)
class Recorded:
    """What came of a check."""

    check: Check | None
    summary: str  # what it added to the ledger; empty if nothing could be recorded
    advice: str
    blames: Sequence[Blame] = ()


class ManualGuard(Guard):
    """Treats any command as a check. It sees no edits, so it measures a first attempt from HEAD."""

    def __init__(self, cwd: str | os.PathLike[str] = ".", *, harness: str = "umpire check", model: str = "") -> None:
        super().__init__(cwd, harness=harness, model=model)

    def starting(self, command: str) -> str:
        """Returns the command as the guard will know it. A script with no known check in it counts as one check."""
        command = _as_one_command(command, self._cwd)
        observer = self._observer()
        event = events.CommandProposed(at=self._clock(), actor=self._actor, cwd=self._cwd, command=command)
        try:
            call, project, _ = observer.read_call(command, self._cwd)
            if call.checks and observer.is_heard(project):
                with closing(open_timeline(project, event.actor, event.at)) as timeline:
                    timeline.scratch.put(pairing(event), asdict(begin_check(timeline, call, self._cwd)))
                    timeline.store([], denied=False)
        except Exception as error:
            observer.report(error)
        return command

    def ended(self, command: str, result: Result) -> Recorded:
        hearing = self._tell(events.CommandEnded, command=command, result=result)
        checks = list(hearing.facts.checks) or self.read(command, result)
        return Recorded(summarise(checks), _summary(hearing), hearing.ruling.message, hearing.facts.blames)

    def read(self, command: str, result: Result) -> list[Check]:
        """It records nothing, and what it returns still holds any secret."""
        call, project, _ = self._observer().read_call(_as_one_command(command, self._cwd), self._cwd)
        root, named = project.root, call.named_checks
        return judge(call.commands, result.exit_code, result.output, root=root, named=named, cut=result.cut)

    def _observer(self) -> LiveObserver:
        return _AnyCheck(self._cwd)


def as_check(command: str, cwd: str) -> Call:
    """Reads a command that is a check because someone has said so."""
    return _AnyCheck(cwd).read_call(_as_one_command(command, cwd), cwd)[0]


def _as_one_command(command: str, cwd: str) -> str:
    commands = parse(command, cwd)
    is_plain = len(commands) == 1 or any(is_check(part, []) for part in commands)
    return command if is_plain else shlex.join(["script", command])


class _AnyCheck(LiveObserver):
    def named_checks(self, settings: Settings, command: str) -> list[str]:
        named = super().named_checks(settings, command)
        commands = parse(command, self.cwd)
        if not commands or any(is_check(part, named) for part in commands):
            return named
        return [*named, shlex.join(commands[-1].argv[:1])]


def _summary(hearing: Hearing) -> str:
    facts = hearing.facts
    verdicts = dict.fromkeys(check.verdict for check in facts.checks)
    lines = [_line(outcome) for outcome in facts.outcomes]
    return "\n".join(lines or [f"recorded that the check {_ENDINGS[verdict]}." for verdict in verdicts])


def _line(outcome: Outcome) -> str:
    attempt = outcome.attempt
    line = f"recorded the change to {where(attempt)} as {attempt.verdict}."
    if attempt.is_dead_end:
        line += f" It is remembered as a dead end ({attempt.change[:8]})."
    if outcome.failures > 1:
        line += f" It has failed {outcome.failures} times."
    return line
