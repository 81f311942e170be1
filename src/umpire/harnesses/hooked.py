"""The guard as a harness's hook sees it, and the helpers that adapters share."""

from __future__ import annotations

import os

from umpire.core.digest import digest
from umpire.core.fastjson import dumps
from umpire.core.files import relative
from umpire.core.settings import cached_settings
from umpire.guard.api import Guard, Ruling
from umpire.harnesses import hook_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from umpire.core.project import Project
    from umpire.core.settings import Settings
    from umpire.guard.api import Outcome
    from umpire.guard.context import Context
    from umpire.harnesses.deliveries import Delivery

    Payload = dict[str, Any]

_OUTPUT_END = 2 * 1024 * 1024  # bytes read from each end of a saved output


class HookedGuard(Guard):
    """The guard for one event. `payload` has Claude Code's keys, which most harnesses have adopted; any may be missing.

    `root` is where the harness started, and `workdir` the folder that the call asks to run in.
    """

    def __init__(self, harness: str, payload: Payload, *, root: str | None = None, workdir: object = "") -> None:
        cwd, session, model = (as_text(payload.get(key)) for key in ("cwd", "session_id", "model"))
        super().__init__(os.path.join(cwd, as_text(workdir)), harness=harness, session=session, model=model[:80])
        self.call = as_text(payload.get("tool_use_id"))
        self._payload, self._root = payload, root or cwd
        self._delivery: Delivery | None = None

    def before_tool(self, tool: str, *, call: str = "") -> Ruling:
        """For a tool that neither edits nor runs commands."""
        from umpire.guard.conduct import tool_objection

        def rule() -> Ruling:
            settings = cached_settings(project := self._project())
            found = tool_objection(settings, tool)
            return self._object(project, settings, call, found) if found else Ruling()

        return self._safely(rule)

    command_detached = Guard._command_detached

    def detached_command_ended(self, exit_code: int | None, output: str, *, call: str, cut: bool) -> Ruling:
        return self.after_command("", exit_code, output, call=call, cut=cut)

    def keep(self, name: str, text: str) -> None:
        """Leaves a text for a later event of this conversation."""
        from umpire.guard.scratch import Scratch

        (project := self._project()).make_state_folder()
        Scratch(project).put(digest(self._actor.session, name), {"text": text})

    def take(self, name: str) -> str:
        from umpire.guard.scratch import Scratch

        scratch, key = Scratch(self._project()), digest(self._actor.session, name)
        if text := as_text(scratch.get(key).get("text")):
            scratch.drop(key)
        return text

    def hold_note(self, ruling: Ruling) -> Ruling:
        """For a harness that drops context before a call: a note waits for `with_held_note`, after it."""
        if ruling.denied or not ruling.message:
            return ruling
        self.keep(self._note_name(), ruling.message)
        return Ruling()

    def with_held_note(self, ruling: Ruling) -> Ruling:
        return Ruling(message="\n".join(filter(None, (self.take(self._note_name()), ruling.message))))

    def settings_problems(self) -> list[str]:
        if self._delivery and self._delivery.is_second:
            return []
        settings = cached_settings(self._project())
        waiting = [f"`{name}` in umpire.toml is ignored until you run `umpire trust`." for name in settings.waiting]
        return settings.problems + waiting

    def _note_name(self) -> str:
        return self.call or dumps(self._payload.get("tool_input"))

    def _consult(
        self,
        project: Project,
        settings: Settings | None,
        call: str,
        event: Callable[[Context], Outcome],
        command: str = "",
    ) -> Ruling:
        """An event that arrives twice is heard once. Calls with neither an id nor a time cannot be told apart."""
        payload = self._payload
        if "tool_name" in payload and not self.call and "timestamp" not in payload:
            return super()._consult(project, settings, call, event, command)

        def once(context: Context) -> Outcome:
            from umpire.harnesses.deliveries import Delivery

            key = digest(dumps(payload))
            context.call = context.call if self.call or "timestamp" not in payload else key
            self._delivery = self._delivery or Delivery(project.state, digest(payload.get("hook_event_name")), key)
            return (None, []) if self._delivery.is_second else event(context)

        ruling = super()._consult(project, settings, call, once, command)
        if self._delivery:
            silent_start = "tool_name" not in payload and not ruling.message and not self._delivery.is_second
            self._delivery.close(repeatable=ruling.denied or silent_start)
        return ruling

    def _hook_files(self, project: Project) -> list[str]:
        return hook_files(project.root)

    def _unwatched_root(self) -> str:
        return self._root if self._root and relative(self._cwd, os.path.realpath(self._root)) else self._cwd


def reply(event: str, ruling: Ruling) -> Payload | None:
    """In Claude Code's form. Never `allow`: that would skip the user's own permission check."""
    if not ruling.message:
        return None
    return {"hookSpecificOutput": {"hookEventName": event} | decision(ruling)}


def decision(ruling: Ruling) -> Payload:
    if ruling.denied:
        return {"permissionDecision": "deny", "permissionDecisionReason": ruling.message}
    return {"additionalContext": ruling.message} if ruling.message else {}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def saved_output(path: str) -> tuple[str, bool]:
    """A command's output that the harness kept in a file, and whether any of it is missing."""
    try:
        if not os.path.isfile(path):
            return "", True
        with open(path, "rb") as file:
            data, size = file.read(2 * _OUTPUT_END), os.fstat(file.fileno()).st_size
            if size > len(data):
                file.seek(size - _OUTPUT_END)
                return (data[:_OUTPUT_END] + b"\n" + file.read(_OUTPUT_END)).decode(errors="replace"), True
            return data.decode(errors="replace"), False
    except OSError:
        return "", True


def between(text: str, opening: str, closing: str) -> str:
    return text.partition(opening)[2].partition(closing)[0]


def leading_number(text: str) -> int | None:
    digits = text[: len(text) - len(text.lstrip("-0123456789"))]
    return int(digits) if digits.removeprefix("-").isdigit() and len(digits) < 12 else None
