"""The hook command, and the per-user script that it starts.

Settings that a team commits hold only the command, which names no path of any machine. The script holds the
paths of this installation, so the hook works whatever is on PATH, and skips Python's `site` start-up.
"""

from __future__ import annotations

import compileall
import os
import re
import shlex
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from umpire.system import home
from umpire.system.files import write_atomically

LAUNCHER = '"${UMPIRE_HOME:-$HOME/.local/share/umpire}/hook"'
_CALL = rf"(?:{re.escape(LAUNCHER)}|umpire hook) [\w-]+(?: 2>/dev/null)?"
_OURS = rf"{_CALL}(?: \|\| {_CALL})?(?: \|\| true)?"


def hook_command(harness: str) -> str:
    """It succeeds in silence without Umpire, since some harnesses block every call when a hook fails."""
    return f"{LAUNCHER} {harness} 2>/dev/null || umpire hook {harness} 2>/dev/null || true"


def command_of(handler: object) -> str:
    """The shell command of a handler in a harness's settings."""
    return str(handler.get("command") or handler.get("bash") or "") if isinstance(handler, dict) else ""


def is_ours(handler: object) -> bool:
    """Someone's own command that mentions or wraps Umpire's stays theirs."""
    return bool(re.fullmatch(_OURS, command_of(handler)))


def script() -> str:
    code = f"import sys; sys.path += {_import_folders()!a}; from umpire.hook import main; main(sys.argv[1])"
    return (
        "#!/bin/sh\n"
        "# Written by `umpire init`, format 1. Run that again if Umpire or its Python moves.\n"
        f'exec {shlex.join([sys.executable, "-I", "-S", "-c", code])} "$1"\n'
    )


def install_launcher() -> None:
    write_atomically(home.launcher_file(), os.fsencode(script()), 0o700)
    # Some installers leave this to the first import, which would then be an agent's tool call.
    compileall.compile_dir(Path(__file__).parents[1], quiet=2)


def ensure_launcher(env: Mapping[str, str]) -> None:
    """Makes the hook command reach this installation, for a harness with this environment."""
    folder = env.get("UMPIRE_HOME") or os.path.join(env.get("HOME") or os.path.expanduser("~"), ".local/share/umpire")
    path, text = Path(folder, "hook"), os.fsencode(script())
    if not path.is_file() or path.read_bytes() != text:
        write_atomically(str(path), text, 0o700)


def _import_folders() -> list[str]:
    specs = (find_spec(package) for package in ("umpire", "tree_sitter", "tree_sitter_python"))
    return list(dict.fromkeys(str(Path(spec.origin).parents[1]) for spec in specs if spec and spec.origin))
