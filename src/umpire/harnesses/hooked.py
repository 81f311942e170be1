"""The guard as a harness's hook sees it, and the helpers that adapters share."""

from __future__ import annotations

import os

from umpire.core.files import relative
from umpire.core.settings import cached_settings
from umpire.guard.api import Guard, Ruling
from umpire.harnesses import REGISTRY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from umpire.core.project import Project

    Payload = dict[str, Any]

_OUTPUT_END = 2 * 1024 * 1024  # bytes read from each end of a saved output


class HookedGuard(Guard):
    def __init__(self, harness: str, cwd: object, session: object, model: object = "", root: str | None = None) -> None:
        """The arguments come from a payload, so any of them may be missing. `root` is where the harness started."""
        super().__init__(as_text(cwd) or ".", harness=harness, session=as_text(session), model=as_text(model)[:80])
        self._root = root

    def before_tool(self, tool: str, *, call: str = "") -> Ruling:
        """For a tool that neither edits nor runs commands."""
        from umpire.guard.conduct import tool_objection

        def rule() -> Ruling:
            settings = cached_settings(project := self._project())
            found = tool_objection(settings, tool)
            return self._object(project, settings, call, found) if found else Ruling()

        return self._safely(rule)

    def command_detached(self, command: str, *, call: str) -> None:
        """The command goes on in the background."""
        self._safely(lambda: self._after_command(command, call, None))

    def detached_command_ended(self, exit_code: int | None, output: str, *, call: str, cut: bool) -> Ruling:
        return self.after_command("", exit_code, output, call=call, cut=cut)

    def settings_problems(self) -> list[str]:
        settings = cached_settings(self._project())
        waiting = [f"`{name}` in umpire.toml is ignored until you run `umpire trust`." for name in settings.waiting]
        return settings.problems + waiting

    def _hook_files(self, project: Project) -> list[str]:
        names = [name for _, files in REGISTRY.values() for name in files.split()]
        return [os.path.join(project.root, os.path.expanduser(name)) for name in names]

    def _unwatched_root(self) -> str:
        return self._root if self._root and relative(self._cwd, os.path.realpath(self._root)) else self._cwd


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
