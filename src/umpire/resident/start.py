"""Forks a cold call's process to become the resident, which then need not repeat the call's imports."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from umpire.resident.folder import Folder
from umpire.settings.loading import MAX_BYTES, load_settings
from umpire.system import home
from umpire.system.files import read_bytes


def obstacle() -> str:
    """Why this process will start no resident; empty if it may."""
    if sys.platform != "linux" or not os.path.exists("/proc/self/ns/mnt"):
        return "it needs Linux, with /proc"
    if _is_switched_off():
        return "your settings have `resident = false`"
    from umpire.resident.caller import Caller, has_utf8_names  # needs Linux

    if Caller(os.getpid()).confinement().is_tight:
        return "this process is in a sandbox, or has resource limits"
    if not has_utf8_names():
        return "it needs a UTF-8 locale"
    return ""


def start(folder: Folder, serve: Callable[[int], None]) -> None:
    """Calls `serve` with the lock's descriptor in a detached process, unless there is a resident or can be none."""
    with suppress(OSError):
        if obstacle():
            return
        lock = folder.take_lock()
        try:
            if os.fork() == 0:
                try:
                    os.setsid()
                    serve(lock)
                finally:
                    os._exit(0)
        finally:
            os.close(lock)


def _is_switched_off() -> bool:
    """Only the user's own file counts. It is parsed only if it holds the word."""
    with suppress(OSError):
        if b"resident" not in (read_bytes(home.config_file(), MAX_BYTES) or b""):
            return False
    return not load_settings(None)["resident"]
