"""Runs one hook."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from umpire.agent.keys import platform_shell
from umpire.agent.messages import Json
from umpire.system.processes import children
from umpire.system.text import flatten

_KEPT_BYTES = 32_768  # from each end of its output


@dataclass(frozen=True)
class HookRun:
    output: str = ""
    trouble: str = ""  # what went wrong, worded to follow the hook's name


@dataclass(frozen=True)
class HookRunner:
    root: Path
    env: Mapping[str, str]
    timeout_s: float

    def run(self, command: str, event: str, details: Json) -> HookRun:
        payload = json.dumps({"hook_event_name": event, "cwd": str(self.root)} | details) + "\n"
        try:
            ended = children.run(
                platform_shell(command),
                cwd=self.root,
                env=self.env,
                stdin=payload.encode(),
                keep=_KEPT_BYTES,
                timeout=self.timeout_s,
            )
        except OSError as error:
            return HookRun(trouble=f"could not start: {error.strerror}")
        if ended.cause == "timeout":
            return HookRun(trouble=f"gave no answer in {self.timeout_s:g} s")
        trouble = flatten(f"exited {ended.exit_code}: {ended.stderr}", 500).strip(":") if ended.exit_code else ""
        return HookRun(ended.stdout.strip().removeprefix("\ufeff"), trouble)
