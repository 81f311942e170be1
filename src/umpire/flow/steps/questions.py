"""The `input` step: takes its answer from an argument of its name, or else from a line of standard input."""

from __future__ import annotations

import io
import os
import select
import shlex
import sys
from collections.abc import Sequence

from umpire.failures.kinds import Failure, Kind
from umpire.flow.results import Result, Status
from umpire.flow.steps.context import Context
from umpire.flow.workflow import Step
from umpire.system.errors import UmpireError
from umpire.system.processes.interrupts import pause
from umpire.system.text import decode, flatten

_MAX_LINE = 64 * 1024
_POLL_S = 0.1


def ask_the_user(step: Step, context: Context) -> Result:
    """On a terminal it asks until the answer is one of the options."""
    if step.name in context.scope["args"]:
        return Result(output=choose(context.scope["args"][step.name], step.options))
    question = context.prose(step.prompt).strip()
    if step.options:
        question += f" ({' / '.join(step.options)})"
    while True:
        try:
            with context.watcher.asking(context.label, question):
                line = _read_line(context)
        except TimeoutError:
            return Result.of_failure(Failure(Kind.TIMEOUT, "no answer came in time"))
        if line is None:
            argument = shlex.quote(f"{step.name}={'|'.join(step.options) or 'ANSWER'}")
            return Result(Status.FAILED, error=f"standard input holds no answer. Give it as an argument: {argument}")
        try:
            return Result(output=choose(line, step.options))
        except UmpireError as error:
            if not sys.stdin.isatty():
                raise
            question = str(error)


def choose(answer: str, options: Sequence[str]) -> str:
    """The option that the answer means: the same word in any case, a unique prefix, or `y` and `n` for yes and no."""
    if not options:
        return answer.strip()
    typed = answer.strip().casefold()
    tiers = (
        [option for option in options if option == answer.strip()],
        [option for option in options if option.casefold() == typed],
        [option for option in options if typed.isalpha() and option.casefold().startswith(typed)],
        [option for option in options if typed in ("yes", "no") and option.casefold() == typed[0]],
    )
    matches = next((tier for tier in tiers if tier), [])
    if len(set(matches)) != 1:
        raise UmpireError(f"`{flatten(answer, 60)}` is not an option. Answer with one of: {', '.join(options)}.")
    return matches[0]


def _read_line(context: Context) -> str | None:
    """None at the end of the input. It takes no byte after the line, and can be stopped while it waits."""
    if sys.stdin is None:
        return None
    try:
        descriptor = sys.stdin.fileno()
    except io.UnsupportedOperation:
        return sys.stdin.readline(_MAX_LINE) or None
    line = bytearray()
    while not line.endswith(b"\n"):
        while not select.select([descriptor], [], [], _POLL_S)[0]:
            pause(0, context.stop)
            if context.time_left() <= 0:
                raise TimeoutError
        byte = os.read(descriptor, 1)
        if not byte:
            break
        line += byte
        if len(line) > _MAX_LINE:
            raise UmpireError(f"the answer is longer than {_MAX_LINE // 1024} KiB. Read it in a shell step.")
    return decode(bytes(line)) if line else None
