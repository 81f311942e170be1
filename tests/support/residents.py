"""Finds the residents that tests have started, wherever they put `UMPIRE_HOME`."""

import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from umpire.resident.folder import LOCK_FD, PING, Folder


def stop_residents(under):
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            lock = Path(os.readlink(process / "fd" / str(LOCK_FD)))
            if lock.is_relative_to(under) and lock.match("resident/lock"):
                Folder(str(lock.parents[1] / "hook")).stop()


def family_of(resident):
    """The living processes in a resident's group: itself, its workers and their children."""
    members = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, _, group, *_ = (process / "stat").read_text().rpartition(")")[2].split()
            if int(group) == resident and state != "Z":
                members.append(int(process.name))
    return members


def is_answering():
    """Makes one call that only a resident answers. If there is none, that starts it."""
    return subprocess.run([Folder().launcher, PING], input="", capture_output=True, text=True).stdout == PING


def running_resident():
    eventually(is_answering)
    return Folder().resident()


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
