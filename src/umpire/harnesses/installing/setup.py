"""What `init`, `uninstall` and `doctor` need from a harness."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from umpire.guard.api import Ruling
from umpire.harnesses import REGISTRY, load, user_folder
from umpire.harnesses.installing.documents import Document, Record, open_document
from umpire.harnesses.installing.managed_file import ManagedFile
from umpire.system.digest import digest
from umpire.system.errors import UmpireError

TIMEOUT = 30  # seconds that a harness should wait for the hook


@dataclass(frozen=True)
class Event:
    """One hook call, as the harness would make it."""

    name: str
    tool: str
    payload: dict[str, Any]


class Setup(ABC):
    """`root` is the project to install into; None means the user's own settings, for every project."""

    name: str
    title: str
    program: str  # its executable
    signs: tuple[str, ...]  # paths that show that a project uses it; the first is its folder in a project
    trust_store = ""  # the file in its user folder that says what may run
    trust_step = ""  # how to give that trust without Umpire
    released_digests: tuple[str, ...] = ()  # of `installed_text`, for the hooks that earlier releases installed

    def __init__(self, root: Path | None) -> None:
        self.root, self.user_folder = root, Path(user_folder(self.name))
        self.folder = root / self.signs[0] if root else self.user_folder
        self._call = ""

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where the hooks go."""

    @property
    def init_command(self) -> str:
        command = f"umpire init --harness {self.name}"
        return command if self.root else f"{command} --user"

    def is_in_use(self) -> bool:
        in_project = self.root and any((self.root / sign).exists() for sign in self.signs)
        return bool(in_project or self.user_folder.is_dir() or shutil.which(self.program))

    @abstractmethod
    def is_installed(self) -> bool: ...

    def is_active(self) -> bool:
        """Whether the harness has the hooks, from `install` or in another way."""
        return self.is_installed()

    @abstractmethod
    def texts(self) -> dict[Path, str]:
        """What `install` would add to each file, for those who prefer to paste it."""

    @abstractmethod
    def install(self) -> bool:
        """Returns whether anything changed."""

    @abstractmethod
    def uninstall(self) -> bool:
        """Takes back what `install` and `trust` added. Returns whether there was anything."""

    def problems(self) -> list[str]:
        """What else keeps the installed hooks from running, trust aside, each with its fix."""
        return self.switched_off()

    @abstractmethod
    def differences(self) -> list[str]:
        """How the installed hooks differ from those that this version installs, each with its fix."""

    @abstractmethod
    def installed_text(self) -> str:
        """Umpire's hooks as they are installed, without the rest of their file."""

    def is_from_a_release(self) -> bool:
        """Whether the hooks are exactly those of an earlier release, which still work."""
        return digest(self.installed_text()) in self.released_digests

    def switched_off(self) -> list[str]:
        """The problems that keep any hook from running, installed or not."""
        return []

    @abstractmethod
    def command_for(self, event: Event) -> str | None:
        """The installed shell command that receives this event."""

    # Trust, for a harness that skips hooks without it.

    @property
    def trust_file(self) -> Path:
        return self.user_folder / self.trust_store

    def missing_trust(self) -> list[Record]:
        """What `trust_file` lacks for the hooks to run."""
        return []

    def is_trusted(self) -> bool:
        return not self.missing_trust()

    def trust(self) -> bool:
        """Returns whether anything changed."""
        if records := self.missing_trust():
            store = self._trust_document()
            store.lend(records)
            store.save()
        return bool(records)

    def trust_advice(self) -> str:
        return f"skips the hooks until they are trusted. Run `{self.init_command} --trust`, or {self.trust_step}."

    def _trust_document(self) -> Document:
        return open_document(self.trust_file, owner=str(self.file))

    def _revoke_trust(self) -> bool:
        if not self.trust_store or not ManagedFile(self.trust_file, owner=str(self.file)).receipt:
            return False
        store = self._trust_document()
        self._take_back_trust(store)
        store.restore()
        return True

    def _take_back_trust(self, store: Document) -> None:
        store.take_back()

    # The harness's events and replies, so that `doctor` can play its part.

    @abstractmethod
    def write_event(self, path: Path, text: str) -> Event:
        """Before a file is written."""

    @abstractmethod
    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        """Before a command runs or, with its exit code and output, after."""

    def ruling(self, reply: dict[str, Any]) -> Ruling:
        """How the harness would read the hook's reply."""
        if "decision" in reply:
            return Ruling(True, reply["reason"])
        output = reply.get("hookSpecificOutput", reply)
        message = output.get("permissionDecisionReason") or output.get("additionalContext", "")
        return Ruling(output.get("permissionDecision") == "deny", message)

    def _event(self, name: str, tool: str, given: object, **fields: object) -> Event:
        """With Claude Code's keys. An event with no result starts a new call."""
        if not fields:
            self._call = uuid4().hex
        call = {"tool_name": tool, "tool_input": given, "tool_use_id": self._call}
        return Event(name, tool, {"hook_event_name": name} | call | fields)


def setup_for(name: str, root: Path | None) -> Setup:
    if name not in REGISTRY:
        raise UmpireError(f"`{name}` is not a harness that Umpire knows. Choose from: {', '.join(REGISTRY)}.")
    setup: Setup = load(name, "install").SETUP(root)
    return setup
