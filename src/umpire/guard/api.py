"""The guard's front door, for hooks and for programs that embed it. It never raises: in trouble it says nothing."""

from __future__ import annotations

import os
import time

from umpire.changes.source import read_text, text_or_none
from umpire.core import home
from umpire.core.project import Project, find_project
from umpire.core.settings import cached_settings
from umpire.guard.records import DENY, WOULD_DENY, Actor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from umpire.core.settings import Settings
    from umpire.core.shell import Command
    from umpire.guard.calls import Call
    from umpire.guard.context import Context
    from umpire.guard.edits import Edit
    from umpire.guard.records import Objection

    Versions = dict[str, tuple[str | None, str | None]]
    Outcome = tuple[Objection | None, list[str]]


class Ruling:
    """If `denied`, do not make the call. Show a `message` to the model, if there is one, either way."""

    def __init__(self, denied: bool = False, message: str = "") -> None:
        self.denied, self.message = denied, message

    def __repr__(self) -> str:
        return f"Ruling(denied={self.denied}, message={self.message!r})"


class Guard:
    """Watches the project that holds `cwd`. `call` pairs a command's start with its end; give one if calls overlap."""

    def __init__(
        self,
        cwd: str | os.PathLike[str] = ".",
        *,
        harness: str = "api",
        session: str = "",
        model: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._cwd, self._actor, self._clock = os.path.abspath(cwd), Actor(harness, session, model), clock

    def briefing(self) -> str:
        """What to tell the model when a conversation starts, resumes or has been compacted. Often empty."""
        return self._safely(self._start).message

    def before_edit(self, edit: Edit, *, call: str = "") -> Ruling:
        return self._safely(lambda: self._before_edit(edit, call))

    def after_edit(self, edit: Edit) -> None:
        """Needed only if files may be out of the guard's sight, as on another machine."""
        self._safely(lambda: self._after_edit(edit))

    def before_command(self, command: str, *, call: str = "") -> Ruling:
        return self._safely(lambda: self._before_command(command, call))

    def after_command(
        self, command: str, exit_code: int | None, output: str, *, call: str = "", cut: bool = False
    ) -> Ruling:
        """`output` is both streams together. Set `cut` if part of it is lost. It never denies."""
        return self._safely(lambda: self._after_command(command, call, (exit_code, output, cut)))

    # What a harness adapter may refine.

    def _command_detached(self, command: str, *, call: str) -> None:
        """The command goes on in the background. Its result will speak of the files as they are now."""
        self._safely(lambda: self._after_command(command, call, None))

    def _hook_files(self, project: Project) -> list[str]:
        return []

    def _named_checks(self, settings: Settings, text: str) -> list[str]:
        return list(settings["guard.checks"])

    def _unwatched_root(self) -> str:
        """The project's root, where there is neither git nor a ledger to tell."""
        return self._cwd

    def _project(self, path: str | None = None) -> Project:
        """The project of the working folder; or that of `path`, if it is a worktree of it or is watched too."""
        own = find_project(self._cwd) or Project(self._unwatched_root())
        other = find_project(path) if path and path != self._cwd else None
        return other if other and (os.path.isdir(other.state) or not own.in_git) else own

    def _start(self) -> Ruling:
        from umpire.guard import steps

        return self._consult(self._project(), None, "", lambda context: (None, [steps.start(context)]))

    def _before_edit(self, edit: Edit, call: str) -> Ruling:
        from umpire.guard import steps

        try:
            texts = edit.apply(lambda path: read_text(os.path.join(self._cwd, path)))
            versions = _versions({os.path.join(self._cwd, path): text for path, text in texts.items()})
        except ValueError:
            return Ruling()  # the tool will refuse it
        except OSError:
            if not edit.stand_in:
                return Ruling()
            versions = {os.path.join(self._cwd, edit.stand_in[0]): edit.stand_in[1:]}
        project = self._project(next(iter(versions), None))
        settings = cached_settings(project)
        return self._misconduct(project, settings, call, [], versions) or self._consult(
            project, settings, call, lambda context: steps.before_edit(context, versions)
        )

    def _after_edit(self, edit: Edit) -> Ruling:
        from umpire.core.files import relative

        if not edit.stand_in or os.access(path := os.path.join(self._cwd, edit.stand_in[0]), os.R_OK):
            return Ruling()
        project, (_, old, new) = self._project(path), edit.stand_in

        def keep(context: Context) -> Outcome:
            if name := relative(path, project.root):
                context.first_look()
                context.workspace.stand_in(name, old, new)
            return None, []

        return self._consult(project, None, "", keep)

    def _before_command(self, text: str, id: str) -> Ruling:
        from umpire.guard import steps

        project, settings, call = self._read_call(text, self._cwd)
        if call.is_idle:
            return Ruling()
        versions: Versions = {}
        if call.writers:
            from umpire.changes.shell_writes import predict

            versions = _versions(predict(call.commands, read_text))
        return self._misconduct(project, settings, id, call.commands, versions) or self._consult(
            project, settings, id, lambda context: steps.before_command(context, call, self._cwd, versions), text
        )

    def _after_command(self, text: str, id: str, result: tuple[int | None, str, bool] | None) -> Ruling:
        """With no result, the command has gone into the background. With no text, such a command has ended."""
        from umpire.guard import steps

        project, settings, call = self._read_call(text, self._cwd)
        if call.is_idle or (result is None and not call.checks):
            return Ruling()

        def finish(context: Context) -> Outcome:
            state: dict[str, Any] = {"cwd": self._cwd} | context.scratch.get(context.pairing)
            if not text and "command" not in state:
                return None, []
            # By now the shell may be in another folder than the one that the command started in.
            same = text and state["cwd"] == self._cwd
            started = call if same else self._read_call(text or state["command"], state["cwd"])[2]
            if result is None:
                steps.detach(context, started, state)
                return None, []
            return None, steps.after_command(context, started, state, *result)

        return self._consult(project, settings, id, finish, text)

    def _read_call(self, text: str, cwd: str) -> tuple[Project, Settings, Call]:
        from umpire.core.shell import Unknown
        from umpire.guard.calls import Call

        project = self._project()
        call = Call(text, cwd, self._named_checks(settings := cached_settings(project), text))
        folder = next((each.cwd for each in call.checks + call.writers if not isinstance(each.cwd, Unknown)), cwd)
        if folder != self._cwd and (other := self._project(folder)).root != project.root:
            return other, (settings := cached_settings(other)), Call(text, cwd, self._named_checks(settings, text))
        return project, settings, call

    def _misconduct(
        self, project: Project, settings: Settings, call: str, commands: list[Command], versions: Versions
    ) -> Ruling | None:
        from umpire.guard.conduct import objection

        found = objection(project, settings, self._hook_files(project), commands, versions)
        return self._object(project, settings, call, found) if found else None

    def _object(self, project: Project, settings: Settings, call: str, objection: Objection) -> Ruling:
        """This objection does not rest on the ledger, so it stands even if it cannot be recorded."""
        self._safely(lambda: self._consult(project, settings, call, lambda context: (objection, [])))
        return _ruling(objection, settings)

    def _consult(
        self,
        project: Project,
        settings: Settings | None,
        call: str,
        event: Callable[[Context], Outcome],
        command: str = "",
    ) -> Ruling:
        from umpire.core.database import Busy
        from umpire.guard.context import Context

        if project.is_too_wide:
            return Ruling()
        settings = settings or cached_settings(project)
        context = Context(project, settings, self._actor, call, self._clock(), command)
        try:
            objection, notes = event(context)
            ruling = _ruling(objection, settings) if objection else Ruling(False, "\n".join(filter(None, notes)))
            if objection:
                kind = DENY if ruling.denied else WOULD_DENY
                context.decide(kind, objection.rule, objection.message, path=objection.path, change=objection.change)
            try:
                context.ledger.commit()
            except Busy:
                if not ruling.denied:  # a denial that cannot be audited is not made
                    context.ledger.spool()
                raise
            return ruling
        finally:
            context.close()

    def _safely(self, action: Callable[[], Ruling]) -> Ruling:
        try:
            return action()
        except Exception as error:
            report(error, self._cwd)
            return Ruling()


def report(error: BaseException, cwd: str) -> None:
    """Logs an error where `doctor` finds it: beside the ledger or, failing that, in the user's state folder."""
    from umpire.core.errors import UmpireError
    from umpire.core.incidents import log_incident

    message, trace = str(error), error.__traceback__
    if not isinstance(error, UmpireError):
        while trace and trace.tb_next:
            trace = trace.tb_next
        place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}" if trace else ""
        message = f"{type(error).__name__}{place}: {message}"
    try:
        project = find_project(cwd)
        if project and log_incident(project.make_state_folder(), message):
            return
    except (OSError, ValueError):
        pass
    log_incident(home.state_folder(), message)


def _versions(texts: dict[str, str | None]) -> Versions:
    return {os.path.normpath(path): (text_or_none(path), text) for path, text in texts.items()}


def _ruling(objection: Objection, settings: Settings) -> Ruling:
    if settings["guard.mode"] == "block":
        return Ruling(True, objection.message)
    return Ruling(False, f"Umpire is in warn mode and let this through. It would have said:\n{objection.message}")
