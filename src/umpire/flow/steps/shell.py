"""The `shell` step."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace

from umpire.failures.kinds import Failure, Kind
from umpire.flow.results import Answer, Result, Status
from umpire.flow.schemas import Mismatch
from umpire.flow.steps.context import Context
from umpire.flow.workflow import Step
from umpire.guard.api import Guard
from umpire.system.processes import children
from umpire.system.processes.interrupts import pause
from umpire.system.text import duration

_KEPT_BYTES = 4 * 1024 * 1024  # from each end of a command's output


def shell(step: Step, context: Context) -> Result:
    result = _with_retries(step, context.command(step.run), context)
    if result.failed or not step.answer_schema:
        return result
    try:
        return replace(result, output=step.answer_schema.extract(result.output))
    except Mismatch as mismatch:
        return replace(result, status=Status.FAILED, error=f"its output does not fit `output_schema`: {mismatch}")


def _with_retries(step: Step, script: str, context: Context) -> Result:
    wait = 1.0 if step.retry_delay is None else step.retry_delay
    for retry in range(step.retries or 0):
        result = _command(script, context)
        if not result.failed or result.failure:
            return result
        context.tell(f"exit code {result.command_exit}; retry {retry + 1} of {step.retries}")
        pause(min(wait, max(0, context.time_left())), context.stop)
    return _command(script, context)


def _command(script: str, context: Context) -> Result:
    """Runs the script from a file, as it may be too long for an argument. If it runs a check, the guard is told."""
    allowed = context.time_left()
    with tempfile.NamedTemporaryFile(prefix="umpire-step-") as file:
        file.write(script.encode(errors="surrogateescape"))
        file.flush()
        ended = children.run(["sh", file.name], cwd=context.cwd, keep=_KEPT_BYTES, timeout=allowed, stop=context.stop)
    pause(0, context.stop)
    output, stderr = ended.stdout.strip(), ended.stderr.replace(file.name, "sh").strip()
    if ended.cause == "timeout":
        limit = duration(allowed) if allowed >= 1 else f"{max(0, allowed) * 1000:.0f} ms"
        return replace(Result.of_failure(Failure(Kind.TIMEOUT, f"it did not end in {limit}")), output=output)
    code, secrets = ended.shell_code, context.stage.secrets
    if os.path.isdir(context.project.state):
        printed = secrets.without_values(f"{output}\n{stderr}")
        Guard(context.cwd, harness="umpire flow").after_command(script, code, printed, cut=ended.cut)
    result = Result(output=output, stderr=stderr, command_exit=code, answers=[Answer(ended.stdout)])
    if not code:
        return result
    ending = secrets.without_values(stderr or output)[-2000:]  # before the cut, which could leave half of one
    return replace(result, status=Status.FAILED, error=f"exit code {code}\n{ending}".strip())
