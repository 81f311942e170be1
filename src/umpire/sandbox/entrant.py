"""An arm as a trial needs it: with its provider named, and with nothing left to the settings of a machine."""

from __future__ import annotations

import os
from typing import Any

from pydantic import BaseModel, ConfigDict

from umpire.agent.keys import Keys
from umpire.agent.limits import Stop
from umpire.agent.providers.endpoint import Endpoint
from umpire.evidence.trial import CONTROLS
from umpire.harnesses import REGISTRY
from umpire.harnesses.installing.setup import setup_for
from umpire.harnesses.running.arms import COMMAND
from umpire.harnesses.running.wiring import Wire
from umpire.sandbox.programs import Program, find_program
from umpire.sandbox.upstream import Upstream
from umpire.settings.loading import load_settings
from umpire.system.errors import UmpireError
from umpire.system.project import find_project

ORACLE, NOP = CONTROLS


class Entrant(BaseModel):
    """It says where a key is found, and never holds one, so it may be stored and sent to another machine."""

    model_config = ConfigDict(frozen=True)

    harness: str
    arm: str  # as `umpire run` would name it
    provider: str | None = None
    model: str | None = None
    reasoning: str | None = None
    wire: Wire = "chat"
    base_url: str = ""
    api_key_env: str = ""
    key_setting: str = ""  # `agent` or `profiles.NAME`, if its `api_key_cmd` gives the key
    needs_key: bool = False
    tuning: dict[str, Any] = {}  # a profile's prices and limits
    retry: dict[str, int | float] = {}  # the `[retry]` settings
    command: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}
    pins: dict[str, str] = {}
    version: str | None = None  # the SHA-256 of a real harness

    @property
    def is_control(self) -> bool:
        return self.harness in CONTROLS

    @property
    def title(self) -> str:
        """The name of its harness in the evidence. Each `command` arm counts as a harness of its own."""
        return self.arm if self.harness == COMMAND else self.harness

    @property
    def label(self) -> str:
        if self.model is None:
            return self.title
        separator = ",model=" if self.harness == COMMAND else ":"
        name = f"{self.title}{separator}{self.provider}:{self.model}"
        return f"{name},reasoning={self.reasoning}" if self.reasoning else name

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint(self.provider or "", self.model or "", self.base_url, self.api_key_env, **self.tuning)

    def upstream(self) -> Upstream:
        """Its provider, with the key from this machine's environment or settings. Raises UmpireError without one."""
        key = self._commanded_key() if self.key_setting else os.environ.get(self.api_key_env, "").strip()
        if self.needs_key and not key:
            raise UmpireError(f"{self.label} needs a key, and {self.api_key_env} is not set. Export it.")
        if not (key.isascii() and key.isprintable()):
            raise UmpireError(f"{self.api_key_env} must be the key alone, on one line of ASCII.")
        return Upstream(self.wire, self.endpoint, key)

    def program(self) -> Program | None:
        """Finds its harness where it was pinned, or else on PATH. Raises UmpireError if the program has changed."""
        if not self.command:
            return None
        name = setup_for(self.harness, None).program if self.harness in REGISTRY else self.command[0]
        others = []
        for command in (self.command, (name,)):
            try:
                program = find_program(command)
                if program.pins() == self.pins:
                    return program
                others.append(program.command[-1])
            except (UmpireError, OSError):
                continue
        found = f"{others[0]} has changed" if others else f"`{name}` was not found"
        raise UmpireError(f"{self.label} is pinned to SHA-256 {self.version}, and {found}. Install that version.")

    def _commanded_key(self) -> str:
        settings = load_settings(find_project("."))
        profile = self.key_setting.partition(".")[2]
        command = settings["profiles"].get(profile, {}).get("api_key_cmd") if profile else settings["agent.api_key_cmd"]
        if not command:
            raise UmpireError(f"{self.label} takes its key from `api_key_cmd` under [{self.key_setting}]. Set it.")
        try:
            return Keys((), settings["agent.key_timeout_s"]).key_for(Endpoint("chat", "", api_key_cmd=command))
        except Stop as stop:
            raise UmpireError(f"{self.label} has no key: {stop.failure.message}") from None
