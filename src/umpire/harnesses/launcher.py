"""The hook command. Settings that a team commits hold only this, and it names no path of any machine.

It starts the launcher, a per-user script that `resident/launcher.py` writes.
"""

import re

LAUNCHER = '"${UMPIRE_HOME:-$HOME/.local/share/umpire}/hook"'
_CALL = rf"(?:{re.escape(LAUNCHER)}|umpire hook) [\w-]+(?: 2>/dev/null)?"
_OURS = rf"{_CALL}(?: \|\| {_CALL})?(?: \|\| true)?"


def hook_command(harness: str) -> str:
    """The command succeeds silently if Umpire is not installed, since some harnesses block every call when a hook
    fails.
    """
    return f"{LAUNCHER} {harness} 2>/dev/null || umpire hook {harness} 2>/dev/null || true"


def command_of(handler: object) -> str:
    """The shell command of a handler in a harness's settings."""
    return str(handler.get("command") or handler.get("bash") or "") if isinstance(handler, dict) else ""


def is_ours(handler: object) -> bool:
    """Whether Umpire wrote this handler. A user's own command that mentions or wraps Umpire's does not count."""
    return bool(re.fullmatch(_OURS, command_of(handler)))
