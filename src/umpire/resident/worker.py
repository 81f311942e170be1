"""A child of the resident. It waits for one request, answers it, and exits."""

import fcntl
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from umpire.resident.caller import Caller, Confinement, has_utf8_names
from umpire.resident.folder import DECLINED, EVENT_FD, Folder, holds
from umpire.resident.journal import Journal, append
from umpire.resident.sources import Sources

_REQUEST_BYTES = 64  # all are of one size, so that a read takes exactly one

Answer = Callable[[str, bytes, Journal], str]  # from a harness's name and its event, to a reply of one line


@dataclass(frozen=True, kw_only=True)
class Worker:
    folder: Folder
    answer: Answer
    sources: Sources
    confinement: Confinement
    environment: bytes
    requests: int  # the FIFO's reading end
    taken: int  # a pipe to the resident

    def run(self) -> None:
        request = os.read(self.requests, _REQUEST_BYTES)
        if not request:  # the resident has gone
            return
        with suppress(BrokenPipeError):
            os.write(self.taken, b"%d\n" % os.getpid())
        client, timer, harness = request.decode().split()
        self._serve(int(client), int(timer), harness)

    def _serve(self, client: int, timer: int, harness: str) -> None:
        event = os.open(self.folder.event_file(client), os.O_RDWR | os.O_APPEND)
        reply = os.open(self.folder.reply_file(client), os.O_WRONLY)
        self.folder.remove_call(client)
        status = os.fstat(event)
        journal = Journal(event)
        try:
            signal.signal(signal.SIGUSR1, lambda *_: os.utime(reply))  # a sign of life, for a client that asks
            journal.put("worker", os.getpid())
            fcntl.flock(event, fcntl.LOCK_EX | fcntl.LOCK_NB)  # fails if the client has stopped waiting
            if holds(client, EVENT_FD, status) and self._can_stand_in_for(Caller(client)):
                text = self.answer(harness, os.pread(event, status.st_size, 0), journal)
                append(reply, text.encode() + b"\n")
            else:
                append(reply, DECLINED)
        finally:
            if holds(timer, EVENT_FD, status):
                os.kill(timer, signal.SIGKILL)

    def _can_stand_in_for(self, caller: Caller) -> bool:
        if self.sources.is_reinstalled() or caller.confinement() != self.confinement:
            return False
        caller.impersonate(self.environment)
        return has_utf8_names()
