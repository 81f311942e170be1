"""What a client does when no reply came in time. It waits for a busy worker, and takes the call from a stuck one."""

import fcntl
import os
import signal
import time
from contextlib import suppress

from umpire.resident.folder import DECLINED, EVENT_FD, REPLY_FD, Folder
from umpire.resident.journal import Journal

_SILENCE = 0.25  # seconds without a sign of life, after which a worker counts as stuck
_DYING = 0.2  # seconds that a killed worker gets to release the lock
_ASK_AFTER = 0.05  # seconds of silence before a worker is asked for a sign of life
_POLL = 0.01
_STARTING = 3.0  # seconds in which a new resident may still be loading


def take_over(folder: Folder, client: int) -> tuple[str | None, Journal]:
    """The worker's reply, if it gave one after all, and its journal. From now on no worker can start on the call."""
    if not _lock():
        _outlast(Journal.left_in(EVENT_FD).get("worker"))
    if os.fstat(EVENT_FD).st_nlink:
        _withdraw(folder, client)
    reply = os.pread(REPLY_FD, os.fstat(REPLY_FD).st_size, 0)
    is_answered = reply.endswith(b"\n") and reply != DECLINED
    return reply.decode().removesuffix("\n") if is_answered else None, Journal.left_in(EVENT_FD)


def _lock() -> bool:
    """A worker holds the lock until it has replied, or is dead."""
    try:
        fcntl.flock(EVENT_FD, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError)  # on a file system without locks, no worker starts
    return True


def _outlast(worker: int) -> None:
    """Waits until the worker releases the lock, and kills it if it goes silent. A busy one has its own deadline."""
    last_sign, heard_at = os.fstat(REPLY_FD).st_mtime_ns, time.monotonic()
    while not _lock():
        sign = os.fstat(REPLY_FD).st_mtime_ns
        if sign != last_sign:
            last_sign, heard_at = sign, time.monotonic()
        silence = time.monotonic() - heard_at
        if silence > _SILENCE + _DYING:
            return
        if silence > _ASK_AFTER:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL if silence > _SILENCE else signal.SIGUSR1)
        time.sleep(_POLL)


def _withdraw(folder: Folder, client: int) -> None:
    """Withdraws a call that no worker took. Unless the resident is new, it is stuck, and is dismissed."""
    with suppress(OSError):
        folder.remove_call(client)
        sent = os.fstat(EVENT_FD)
        if sent.st_size and os.lstat(folder.process).st_mtime + _STARTING <= sent.st_mtime:
            folder.dismiss()
