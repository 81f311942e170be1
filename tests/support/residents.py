"""Finds the residents that tests have started, wherever they put `UMPIRE_HOME`."""

import os
from contextlib import suppress
from pathlib import Path

from umpire.resident.folder import LOCK_FD, Folder


def stop_residents(under):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            lock = Path(os.readlink(process / "fd" / str(LOCK_FD)))
            if lock.is_relative_to(under) and lock.match("resident/lock"):
                Folder(str(lock.parents[1] / "hook")).stop()
