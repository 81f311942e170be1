"""Counts the failures of a project's own scripts, since one of them may be a check that Umpire does not know."""

import os
import shlex

from umpire.guard.account.model import FailedScript
from umpire.guard.calls import Call
from umpire.guard.events import Result
from umpire.guard.store.ledger import Ledger
from umpire.guard.timeline import Timeline
from umpire.shell import Command, Unknown
from umpire.system.redact import redact

_TOPIC = "failed script"
_INTERPRETERS = frozenset("sh bash python node ruby php perl".split())
_TASK_RUNNERS = frozenset("make just task rake npm pnpm yarn bun mise".split())
_DID_NOT_RUN = 126  # and above: not found, or killed


def count_failure(timeline: Timeline, call: Call, result: Result) -> FailedScript | None:
    if not 0 < (result.exit_code or 0) < _DID_NOT_RUN or len(call.writers) != 1 or call.installs:
        return None
    words = _script(call.writers[0])
    command = shlex.join(words)
    if not words or any(isinstance(word, Unknown) for word in words) or redact(command) != command:
        return None
    edited = {os.path.basename(path) for path in timeline.ledger.editors_since(0)}
    if os.path.basename(words[-1]) in edited:
        return None  # an agent's own experiment
    times = (timeline.ledger.recall(_TOPIC, command) or 0) + 1
    timeline.ledger.remember(_TOPIC, command, times)
    return FailedScript(command, times)


def failed_scripts(ledger: Ledger) -> list[FailedScript]:
    return [FailedScript(command, times) for command, times in ledger.recall_all(_TOPIC).items()]


def _script(command: Command) -> list[str]:
    """The words that name a script of the project, or a task; none for any other command."""
    argv = command.argv
    if command.program in _TASK_RUNNERS:
        return argv[:3] if argv[1:2] == ["run"] else argv[:2]
    if command.program in _INTERPRETERS:
        is_file = len(argv) > 1 and "." in argv[1] and not argv[1].startswith(("-", "/"))
        return argv[:2] if is_file else []
    return argv[:1] if argv and "/" in argv[0] and not argv[0].startswith("/") else []
