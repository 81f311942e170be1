"""The resident's private folder, beside the launcher, and what other processes can do to the resident through it."""

import fcntl
import os
import signal
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from umpire.system import home
from umpire.system.files import remove

LOCK_FD = 8  # in the resident

# `client.sh` names these too.
REQUESTS_FD = 9  # in the resident
EVENT_FD, REPLY_FD = 4, 5  # in a client
DECLINED = b"declined\n"  # in place of a reply

PING = "ping"  # in place of a harness's name; a worker replies with the same word

SLEEPING, _ZOMBIE = b"S", b"Z"  # states of a process
_STOPPING_SECONDS = 2.0


class Folder:
    def __init__(self, launcher: str | None = None) -> None:
        self.launcher = os.path.abspath(launcher or home.launcher_file())
        self.path = os.path.join(os.path.dirname(self.launcher), "resident")
        self.lock = os.path.join(self.path, "lock")  # held for as long as a resident lives
        self.process = os.path.join(self.path, "process")  # a link to its folder in /proc
        self.arrivals = os.path.join(self.path, "arrivals")  # a FIFO: clients that have begun to read their event
        self.requests = os.path.join(self.path, "requests")  # a FIFO: clients that wait for a worker
        self.calls = os.path.join(self.path, "calls")  # two files for each client, until a worker opens them

    def event_file(self, client: int) -> str:
        return os.path.join(self.calls, f"{client}.event")

    def reply_file(self, client: int) -> str:
        return os.path.join(self.calls, f"{client}.reply")

    def remove_call(self, client: int) -> None:
        remove(self.event_file(client))
        remove(self.reply_file(client))

    def take_lock(self) -> int:
        """Returns the descriptor that holds it. Raises OSError if a resident has it, or the folder is not private."""
        with suppress(FileExistsError):
            os.mkdir(self.path, 0o700)
        status = os.lstat(self.path)
        if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
            raise PermissionError(f"{self.path} is not a private folder of yours")
        lock = os.open(self.lock, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            os.close(lock)
            raise
        return lock

    def close_doors(self) -> None:
        """No new call can reach the resident after this. The caller must hold the lock."""
        for path in (self.process, self.requests, self.arrivals):
            remove(path)

    def clear(self) -> None:
        """Removes all but the lock, which the caller must hold."""
        self.close_doors()
        with suppress(FileNotFoundError):
            for name in os.listdir(self.calls):
                remove(os.path.join(self.calls, name))

    def resident(self) -> int | None:
        """The resident's process id, if one is running where this process can see it."""
        try:
            pid = int(os.path.basename(os.readlink(self.process)))
            in_sight = os.path.samefile(f"/proc/{pid}/ns/pid", "/proc/self/ns/pid")
            return pid if in_sight and os.path.samefile(f"/proc/{pid}/fd/{REQUESTS_FD}", self.requests) else None
        except (OSError, ValueError):
            return None

    def dismiss(self) -> int | None:
        """Asks the resident to leave, even if it is stopped, and returns its id. Calls that have begun will finish."""
        pid = self.resident()
        if pid:
            remove(self.process)
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGTERM)
                os.killpg(pid, signal.SIGCONT)
        return pid

    def stop(self) -> bool:
        """Ends the resident, also one that is still starting, and waits for that. Returns whether one was running."""
        pid = None
        deadline = time.monotonic() + _STOPPING_SECONDS
        while os.path.exists(self.lock) and time.monotonic() < deadline:
            pid = self.dismiss() or pid
            if self._clear_if_vacant() and not (pid and _is_alive(pid)):
                break
            time.sleep(0.002)
        return pid is not None

    def _clear_if_vacant(self) -> bool:
        try:
            lock = self.take_lock()
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        try:
            self.clear()
        finally:
            os.close(lock)
        return True


class Status(NamedTuple):
    state: bytes
    parent: int


def status_of(pid: int) -> Status | None:
    """None if the process has gone."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            state, parent, *_ = file.read().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return None
    return Status(state, int(parent))


def _is_alive(pid: int) -> bool:
    """Goes by the state, since a process loses its links in /proc earlier, while it is still closing its files."""
    status = status_of(pid)
    return status is not None and status.state != _ZOMBIE


def holds(pid: int, descriptor: int, file: os.stat_result) -> bool:
    """Whether a process has this file open, which shows that its id has not passed to another."""
    try:
        return os.path.samestat(os.stat(f"/proc/{pid}/fd/{descriptor}"), file)
    except OSError:
        return False
