"""One package for each harness, which holds all that Umpire knows about it.

`files` says where its settings are, `hooks` translates its events, `transcript` reads its records, `install` adds the
hooks, `launch` starts it headless, `result` reads what it printed, and `wiring` fits it into a sandbox.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # these load the guard, which neither the hook's first steps nor `--help` need
    from umpire.guard.conduct.protect import HookFile
    from umpire.harnesses.hook_entries import HarnessFiles

REGISTRY = ("claude-code", "codex", "copilot", "gemini", "gptme", "opencode")


def load(name: str, module: str) -> ModuleType:
    if name not in REGISTRY:
        raise LookupError(f"`{name}` is not a harness that Umpire knows")
    return import_module(f"{__name__}.{name.replace('-', '_')}.{module}")


def files_of(name: str) -> HarnessFiles:
    files: HarnessFiles = load(name, "files").FILES
    return files


def user_folder(name: str, env: Mapping[str, str] = os.environ) -> str:
    return files_of(name).user_folder_in(env)


def hook_files(root: str) -> list[HookFile]:
    return [file for name in REGISTRY for file in files_of(name).hook_files(root)]
