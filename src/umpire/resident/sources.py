"""The files that a resident was made from. When one of them changes, it leaves."""

import fcntl
import os
import stat
import sys
import time

import umpire
from umpire.resident.folder import Folder
from umpire.system import home

_PACKAGES = ("umpire", "tree_sitter")

Stamp = tuple[int, int] | None


class Sources:
    def __init__(self, folder: Folder) -> None:
        modules = [module for name, module in sys.modules.items() if name.startswith(_PACKAGES)]
        self._code = [module.__file__ for module in modules if module.__file__]
        self._installation = [folder.launcher, umpire.__file__]
        others = [sys.executable, os.path.abspath(home.config_file()), folder.lock, folder.requests, folder.arrivals]
        self._stamps = {path: _stamp(path) for path in self._code + self._installation + others}

    def watch(self) -> bool:
        """Has the kernel send SIGIO when one of their folders changes. Returns whether it can."""
        events = fcntl.DN_MODIFY | fcntl.DN_CREATE | fcntl.DN_DELETE | fcntl.DN_RENAME | fcntl.DN_MULTISHOT
        folders = {os.path.dirname(path) for path in self._stamps}
        try:
            for folder in filter(os.path.isdir, folders):
                fcntl.fcntl(os.open(folder, os.O_RDONLY), fcntl.F_NOTIFY, events)
        except OSError:
            return False
        return True

    def have_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def is_reinstalled(self) -> bool:
        """Cheap enough for every call."""
        return any(_stamp(path) != self._stamps[path] for path in self._installation)

    def is_code_newer_than(self, moment_ns: int) -> bool:
        stamps = [self._stamps[path] for path in self._code]
        return any(stamp is None or moment_ns < stamp[1] < time.time_ns() for stamp in stamps)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns if stat.S_ISREG(status.st_mode) else 0
