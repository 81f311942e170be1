"""What `init`, `uninstall` and `doctor` need from a harness."""

from __future__ import annotations

import json
import re
import shutil
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umpire.core.errors import UmpireError
from umpire.guard.api import Ruling
from umpire.harnesses import REGISTRY, load
from umpire.harnesses.settings_file import Hooks, SettingsFile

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

    def __init__(self, root: Path | None) -> None:
        self.root = root

    @property
    @abstractmethod
    def file(self) -> Path:
        """Where the hooks go."""

    def is_in_use(self) -> bool:
        return bool(shutil.which(self.program)) or self.file.parent.is_dir()

    @abstractmethod
    def is_installed(self) -> bool: ...

    @abstractmethod
    def text(self) -> str:
        """What `install` would add, for those who prefer to paste it."""

    @abstractmethod
    def install(self) -> bool:
        """Returns whether anything changed."""

    @abstractmethod
    def uninstall(self) -> bool: ...

    @abstractmethod
    def problems(self) -> list[str]:
        """Why the installed hooks would not run as they should, each with its fix."""

    @abstractmethod
    def command_for(self, event: Event) -> str | None:
        """The installed shell command that receives this event."""

    # How it talks, so that `doctor` can speak for it.

    @abstractmethod
    def write_event(self, path: Path, text: str) -> Event:
        """Before a file is written."""

    @abstractmethod
    def shell_event(self, command: str, result: tuple[int, str] | None) -> Event:
        """Before a command runs or, with its exit code and output, after."""

    @abstractmethod
    def ruling(self, reply: dict[str, Any]) -> Ruling:
        """What it makes of the hook's reply."""

    @property
    def init_command(self) -> str:
        return f"umpire init --harness {self.name}" + " --user" * (self.root is None)


class JsonSetup(Setup):
    """For harnesses whose hooks are entries in a JSON settings file."""

    @abstractmethod
    def hooks(self) -> Hooks: ...

    def is_installed(self) -> bool:
        return self.file.is_file() and b"umpire" in self.file.read_bytes().replace(b"\0", b"") and bool(self._ours())

    def text(self) -> str:
        return json.dumps({"hooks": self.hooks()}, indent=2)

    def install(self) -> bool:
        return SettingsFile(self.file).install(self.hooks())

    def uninstall(self) -> bool:
        return self.is_installed() and SettingsFile(self.file).uninstall()

    def problems(self) -> list[str]:
        stale = self._ours() != self.hooks()
        return [f"its entries in {self.file} are not this version's. Run `{self.init_command}`."] * stale

    def command_for(self, event: Event) -> str | None:
        for group in self._ours().get(event.name, []):
            if re.fullmatch(group.get("matcher") or ".*", event.tool):
                return str(group["hooks"][0]["command"])
        return None

    def _ours(self) -> Hooks:
        return SettingsFile(self.file).ours()


def setup_for(name: str, root: Path | None) -> Setup:
    if name not in REGISTRY:
        raise UmpireError(f"`{name}` is not a harness that Umpire knows. Choose from: {', '.join(REGISTRY)}.")
    setup: Setup = load(name, "setup").SETUP(root)
    return setup
