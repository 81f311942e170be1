"""The guard's API, for hooks and for programs that embed it. It never raises: after an error it says nothing."""

import os
import time
from collections.abc import Callable
from typing import Any

from umpire.guard import engine, events
from umpire.guard.edits import Edit
from umpire.guard.engine import Hearing
from umpire.guard.events import Actor, Event, Result
from umpire.guard.observe.live import LiveObserver
from umpire.guard.rulings import Ruling

__all__ = ["Guard", "Ruling"]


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
        try:
            self._cwd = os.path.abspath(cwd)
        except OSError:  # the process's folder has been deleted, so only absolute paths lead to a project
            self._cwd = os.sep
        self._actor = Actor(harness, session, model)
        self._clock = clock

    def briefing(self) -> str:
        """What to tell the model when a conversation starts, resumes or has been compacted. Often empty."""
        return self._tell(events.ConversationStarted).ruling.message

    def before_edit(self, edit: Edit, *, call: str = "") -> Ruling:
        return self._tell(events.EditProposed, edit=edit, call=call).ruling

    def after_edit(self, edit: Edit) -> None:
        """Needed only if files may be out of the guard's sight, as on another machine."""
        self._tell(events.EditMade, edit=edit)

    def before_command(self, command: str, *, call: str = "") -> Ruling:
        return self._tell(events.CommandProposed, command=command, call=call).ruling

    def after_command(
        self, command: str, exit_code: int | None, output: str, *, call: str = "", cut: bool = False
    ) -> Ruling:
        """`output` is both streams together. Set `cut` if part of it is lost. It never blocks."""
        return self._tell(events.CommandEnded, command=command, result=Result(exit_code, output, cut), call=call).ruling

    def end_of_turn(self, message: str) -> Ruling:
        """`message` is the agent's closing one. If `denied`, give the model the ruling's message and let it go on."""
        return self._tell(events.TurnEnded, message=message).ruling

    def _prompt(self, text: str) -> None:
        """The person has spoken, so a new turn begins."""
        self._tell(events.Prompt, text=text)

    def _command_detached(self, command: str, *, call: str) -> None:
        """The command goes on in the background. Its result will apply to the files as they are now."""
        self._tell(events.CommandDetached, command=command, call=call)

    def _observer(self) -> LiveObserver:
        return LiveObserver(self._cwd)

    def _tell(self, kind: type[Event], **details: Any) -> Hearing:
        observer = self._observer()
        try:
            return engine.hear(kind(at=self._clock(), actor=self._actor, cwd=self._cwd, **details), observer)
        except Exception as error:
            observer.report(error)
            return Hearing()
