"""A child of the resident. It answers one call at a time, standing in for each caller."""

import fcntl
import gc
import os
import resource
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass

from umpire.resident.caller import Caller, Confinement, has_utf8_names
from umpire.resident.folder import DECLINED, EVENT_FD, PING, Folder, holds
from umpire.resident.journal import Journal, append
from umpire.resident.sources import Sources

_REQUEST_BYTES = 64  # all are of one size, so that a read takes exactly one
LEAVE = b" " * _REQUEST_BYTES
_MOST_CALLS = 2000
_MOST_KILOBYTES = 36_000

Answer = Callable[[str, bytes, Journal], str]  # from a harness's name and its event, to a reply of one line


@dataclass(frozen=True, kw_only=True)
class Worker:
    folder: Folder
    answer: Answer
    between_calls: Callable[[], None]
    sources: Sources
    confinement: Confinement
    requests: int  # the FIFO's reading end
    news: int  # a pipe to the resident, for this worker's id: negative when it is busy

    def run(self) -> None:
        """Returns or raises when a fresh worker should take its place: after any trouble, or once it has grown."""
        gc.disable()  # it collects between calls, when nobody waits
        for _ in range(_MOST_CALLS):
            request = os.read(self.requests, _REQUEST_BYTES).decode().split()
            if not request:  # it is not needed, or the resident has gone
                return
            self._tell(-os.getpid())
            client, timer, harness = request
            went_well = self._serve(int(client), int(timer), harness)
            if not went_well or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > _MOST_KILOBYTES:
                return
            self._tell(os.getpid())  # before tidying, or on a busy machine the resident would fork needless workers
            self.between_calls()
            gc.collect()
            os.chdir("/")  # so that it keeps no file system busy

    def _serve(self, client: int, timer: int, harness: str) -> bool:
        """Returns whether all went well."""
        with ExitStack() as ending:
            event = os.open(self.folder.event_file(client), os.O_RDWR | os.O_APPEND)
            ending.callback(os.close, event)
            reply = os.open(self.folder.reply_file(client), os.O_WRONLY)
            ending.callback(os.close, reply)
            status = os.fstat(event)
            if not holds(timer, EVENT_FD, status):  # the request is stale
                return True
            self.folder.remove_call(client)

            signal.signal(signal.SIGUSR1, lambda *_: os.utime(reply))  # a sign of life, for a client that asks
            ending.callback(signal.signal, signal.SIGUSR1, signal.SIG_IGN)
            ending.callback(_end_timer, timer, status)
            journal = Journal(event)
            journal.put("worker", os.getpid())
            fcntl.flock(event, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails if the client has stopped waiting
            if not holds(client, EVENT_FD, status) or not self._stand_in_for(Caller(client)):
                append(reply, DECLINED)
                return True
            text = PING if harness == PING else self.answer(harness, os.pread(event, status.st_size, 0), journal)
            append(reply, text.encode() + b"\n")
            return not journal.was_cut_short

    def _stand_in_for(self, caller: Caller) -> bool:
        """Returns whether it can."""
        if self.sources.is_reinstalled() or caller.confinement() != self.confinement:
            return False
        caller.impersonate()
        return has_utf8_names()

    def _tell(self, number: int) -> None:
        with suppress(BrokenPipeError):
            os.write(self.news, b"%d\n" % number)


def _end_timer(timer: int, event: os.stat_result) -> None:
    """Kills the client's timer, which wakes the client."""
    if holds(timer, EVENT_FD, event):
        with suppress(ProcessLookupError):
            os.kill(timer, signal.SIGKILL)
