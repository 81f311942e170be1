"""The `apply` step: ask the guard, write, verify, and roll back and ask again if that fails."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from umpire.changes.patches import PatchError
from umpire.changes.patches.answers import edits_in
from umpire.failures.envelope import Usage
from umpire.failures.kinds import Failure, Kind
from umpire.flow import templates
from umpire.flow.context import Context
from umpire.flow.journal import Journal
from umpire.flow.results import Answer, Result
from umpire.flow.workflow import Step
from umpire.guard.api import Guard
from umpire.guard.edits import Edit
from umpire.run.files.workplace import exclusive
from umpire.run.verify import verify
from umpire.system.confine import Outside, confine
from umpire.system.files import read_bytes
from umpire.system.redact import REDACTED
from umpire.system.text import decode, encode_like, fenced, flatten

MAX_FILE_BYTES = 16 * 1024 * 1024


class _Rejected(Exception):
    """The answer is at fault, so another might do better. The message is for the model and the user."""


def apply(step: Step, source: Result, context: Context) -> Result:
    """Where several arms have answered, each answer is tried before any is asked again."""
    usage, retries = Usage(), step.verify_retries if source.ask_again else 0
    while True:
        for answer in (answers := source.answers or [Answer(source.output)]):
            stays = not step.rollback_on_failure and not retries and answer is answers[-1]
            try:
                with context.tree_lock, exclusive(context.project):
                    return replace(_try(step, answer, context, stays), usage=usage)
            except _Rejected as rejection:
                answer.grade(False)
                error = str(rejection)
                context.tell(flatten(f"{answer.arm or step.source}: {error}", 200))
        if not (retries and source.ask_again):
            return Result("failed", error=error, usage=usage)
        retries -= 1
        context.tell(f"asking again ({step.verify_retries - retries} of {step.verify_retries})")
        source = source.ask_again(_Retry(step, answer, error, context), context.deadline)
        usage += source.usage
        if source.failed:
            return replace(source, usage=usage)


class _Retry:
    def __init__(self, step: Step, answer: Answer, error: str, context: Context) -> None:
        self._template, self._answer, self._error, self._scope = step.verify_retry_prompt, answer, error, context.scope

    def __call__(self, prompt: str) -> str:
        if self._template:
            return f"{prompt}\n\n" + templates.render(
                self._template, {**self._scope, "error": self._error, "original": self._answer.text}
            )
        return (
            f"{prompt}\n\nThis answer was tried:\n{fenced(self._answer.text[:20_000])}\n\n{self._error}\n\n"
            "The files are as they were before it. Give a complete, different answer."
        )


def _try(step: Step, answer: Answer, context: Context, stays_if_wrong: bool) -> Result:
    command = templates.render_command(step.verify, context.scope)[0]
    journal, is_kept = Journal(context.project), False
    journal.recover(context.tell)  # another workflow may have died since this one started
    files, executable = _planned(answer, context)
    names = ", ".join(os.path.relpath(path, context.cwd) for path in files) or "no file"
    try:
        journal.apply(files, executable)
    except OSError as error:
        raise _Rejected(f"It cannot be written: {error.strerror}: {error.filename}.") from None
    try:
        if command:
            context.tell(f"changed {names}; verifying")
            time = min(context.time_left(), context.settings["run.check_timeout_s"])
            check = verify(command, context.cwd, timeout=time, arm=answer.arm or "umpire flow", stop=context.stop)
            is_kept = stays_if_wrong
            if check.failed:
                raise _Rejected(f"The check {check.describe()}\n{fenced(check.output)}")
            if check.exit_code is None:
                return Result.of_failure(Failure(Kind.TIMEOUT, f"the check {check.describe()}"))
            if not check.passed:
                return Result("failed", error=f"The check {check.describe()}\n{check.output}")
            answer.grade(True)
        is_kept = True
        return Result(output=f"Changed {names}{', and the check passes' * bool(command)}.", answers=[answer])
    finally:
        if is_kept:
            journal.keep()
        else:
            journal.roll_back()


def _planned(answer: Answer, context: Context) -> tuple[dict[Path, bytes | None], dict[Path, bool]]:
    """What the files would hold, if the answer applies and the guard allows it."""
    root, cwd, originals = context.project.root, context.cwd, dict[Path, bytes | None]()

    def place(name: str) -> Path:
        """From the working folder; or from the root, as `git diff` has it, if only there is there such a file."""
        is_from_root = not os.path.lexists(cwd / name) and os.path.lexists(os.path.join(root, name))
        return confine(root, os.path.join(root if is_from_root else cwd, name), writing=True)

    def read(name: str) -> str | None:
        if (path := place(name)) not in originals:
            originals[path] = read_bytes(os.fspath(path), MAX_FILE_BYTES) if path.is_file() else None
        return None if (data := originals[path]) is None else decode(data)

    try:
        edits = edits_in(answer.text, read)
        texts = {place(name): text for name, text in edits.files.items()}
        for name, text in edits.files.items():
            old, path = read(name), place(name)
            if "\0" in (old or "") or (path.exists() and not path.is_file()):
                raise PatchError(f"{name} is not a text file")
            if len(texts) < len(edits.files) or (text is None and (cwd / name).is_symlink()):
                raise PatchError("it names one file in two ways, or deletes a link")
            if (text or "").count(REDACTED) > (old or "").count(REDACTED):
                raise PatchError(f"it would write a secret into {name}")
        files = {
            path: None if text is None else encode_like(originals[path] or b"", text) for path, text in texts.items()
        }
    except (ValueError, Outside, OSError) as error:
        raise _Rejected(f"It cannot be applied: {str(error).rstrip('.')}.") from None
    harness, _, model = answer.arm.partition(":")
    edit = Edit(lambda _: {os.fspath(path): text for path, text in texts.items()})
    ruling = Guard(cwd, harness=harness or "umpire flow", model=model).before_edit(edit)
    if ruling.denied:
        raise _Rejected(ruling.message)
    if ruling.message:
        context.tell(flatten(ruling.message, 300))
    return files, {place(name): mode for name, mode in edits.executable.items()}
